package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"landfall/import/keys"
	"landfall/import/plan"
	"landfall/import/rules"
	"landfall/import/source"
	"landfall/lake"
	"landfall/record"
)

// finish judges the table as a whole, and readies its drafts for the commit.
func (a *attempt) finish(ctx context.Context) error {
	if err := errors.Join(a.table.Flush(), a.rejected.Flush()); err != nil {
		return err
	}
	a.count()
	if err := a.guard(); err != nil {
		return err
	}
	if a.recipe.History {
		if err := a.keys().CloseHistory(ctx); err != nil {
			return err
		}
	}
	if a.redeclared && a.base != nil {
		retained, _ := heldRows(a.table.Table(), a.kept)
		if _, closed := heldRows(a.base, nil); retained+closed > 0 {
			a.notice(fmt.Sprintf("%s: carried over %s that the new query did not see", display(a.name), describeHeld(retained, closed)))
		}
	}
	for _, draft := range a.drafts() {
		if err := draft.Finish(ctx, a.engineFor(draft.Table().Rows())); err != nil {
			return err
		}
	}
	o := &a.outcome
	o.TableRows, o.Broken = a.table.Table().Rows(), a.log.Counts()
	if a.plan.Mode != plan.Increment || o.LandedRows+o.RemovedRows > 0 {
		o.Version++
	}
	return nil
}

// drafts returns what to commit. A table that never had a reject has no table of them.
func (a *attempt) drafts() []*lake.Draft {
	if a.rejects == nil && a.rejected.Table().Rows() == 0 {
		return []*lake.Draft{a.table}
	}
	return []*lake.Draft{a.table, a.rejected}
}

func currentRows(t *lake.Table) int64 {
	if t == nil {
		return 0
	}
	return t.Rows() - t.RowsBySource()[keys.Closed]
}

// count fills in the outcome, and the files as the record will have them.
func (a *attempt) count() {
	o := &a.outcome
	for _, f := range a.feeds {
		for i, result := range f.audited.Files() {
			file := &a.sources[f.origins[i].ID].File
			if result.Rows == 0 && f.origins[i].Rejected.Load() > 0 {
				result.Rows = 1 // a whole file is rejected unread, as one row
			}
			file.Digest = result.Digest
			file.Rows += result.Rows
			o.SourceRows += result.Rows
		}
	}
	if len(a.readers) == 0 {
		o.SourceRows = a.resultSource.File.Rows
	}
	for _, f := range a.plan.Read {
		s := a.sources[f.ID]
		s.File.Rejected = s.Rejected.Load()
		o.RejectedRows += s.File.Rejected
		if a.read = append(a.read, s.File); f.Path != "" {
			o.FilesRead++
			o.BytesRead += f.Size
		}
	}
	o.SupersededRows = a.settled.Superseded
	o.LandedRows = a.accepted.Load() - a.settled.Superseded - a.settled.Rejected
	o.RemovedRows = currentRows(a.base) + o.LandedRows - currentRows(a.table.Table())
	if a.usedEngine {
		unseen := o.RejectedRows - a.turnedAway.Load() - a.settled.Rejected
		o.DroppedRows = max(0, o.SourceRows-unseen-a.survivors.Load())
	}

	live := a.table.Table().RowsBySource()
	if a.plan.Mode == plan.Increment {
		a.read[0].Rows = live[a.read[0].ID] + o.RejectedRows + o.SupersededRows
	}
	a.kept = make([]record.File, 0, len(a.plan.Keep))
	for _, f := range a.plan.Keep {
		if s := a.sources[f.ID]; s != nil {
			f = s.File
			f.Rejected += s.Rejected.Load()
		}
		if a.counts(f) || live[f.ID] > 0 {
			a.kept = append(a.kept, f)
		}
	}
}

// guard applies max_rejects, and refuses to empty a table by accident.
func (a *attempt) guard() error {
	var rows, resultRows, rejected int64
	for _, files := range [][]record.File{a.kept, a.read} {
		for _, f := range files {
			if rejected += f.Rejected; f.Path == "" {
				resultRows += f.Rows
			} else {
				rows += f.Rows
			}
		}
	}
	if len(a.readers) == 0 {
		rows = resultRows
	}
	if a.recipe.MaxRejects.Exceeded(rejected, rows) {
		return &rules.LimitError{Limit: a.recipe.MaxRejects, Rejected: rejected, Total: rows}
	}

	before, after := currentRows(a.base), currentRows(a.table.Table())
	unmatched := slices.IndexFunc(a.listed, func(files []source.File) bool { return len(files) == 0 })
	var cause string
	switch {
	case before == 0 || a.recipe.AllowEmpty:
		return nil
	case unmatched >= 0 && (after == 0 || len(a.listing.Listing) == 0 && !a.recipe.Retain):
		cause = a.noMatch(unmatched).Error()
	case after > 0:
		return nil
	case rows == 0 && (len(a.readers) > 0 || a.isDatabase()):
		cause = "the source has no rows"
	case rejected > 0 && (rejected >= rows || a.turnedAway.Load() > 0):
		cause = "every row was rejected"
		if worst := a.log.Counts(); len(worst) > 0 {
			cause += ", most often by " + worst[0].String()
		}
	default:
		return nil
	}
	return fmt.Errorf("%s, so the import would empty a table that has rows; if that is right, declare it with allow_empty: true", cause)
}
