package keys

import (
	"cmp"
	"context"
	"errors"

	"landfall/import/keys/rowstore"
	"landfall/lake"
	"landfall/lake/bitset"
)

// Changes counts the keys whose current row an import adds, alters and removes. A count is nil if it is not known.
type Changes struct{ Inserted, Updated, Deleted *int64 }

// Finish follows Resolve, and completes the drafts. It compares the rows that have
// ended with those that were added: a stored row takes the place of a new one that
// equals it, and under history the other ended rows are written back, closed.
func (t *Table) Finish(ctx context.Context) (c Changes, err error) {
	in, r := t.in, t.rows
	closes := r.history && in.hadHistory()
	switch {
	case r.key == nil:
	case in.Rows.Base == nil:
		rows, err := r.current(ctx)
		if err == nil {
			rows, err = r.open(ctx, rows)
		}
		return Changes{new(rows.Count()), new(int64(0)), new(int64(0))}, err
	case closes || in.comparable():
		c, err = applyChanges(ctx, r, t.previous.table, t.pairs, in)
	}
	// A table can be replaced although its files are lost. Only the counts need them.
	if table := r.draft.Table(); errors.Is(err, lake.ErrUnusable) && !closes && r.reused.Rows.Empty() && table.Written().Rows() == table.Rows() {
		return Changes{}, nil
	}
	if err == nil {
		err = r.applyReuse(ctx, in.linesMustHold())
	}
	for _, draft := range r.drafts() {
		err = cmp.Or(err, draft.Flush())
	}
	return c, err
}

// rowPairs is some old rows, and the new rows that have their keys.
type rowPairs struct{ old, new bitset.Set }

func (p *rowPairs) add(old, new int64) {
	p.old.Add(old)
	p.new.Add(new)
}

// keep removes the rows that are not in q.
func (p rowPairs) keep(q rowPairs) {
	p.old.Keep(q.old)
	p.new.Keep(q.new)
}

func (p rowPairs) andNot(q rowPairs) rowPairs {
	return rowPairs{p.old.AndNot(q.old), p.new.AndNot(q.new)}
}

// pairs is all such rows, and those of them that are not known to differ.
type pairs struct{ all, undecided rowPairs }

func (p *pairs) add(old, new int64, differ bool) {
	if p.all.add(old, new); !differ {
		p.undecided.add(old, new)
	}
}

func applyChanges(ctx context.Context, r *draftRows, previous *lake.Table, p pairs, in Input) (c Changes, err error) {
	moved, err := endedAndAdded(ctx, r, previous)
	if err != nil {
		return c, err
	}
	// Keys and cursors are cheap to read, and tell most pairs apart.
	rest := moved.andNot(p.all)
	err = match(ctx, r, rest.old, rest.new, matchBy{key: r.key, compared: r.cursor}, func(m matched) error {
		p.add(m.old, m.new, !m.equal || r.changed.Has(m.old))
		return nil
	})
	if err != nil {
		return c, err
	}
	paired, undecided := p.all, p.undecided
	paired.keep(moved)
	undecided.keep(moved)
	if in.comparable() {
		c = Changes{Inserted: new(moved.new.Count() - paired.new.Count()), Deleted: new(moved.old.Count() - paired.new.Count())}
	}
	if !r.history && r.cursor == nil && tooScattered(undecided.old) {
		return c, nil
	}
	equal, reused, err := reuseEqual(ctx, r, undecided, in.comparable() && !in.linesMustHold() && !r.dated)
	if in.comparable() {
		c.Updated = new(paired.new.Count() - equal.new.Count())
	}
	if err == nil && r.history && !r.dated {
		err = closeHistory(ctx, r, moved.old.AndNot(reused.old), paired.andNot(reused), equal.andNot(reused), in)
	}
	if err != nil || reused.new.Empty() {
		return c, err
	}
	return c, dropWritten(ctx, r, reused.new)
}

// endedAndAdded returns the current rows that the table had and no longer has, and the reverse.
func endedAndAdded(ctx context.Context, r *draftRows, previous *lake.Table) (moved rowPairs, err error) {
	before, err := r.Rows(ctx, previous, notClosed)
	now, nowErr := r.current(ctx)
	if err = cmp.Or(err, nowErr); err == nil {
		moved.old, err = r.open(ctx, before.AndNot(now))
	}
	if now.Remove(before); err == nil {
		moved.new, err = r.open(ctx, now)
	}
	return moved, err
}

// tooScattered reports whether reading these stored rows whole would cost far more than the import itself.
func tooScattered(rows bitset.Set) bool {
	const alwaysRead, mostPerRow = 1 << 20, 16
	return rowstore.Spread(rows) > max(alwaysRead, mostPerRow*rows.Count())
}

// reuseEqual compares whole rows. It returns the pairs that are equal, and those among them whose old row now stands for the new.
func reuseEqual(ctx context.Context, r *draftRows, p rowPairs, mayReuse bool) (equal, reused rowPairs, err error) {
	take := r.reused.Taker(func(_, _ int64) bool { return true })
	err = match(ctx, r, p.old, p.new, matchBy{key: r.key, compared: r.values}, func(m matched) error {
		if m.equal {
			equal.add(m.old, m.new)
			if source := r.source(m.new); mayReuse && source.Read && take(m.old, source.ID) {
				reused.add(m.old, m.new)
			}
		}
		return nil
	})
	return equal, reused, err
}

// dropWritten deletes rows that this import wrote. A file that loses many is written again without them.
func dropWritten(ctx context.Context, r *draftRows, rows bitset.Set) error {
	if err := r.delete(ctx, rows); err != nil {
		return err
	}
	var sparse bitset.Set
	for _, f := range r.FilesOf(rows) {
		if rows.CountRange(f.First, f.End) > (f.End-f.First)/16 {
			sparse.AddRange(f.First, f.End)
		}
	}
	live, err := r.stored(ctx, r.draft, nil)
	if err != nil {
		return err
	}
	return r.move(ctx, live.And(sparse))
}
