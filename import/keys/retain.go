package keys

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"landfall/lake"
	"landfall/lake/bitset"
	"landfall/record"
)

// previousRows is the table as it stood, in the draft's columns. It is nil if there was none,
// and if the columns have changed it has only the rows that retain or history needs.
type previousRows struct{ table, tombstones *lake.Table }

// keepPrevious keeps the rows that only retain or history holds, less those whose key is
// back in the file that it had left. When the table's columns change, it writes them anew.
func keepPrevious(ctx context.Context, r *draftRows, sql *sqlSession, in Input) (p previousRows, err error) {
	p = previousRows{in.Rows.Base, in.Tombstones.Base}
	if in.Rows.Base == nil {
		return p, nil
	}
	if in.Recipe.ValidFrom != "" && in.Recipe.NewClock(in.Previous) && p.table.RowsOf(isClosed) > 0 {
		return p, errors.New("the table's closed rows are dated by another clock than this valid_from; " + howToLetGo)
	}
	if !in.Rows.Draft.Continues() {
		needed := func(source int64) bool { return in.hadHistory() && r.history || r.isRetained(source) }
		if p.table, err = convert(ctx, r, sql, in, p.table, needed, false); err != nil {
			return p, err
		}
	}
	// A tombstone needs only its key and its cursor.
	if r.tombstones != nil && !r.tombstones.Continues() {
		if p.tombstones, err = convert(ctx, r, sql, in, p.tombstones, r.isRetained, true); err != nil {
			return p, err
		}
	}
	returned, err := returnedKeys(ctx, r, p, in)
	if err == nil {
		err = cmp.Or(r.delete(ctx, returned), carry(ctx, r, p.table, r.draft, returned), carry(ctx, r, p.tombstones, r.tombstones, returned))
	}
	if err != nil || !in.newKey() || r.key == nil {
		return p, err
	}
	return p, refuseKeyless(ctx, r)
}

func isClosed(source int64) bool { return source == Closed }

// carry copies the retained and closed rows of a converted table to a draft that did not start with them.
func carry(ctx context.Context, r *draftRows, from *lake.Table, to *lake.Draft, except bitset.Set) error {
	if to == nil || to.Continues() {
		return nil
	}
	rows, err := r.Rows(ctx, from, func(source int64) bool { return source == Closed || r.isRetained(source) })
	if err != nil {
		return err
	}
	return r.copy(ctx, rows.AndNot(except), to, nil)
}

// returnedKeys returns the retained rows of rewritten files whose present content has their key.
func returnedKeys(ctx context.Context, r *draftRows, p previousRows, in Input) (returned bitset.Set, err error) {
	reading, paths := map[string]bool{}, map[int64]uint64{}
	for id, s := range r.sources {
		reading[s.Path], paths[id] = reading[s.Path] || s.Read, xxh3.HashString(s.Path)
	}
	rewritten := func(id int64) bool {
		s := r.sources[id]
		return s != nil && s.File.State == record.Rewritten && reading[s.Path]
	}
	if in.newKey() || r.key == nil || !slices.ContainsFunc(slices.Collect(maps.Keys(r.sources)), rewritten) {
		return nil, nil
	}
	var old, read bitset.Set
	for i, draft := range r.drafts() {
		if err := draft.Flush(); err != nil {
			return nil, err
		}
		holder := draft.Table() // An increment has just added retained rows to it.
		if !draft.Continues() {
			holder = []*lake.Table{p.table, p.tombstones}[i]
		}
		retained, err := r.Rows(ctx, holder, rewritten)
		fresh, freshErr := r.Rows(ctx, draft.Table().Written(), func(id int64) bool { return r.sources[id].Read })
		if err := cmp.Or(err, freshErr); err != nil {
			return nil, err
		}
		old, read = old.Or(retained), read.Or(fresh)
	}
	byFile := matchBy{key: r.identity(), group: func(id int64) uint64 { return paths[r.Source(id)] }}
	err = match(ctx, r, old.AndNot(r.reused.Rows), read, byFile, func(m matched) error {
		returned.Add(m.old)
		return nil
	})
	return returned, err
}

// refuseKeyless fails if a retained row has a NULL in a new key.
func refuseKeyless(ctx context.Context, r *draftRows) error {
	rows, err := r.stored(ctx, r.draft, r.isRetained)
	tombstones, tombstonesErr := r.stored(ctx, r.tombstones, r.isRetained)
	if err := cmp.Or(err, tombstonesErr); err != nil {
		return err
	}
	rows, keyed := rows.Or(tombstones), bitset.New(r.End())
	err = eachHash(ctx, r, rows, r.identity(), nil, func(_ int, _ uint64, id int64) error {
		keyed.AddShared(id)
		return nil
	})
	if err == nil && !rows.AndNot(keyed).Empty() {
		return errors.New("some retained rows have no value for the new key, and they exist nowhere else; " + howToLetGo)
	}
	return err
}
