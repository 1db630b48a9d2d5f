package convert

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"landfall/import/convert/jsonscan"
	"landfall/lake/column"
)

// Text spells one value for a message or a reject. Nested values are spelled as JSON.
func Text(t column.Type, values arrow.Array, row int) string {
	if t.Kind == column.Invalid || values.IsNull(row) {
		return "NULL"
	}
	return string(spell(nil, t, values, row))
}

// AppendRecord appends one row of some columns as a JSON object.
func AppendRecord(dst []byte, fields []column.Field, columns []arrow.Array, row int) []byte {
	dst = append(dst, '{')
	for i, f := range fields {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = AppendJSON(append(jsonscan.AppendString(dst, f.Name), ':'), f.Type, columns[i], row)
	}
	return append(dst, '}')
}

// spell appends a value that is not NULL, losing nothing of it.
func spell(dst []byte, t column.Type, values arrow.Array, row int) []byte {
	switch t.Kind {
	case column.Boolean:
		return strconv.AppendBool(dst, values.(*array.Boolean).Value(row))
	case column.Float:
		return spellFloat(dst, float64(column.Values[float32](values)[row]), 32)
	case column.Double:
		return spellFloat(dst, column.Values[float64](values)[row], 64)
	case column.Decimal:
		return spellDecimal(dst, column.Values[decimal128.Num](values)[row], t.Scale)
	case column.Date, column.Time, column.Timestamp, column.TimestampTZ, column.TimestampNS:
		return spellMoment(dst, t.Kind, values, row)
	case column.Interval:
		return spellInterval(dst, column.Values[arrow.MonthDayNanoInterval](values)[row])
	case column.Varchar, column.JSON:
		return append(dst, bytesAt(values, row)...)
	case column.Blob:
		return spellBlob(dst, bytesAt(values, row))
	case column.UUID:
		id := column.Values[[16]byte](values)[row]
		return fmt.Appendf(dst, "%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	case column.List, column.Map:
		return spellEntries(dst, t, values, row)
	case column.Struct:
		return AppendRecord(dst, t.Fields, column.Children(values), row)
	default:
		return append(dst, values.ValueStr(row)...)
	}
}

func bytesAt(values arrow.Array, row int) []byte {
	offsets, data := column.Bytes(values)
	return data[offsets[row]:offsets[row+1]]
}

// AppendJSON appends one value as JSON.
func AppendJSON(dst []byte, t column.Type, values arrow.Array, row int) []byte {
	switch kind := t.Kind; {
	case kind == column.Invalid || values.IsNull(row):
		return append(dst, "null"...)
	case kind == column.Boolean || kind == column.JSON || kind.IsNumber() || kind.IsNested():
		return spell(dst, t, values, row)
	default:
		return jsonscan.AppendString(dst, spell(nil, t, values, row))
	}
}

func spellEntries(dst []byte, t column.Type, values arrow.Array, row int) []byte {
	brackets, last := "[]", len(t.Fields)-1
	if t.Kind == column.Map {
		brackets = "{}"
	}
	children, offsets := column.Children(values), column.Offsets(values)
	dst = append(dst, brackets[0])
	for i := int(offsets[row]); i < int(offsets[row+1]); i++ {
		if i > int(offsets[row]) {
			dst = append(dst, ',')
		}
		if t.Kind == column.Map {
			dst = append(jsonscan.AppendString(dst, Text(t.Fields[0].Type, children[0], i)), ':')
		}
		dst = AppendJSON(dst, t.Fields[last].Type, children[last], i)
	}
	return append(dst, brackets[1])
}

func spellFloat(dst []byte, x float64, bits int) []byte {
	switch size := math.Abs(x); {
	case math.IsInf(x, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(x, -1):
		return append(dst, "-Infinity"...)
	case size == 0 || size >= 1e-4 && size < 1e16:
		start := len(dst)
		if dst = strconv.AppendFloat(dst, x, 'f', -1, bits); bytes.IndexByte(dst[start:], '.') < 0 {
			dst = append(dst, ".0"...)
		}
		return dst
	default:
		return strconv.AppendFloat(dst, x, 'e', -1, bits)
	}
}

func spellDecimal(dst []byte, n decimal128.Num, scale int) []byte {
	if low := int64(n.LowBits()); n.HighBits() == low>>63 {
		var room [20]byte
		return placePoint(dst, strconv.AppendInt(room[:0], low, 10), scale)
	}
	return placePoint(dst, n.BigInt().Append(nil, 10), scale)
}

// placePoint appends a whole number's digits with a point before the last scale of them.
func placePoint(dst, digits []byte, scale int) []byte {
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	if scale == 0 {
		return append(dst, digits...)
	}
	if short := scale + 1 - len(digits); short > 0 {
		digits = append(bytes.Repeat([]byte{'0'}, short), digits...)
	}
	point := len(digits) - scale
	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
}

func spellMoment(dst []byte, kind column.Kind, values arrow.Array, row int) []byte {
	const clock, day = "15:04:05.999999999", 24 * time.Hour
	var n, infinity int64
	if kind == column.Date {
		n, infinity = int64(column.Values[int32](values)[row]), math.MaxInt32
	} else {
		n, infinity = column.Values[int64](values)[row], math.MaxInt64
	}
	switch {
	case n == infinity:
		return append(dst, "infinity"...)
	case n == -infinity:
		return append(dst, "-infinity"...)
	case kind == column.Date:
		return time.Unix(n*int64(day/time.Second), 0).UTC().AppendFormat(dst, time.DateOnly)
	case kind == column.Time && n == day.Microseconds():
		return append(dst, "24:00:00"...)
	case kind == column.Time:
		return time.UnixMicro(n).UTC().AppendFormat(dst, clock)
	case kind == column.TimestampNS:
		return time.Unix(0, n).UTC().AppendFormat(dst, time.DateOnly+" "+clock)
	case kind == column.TimestampTZ:
		return time.UnixMicro(n).UTC().AppendFormat(dst, time.DateOnly+" "+clock+"-07")
	default:
		return time.UnixMicro(n).UTC().AppendFormat(dst, time.DateOnly+" "+clock)
	}
}

func spellInterval(dst []byte, v arrow.MonthDayNanoInterval) []byte {
	start := len(dst)
	for i, n := range [...]int32{v.Months / 12, v.Months % 12, v.Days} {
		if unit := [...]string{"year", "month", "day"}[i]; n == 1 || n == -1 {
			dst = fmt.Appendf(dst, "%d %s ", n, unit)
		} else if n != 0 {
			dst = fmt.Appendf(dst, "%d %ss ", n, unit)
		}
	}
	span := time.Duration(v.Nanoseconds)
	if span == 0 && len(dst) > start {
		return dst[:len(dst)-1]
	}
	if span < 0 {
		dst, span = append(dst, '-'), span.Abs()
	}
	dst = fmt.Appendf(dst, "%02d:", int64(span/time.Hour))
	return time.Unix(0, int64(span)).UTC().AppendFormat(dst, "04:05.999999999")
}

func spellBlob(dst, blob []byte) []byte {
	for _, c := range blob {
		if c < ' ' || c > '~' || c == '\\' || c == '\'' || c == '"' {
			dst = fmt.Appendf(dst, `\x%02X`, c)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}
