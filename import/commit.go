package importer

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"landfall/import/plan"
	"landfall/lake"
	"landfall/lake/publish"
	"landfall/record"
)

func (g *group) commit(ctx context.Context) error {
	if len(g.landings) == 0 {
		return nil
	}
	save := withCatalog(func(tx *record.Tx, c *catalog) error {
		for _, l := range g.landings {
			if err := l.save(tx, c); err != nil {
				return l.blame(err)
			}
		}
		return nil
	})
	var drafts []*lake.Draft
	for _, l := range g.landings {
		if l.plan.Mode != plan.Unchanged {
			drafts = append(drafts, l.landed.drafts()...)
		}
	}
	if len(drafts) == 0 {
		return g.Lake.Record().UpdateLightly(ctx, save)
	}
	return g.Lake.Commit(ctx, drafts, save)
}

// save writes the landing's part of the commit.
func (l *landing) save(tx *record.Tx, c *catalog) error {
	if l.source != nil {
		if now, _ := c.source(l.source.Name); now == nil || now.ID != l.source.ID {
			return errSourceRedeclared
		}
	}
	t, files := l.stored, l.plan.Keep
	var read []record.File
	if l.plan.Mode != plan.Unchanged {
		var err error
		if t, err = l.landed.record(); err != nil {
			return err
		}
		if _, err := c.dataset(t.Dataset); err != nil {
			return err
		}
		if err := c.checkInputs(&t); err != nil {
			return err
		}
		if err := tx.SaveTable(&t); err != nil {
			return err
		}
		files, read = l.landed.kept, l.landed.read
	}
	l.outcome.Status = record.StatusOK
	if err := tx.EndImport(&l.outcome.Import); err != nil {
		return err
	}
	return tx.ChangeFiles(t.ID, l.outcome.ID, fileChanges(l.known, files, read))
}

// record returns the table's row of the record. The lake has given out its ids by now.
func (a *attempt) record() (t record.Table, err error) {
	t = a.next()
	t.Version, t.LakeID = a.outcome.Version, a.table.Table().ID
	if slices.Contains(a.drafts(), a.rejected) {
		t.RejectsID = a.rejected.Table().ID
	}
	a.memo.Layouts = a.layouts()
	if a.shape.RowWise && len(a.feeds) == 1 {
		f := a.feeds[0]
		a.memo.Used, a.memo.ReadsPath = f.usedColumns(), f.scan.ReadsPath(f.used)
	}
	t.Memo, err = json.Marshal(a.memo)
	return t, err
}

// fileChanges returns what turns the known files into those kept and those read.
func fileChanges(known, kept, read []record.File) record.FileChanges {
	changes := record.FileChanges{Read: read}
	left := make(map[int64]*record.File, len(known))
	for i := range known {
		left[known[i].ID] = &known[i]
	}
	for _, f := range kept {
		was := left[f.ID]
		if was == nil || was.Stamp != f.Stamp || was.State != f.State || was.Rejected != f.Rejected ||
			was.NonUnique != f.NonUnique || was.Outdated != f.Outdated || !slices.Equal(was.BeatenBy, f.BeatenBy) {
			changes.Updated = append(changes.Updated, f)
		}
		delete(left, f.ID)
	}
	for _, f := range read {
		delete(left, f.ID)
	}
	for id := range left {
		changes.Ended = append(changes.Ended, id)
	}
	return changes
}

// recordFailure lists the attempts as failed. If even that cannot be written,
// those that had begun are shown as failed once the lease is gone.
func (g *group) recordFailure(ctx context.Context, attempted []*landing, culprit *landing, cause error) {
	message := cause.Error()
	if ctx.Err() != nil {
		message = "the import was interrupted, and changed nothing"
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), 500*time.Millisecond)
		defer cancel()
		ctx = brief
	}
	_ = g.Lake.Record().UpdateLightly(ctx, func(tx *record.Tx) error {
		for _, l := range attempted {
			failed := l.failure(message)
			if culprit != nil && l != culprit {
				failed.Error = fmt.Sprintf("not committed, because %s failed", display(culprit.name))
			}
			if err := tx.EndImport(&failed); err != nil {
				return err
			}
		}
		return nil
	})
}

func (l *landing) failure(message string) record.Import {
	failed := record.Import{
		ID: l.begun, Dataset: l.name.Dataset, Table: l.name.Name, Status: record.StatusFailed, Error: message,
		Mode: l.outcome.Mode, Reason: l.outcome.Reason, Version: l.stored.Version,
		StartedAt: l.outcome.StartedAt, Duration: time.Since(l.outcome.StartedAt),
	}
	if l.base != nil {
		failed.TableRows = l.base.Rows()
	}
	return failed
}

// tidy follows a commit, which its failure cannot undo. Files are deleted only
// once no published snapshot needs them.
func (im *Importer) tidy(ctx context.Context) error {
	if err := publish.CatchUp(ctx, im.Lake); err != nil {
		return fmt.Errorf("the change is committed but not yet published, which the next command will try again: %w", err)
	}
	if _, err := im.Lake.Sweep(ctx, lake.Grace); err != nil && ctx.Err() == nil {
		im.newJob().notice(fmt.Sprintf("the change is committed, but unused files could not be deleted: %v", err))
	}
	return nil
}
