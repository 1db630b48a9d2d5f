// Package sortkey turns values into bytes that compare as SQL compares the values.
package sortkey

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"landfall/lake/column"
)

// An Appender appends the key of a row. No key is the start of another, so several
// can be joined.
type Appender func(dst []byte, row int) []byte

// NULL is the least value of a column, and the greatest inside a nested one.
const (
	endOfList, nullOutside = 0, 0
	present                = 1
	nullInside             = 2
)

// OfRows orders the rows of the first len(fields) arrays.
func OfRows(fields []column.Field, arrays []arrow.Array) Appender {
	return joinedKey(fields, arrays, nullOutside)
}

func nullableKey(t column.Type, values arrow.Array, null byte) Appender {
	value, hasNulls := OfValues(t, values), values.NullN() > 0
	return func(dst []byte, row int) []byte {
		if hasNulls && values.IsNull(row) {
			return append(dst, null)
		}
		return value(append(dst, present), row)
	}
}

// OfValues orders the values of one array that are not NULL.
func OfValues(t column.Type, values arrow.Array) Appender {
	switch t.Kind {
	case column.Boolean:
		return func(dst []byte, row int) []byte { return strconv.AppendBool(dst, values.(*array.Boolean).Value(row)) }
	case column.Int8:
		return fixedKey(values, appendInteger[int8])
	case column.Int16:
		return fixedKey(values, appendInteger[int16])
	case column.Int32, column.Date:
		return fixedKey(values, appendInteger[int32])
	case column.Uint8:
		return fixedKey(values, appendInteger[uint8])
	case column.Uint16:
		return fixedKey(values, appendInteger[uint16])
	case column.Uint32:
		return fixedKey(values, appendInteger[uint32])
	case column.Uint64:
		return fixedKey(values, binary.BigEndian.AppendUint64)
	case column.Float:
		return fixedKey(values, appendFloat[float32])
	case column.Double:
		return fixedKey(values, appendFloat[float64])
	case column.Decimal:
		return fixedKey(values, func(dst []byte, n decimal128.Num) []byte {
			return binary.BigEndian.AppendUint64(appendInteger(dst, n.HighBits()), n.LowBits())
		})
	case column.Interval:
		return fixedKey(values, func(dst []byte, v arrow.MonthDayNanoInterval) []byte {
			return appendInteger(dst, (30*int64(v.Months)+int64(v.Days))*24*3600_000+v.Nanoseconds/1e6) // a table has whole milliseconds
		})
	case column.UUID:
		return fixedKey(values, func(dst []byte, id [16]byte) []byte { return append(dst, id[:]...) })
	case column.Varchar, column.JSON, column.Blob:
		offsets, data := column.Bytes(values)
		return func(dst []byte, row int) []byte { return appendBytes(dst, data[offsets[row]:offsets[row+1]]) }
	case column.Struct:
		return joinedKey(t.Fields, column.Children(values), nullInside)
	case column.List, column.Map:
		offsets, entry := column.Offsets(values), joinedKey(t.Fields, column.Children(values), nullInside)
		return func(dst []byte, row int) []byte {
			for at := offsets[row]; at < offsets[row+1]; at++ {
				dst = entry(dst, int(at))
			}
			return append(dst, endOfList)
		}
	default: // BIGINT, times and timestamps
		return fixedKey(values, appendInteger[int64])
	}
}

func joinedKey(fields []column.Field, arrays []arrow.Array, null byte) Appender {
	parts := make([]Appender, len(fields))
	for i, f := range fields {
		parts[i] = nullableKey(f.Type, arrays[i], null)
	}
	return func(dst []byte, row int) []byte {
		for _, part := range parts {
			dst = part(dst, row)
		}
		return dst
	}
}

func fixedKey[T column.Fixed](values arrow.Array, appendValue func([]byte, T) []byte) Appender {
	slots := column.Values[T](values)
	return func(dst []byte, row int) []byte { return appendValue(dst, slots[row]) }
}

func appendInteger[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](dst []byte, n T) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(n)^1<<63)
}

// appendFloat makes the two zeros equal, and every NaN the greatest number.
func appendFloat[T float32 | float64](dst []byte, x T) []byte {
	rank := int64(math.Float64bits(math.Abs(float64(x))))
	if math.IsNaN(float64(x)) {
		rank = math.MaxInt64
	} else if x < 0 {
		rank = -rank
	}
	return appendInteger(dst, rank)
}

// appendBytes ends a value with two zeros, and follows each of its own with a one.
func appendBytes(dst, value []byte) []byte {
	for at := bytes.IndexByte(value, 0); at >= 0; at = bytes.IndexByte(value, 0) {
		dst, value = append(append(dst, value[:at]...), 0, 1), value[at+1:]
	}
	return append(append(dst, value...), 0, 0)
}
