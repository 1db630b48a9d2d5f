package keys

import (
	"context"
	"math/bits"
	"slices"
	"sync/atomic"

	"landfall/lake"
	"landfall/lake/column"
)

// Rows that share a value are found in two steps. Hashes single out the suspects,
// which is far cheaper than comparing values and usually leaves few. Then the
// suspects' values are compared.

// sieve returns a filter that only this import's values in these columns are sure
// to pass. It is nil, for all, unless they are few and the others were judged before.
func (t *Table) sieve(ctx context.Context, table *lake.Table, columns []column.Field) (filter, error) {
	added := table.Written()
	if t.Redeclared || added.Rows() >= table.Rows()/8 {
		return nil, nil
	}
	f := newFilter(added.Rows())
	return f, t.eachHash(ctx, added, columns, nil, func(_ int, hash uint64, _ int, _ int64) error {
		f.add(hash)
		return nil
	})
}

// findRepeats adds to found the rows that pass a filter, and whose hash of these
// columns another has too.
func (t *Table) findRepeats(ctx context.Context, table *lake.Table, columns []column.Field, only filter, found lake.RowSet) error {
	repeats := newRepeats(newSpool(t.TempDir, t.Threads), table.Files)
	defer repeats.close()
	if err := t.eachHash(ctx, table, columns, only, repeats.add); err != nil {
		return err
	}
	return repeats.find(ctx, found)
}

// eachHash visits the current rows that have no NULL in these columns and pass a filter.
func (t *Table) eachHash(ctx context.Context, table *lake.Table, columns []column.Field, only filter, visit func(worker int, hash uint64, file int, pos int64) error) error {
	return t.scan(ctx, scan{table: table, selection: current, columns: columns}, func(worker int) func(*block) error {
		var s sifter
		return func(b *block) error {
			for _, row := range s.sift(b, columns, only) {
				if err := visit(worker, s.hashes[row], b.fileIndex, b.first+int64(row)); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// A sifter picks rows from one worker's blocks.
type sifter struct {
	hasher
	rows []int
}

// sift returns the wanted rows whose first columns have no NULL and pass a filter.
func (s *sifter) sift(b *block, columns []column.Field, only filter) []int {
	rows := s.rows[:0]
	for row, hash := range s.hash(columns, b.columns, b.rows) {
		if only.passes(hash) && b.file.Wanted(b.first+int64(row)) {
			rows = append(rows, row)
		}
	}
	for _, values := range b.columns[:len(columns)] {
		if values.NullN() > 0 {
			rows = slices.DeleteFunc(rows, values.IsNull)
		}
	}
	s.rows = rows
	return rows
}

// A filter is a Bloom filter. Every hash that was added passes it, and about one in
// a thousand others. Every hash passes the nil one.
type filter []uint64

func newFilter(hashes int64) filter {
	const maxWords = 4 << 20 // 32 MB; past that, more strangers pass
	return make(filter, 1<<bits.Len64(uint64(min(hashes/2, maxWords-1))))
}

// slot puts a hash's three bits in one word, so that a test is one load.
func (f filter) slot(hash uint64) (word *uint64, mask uint64) {
	return &f[hash&uint64(len(f)-1)], 1<<(hash>>58) | 1<<(hash>>52&63) | 1<<(hash>>46&63)
}

// add is safe for concurrent use.
func (f filter) add(hash uint64) { atomic.OrUint64(f.slot(hash)) }

func (f filter) passes(hash uint64) bool {
	if f == nil {
		return true
	}
	word, mask := f.slot(hash)
	return *word&mask == mask
}
