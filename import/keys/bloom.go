package keys

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"landfall/lake/bitset"
)

// A bloomFilter passes every hash that was added to it, and about one in a thousand others. The nil one passes all.
type bloomFilter []uint64

func newBloomFilter(hashes int64) bloomFilter {
	const maxWords = 4 << 20 // Past 32 MB, more of the other hashes pass.
	return make(bloomFilter, 1<<bits.Len64(uint64(min(hashes/2, maxWords-1))))
}

// slot puts a hash's three bits in one word, so that a test is one load.
func (f bloomFilter) slot(hash uint64) (word *uint64, mask uint64) {
	return &f[hash&uint64(len(f)-1)], 1<<(hash>>58) | 1<<(hash>>52&63) | 1<<(hash>>46&63)
}

// add is safe for concurrent use.
func (f bloomFilter) add(hash uint64) { atomic.OrUint64(f.slot(hash)) }

// sift returns the positions of the hashes that pass, in the memory of rows.
func (f bloomFilter) sift(hashes []uint64, rows []int) []int {
	rows = slices.Grow(rows[:0], len(hashes))[:len(hashes)]
	if len(f) == 0 {
		for row := range rows {
			rows[row] = row
		}
		return rows
	}
	// One bit turns most hashes away, and can be tested without a branch.
	n := 0
	for row, hash := range hashes {
		rows[n] = row
		n += int(f[hash&uint64(len(f)-1)] >> (hash >> 58) & 1)
	}
	rows, n = rows[:n], 0
	for _, row := range rows {
		word, mask := f.slot(hashes[row])
		if rows[n] = row; *word&mask == mask {
			n++
		}
	}
	return rows[:n]
}

// expect estimates how many of the rows will pass.
func (f bloomFilter) expect(rows bitset.Set) int64 {
	if f == nil {
		return rows.Count()
	}
	return max(4*int64(len(f)), rows.Count()/16)
}
