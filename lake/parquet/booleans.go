package parquet

import (
	"github.com/apache/arrow-go/v18/arrow"
	format "github.com/apache/arrow-go/v18/parquet"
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
