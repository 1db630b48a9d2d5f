package engine

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"landfall/lake/column"
)

var (
	errHugeInt   = errors.New("a whole number has more than the 38 digits that a table can store; cast it with ::DOUBLE or ::VARCHAR")
	errInterval  = errors.New("an interval has more than 292 years' worth of hours; write it in days, or cast it with ::VARCHAR")
	errTimestamp = errors.New("a timestamp is too far off to store; cast it with ::VARCHAR")
	errTooLarge  = errors.New("neighbouring values add up to more than 2 GB")
)

// unload appends some rows of v, which has type t, to b.
func unload(b *column.Buffer, t *vectorType, v mapping.Vector, ranges []column.Range) error {
	end := 0
	for _, r := range ranges {
		end = max(end, r.To)
	}
	from := source{t: t, vector: v, rows: end, valid: validityOf(v, end)}
	at := b.Rows
	if err := from.appendValues(b, ranges); err != nil || from.valid == nil {
		return err
	}
	for _, r := range ranges {
		for row := r.From; row < r.To; row++ {
			if from.valid.isNull(row) {
				b.SetNull(at + row - r.From)
			}
		}
		at += r.To - r.From
	}
	return nil
}

// A source is a vector being unloaded. The slots of its NULLs hold anything.
type source struct {
	t      *vectorType
	vector mapping.Vector
	rows   int // how many may be read
	valid  validity
}

func (s source) appendValues(b *column.Buffer, ranges []column.Range) error {
	switch s.t.id {
	case mapping.TypeVarchar, mapping.TypeBlob:
		return s.appendStrings(b, ranges)
	case mapping.TypeEnum:
		s.appendEnums(b, ranges)
	case mapping.TypeList, mapping.TypeMap, mapping.TypeArray:
		return s.appendLists(b, ranges)
	case mapping.TypeStruct:
		return s.appendStructs(b, ranges)
	case mapping.TypeDecimal:
		s.appendDecimals(b, ranges)
	case mapping.TypeHugeInt, mapping.TypeUHugeInt:
		return convert(b, s, ranges, s.fitHugeInt)
	case mapping.TypeUUID:
		return convert(b, s, ranges, func(value hugeInt) ([16]byte, error) { return value.uuid(), nil })
	case mapping.TypeInterval:
		return convert(b, s, ranges, nanoInterval)
	case mapping.TypeTimestampS:
		return convert(b, s, ranges, toMicros(1e6))
	case mapping.TypeTimestampMS:
		return convert(b, s, ranges, toMicros(1e3))
	default:
		s.appendSlots(b, ranges)
	}
	return nil
}

func (s source) appendSlots(b *column.Buffer, ranges []column.Range) {
	width := b.Type.Kind.Width()
	data := slots[byte](s.vector, s.rows*width)
	for _, r := range ranges {
		copy(column.Extend[byte](b, r.To-r.From), data[r.From*width:])
	}
}

func (s source) appendDecimals(b *column.Buffer, ranges []column.Range) {
	switch precision := s.t.precision; {
	case precision <= digitsIn16Bits:
		widen(b, slots[int16](s.vector, s.rows), ranges)
	case precision <= digitsIn32Bits:
		widen(b, slots[int32](s.vector, s.rows), ranges)
	case precision <= digitsIn64Bits:
		widen(b, slots[int64](s.vector, s.rows), ranges)
	default:
		s.appendSlots(b, ranges)
	}
}

func widen[T int16 | int32 | int64](b *column.Buffer, values []T, ranges []column.Range) {
	for _, r := range ranges {
		out := column.Extend[decimal128.Num](b, r.To-r.From)
		for i, value := range values[r.From:r.To] {
			out[i] = decimal128.New(int64(value)>>63, uint64(value))
		}
	}
}

