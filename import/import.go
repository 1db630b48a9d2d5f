package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"landfall/import/catalog"
	"landfall/import/check"
	"landfall/import/plan"
	"landfall/lake/parallel"
	"landfall/parser"
	"landfall/record"
)

// Import lands tables in dependency order, with any pending declarations. ALL
// means the tables of dataset, or with "" of the workspace. Under KEEP GOING it
// may return both outcomes and an error.
func (im *Importer) Import(ctx context.Context, i *parser.Import, dataset string) ([]Outcome, error) {
	return im.execute(ctx, func(s *statement) error { return s.land(ctx, selectionOf(i, dataset)) })
}

// land imports the selected tables and lands the pending declarations, and stages the results.
func (s *statement) land(ctx context.Context, sel selection) error {
	declarations := s.txn.Pending()
	if len(declarations)+len(sel.tables) == 0 && !sel.all {
		return nil
	}
	tasks, err := s.lockedTasks(ctx, sel, declarations)
	if err != nil {
		return err
	}
	s.runAll(ctx, tasks, sel)
	firstFailed := slices.IndexFunc(tasks, func(t *task) bool { return t.err != nil })
	if ctx.Err() != nil || firstFailed >= 0 && !sel.keepGoing {
		return s.fail(ctx, tasks, tasks[max(firstFailed, 0)])
	}
	if err := s.stage(ctx, tasks, sel); err != nil {
		return err
	}
	s.report(ctx, tasks, declarations)
	return s.noteStaleInputs(ctx, tasks)
}

// runAll runs each task once those that it reads have succeeded. Small ones run
// side by side, and a large one gets the whole budget. Unless the statement keeps
// going, a failure stops the tasks after it, and those before it still finish,
// so that the same one is reported on any number of threads.
func (s *statement) runAll(ctx context.Context, tasks []*task, sel selection) {
	budget := s.im.Budget()
	slots, threads := semaphore.NewWeighted(int64(budget.Threads)), semaphore.NewWeighted(int64(budget.Threads))
	contexts, stops := make([]context.Context, len(tasks)), make([]context.CancelFunc, len(tasks))
	for i := range tasks {
		contexts[i], stops[i] = context.WithCancel(ctx)
		defer stops[i]()
	}
	var running sync.WaitGroup
	for i, t := range tasks {
		running.Go(func() {
			defer close(t.done)
			defer t.close()
			if t.err == nil {
				t.err = t.awaitInputs()
			}
			if t.err == nil {
				if t.err = slots.Acquire(contexts[i], 1); t.err == nil {
					defer slots.Release(1)
					t.job.Force = sel.force
					t.err = parallel.Catch(func() error { return s.run(contexts[i], t, threads, len(tasks) == 1) })
				}
			}
			if t.err != nil && !sel.keepGoing && contexts[i].Err() == nil {
				for _, stop := range stops[i+1:] {
					stop()
				}
			}
		})
	}
	running.Wait()
}

// run takes one table as far as its commit, on as many of the free threads as it is worth.
func (s *statement) run(ctx context.Context, t *task, threads *semaphore.Weighted, alone bool) error {
	budget := s.im.Budget()
	t.start(s.env(budget))
	err := t.plan(ctx)
	if t.job.Env.Engines.Return(); err != nil || t.job.Plan.Mode == plan.Unchanged {
		return err
	}
	if !alone && t.isSmall() {
		budget = budget.Share(1)
	}
	waitingSince := time.Now()
	if err := threads.Acquire(ctx, int64(budget.Threads)); err != nil {
		return err
	}
	t.waited = time.Since(waitingSince)
	defer threads.Release(int64(budget.Threads))
	t.job.Env = s.env(budget)
	defer t.job.Env.Engines.Return()
	if !s.im.DryRun { // From now on, a kill leaves the import listed as failed.
		err := s.im.Lake.Record().UpdateNoSync(ctx, func(tx *record.Tx) error { return tx.BeginImport(&t.outcome.Import, s.txn.Lease().ID()) })
		if err != nil {
			t.outcome.ID = 0
			return err
		}
	}
	return t.land(ctx, s.txn)
}

