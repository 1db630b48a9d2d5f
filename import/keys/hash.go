package keys

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"landfall/lake/column"
	"landfall/lake/column/sortkey"
)

// A hasher hashes rows so that equal ones agree, unless they have a NULL.
type hasher struct {
	seed   uint64
	hashes []uint64
	key    []byte
}

// hash returns a hash for each row of the first len(fields) arrays.
func (h *hasher) hash(fields []column.Field, arrays []arrow.Array, rows int) []uint64 {
	h.hashes = slices.Grow(h.hashes[:0], rows)[:rows]
	for row := range h.hashes {
		h.hashes[row] = h.seed
	}
	for i, f := range fields {
		switch kind := f.Type.Kind; {
		case kind.IsBytes():
			offsets, data := column.Bytes(arrays[i])
			for row, before := range h.hashes {
				h.hashes[row] = mix(before, xxh3.HashSeed(data[offsets[row]:offsets[row+1]], h.seed))
			}
		case kind.Width() == 4 && kind != column.Float:
			mixAll(h.hashes, column.Values[uint32](arrays[i]))
		case kind.Width() == 8 && kind != column.Double:
			mixAll(h.hashes, column.Values[uint64](arrays[i]))
		default:
			key := sortkey.OfValues(f.Type, arrays[i])
			for row, before := range h.hashes {
				h.key = key(h.key[:0], row)
				h.hashes[row] = mix(before, xxh3.HashSeed(h.key, h.seed))
			}
		}
	}
	return h.hashes
}

func mixAll[T uint32 | uint64](hashes []uint64, values []T) {
	for row, value := range values[:len(hashes)] {
		hashes[row] = mix(hashes[row], uint64(value))
	}
}

// mix is SplitMix64's step, in which each bit given turns about half of the result's.
func mix(hash, value uint64) uint64 {
	x := hash ^ value + 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
