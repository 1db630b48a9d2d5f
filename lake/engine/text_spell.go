package engine

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

// A speller appends the first rows of a vector to t. The commonest types have
// one, since a trip through DuckDB's cast costs more than the spelling itself.
type speller func(t *Texts, v mapping.Vector, rows int)

func (t *Texts) fill(spell speller, chunk mapping.DataChunk, column int) {
	v, rows := mapping.DataChunkGetVector(chunk, mapping.IdxT(column)), int(mapping.DataChunkGetSize(chunk))
	t.data, t.ends = t.data[:0], append(t.ends[:0], 0)
	t.valid = append(validity(nil), validityOf(v, rows)...)
	spell(t, v, rows)
}

func (t vectorType) speller(inUTC bool) speller {
	switch t.id {
	case mapping.TypeVarchar:
		return spellStrings
	case mapping.TypeBoolean:
		return spellEach(strconv.AppendBool)
	case mapping.TypeInteger:
		return spellEach(appendInteger[int32])
	case mapping.TypeBigInt:
		return spellEach(appendInteger[int64])
	case mapping.TypeDouble:
		return spellEach(appendDouble)
	case mapping.TypeDate:
		return spellEach(appendDate)
	case mapping.TypeTimestamp:
		return spellEach(appendTimestamp)
	case mapping.TypeTimestampTZ:
		if inUTC {
			return spellEach(appendTimestampUTC)
		}
	case mapping.TypeHugeInt:
		return spellEach(func(out []byte, value hugeInt) []byte { return appendDecimal(out, value, 1, 0) })
	case mapping.TypeDecimal:
		switch {
		case t.precision <= digitsIn16Bits:
			return spellDecimals[int16](t)
		case t.precision <= digitsIn32Bits:
			return spellDecimals[int32](t)
		case t.precision <= digitsIn64Bits:
			return spellDecimals[int64](t)
		default:
			return spellEach(func(out []byte, value hugeInt) []byte { return appendDecimal(out, value, t.precision, t.scale) })
		}
	}
	return nil
}

func spellEach[T any](spell func([]byte, T) []byte) speller {
	return func(t *Texts, v mapping.Vector, rows int) {
		data, ends := t.data, t.ends
		for row, value := range slots[T](v, rows) {
			if !t.valid.isNull(row) {
				data = spell(data, value)
			}
			ends = append(ends, len(data))
		}
		t.data, t.ends = data, ends
	}
}

func spellStrings(t *Texts, v mapping.Vector, rows int) {
	data, ends, headers := t.data, t.ends, slots[stringHeader](v, rows)
	for row := range headers {
		switch h := &headers[row]; {
		case t.valid.isNull(row):
		case h.length <= inlineBytes:
			data = append(data, h.inline()[:h.length]...)
		default:
			data = append(data, h.outOfLine()...)
		}
		ends = append(ends, len(data))
	}
	t.data, t.ends = data, ends
}

func appendInteger[T int32 | int64](out []byte, value T) []byte {
	return strconv.AppendInt(out, int64(value), 10)
}

func spellDecimals[T int16 | int32 | int64](t vectorType) speller {
	return spellEach(func(out []byte, value T) []byte {
		return appendDecimal(out, hugeInt{low: uint64(value), high: uint64(int64(value) >> 63)}, t.precision, t.scale)
	})
}

func appendDecimal(out []byte, value hugeInt, precision, scale int) []byte {
	if int64(value.high) < 0 {
		low, borrow := bits.Sub64(0, value.low, 0)
		out, value = append(out, '-'), hugeInt{low: low, high: -value.high - borrow}
	}
	start := len(out)
	if out = appendUnsigned(out, value); scale == 0 {
		return out
	}
	// A DECIMAL(2,2) has no digit before its point.
	for len(out)-start < min(scale+1, precision) {
		out = slices.Insert(out, start, '0')
	}
	return slices.Insert(out, len(out)-scale, '.')
}

func appendUnsigned(out []byte, value hugeInt) []byte {
	if value.high == 0 {
		return strconv.AppendUint(out, value.low, 10)
	}
	low, last := bits.Div64(value.high%1e18, value.low, 1e18)
	return appendDigits(appendUnsigned(out, hugeInt{low: low, high: value.high / 1e18}), last, 18)
}

// appendDigits appends the last count digits of value, with leading zeros.
func appendDigits(out []byte, value uint64, count int) []byte {
	out = append(out, "000000000000000000"[:count]...)
	for i := len(out) - 1; i >= len(out)-count; i-- {
		out[i] = '0' + byte(value%10)
		value /= 10
	}
	return out
}

func appendDouble(out []byte, value float64) []byte {
	size := math.Abs(value)
	if !(size <= math.MaxFloat64) {
		if math.Signbit(value) {
			out = append(out, '-')
		}
		if math.IsNaN(value) {
			return append(out, "nan"...)
		}
		return append(out, "inf"...)
	}
	switch {
	case size >= 1e16 || size < 1e-4 && size != 0:
		return strconv.AppendFloat(out, value, 'e', -1, 64)
	case value == math.Trunc(value):
		return append(strconv.AppendFloat(out, value, 'f', -1, 64), ".0"...)
	default:
		return strconv.AppendFloat(out, value, 'f', -1, 64)
	}
}

func appendDate(out []byte, days int32) []byte {
	const secondsPerDay = 24 * 60 * 60
	switch days {
	case math.MaxInt32:
		return append(out, "infinity"...)
	case -math.MaxInt32:
		return append(out, "-infinity"...)
	}
	return appendDay(out, time.Unix(int64(days)*secondsPerDay, 0).UTC())
}

func appendDay(out []byte, t time.Time) []byte {
	year, month, day := t.Date()
	era := ""
	if year < 1 {
		year, era = 1-year, " (BC)"
	}
	if year > 9999 {
		out = strconv.AppendInt(out, int64(year), 10)
	} else {
		out = appendDigits(out, uint64(year), 4)
	}
	out = appendPair(appendPair(out, '-', int(month)), '-', day)
	return append(out, era...)
}

func appendPair(out []byte, before byte, value int) []byte {
	return append(out, before, '0'+byte(value/10), '0'+byte(value%10))
}

func appendTimestamp(out []byte, micros int64) []byte {
	switch micros {
	case infinity:
		return append(out, "infinity"...)
	case -infinity:
		return append(out, "-infinity"...)
	}
	t := time.UnixMicro(micros).UTC()
	hour, minute, second := t.Clock()
	out = appendPair(appendPair(appendPair(appendDay(out, t), ' ', hour), ':', minute), ':', second)
	fraction, digits := uint64(t.Nanosecond()/1000), 6
	if fraction == 0 {
		return out
	}
	for fraction%10 == 0 {
		fraction, digits = fraction/10, digits-1
	}
	return appendDigits(append(out, '.'), fraction, digits)
}

func appendTimestampUTC(out []byte, micros int64) []byte {
	if out = appendTimestamp(out, micros); micros == infinity || micros == -infinity {
		return out
	}
	return append(out, "+00"...)
}
