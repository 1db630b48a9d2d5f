package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"landfall/import/analyze"
	"landfall/import/catalog"
	"landfall/import/keys"
	"landfall/import/pipeline"
	"landfall/import/plan"
	"landfall/import/recipe"
	"landfall/import/rules"
	"landfall/lake/column"
	"landfall/parser"
	"landfall/record"
)

const (
	// maxAttempts bounds the restarts of one table. Each widens a type, reads more
	// columns or falls back to a replace, so real imports need only a few.
	maxAttempts = 64
	// A table with fewer input rows than this cannot use more than one thread well.
	smallRows = 200_000
)

func (t *task) start(env pipeline.Env) {
	t.job.Env = env
	t.outcome.Import = record.Import{Dataset: t.next.Dataset, Table: t.next.Name, StartedAt: time.Now(), Version: t.stored.Version}
	env.Progress.Table.Store(new(t.job.Name.Short()))
}

func (t *task) started() bool { return !t.outcome.StartedAt.IsZero() }

// plan gives the task the versions of its inputs that this statement has just landed.
// It then inspects the source and asks the planner.
func (t *task) plan(ctx context.Context) (err error) {
	for i, in := range t.inputs {
		if in.task != nil {
			t.next.Inputs[i].Version = in.task.outcome.Version
			if r := in.task.result; r != nil && r.Rows != nil {
				t.job.Inputs[i].Rows = r.Rows.Table()
			}
			t.job.Inputs[i].Key = in.task.job.Recipe.UniqueKey()
		}
		if loaded := &t.job.Inputs[i]; t.inputChanged(i) && loaded.BuiltOn != nil && t.job.Previous.State.Basis.Kind == plan.Tables {
			if loaded.Diff, err = t.job.Env.Lease.Diff(ctx, loaded.BuiltOn, loaded.Rows); err != nil {
				loaded.BuiltOn = nil // A replace does not need it.
			}
		}
	}
	if t.job.Source, err = t.connector.Inspect(ctx, t.job, t.planInput("")); err != nil {
		return err
	}
	old := &t.job.Previous
	old.SourceMoved = old.SourceMoved || old.State.Source != t.job.Source.Identity
	t.replan("")
	t.outcome.Duration = time.Since(t.outcome.StartedAt)
	return nil
}

// replan plans from the same listing, after a restart for that cause.
func (t *task) replan(cause plan.Cause) { t.adopt(plan.Make(t.planInput(cause))) }

func (t *task) adopt(p plan.Plan) {
	t.job.Plan, t.outcome.Mode, t.outcome.Reason = p, string(p.Mode), p.Reason
}

// planInput describes the task to the planner.
func (t *task) planInput(cause plan.Cause) plan.Input {
	r, old := t.job.Recipe, t.job.Previous
	retains := r.Retains(old.Recipe)
	in := plan.Input{
		Source: t.job.Source, Restart: cause, IgnoreCost: t.job.Env.IgnoreCost,
		Recipe: plan.Recipe{
			NotRowWise: t.job.Analysis.Why, Volatile: t.job.Analysis.Volatile, Keyed: r.Key != nil, Cursor: r.Cursor != "",
			ReadsPath: old.State.ReadsPath, AppendOnly: r.AppendOnly, RetainFiles: retains && old.State.RowWise,
			RetainKeys: retains && r.Retain && r.Key != nil && !r.NewKey(old.Recipe),
		},
		Table: plan.Table{
			Files: old.Files, NextFileID: old.State.NextFileID, Identity: old.State.Source, Basis: old.State.Basis,
			New: old.Rows == nil, Redeclared: t.job.Redeclared, FailedVerify: old.FailedVerify, HasTies: old.State.HasTies,
			OlderRelease:  old.State.Version < pipeline.StateVersion || old.State.AnalysisVersion != analyze.Version,
			ForeignWrites: pipeline.HasForeignWrites(old.Rows), SourceChanged: t.stored.SourceID != t.next.SourceID,
			HasWarnings: r.OnError == recipe.Warn && old.Rejects != nil && old.Rejects.Rows() > 0,
		},
	}
	for i, loaded := range t.job.Inputs {
		if in.Table.InputRows += loaded.Rows.Rows(); !t.inputChanged(i) {
			continue
		}
		c := plan.InputChange{Name: catalog.NameOf(t.inputs[i].table).Short(), Position: i, Forgotten: loaded.BuiltOn == nil}
		c.NewColumns = !c.Forgotten && !column.EqualFields(loaded.BuiltOn.Columns, loaded.Rows.Columns)
		if keys := old.State.Basis.Keys; i < len(keys) && !slices.Equal(keys[i], loaded.Key) {
			c.NewColumns = true
		}
		if loaded.Diff.Added != nil {
			c.Removed, c.Added = loaded.Diff.Removed.Rows(), loaded.Diff.Added.Rows()
		}
		in.Table.ChangedInputs = append(in.Table.ChangedInputs, c)
	}
	return in
}

