package export

import (
	"bytes"
	"encoding/xml"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"landfall/lake/engine"
	"landfall/parser"
)

// sheetDigits is how many significant digits of a number a spreadsheet keeps.
const sheetDigits = 15

// A worksheet counts days from serialZero. Excel takes 1900 for a leap year, so
// programs agree on the count only from firstDay on.
var (
	serialZero = time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	firstDay   = time.Date(1900, time.March, 1, 0, 0, 0, 0, time.UTC)
)

// A cellKind is how the values of one SQL type become cells.
type cellKind struct {
	format string // the cells' number format
	width  int    // in characters, that the format needs
	// convert takes the engine's text, and returns the cell's number if that holds the value exactly.
	convert func(text string) (number float64, exact bool)
}

func kindOf(c engine.TextColumn) cellKind {
	switch sqlType := c.SQLType; {
	case c.Class == engine.Boolean:
		return cellKind{"General", 0, booleanCell}
	case sqlType == "DOUBLE" || sqlType == "FLOAT":
		return cellKind{"General", 0, floatCell}
	case c.Class == engine.Number:
		_, scale, _ := strings.Cut(strings.TrimSuffix(sqlType, ")"), ",")
		places, _ := strconv.Atoi(scale) // 0 for a whole number's type
		return cellKind{strings.TrimSuffix("0."+strings.Repeat("0", min(places, sheetDigits)), "."), 0, decimalCell}
	case sqlType == "DATE":
		return cellKind{"yyyy-mm-dd", len(time.DateOnly), dateCell(time.DateOnly)}
	case c.Class == engine.Temporal:
		return cellKind{"yyyy-mm-dd hh:mm:ss", len(time.DateTime), dateCell(time.DateTime)}
	case sqlType == "TIME":
		return cellKind{"hh:mm:ss", len(time.TimeOnly), durationCell}
	case sqlType == "INTERVAL":
		return cellKind{"[h]:mm:ss", len(time.TimeOnly), durationCell}
	}
	return cellKind{"@", 0, func(string) (float64, bool) { return 0, false }}
}

func booleanCell(text string) (float64, bool) {
	if text == "true" {
		return 1, true
	}
	return 0, true
}

// floatCell leaves out NaN, the infinities and the subnormal numbers, which Excel lacks.
func floatCell(text string) (float64, bool) {
	const smallestNormal = 0x1p-1022
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && (number == 0 || math.Abs(number) >= smallestNormal && !math.IsInf(number, 0))
}

func decimalCell(text string) (float64, bool) {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && len(strings.TrimLeft(whole+strings.TrimRight(fraction, "0"), "0")) <= sheetDigits
}

// dateCell drops a time zone's offset, since a cell has none: it shows the session's local time.
func dateCell(layout string) func(string) (float64, bool) {
	return func(text string) (float64, bool) {
		if at := strings.LastIndexAny(text, "+-"); at >= len(time.DateTime) {
			text = text[:at]
		}
		t, err := time.Parse(layout, text)
		return inDays(float64(t.Unix()-serialZero.Unix()) + float64(t.Nanosecond())/1e9), err == nil && !t.Before(firstDay)
	}
}

// durationCell converts [N days] [hh:mm:ss]. A cell cannot hold months, or show less than zero.
func durationCell(text string) (float64, bool) {
	var days int
	words := strings.Fields(text)
	if len(words) >= 2 && strings.HasPrefix(words[1], "day") {
		days, _ = strconv.Atoi(words[0]) // the engine wrote it
		words = words[2:]
	}
	clock, err := time.Duration(0), error(nil)
	if len(words) == 1 {
		clock, err = time.ParseDuration(strings.Replace(strings.Replace(words[0], ":", "h", 1), ":", "m", 1) + "s")
	}
	return float64(days) + inDays(clock.Seconds()), err == nil && len(words) <= 1 && days >= 0 && clock >= 0
}

func inDays(seconds float64) float64 { return seconds / (24 * 60 * 60) }

// codePoint matches what a worksheet takes for a character's number, as _x0041_ stands for A.
var codePoint = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^_x[0-9A-Fa-f]{4}_`) })

// writeText writes text as the content of an XML element that a worksheet reads back unchanged.
func writeText(w *bytes.Buffer, text []byte) {
	for {
		at := bytes.Index(text, []byte("_x"))
		if at < 0 {
			_ = xml.EscapeText(w, text) // A Buffer does not fail.
			return
		}
		_ = xml.EscapeText(w, text[:at+1])
		if codePoint().Match(text[at:]) {
			w.WriteString("x005F_") // This makes the underscore stand for itself.
		}
		text = text[at+1:]
	}
}

// checkText refuses text that a cell cannot hold.
func checkText(text string) error {
	units := 0
	for _, r := range text {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
			return parser.Errorf(parser.BadInput, "a worksheet's XML cannot hold the character %U", r).
				WithHint("remove it in the query, with replace(column, chr(" + strconv.Itoa(int(r)) + "), '')")
		}
		units += utf16.RuneLen(r)
	}
	if units > excelize.TotalCellChars {
		return parser.Errorf(parser.BadInput, "the text is longer than the 32,767 characters that a cell holds").
			WithHint("shorten it in the query, with left(column, 32000)")
	}
	return nil
}
