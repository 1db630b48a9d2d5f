package keys

import (
	"context"
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"landfall/lake"
)

// repeats finds the rows of a table that were given the same hash as another.
// Its records are one word: a row's number among all the table's files, in the
// low bits, under as much of its hash as fits.
type repeats struct {
	*spool
	numbers numbering
	rowMask uint64
}

func newRepeats(s *spool, files []*lake.DataFile) *repeats {
	numbers := number(files)
	return &repeats{spool: s, numbers: numbers, rowMask: 1<<bits.Len64(numbers.end()) - 1}
}

func (r *repeats) add(worker int, hash uint64, file int, pos int64) error {
	var record [8]byte
	binary.NativeEndian.PutUint64(record[:], hash<<bucketBits&^r.rowMask|r.numbers.of(file, pos))
	return r.spool.add(worker, hash, record[:])
}

// find adds the rows to found.
func (r *repeats) find(ctx context.Context, found lake.RowSet) error {
	var mu sync.Mutex
	return r.drain(ctx, func() func(bucket) error {
		m := matcher{rowMask: r.rowMask}
		return func(each bucket) error {
			m.reset()
			return each(func(chunk []byte) error {
				numbers := m.insert(arrow.GetData[uint64](chunk))
				mu.Lock()
				defer mu.Unlock()
				for _, number := range numbers {
					found.Add(r.numbers.find(number))
				}
				return nil
			})
		}
	})
}

// A matcher is an open-addressed set of a bucket's entries, one per hash.
type matcher struct {
	rowMask uint64
	slots   []uint64
	used    int
	rows    []uint64
}

func (m *matcher) reset() {
	clear(m.slots)
	m.used = 0
}

// insert returns the rows of the entries whose hash it had, and of those that it had.
func (m *matcher) insert(entries []uint64) []uint64 {
	if need := 3 * (m.used + len(entries)); need > len(m.slots) {
		old := slices.DeleteFunc(m.slots, func(entry uint64) bool { return entry == 0 })
		m.slots, m.used = make([]uint64, 1<<bits.Len(uint(need))), 0
		m.insert(old)
	}
	m.rows = m.rows[:0]
	slots, last := m.slots, uint64(len(m.slots)-1)
	shift := bits.LeadingZeros64(last)
	for _, entry := range entries {
		at := (entry &^ m.rowMask) >> shift
		for slots[at] != 0 && slots[at]^entry > m.rowMask {
			at = (at + 1) & last
		}
		if first := slots[at]; first != 0 {
			m.rows = append(m.rows, first&m.rowMask, entry&m.rowMask)
			continue
		}
		slots[at] = entry
		m.used++
	}
	return m.rows
}