// inputChanged reports whether an input is not the version that the table was built on.
func (t *task) inputChanged(i int) bool {
	upstream := t.inputs[i].task
	return !slices.Contains(t.stored.Inputs, t.next.Inputs[i]) || upstream != nil && upstream.changes()
}

// isSmall reports whether the plan has too little work for several threads. A
// database's table is taken to be as large as it was.
func (t *task) isSmall() bool {
	rows := t.job.InputRows()
	if old := t.job.Previous.Rows; old != nil {
		rows = max(rows, old.Rows())
	}
	return rows < smallRows
}

// An attempt holds the results of those stages that may ask for a restart.
type attempt struct {
	out      *pipeline.Output
	loaded   pipeline.Loaded
	resolved keys.Result
}

// attempt carries out the plan, and starts again for as long as a stage asks it to.
func (t *task) attempt(ctx context.Context) (a attempt, err error) {
	var beforeInferring plan.Plan
	for range maxAttempts {
		if err := pipeline.ProtectIrreplaceable(t.job); err != nil {
			return a, err
		}
		a.out = pipeline.NewOutput(t.job)
		if a.loaded, err = t.connector.Load(ctx, t.job, a.out); err == nil {
			a.resolved, err = pipeline.ResolveKeys(ctx, t.job, a.loaded, a.out)
		}
		if err == nil {
			return a, nil
		}
		if a.out.Discard(); t.job.Env.Engines.Stretch(err) {
			continue
		}
		restart, again := errors.AsType[*plan.Restart](err)
		if !again {
			return a, err
		}
		switch restart.Cause {
		case plan.InferAgain:
			beforeInferring = t.job.Plan
		case plan.OldTypesStand:
			t.adopt(beforeInferring)
		case plan.Aggregates:
			t.job.Analysis.RowWise, t.job.Analysis.Why = false, string(restart.Cause)
			if t.job.Analysis, err = pipeline.AnalyzeRules(ctx, t.job.Recipe, t.job.Analysis, t.job.Env.Engines.Serial); err != nil {
				return a, err
			}
		}
		if restart.Cause.Replans() {
			t.replan(restart.Cause)
		}
	}
	return a, fmt.Errorf("gave up after %d attempts, the last because %w", maxAttempts, err)
}

// land makes the table's next version, ready to be staged.
func (t *task) land(ctx context.Context, txn *catalog.Transaction) error {
	a, err := t.attempt(ctx)
	for i := 0; err == nil && i < len(t.declaration.Columns); i++ {
		renames := t.declaration.Columns[i:]
		renamedAgain := slices.ContainsFunc(renames[1:], func(later parser.RenameColumn) bool { return parser.Fold(later.From) == parser.Fold(renames[0].To) })
		if !renamedAgain && column.Index(a.out.Columns, renames[0].To) < 0 {
			err = parser.Errorf(parser.Refused, "the column %s was renamed to %s, which the query does not return", renames[0].From, renames[0].To)
		}
	}
	if err == nil {
		t.result, err = pipeline.Finish(ctx, t.job, a.loaded, a.resolved, a.out)
	}
	t.outcome.Duration = time.Since(t.outcome.StartedAt) - t.waited
	if limit, ok := errors.AsType[*rules.LimitError](err); ok {
		limit.Worst = a.out.Log.Counts()
	}
	if err != nil {
		return err
	}
	t.outcome.Counts, t.outcome.Broken = t.result.Counts, t.result.Broken
	if t.result.NewVersion {
		t.outcome.Version = txn.NextVersion(&t.stored.Table)
	}
	if t.source != nil {
		t.result.State.Location = t.source.Location
	}
	t.next.ImportState, err = t.result.State.Encode()
	return err
}

// changes reports whether the task gives its table a new version.
func (t *task) changes() bool { return t.result != nil && t.result.NewVersion }

// stage adds the task's result to the transaction. With relyOnInputs, the commit
// also fails if another command changes one of its inputs first.
func (t *task) stage(txn *catalog.Transaction, relyOnInputs bool) {
	t.outcome.Status = record.StatusOK
	c := catalog.Change{From: t.stored, To: t.next, Import: &t.outcome.Import, Kept: t.job.Plan.Keep, Unchanged: t.result == nil}
	if r := t.result; r != nil {
		c.Drafts, c.NewVersion, c.Kept, c.Read = catalog.Drafts{Rows: r.Rows, Rejects: r.Rejects, Hidden: r.Hidden}, r.NewVersion, r.Kept, r.Read
	} else {
		t.outcome.TableRows = t.stored.Rows.Rows()
	}
	if t.source != nil {
		txn.RelyOnSource(t.source)
	}
	for _, in := range t.inputs {
		if relyOnInputs {
			txn.RelyOnTable(in.table)
		}
	}
	txn.Stage(c)
}

// failure returns the task's row for record.imports, given that it is not committed.
func (t *task) failure(message string) record.Import {
	im := t.outcome.Import
	if !t.started() {
		im = record.Import{Dataset: t.next.Dataset, Table: t.next.Name, StartedAt: time.Now()}
	}
	im.Duration = time.Since(im.StartedAt) - t.waited
	return t.stored.Summary().Failed(im, message)
}
