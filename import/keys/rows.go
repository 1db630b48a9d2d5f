package keys

import (
	"cmp"
	"context"

	"landfall/import/keys/reuse"
	"landfall/import/keys/rowstore"
	"landfall/import/spill"
	"landfall/lake"
	"landfall/lake/bitset"
)

// draftRows is the rows that the table is to have, as the steps so far have left
// them. Each method that returns a set of rows needs all writers to be closed.
//
// A stored row that is reused counts as a row of its new source at once, although
// the draft learns of that only in Table.Finish.
type draftRows struct {
	*rowstore.Store
	schema
	space             spill.Space
	draft, tombstones *lake.Draft // tombstones is nil without delete_when
	sources           map[int64]*Source

	reused      *reuse.Ledger
	reusedLines *lineLog
	changed     bitset.Set // stored rows that are known to equal no row of this import
	// Rows from this ID on are copies that were made after the source was read.
	firstCopy int64
	// The converted rows that lost a value, with the error for keeping any of them.
	losses  []loss
	scratch []*lake.Draft
}

func newDraftRows(in Input, env Env, s schema) *draftRows {
	r := &draftRows{
		Store: rowstore.New(env.Lease, env.Budget.Threads), schema: s, space: spill.Within(env.Budget),
		draft: in.Rows.Draft, tombstones: in.Tombstones.Draft, sources: in.Sources,
	}
	reusable := r.draft.Table().Only()
	if r.key != nil && r.draft.Continues() {
		reusable = in.Rows.Base
	}
	r.reused, r.reusedLines = reuse.NewLedger(r.Store, reusable), newLineLog(r.space)
	return r
}

func (r *draftRows) close() {
	r.reusedLines.close()
	for _, draft := range r.scratch {
		draft.Discard()
	}
}

func (r *draftRows) drafts() []*lake.Draft {
	if r.tombstones == nil {
		return []*lake.Draft{r.draft}
	}
	return []*lake.Draft{r.draft, r.tombstones}
}

// endSources deletes the stored rows of these sources. The rows that are written by then are the source's own.
func (r *draftRows) endSources(ctx context.Context, ids []int64) error {
	for _, draft := range r.drafts() {
		_, ending := draft.EndSources(ctx, among(append([]int64{lake.UnknownSource}, ids...)))
		if err := cmp.Or(ending, draft.Flush()); err != nil {
			return err
		}
		r.Add(draft.Table())
	}
	r.firstCopy = r.End()
	return nil
}

// stored returns the rows, other than reused ones, that a draft has under the chosen sources. A nil draft has none.
func (r *draftRows) stored(ctx context.Context, draft *lake.Draft, chosen func(source int64) bool) (bitset.Set, error) {
	if draft == nil {
		return nil, nil
	}
	if err := draft.Flush(); err != nil {
		return nil, err
	}
	rows, err := r.Rows(ctx, draft.Table(), chosen)
	rows.Remove(r.reused.Rows)
	return rows, err
}

func notClosed(source int64) bool { return source != Closed }

// current returns the table's rows, less those that only history keeps.
func (r *draftRows) current(ctx context.Context) (bitset.Set, error) {
	rows, err := r.stored(ctx, r.draft, notClosed)
	rows.AddAll(r.reused.Rows)
	return rows, err
}

// contenders returns the rows that compete for keys: the current ones and the tombstones.
func (r *draftRows) contenders(ctx context.Context) (bitset.Set, error) {
	rows, err := r.current(ctx)
	tombstones, tombstonesErr := r.stored(ctx, r.tombstones, nil)
	rows.AddAll(tombstones)
	return rows, cmp.Or(err, tombstonesErr)
}

// written returns those of the rows that this import wrote.
func (r *draftRows) written(rows bitset.Set) bitset.Set {
	written := make(bitset.Set, len(rows))
	for _, f := range r.FilesOf(rows) {
		if f.New {
			copy(written[f.First/64:], f.Positions(rows))
		}
	}
	return written
}

// open returns those of the rows whose valid_to is NULL. Unless they are dated by valid_from, that is all current rows.
func (r *draftRows) open(ctx context.Context, rows bitset.Set) (bitset.Set, error) {
	if !r.dated {
		return rows, nil
	}
	open := bitset.New(r.End())
	return open, r.Scan(ctx, rowstore.Scan{Rows: rows, Columns: []int{r.validTo()}}, func(int) func(*rowstore.Block) error {
		return func(b *rowstore.Block) error {
			for row, id := range b.IDs {
				if id != 0 && b.Columns[0].IsNull(row) {
					open.AddShared(id)
				}
			}
			return nil
		}
	})
}

func (r *draftRows) sourceID(id int64) int64 {
	if r.reused.Rows.Has(id) {
		return r.reused.Source(id)
	}
	return r.Source(id)
}

func (r *draftRows) source(id int64) *Source { return r.sources[r.sourceID(id)] }

func (r *draftRows) isRetained(source int64) bool {
	s := r.sources[source]
	return s != nil && s.Retained()
}

// isFresh reports whether this import read the row from its source.
func (r *draftRows) isFresh(id int64) bool {
	return r.reused.Rows.Has(id) || r.FileOf(id).New && r.source(id).Read
}

// checkLine fails if the line that is stored with a row may be wrong, and its file can tell the right one.
func (r *draftRows) checkLine(id int64) error {
	if s := r.source(id); s.File.LinesMoved && !s.Retained() && !r.FileOf(id).New {
		return ErrLinesMoved
	}
	return nil
}

func (r *draftRows) delete(ctx context.Context, rows bitset.Set) error {
	if rows.Empty() {
		return nil
	}
	r.reused.Rows.Remove(rows)
	for _, draft := range r.drafts() {
		if err := draft.Delete(ctx, r.In(draft.Table(), rows)); err != nil {
			return err
		}
	}
	return nil
}