// convert appends the result of f for each value that is not NULL.
func convert[From any, To column.Fixed](b *column.Buffer, s source, ranges []column.Range, f func(From) (To, error)) (err error) {
	values := slots[From](s.vector, s.rows)
	for _, r := range ranges {
		out := column.Extend[To](b, r.To-r.From)
		for i, value := range values[r.From:r.To] {
			if s.valid.isNull(r.From + i) {
				continue
			}
			if out[i], err = f(value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s source) fitHugeInt(value decimal128.Num) (decimal128.Num, error) {
	limit := decimal128.GetMaxValue(column.MaxPrecision)
	if value.Greater(limit) || value.Less(limit.Negate()) || s.t.id == mapping.TypeUHugeInt && value.Sign() < 0 {
		return value, errHugeInt
	}
	return value, nil
}

func nanoInterval(value interval) (arrow.MonthDayNanoInterval, error) {
	nanos, ok := multiply(value.micros, 1000)
	if !ok {
		return arrow.MonthDayNanoInterval{}, errInterval
	}
	return arrow.MonthDayNanoInterval{Months: value.months, Days: value.days, Nanoseconds: nanos}, nil
}

func toMicros(factor int64) func(int64) (int64, error) {
	return func(value int64) (int64, error) {
		if value == infinity || value == -infinity {
			return value, nil
		}
		micros, ok := multiply(value, factor)
		if !ok {
			return 0, errTimestamp
		}
		return micros, nil
	}
}

func multiply(value, factor int64) (int64, bool) {
	return value * factor, value <= math.MaxInt64/factor && value >= math.MinInt64/factor
}

func (s source) appendStrings(b *column.Buffer, ranges []column.Range) error {
	all := slots[stringHeader](s.vector, s.rows)
	for _, r := range ranges {
		headers := all[r.From:r.To]
		offsets := slices.Grow(b.Offsets, len(headers))[:b.Rows+1+len(headers)]
		ends, size := offsets[b.Rows+1:], len(b.Data)
		for i := range headers {
			if !s.valid.isNull(r.From + i) {
				size += int(headers[i].length)
			}
			ends[i] = int32(size)
		}
		if size > math.MaxInt32 {
			return errTooLarge
		}
		// The slack lets every short string be copied as its whole header.
		at := int32(len(b.Data))
		data := slices.Grow(b.Data, size-len(b.Data)+inlineBytes)[:size+inlineBytes]
		for i, end := range ends {
			if end-at > inlineBytes {
				copy(data[at:], headers[i].outOfLine())
			} else {
				binary.LittleEndian.PutUint32(data[at:], headers[i].prefix)
				binary.LittleEndian.PutUint64(data[at+4:], headers[i].rest)
			}
			at = end
		}
		b.Data, b.Offsets, b.Rows = data[:size], offsets, b.Rows+len(headers)
	}
	return nil
}

func (s source) appendEnums(b *column.Buffer, ranges []column.Range) {
	switch labels := len(s.t.labels); {
	case labels <= math.MaxUint8:
		appendLabels[uint8](b, s, ranges)
	case labels <= math.MaxUint16:
		appendLabels[uint16](b, s, ranges)
	default:
		appendLabels[uint32](b, s, ranges)
	}
}

func appendLabels[T uint8 | uint16 | uint32](b *column.Buffer, s source, ranges []column.Range) {
	codes := slots[T](s.vector, s.rows)
	for _, r := range ranges {
		for row := r.From; row < r.To; row++ {
			if s.valid.isNull(row) {
				b.EndValue()
			} else {
				b.AppendString(s.t.labels[codes[row]])
			}
		}
	}
}

func (s source) appendStructs(b *column.Buffer, ranges []column.Range) error {
	for i, member := range b.Children {
		if err := unload(member, &s.t.children[i], mapping.StructVectorGetChild(s.vector, mapping.IdxT(i)), ranges); err != nil {
			return err
		}
	}
	b.Rows = b.Children[0].Rows
	return nil
}

// appendLists gathers the elements of lists, which DuckDB may keep in any
// order, with gaps, or once for several rows.
func (s source) appendLists(b *column.Buffer, ranges []column.Range) error {
	entry, children := s.listParts()
	var inner []column.Range
	size := b.Children[0].Rows
	for _, r := range ranges {
		for row := r.From; row < r.To; row++ {
			if elements := entry(row); !s.valid.isNull(row) && elements.To > elements.From {
				size += elements.To - elements.From
				if last := len(inner) - 1; last >= 0 && inner[last].To == elements.From {
					inner[last].To = elements.To
				} else {
					inner = append(inner, elements)
				}
			}
			b.Offsets = append(b.Offsets, int32(size))
		}
		b.Rows += r.To - r.From
	}
	if size > math.MaxInt32 {
		return errTooLarge
	}
	for i, child := range children {
		if err := unload(b.Children[i], &s.t.children[i], child, inner); err != nil {
			return err
		}
	}
	return nil
}

// listParts returns the vectors that hold the elements, and where a row's are.
func (s source) listParts() (entry func(row int) column.Range, children []mapping.Vector) {
	if s.t.id == mapping.TypeArray {
		return func(row int) column.Range {
			return column.Range{From: row * s.t.length, To: (row + 1) * s.t.length}
		}, []mapping.Vector{mapping.ArrayVectorGetChild(s.vector)}
	}
	entries := slots[listEntry](s.vector, s.rows)
	return func(row int) column.Range {
		return column.Range{From: int(entries[row].offset), To: int(entries[row].offset + entries[row].length)}
	}, childVectors(s.vector, s.t.id == mapping.TypeMap)
}
