package keys

import (
	"context"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"landfall/import/spill"
	"landfall/lake/bitset"
)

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
