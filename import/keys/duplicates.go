package keys

import (
	"context"
	"slices"

	"landfall/import/keys/rowhash"
	"landfall/import/keys/rowstore"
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
