package keys

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"landfall/import/keys/rowhash"
	"landfall/import/keys/rowstore"
	"landfall/import/spill"
	"landfall/lake"
	"landfall/lake/bitset"
	"landfall/lake/column"
)

// SameRows reports whether two states of a table have exactly the same rows, in any
// order. It reads only the rows that they do not share, and none if their counts differ.
// A nil table has no rows. A state with a lost or damaged file is like no other.
func SameRows(ctx context.Context, env Env, a, b *lake.Table) (bool, error) {
	if a == nil || b == nil {
		return a.Rows() == b.Rows(), nil
	}
	if a.Rows() != b.Rows() || !column.EqualFields(a.Columns, b.Columns) {
		return false, nil
	}
	store := rowstore.New(env.Lease, env.Budget.Threads)
	inA, errA := store.Rows(ctx, a, nil)
	inB, errB := store.Rows(ctx, b, nil)
	same, err := true, cmp.Or(errA, errB)
	// The last column is most often a measure that has changed, and is quick to read alone.
	for _, columns := range [][]int{{len(a.Columns) - 1}, positions(len(a.Columns))} {
		if same && err == nil {
			sides := sides{store, inA.AndNot(inB), inB.AndNot(inA), a.Columns, columns, rowhash.Hasher{Seed: rand.Uint64(), Exact: true}, nil}
			same, err = sides.equal(ctx)
		}
	}
	if errors.Is(err, lake.ErrUnusable) {
		return false, nil
	}
	return same, err
}

// Compare follows Resolve. It counts the rows that the table as it stood lacks, and has too many,
// beside the draft. Only rows of the chosen sources count, and history's columns do not.
func (t *Table) Compare(ctx context.Context, chosen func(source int64) bool) (missing, extra int64, err error) {
	r, base := t.rows, t.in.Rows.Base
	if !r.draft.Continues() {
		r.losses = nil
		if base, err = convert(ctx, r, t.sql, t.in, base, chosen, false); err != nil {
			return 0, 0, err
		}
	}
	have, err := r.Rows(ctx, base, chosen)
	want, wantErr := r.stored(ctx, r.draft, chosen)
	if err := cmp.Or(err, wantErr); err != nil {
		return 0, 0, err
	}
	var altered int64 // rows with a value that the draft's columns cannot hold
	for _, l := range r.losses {
		have, altered = have.AndNot(l.rows), altered+l.rows.Count()
	}
	s := sides{r.Store, want.AndNot(have), have.AndNot(want), r.columns, r.values, rowhash.Hasher{Seed: rand.Uint64()}, nil}
	if same, err := s.equal(ctx); same || err != nil {
		return 0, altered, err
	}
	lacking, surplus, err := s.surplus(ctx, r.space)
	return lacking[1], surplus[1] + altered, err
}

// CountLost follows Finish. It is given, for some sources whose rows have ended, the source that
// takes the place of each. It counts by old source the rows that the new one lacks, in these columns.
func (t *Table) CountLost(ctx context.Context, successors map[int64]int64, columns []int) (lost map[int64]int64, err error) {
	r, base, groups := t.rows, t.in.Rows.Base, maps.Clone(successors)
	for was, now := range successors {
		groups[was], groups[now] = was, was
	}
	involved := func(source int64) bool { return groups[source] != 0 }
	if !r.draft.Continues() {
		if base, err = convert(ctx, r, t.sql, t.in, base, involved, true); err != nil {
			return nil, err
		}
	}
	old, err := r.Rows(ctx, base, involved)
	now, nowErr := r.stored(ctx, r.draft, involved)
	if err := cmp.Or(err, nowErr); err != nil {
		return nil, err
	}
	s := sides{r.Store, old, now, r.columns, columns, rowhash.Hasher{Seed: rand.Uint64()}, func(id int64) int64 { return groups[r.Source(id)] }}
	lost, _, err = s.surplus(ctx, r.space)
	return lost, err
}

// sides is two sets of rows that have none in common, and how to compare them.
type sides struct {
	store       *rowstore.Store
	left, right bitset.Set
	fields      []column.Field
	columns     []int
	hasher      rowhash.Hasher
	group       func(id int64) int64 // A row equals only those of its group, which is above 0. If this is nil, all are in group 1.
}

// eachBlock visits the rows' hashes, with each row's group: as it is on the left, negative on the right, and 0 for a row on neither side.
func (s sides) eachBlock(ctx context.Context, visit func(worker int, hashes []uint64, signs []int64) error) error {
	return s.store.Scan(ctx, rowstore.Scan{Rows: s.left.Or(s.right), Columns: s.columns}, func(worker int) func(*rowstore.Block) error {
		hasher, fields := s.hasher, pick(s.fields, s.columns)
		return func(b *rowstore.Block) error {
			hashes := hasher.Hash(fields, b.Columns, b.Rows)
			for row, id := range b.IDs {
				group := min(id, 1)
				if id != 0 && s.group != nil {
					group = s.group(id)
				}
				if b.IDs[row], hashes[row] = group, rowhash.Mix(hashes[row], uint64(group)); !s.left.Has(id) {
					b.IDs[row] = -group
				}
			}
			return visit(worker, hashes, b.IDs)
		}
	})
}

// equal compares the sums of the sides' hashes, which do not depend on the order of their rows.
func (s sides) equal(ctx context.Context) (bool, error) {
	if s.left.Count() != s.right.Count() {
		return false, nil
	}
	var difference atomic.Uint64
	err := s.eachBlock(ctx, func(_ int, hashes []uint64, signs []int64) error {
		var sum uint64
		for row, hash := range hashes {
			sum += hash * uint64(signs[row])
		}
		difference.Add(sum)
		return nil
	})
	return difference.Load() == 0, err
}

// surplus counts, by group, the rows that each side has more often than the other.
func (s sides) surplus(ctx context.Context, space spill.Space) (left, right map[int64]int64, err error) {
	records := spill.NewPartitioner(space, s.left.Count()+s.right.Count())
	defer records.Close()
	err = s.eachBlock(ctx, func(worker int, hashes []uint64, signs []int64) (err error) {
		record := make([]uint64, 2)
		for row, hash := range hashes {
			record[0], record[1] = hash, uint64(signs[row])
			err = cmp.Or(err, records.Add(worker, hash, arrow.GetBytes(record)))
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	var mu sync.Mutex
	left, right = map[int64]int64{}, map[int64]int64{}
	return left, right, records.Drain(ctx, func() func(spill.Bucket) error {
		counts := map[[2]int64]int64{} // by hash and group
		return func(each spill.Bucket) error {
			clear(counts)
			err := each(func(chunk []byte) error {
				for words := arrow.GetData[int64](chunk); len(words) > 0; words = words[2:] {
					counts[[2]int64{words[0], max(words[1], -words[1])}] += int64(cmp.Compare(words[1], 0))
				}
				return nil
			})
			mu.Lock()
			defer mu.Unlock()
			for row, n := range counts {
				if n > 0 {
					left[row[1]] += n
				} else if n < 0 {
					right[row[1]] -= n
				}
			}
			return err
		}
	})
}
