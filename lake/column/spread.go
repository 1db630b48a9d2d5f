package column

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"
)

// Spread puts NULLs among the rows from first on, so that they become that many.
// Row first+i moves to first+places[i], and places rise. The type is not nested.
func (b *Buffer) Spread(first int, places []int32, rows int) {
	b.spreadValid(first, places, rows)
	width := b.Type.Kind.Width()
	if width == 0 {
		b.spreadOffsets(first, places, rows)
		return
	}
	clear(Extend[byte](b, rows-len(places)))
	switch slots := b.Data[first*width:]; width {
	case 1:
		scatter(slots, places)
	case 2:
		scatter(Slots[uint16](slots), places)
	case 4:
		scatter(Slots[uint32](slots), places)
	case 8:
		scatter(Slots[uint64](slots), places)
	default:
		scatter(Slots[[16]byte](slots), places)
	}
}

// scatter moves the first values to their places, and leaves zeros behind.
func scatter[T Fixed](values []T, places []int32) {
	var zero T
	for i := len(places) - 1; i >= 0; i-- {
		value := values[i]
		values[i] = zero
		values[places[i]] = value
	}
}

func (b *Buffer) spreadOffsets(first int, places []int32, rows int) {
	b.Rows, b.Offsets = first+rows, slices.Grow(b.Offsets, rows-len(places))[:first+rows+1]
	ends, end := b.Offsets[first+1:], b.Offsets[first]
	clear(ends[len(places):])
	scatter(ends, places)
	for i, own := range ends {
		end = max(end, own)
		ends[i] = end
	}
}

func (b *Buffer) spreadValid(first int, places []int32, rows int) {
	var nulls []int32 // the places of rows that are NULL already
	for row := first; row < min(b.Rows, 8*len(b.valid)); row++ {
		if bitutil.BitIsNotSet(b.valid, row) {
			nulls = append(nulls, places[row-first])
		}
	}
	b.coverValid(first + rows)
	bitutil.SetBitsTo(b.valid, int64(first), int64(rows), false)
	for _, place := range places {
		row := uint(first + int(place))
		b.valid[row/8] |= 1 << (row % 8)
	}
	for _, place := range nulls {
		bitutil.ClearBit(b.valid, first+int(place))
	}
	b.nulls += rows - len(places)
}
