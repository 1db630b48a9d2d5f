package cast

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"landfall/lake/column"
)

// isExact reports whether values of k are whole numbers, scaled or not. A Boolean is 0 or 1.
func isExact(k column.Kind) bool { return k == column.Boolean || k.IsInteger() || k == column.Decimal }

// castNumbers converts by arithmetic a batch whose values all plainly fit,
// and any other through text, which settles the doubtful cases.
func castNumbers(from, to column.Type) castFunc {
	if from.Kind == column.Float {
		return func(to *Sink, values arrow.Array) {
			convertAll(column.Extend[float64](to.Buffer, values.Len()), column.Values[float32](values))
			copyNulls(to.Buffer, values)
		}
	}
	throughText := castThroughText(from, to)
	if from.Kind == column.Boolean {
		throughText = castThroughText(column.Int64.Type(), to)
	}
	whole := column.NewBuffer(column.Int64.Type())
	return func(to *Sink, values arrow.Array) {
		whole.Reset()
		unscaled := column.Extend[int64](whole, values.Len())
		if loadUnscaled(unscaled, from.Kind, values) && storeUnscaled(to.Buffer, unscaled, from.Scale) {
			copyNulls(to.Buffer, values)
			return
		}
		if to.Reset(); from.Kind == column.Boolean {
			copyNulls(whole, values)
			values = whole.Array()
		}
		throughText(to, values)
	}
}

type castable interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func convertAll[To, From castable](to []To, from []From) {
	for i, v := range from {
		to[i] = To(v)
	}
}

// loadUnscaled reports whether all values fit in 64 bits.
func loadUnscaled(to []int64, kind column.Kind, values arrow.Array) bool {
	switch kind {
	case column.Boolean:
		clear(to)
		for row := range to {
			if values.(*array.Boolean).Value(row) {
				to[row] = 1
			}
		}
	case column.Int8:
		convertAll(to, column.Values[int8](values))
	case column.Int16:
		convertAll(to, column.Values[int16](values))
	case column.Int32:
		convertAll(to, column.Values[int32](values))
	case column.Int64:
		copy(to, column.Values[int64](values))
	case column.Uint8:
		convertAll(to, column.Values[uint8](values))
	case column.Uint16:
		convertAll(to, column.Values[uint16](values))
	case column.Uint32:
		convertAll(to, column.Values[uint32](values))
	case column.Uint64:
		convertAll(to, column.Values[uint64](values))
		return allWithin(to, 0, math.MaxInt64)
	default:
		for row, n := range column.Values[decimal128.Num](values) {
			if to[row] = int64(n.LowBits()); n.HighBits() != to[row]>>63 {
				return false
			}
		}
	}
	return true
}

// storeUnscaled reports whether all values, which have that scale, were sure to fit.
func storeUnscaled(to *column.Buffer, values []int64, scale int) bool {
	const int64Digits, doubleDigits = 18, 15
	power := func(n int) int64 { return int64(decimal128.GetScaleMultiplier(n).LowBits()) }
	switch t := to.Type; {
	case t.Kind == column.Decimal && scale <= t.Scale && t.Scale-scale < int64Digits:
		limit, factor := power(min(t.Precision, int64Digits)-(t.Scale-scale))-1, power(t.Scale-scale)
		slots := column.Extend[decimal128.Num](to, len(values))
		for i, v := range values {
			slots[i] = decimal128.FromI64(v * factor)
		}
		return allWithin(values, -limit, limit)
	case t.Kind == column.Double && scale <= doubleDigits:
		slots, divisor := column.Extend[float64](to, len(values)), float64(power(scale))
		for i, v := range values {
			slots[i] = float64(v) / divisor
		}
		return allWithin(values, -power(doubleDigits), power(doubleDigits))
	case scale == 0 && t.Kind.IsInteger():
		return storeIntegers(to, values)
	default:
		return false
	}
}

func storeIntegers(to *column.Buffer, values []int64) bool {
	width := to.Type.Kind.Width()
	switch width {
	case 1:
		convertAll(column.Extend[int8](to, len(values)), values)
	case 2:
		convertAll(column.Extend[int16](to, len(values)), values)
	case 4:
		convertAll(column.Extend[int32](to, len(values)), values)
	default:
		copy(column.Extend[int64](to, len(values)), values)
	}
	most := int64(math.MaxInt64) >> (64 - 8*width)
	if to.Type.Kind.IsUnsigned() {
		return allWithin(values, 0, max(most, 2*most+1))
	}
	return allWithin(values, -most-1, most)
}

func allWithin(values []int64, least, most int64) bool {
	return !slices.ContainsFunc(values, func(v int64) bool { return v < least || v > most })
}
