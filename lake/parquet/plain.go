package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	format "github.com/apache/arrow-go/v18/parquet"

	"landfall/lake/column"
)

// booleans encodes a bit per value.
type booleans struct {
	open              []uint16
	anyFalse, anyTrue uint16 // 0 or 1
}

func (b *booleans) add(array arrow.Array, rows []int32) error {
	var added []uint16
	b.open, added = extend(b.open, len(rows))
	packed, offset := array.Data().Buffers()[1].Bytes(), array.Data().Offset()
	var trues int
	for i, row := range rows {
		at := uint(offset + int(row))
		bit := uint16(packed[at/8]>>(at%8)) & 1
		added[i] = bit
		trues += int(bit)
	}
	b.anyTrue |= uint16(min(trues, 1))
	b.anyFalse |= uint16(min(len(rows)-trues, 1))
	return nil
}

func (b *booleans) endPage(head []byte) (_, body []byte, _ format.Encoding) {
	padded, padding := extend(b.open, -len(b.open)&7)
	clear(padding)
	b.open = recycle(padded)
	return appendPacked(head, padded, 0, 1), nil, format.Encodings.Plain
}

func (b *booleans) size() (open, dictionary int) { return 2 * len(b.open), 0 }

func (b *booleans) endChunk(buffer []byte) (dictionary []byte, entries int, found bounds) {
	if b.anyFalse|b.anyTrue != 0 {
		found = bounds{known: true, low: []byte{byte(1 - b.anyFalse)}, high: []byte{byte(b.anyTrue)}}
	}
	b.anyFalse, b.anyTrue = 0, 0
	return buffer, 0, found
}

// wideValues encodes values of more than eight bytes: UUIDs, intervals and the
// decimals of over 18 digits.
type wideValues struct {
	kind   column.Kind
	width  int
	open   []byte
	bounds bounds
}

func (w *wideValues) add(array arrow.Array, rows []int32) error {
	var added []byte
	w.open, added = extend(w.open, len(rows)*w.width)
	switch w.kind {
	case column.Interval:
		return putIntervals(added, column.Values[arrow.MonthDayNanoInterval](array), rows)
	case column.Decimal:
		decimals := column.Values[decimal128.Num](array)
		for i, row := range rows {
			binary.BigEndian.PutUint64(added[16*i:], uint64(decimals[row].HighBits()))
			binary.BigEndian.PutUint64(added[16*i+8:], decimals[row].LowBits())
		}
	default:
		uuids := column.Values[[16]byte](array)
		for i, row := range rows {
			*(*[16]byte)(added[16*i:]) = uuids[row]
		}
	}
	w.widen(added)
	return nil
}

func putIntervals(dst []byte, intervals []arrow.MonthDayNanoInterval, rows []int32) error {
	for i, row := range rows {
		v := intervals[row]
		rest := time.Duration(v.Nanoseconds)
		if v.Months < 0 || v.Days < 0 || rest < 0 || rest%time.Millisecond != 0 || rest.Milliseconds() > math.MaxUint32 {
			return fmt.Errorf("cannot store the INTERVAL of %d months, %d days and %s: parquet holds no negative part, "+
				"no fraction of a millisecond and at most 1193 hours; cast it to VARCHAR, or take its seconds with epoch()",
				v.Months, v.Days, rest)
		}
		binary.LittleEndian.PutUint32(dst[12*i:], uint32(v.Months))
		binary.LittleEndian.PutUint32(dst[12*i+4:], uint32(v.Days))
		binary.LittleEndian.PutUint32(dst[12*i+8:], uint32(rest.Milliseconds()))
	}
	return nil
}

func (w *wideValues) widen(values []byte) {
	b := &w.bounds
	if !b.known {
		*b = bounds{known: true, low: bytes.Clone(values[:w.width]), high: bytes.Clone(values[:w.width])}
	}
	for value := range slices.Chunk(values, w.width) {
		if w.less(value, b.low) {
			copy(b.low, value)
		} else if w.less(b.high, value) {
			copy(b.high, value)
		}
	}
}

func (w *wideValues) less(a, b []byte) bool {
	x, y := binary.BigEndian.Uint64(a), binary.BigEndian.Uint64(b)
	switch {
	case x == y:
		return binary.BigEndian.Uint64(a[8:]) < binary.BigEndian.Uint64(b[8:])
	case w.kind == column.Decimal:
		return int64(x) < int64(y)
	default:
		return x < y
	}
}

func (w *wideValues) endPage(head []byte) (_, body []byte, _ format.Encoding) {
	body, w.open = w.open, recycle(w.open)
	return head, body, format.Encodings.Plain
}

func (w *wideValues) size() (open, dictionary int) { return len(w.open), 0 }

func (w *wideValues) endChunk(buffer []byte) (dictionary []byte, entries int, found bounds) {
	found, w.bounds = w.bounds, bounds{}
	return buffer, 0, found
}
