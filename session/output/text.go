package output

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

const ellipsis = "…"

// Escape spells out whatever in text could move the cursor, restyle the
// terminal or reorder the line, such as \n, \x1b and \u202e.
func Escape(text string) string {
	if isPrintableASCII(text) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if IsControl(r) || r == utf8.RuneError && size == 1 {
			quoted := strconv.QuoteToASCII(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// EscapeLines is Escape for text whose line ends and tabs are its layout.
func EscapeLines(text string) string {
	var out strings.Builder
	for {
		end := strings.IndexAny(text, "\n\t")
		if end < 0 {
			return out.String() + Escape(text)
		}
		out.WriteString(Escape(text[:end]))
		out.WriteByte(text[end])
		text = text[end+1:]
	}
}

// IsControl reports whether a terminal would obey r instead of showing it.
func IsControl(r rune) bool {
	return unicode.IsControl(r) || r >= 0x600 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func isPrintableASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// Width returns the terminal columns that escaped text takes.
func Width(text string) int {
	if isPrintableASCII(text) {
		return len(text)
	}
	return uniseg.StringWidth(text)
}

// Cut shortens escaped text to at most width columns, ending in an ellipsis.
func Cut(text string, width int) string {
	used, fits, state := 0, 0, -1
	for rest := text; rest != ""; {
		var next int
		_, rest, next, state = uniseg.FirstGraphemeClusterInString(rest, state)
		if used += next; used > width {
			return text[:fits] + ellipsis
		}
		if used < width {
			fits = len(text) - len(rest)
		}
	}
	return text
}

// Pad adds spaces after escaped text until it takes width columns.
func Pad(text string, width int) string {
	return string(appendSpaces([]byte(text), width-Width(text)))
}

func appendSpaces(out []byte, count int) []byte {
	for range count {
		out = append(out, ' ')
	}
	return out
}

// Count spells a whole number with thousands marks, as in 1,234.
func Count(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Counted spells a number of things, as in "1 row" or "1,234 rows".
func Counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}

// Bytes spells a size in decimal units, as in 1.2 MB.
func Bytes(n int64) string {
	if n < 1000 {
		return fmt.Sprintf("%d B", n)
	}
	size, units := float64(n)/1000, "kMGTPE"
	for size >= 999.95 {
		size, units = size/1000, units[1:]
	}
	return fmt.Sprintf("%.1f %cB", size, units[0])
}