// fail records that no task is committed because one failed, and returns its error.
func (s *statement) fail(ctx context.Context, tasks []*task, culprit *task) error {
	if culprit.err == nil {
		culprit.err = ctx.Err()
	}
	var failed []record.Import
	after := false
	for _, t := range tasks {
		if t == culprit {
			after = true
			if t.started() {
				failed = append(failed, t.failure(t.err.Error()))
			}
		} else if t.started() && (!after || t.outcome.ID != 0) {
			failed = append(failed, t.failure(fmt.Sprintf("not committed, because %s failed", culprit.job.Name.Short())))
		}
	}
	s.im.recordFailures(ctx, failed, culprit.err)
	return culprit.blame(s.declares)
}

// stage adds the tasks that succeeded to the transaction. Under KEEP GOING, a
// check that fails takes out the changed tables that it reads, and all that read those.
func (s *statement) stage(ctx context.Context, tasks []*task, sel selection) error {
	for before := s.txn.Savepoint(); ; s.txn.RollbackTo(before) {
		for _, t := range tasks {
			if t.err == nil {
				t.err = t.awaitInputs()
			}
			if t.err == nil {
				t.stage(s.txn, !s.final)
			}
		}
		if !sel.keepGoing || !s.final {
			return nil
		}
		failures, err := check.RunDue(ctx, s.txn, s.im.Budget(), s.im.Lake.ReadDirs())
		if err != nil || !blameTasks(tasks, failures) {
			return err
		}
		if !s.im.DryRun {
			check.Record(ctx, s.im.Lake.Record(), failures)
		}
	}
}

// blameTasks fails the tasks that made a check fail, and reports whether there were any.
func blameTasks(tasks []*task, failures []*check.Failure) (found bool) {
	for _, f := range failures {
		for _, t := range tasks {
			if t.err == nil && f.Check.Severity != check.Warn && slices.Contains(f.Check.Reads, t.next.ID) && (t.changes() || f.Check.Volatile) {
				t.err, found = parser.Errorf(parser.CheckFailed, "%w", f), true
			}
		}
	}
	return found
}

// report adds the tasks' outcomes and failures to the statement's.
func (s *statement) report(ctx context.Context, tasks []*task, declarations []catalog.Declaration) {
	var failed []record.Import
	ran := map[parser.TableName]*task{}
	for _, t := range tasks {
		if ran[t.job.Name.Folded()] = t; t.err == nil {
			s.outcomes = append(s.outcomes, t.outcome)
		} else {
			failed, s.failures = append(failed, t.failure(t.err.Error())), append(s.failures, t.blame(nil))
		}
	}
	s.im.recordFailures(ctx, failed, errors.Join(s.failures...))
	for _, d := range declarations {
		name := d.Recipe.Table
		t := ran[name.Folded()]
		if t == nil {
			s.outcomes = append(s.outcomes, Outcome{Import: record.Import{Dataset: name.Dataset, Table: name.Name}, AlreadyDeclared: true})
		}
		if t == nil || t.err == nil || !t.job.Redeclared { // One that failed stays pending, so that no COMMIT can skip it.
			s.txn.Withdraw(name)
		}
	}
}

// noteStaleInputs tells of each table that was built on a stale one which the statement left alone.
func (s *statement) noteStaleInputs(ctx context.Context, tasks []*task) error {
	var left []*record.Table
	readers := map[int64]*task{}
	for _, t := range tasks {
		for _, in := range t.inputs {
			if in.task == nil && t.err == nil && len(in.table.Inputs) > 0 && readers[in.table.ID] == nil {
				left, readers[in.table.ID] = append(left, in.table), t
			}
		}
	}
	if left == nil {
		return nil
	}
	return s.txn.View(ctx, func(v *catalog.View) error {
		stale, err := v.Stale(left)
		for _, table := range left {
			if name := readers[table.ID].job.Name.Short(); stale[table.ID] {
				s.notice(fmt.Sprintf("%s reads %s, which is stale; IMPORT %[1]s WITH UPSTREAM refreshes both", name, catalog.NameOf(table).Short()))
			}
		}
		return err
	})
}
