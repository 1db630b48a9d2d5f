package keys

import (
	"context"
	"encoding/binary"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"landfall/import/keys/rowhash"
	"landfall/import/keys/rowstore"
	"landfall/import/spill"
	"landfall/lake/bitset"
	"landfall/lake/column"
)

// Rows that share a value are found in two steps. Hashes single out the candidates,
// which is far cheaper than comparing values and usually leaves few. Then the
// candidates' values are compared.

// filterFor returns a filter that the values of some rows in these columns are sure
// to pass. It is nil, which every value passes, unless they are few among all.
func filterFor(ctx context.Context, r *draftRows, some, all bitset.Set, columns []int) (bloomFilter, error) {
	if some.Count() >= all.Count()/8 {
		return nil, nil
	}
	f := newBloomFilter(some.Count())
	return f, eachHash(ctx, r, some, columns, nil, func(_ int, hash uint64, _ int64) error {
		f.add(hash)
		return nil
	})
}

// findCandidates returns the rows that pass a filter, and whose hash of these columns another has too.
func findCandidates(ctx context.Context, r *draftRows, rows bitset.Set, columns []int, only bloomFilter) (bitset.Set, error) {
	repeats := newRepeatFinder(r.space, only.expect(rows), r.End())
	defer repeats.Close()
	if err := eachHash(ctx, r, rows, columns, only, repeats.add); err != nil {
		return nil, err
	}
	return repeats.find(ctx)
}

// eachHash visits the rows that have no NULL in these columns and pass a filter.
func eachHash(ctx context.Context, r *draftRows, rows bitset.Set, columns []int, only bloomFilter, visit func(worker int, hash uint64, id int64) error) error {
	return r.Scan(ctx, rowstore.Scan{Rows: rows, Columns: columns}, func(worker int) func(*rowstore.Block) error {
		s := newSelector(r.fields(columns), only)
		return func(b *rowstore.Block) error {
			for _, row := range s.pass(b) {
				if err := visit(worker, s.hashes[row], b.IDs[row]); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// A selector hashes the first columns of one worker's blocks.
type selector struct {
	fields []column.Field
	only   bloomFilter

	hasher rowhash.Hasher
	hashes []uint64
	rows   []int
}

func newSelector(fields []column.Field, only bloomFilter) *selector {
	return &selector{fields: fields, only: only, hasher: newKeyHasher()}
}

// newKeyHasher returns the hasher that chooses candidates. Its seed is not 0, so that no column of zeros goes unnoticed.
func newKeyHasher() rowhash.Hasher { return rowhash.Hasher{Seed: 0x243f6a8885a308d3, Quick: true} }

// pass returns the block's rows that were asked for, have no NULL in those columns, and pass the filter.
func (s *selector) pass(b *rowstore.Block) []int {
	s.hashes = s.hasher.Hash(s.fields, b.Columns, b.Rows)
	rows := s.only.sift(s.hashes, s.rows)
	if b.Gaps {
		rows = slices.DeleteFunc(rows, func(row int) bool { return b.IDs[row] == 0 })
	}
	for _, values := range b.Columns[:len(s.fields)] {
		if values.NullN() > 0 {
			rows = slices.DeleteFunc(rows, values.IsNull)
		}
	}
	s.rows = rows
	return rows
}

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

// A repeatFinder finds the rows that were given the same hash as another. Its
// records are one word: a row's ID, in the low bits, under as much of its hash as fits.
type repeatFinder struct {
	*spill.Partitioner
	end    int64
	idMask uint64
}

// newRepeatFinder returns a finder for about that many rows, whose IDs are below end.
func newRepeatFinder(space spill.Space, rows, end int64) *repeatFinder {
	return &repeatFinder{spill.NewPartitioner(space, rows), end, 1<<bits.Len64(uint64(end)) - 1}
}

func (r *repeatFinder) add(worker int, hash uint64, id int64) error {
	var record [8]byte
	binary.NativeEndian.PutUint64(record[:], hash<<r.Bits()&^r.idMask|uint64(id))
	return r.Add(worker, hash, record[:])
}

func (r *repeatFinder) find(ctx context.Context) (bitset.Set, error) {
	found := bitset.New(r.end)
	return found, r.Drain(ctx, func() func(spill.Bucket) error {
		seen := hashSet{idMask: r.idMask, repeats: found}
		return func(each spill.Bucket) error {
			clear(seen.slots)
			seen.used = 0
			return each(func(chunk []byte) error {
				seen.insert(arrow.GetData[uint64](chunk))
				return nil
			})
		}
	})
}

// A hashSet is an open-addressed set of a bucket's records, with one for each hash.
type hashSet struct {
	idMask  uint64
	repeats bitset.Set // gets the rows of the records whose hash another has
	slots   []uint64
	used    int
}

func (s *hashSet) insert(records []uint64) {
	if need := 3 * (s.used + len(records)); need > len(s.slots) {
		old := slices.DeleteFunc(s.slots, func(record uint64) bool { return record == 0 })
		s.slots, s.used = make([]uint64, 1<<bits.Len(uint(need))), 0
		s.insert(old)
	}
	slots, last := s.slots, uint64(len(s.slots)-1)
	shift := bits.LeadingZeros64(last)
	for _, record := range records {
		at := (record &^ s.idMask) >> shift
		for slots[at] != 0 && slots[at]^record > s.idMask {
			at = (at + 1) & last
		}
		if first := slots[at]; first != 0 {
			s.repeats.AddShared(int64(first & s.idMask))
			s.repeats.AddShared(int64(record & s.idMask))
			continue
		}
		slots[at] = record
		s.used++
	}
}
