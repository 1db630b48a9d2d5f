package engine

import (
	"fmt"
	"math/bits"
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

const (
	filterFunction = FunctionPrefix + "filter"
	maxFilterWords = 4 << 20 // 32 MB; past that, more strangers pass
)

// HashFilter is a Bloom filter of values of SQL's hash(). Every hash that was
// added passes it, and about one in a thousand others.
type HashFilter []uint64

// NewHashFilter returns an empty filter for about that many hashes.
func NewHashFilter(hashes int64) HashFilter {
	return make(HashFilter, 1<<bits.Len64(uint64(min(hashes/2, maxFilterWords-1))))
}

// slot puts a hash's three bits in one word, so that a test is one load.
func (f HashFilter) slot(hash uint64) (word *uint64, mask uint64) {
	return &f[hash&uint64(len(f)-1)], 1<<(hash>>58) | 1<<(hash>>52&63) | 1<<(hash>>46&63)
}

// Add is safe for concurrent use.
func (f HashFilter) Add(hashes []uint64) {
	for _, hash := range hashes {
		atomic.OrUint64(f.slot(hash))
	}
}

// Passes returns a condition on the SQL expression hash, which works on every
// connection until release is called.
func (db *DB) Passes(f HashFilter, hash string) (condition string, release func()) {
	id := db.filters.add(f)
	return fmt.Sprintf("%s(%d, %s)", filterFunction, id, hash), func() { db.filters.remove(id) }
}

func (db *DB) filterRows(input mapping.DataChunk, output mapping.Vector) error {
	n := int(mapping.DataChunkGetSize(input))
	if n == 0 {
		return nil
	}
	f, ok := db.filters.get(slots[int64](mapping.DataChunkGetVector(input, 0), n)[0])
	if !ok {
		return errReleased
	}
	passes := slots[bool](output, n)
	for i, hash := range slots[uint64](mapping.DataChunkGetVector(input, 1), n) {
		word, mask := f.slot(hash)
		passes[i] = *word&mask == mask
	}
	return nil
}
