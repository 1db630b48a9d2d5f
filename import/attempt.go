package importer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"landfall/import/keys"
	"landfall/import/plan"
	"landfall/import/rules"
	"landfall/lake"
	"landfall/lake/column"
	"landfall/lake/publish"
	"landfall/record"
)

// An attempt carries out a plan once, on drafts of the table and its rejects.
type attempt struct {
	*landing
	now          time.Time
	memo         memo
	sources      map[int64]*keys.Source // those read, and for rules across rows, all
	resultSource *keys.Source           // of rows that no one file accounts for
	feeds        []*feed
	totalBytes   int64

	result, columns []column.Field // as the query gives them, and as declared
	table           *lake.Draft
	rejected        *lake.Draft
	waiting         *lake.Draft
	log             *rules.Log
	readable        *lake.Table // the table as it stands, less any files that are lost
	usedEngine      bool        // row by row, so rows may have been dropped

	accepted   atomic.Int64 // rows written
	turnedAway atomic.Int64 // rows that reached a sink and were not
	survivors  atomic.Int64 // source rows that a row-wise query did not drop
	settled    keys.Result
	kept, read []record.File // the table's files, once finished

	undoMu sync.Mutex
	undo   cleanups
}

// afresh is why a cheap plan turned out not to give the table of a replace.
type afresh string

func (reason afresh) Error() string { return string(reason) }

// carryOut makes attempts until one stands. Each failure that it survives teaches
// it something for good, so there are few, and nearly always there is one attempt.
func (l *landing) carryOut(ctx context.Context) (*attempt, error) {
	readings, err := l.openReadings(ctx)
	if err == nil && l.carriesRows() && len(readings) == len(l.past.Layouts) {
		readings, err = l.widen(ctx, readings)
	}
	for err == nil {
		a := l.newAttempt(ctx, readings)
		failure := a.run(ctx)
		a.undo.run()
		if failure == nil {
			return a, nil
		}
		a.discard()
		var again bool
		switch reason, cheapFailed := errors.AsType[afresh](failure); {
		case cheapFailed && l.plan.Mode != plan.Replace:
			l.replan(string(reason))
			readings, err = l.openReadings(ctx)
		case errors.Is(failure, errAggregates):
			l.shape.RowWise, l.shape.Why = false, failure.Error()
			l.replan(cmp.Or(l.listing.Afresh, l.shape.Why))
			if err = l.checkRetain(); err == nil {
				readings, err = l.openReadings(ctx)
			}
		default:
			if again, err = learn(ctx, readings, failure); err == nil && !again {
				return a, failure
			}
		}
	}
	return nil, err
}

func (l *landing) newAttempt(ctx context.Context, readings []*reading) *attempt {
	a := &attempt{landing: l, now: time.Now(), memo: l.past, sources: map[int64]*keys.Source{}}
	a.memo.Shape, a.memo.Volatile, a.memo.Database, a.memo.NextFileID = l.shape, l.volatile, l.database(), l.plan.NextID

	files := l.plan.Read
	if l.recipe.ComparesRows() || l.plan.Mode == plan.Replace {
		files = slices.Concat(l.plan.Keep, files)
		slices.SortFunc(files, plan.Order)
	}
	for rank, f := range files {
		a.sources[f.ID] = &keys.Source{Origin: rules.Origin{ID: f.ID, Path: f.Path, Rank: rank}, File: f}
	}
	byPath := make(map[string]*keys.Source, len(l.plan.Read))
	for _, f := range l.plan.Read {
		byPath[f.Path] = a.sources[f.ID]
		byPath[f.Path].Read = true
		a.totalBytes += f.Size
	}
	a.resultSource = byPath[""]
	for _, r := range readings {
		f := &feed{reading: r, attempt: a, ctx: ctx}
		for _, file := range r.files {
			f.origins = append(f.origins, &byPath[file.Path].Origin)
		}
		a.feeds = append(a.feeds, f)
	}

	rejects := lake.Definition{Schema: "record", Name: "rejects of " + l.name.String(), Columns: lake.RejectColumns}
	a.rejected = l.lease.Draft(l.rejects, rejects)
	rejects.Scratch = true
	a.waiting = l.lease.Draft(nil, rejects)
	a.log = rules.NewLog(l.recipe, a, a.rejected, a.waiting, &l.progress.Rejected)
	return a
}

func (a *attempt) onEnd(cleanup func()) {
	a.undoMu.Lock()
	defer a.undoMu.Unlock()
	a.undo.add(cleanup)
}

func (a *attempt) discard() {
	for _, draft := range []*lake.Draft{a.table, a.rejected, a.waiting} {
		if draft != nil {
			draft.Discard()
		}
	}
}

func (a *attempt) run(ctx context.Context) error {
	a.progress.restart(a.totalBytes)
	if err := cmp.Or(a.refuseToLetGo(), a.refuseToGuess()); err != nil {
		return err
	}
	err := a.stream(ctx)
	for _, f := range a.feeds {
		if err == nil {
			err = f.drain()
		}
		if closing := f.close(); err == nil {
			err = closing
		}
	}
	if err == nil {
		err = a.log.Abort()
	}
	if err != nil {
		return err
	}
	return a.settle(ctx)
}

func (a *attempt) stream(ctx context.Context) error {
	switch {
	case a.isSpark():
		return a.fromSpark(ctx)
	case a.isDatabase():
		return a.fromDatabase(ctx)
	case len(a.feeds) < len(a.readers): // files have only gone
		return a.defineAsBefore()
	default:
		return a.fromFiles(ctx)
	}
}

// define starts the table's draft, once the query's columns are known.
func (a *attempt) define(result []column.Field) (err error) {
	if a.columns, err = a.recipe.Columns(result); err != nil {
		return err
	}
	if err := publish.Check(a.recipe.Publish, a.columns); err != nil {
		return err
	}
	a.result = result
	a.table = a.lease.Draft(a.base, lake.Definition{
		Schema: a.name.Dataset, Name: a.name.Name, Columns: a.recipe.TableColumns(a.columns),
		Traced: a.recipe.ComparesRows(), NoDeleteFiles: a.recipe.Publish != nil,
	})
	if a.plan.Mode != plan.Replace && !a.table.Continues() {
		return afresh("the table has new columns, or needs a wider type")
	}
	return nil
}

func (a *attempt) defineAsBefore() error {
	return a.define(a.base.Columns[:len(a.base.Columns)-len(a.recipe.TableColumns(nil))])
}
