package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"

	"landfall/import/analyze"
	"landfall/import/incremental"
	"landfall/import/plan"
	"landfall/import/recipe"
	"landfall/import/rules"
	"landfall/lake/column"
)

// runWhole runs a query that is not row-wise, whose result no one file accounts for.
func (t *transform) runWhole() (loaded Loaded, err error) {
	result, err := t.connect(t.job.Env.Engines.For(t.job.InputRows()))
	if err == nil {
		err = t.out.Define(t.job, result)
	}
	if err != nil {
		return loaded, err
	}
	if old := t.job.Previous.State.Basis; t.job.Plan.Mode == plan.Changes && old.Kind == plan.Tables {
		loaded.Basis = old
		err = t.followChanges(&loaded)
		return loaded, err
	}
	query, err := t.deterministic()
	if err != nil {
		return loaded, err
	}
	if query.Serial {
		loaded.Basis.Obstacle = "it needs all of its rows in one order"
		return loaded, t.runSerially(query)
	}
	if err := t.conn.AnyOrder(t.ctx); err != nil {
		return loaded, err
	}
	if query.Provenance {
		t.tracer = t.out.traceResult(t.job, t.scans)
	}
	if len(t.scans) > 0 {
		return t.runOverFiles(query)
	}
	return t.runOverTables(query)
}

func (t *transform) deterministic() (*analyze.Query, error) {
	r := t.job.Recipe
	binding := analyze.Binding{
		Text: r.Query, Calls: t.calls,
		// The order of the result decides which of two conflicting rows came first.
		Sorted: r.ComparesRows() && r.OnError != recipe.Abort,
	}
	// Only a row that can break a rule needs its provenance, and keys need lines that are small numbers.
	hasRules := len(r.Rules.Columns)+len(r.Rules.Checks) > 0
	binding.Provenance = len(t.scans) > 0 && (binding.Sorted || hasRules && !r.ComparesRows())
	for _, s := range t.scans {
		binding.Readers = append(binding.Readers, analyze.Reader{Columns: s.reader.Scan.Columns(), From: func(inOrder bool, provenance string) string {
			from := t.register(engineReader{scan: s, ordered: inOrder, provenance: provenance})
			if s.keptRows != "" {
				return "(FROM " + from + " UNION ALL " + s.keptRows + ")"
			}
			return from
		}})
	}
	return Deterministic(t.ctx, t.job, t.conn, binding)
}

// runSerially runs a query on one thread, where every run takes the rows in the same order.
func (t *transform) runSerially(query *analyze.Query) error {
	if t.job.Plan.Mode == plan.Changes {
		return &plan.Restart{Cause: plan.ChangesFailed}
	}
	db, err := t.job.Env.Engines.Serial()
	if err == nil && db != t.db {
		if _, err = t.connect(t.job.Env.Engines.Serial); err == nil {
			query, err = t.deterministic()
		}
	}
	if err == nil {
		err = SortInputs(t.ctx, t.job, t.conn, t.job.Recipe.Query)
	}
	if err == nil {
		_, err = t.writeResult(t.job, t.out, query.SQL, 0)
	}
	return err
}

// mayFollowChanges reports whether it is worth leaving a basis for the mode Changes.
func (j Job) mayFollowChanges() bool {
	return !j.Analysis.Volatile && j.changesObstacle() == "" && (j.Plan.Mode == plan.Changes || j.Env.IgnoreCost || j.InputRows() >= plan.FewRows)
}

// runOverTables runs a query that reads only landed tables.
func (t *transform) runOverTables(query *analyze.Query) (loaded Loaded, err error) {
	var steps *analyze.Plan
	if loaded.Basis.Obstacle = t.job.changesObstacle(); t.job.mayFollowChanges() {
		if steps, loaded.Basis.Obstacle, err = query.Plan(); err != nil {
			return loaded, err
		}
	} else if loaded.Basis.Obstacle == "" {
		loaded.Basis.Obstacle = "it was built from few rows, so nothing was kept to refresh it from"
	}
	if steps != nil {
		loaded.Basis = plan.Basis{Kind: plan.Tables, Frozen: steps.Frozen}
		if loaded.Basis.Steps, err = json.Marshal(steps); err != nil {
			return loaded, err
		}
		for _, in := range t.job.Inputs {
			loaded.Basis.Keys = append(loaded.Basis.Keys, in.Key)
		}
	}

	sql := query.SQL
	if steps != nil && len(steps.Totals()) > 0 && len(steps.Frozen) < len(t.job.Inputs) {
		// If the fault is the query's own, running it as it stands will show that.
		if fromTotals, err := t.buildTotals(steps); err == nil {
			sql = fromTotals
		} else {
			t.discardState()
			loaded.Basis = plan.Basis{Obstacle: "its totals could not be stored"}
		}
	}
	loaded.Basis.LastLine, err = t.writeResult(t.job, t.out, sql, 0)
	// Rows that come out as they were may stay, with the lines that they had.
	loaded.Basis.LastLine = max(loaded.Basis.LastLine, t.job.Previous.State.Basis.LastLine)
	return loaded, err
}

// buildTotals stores the totals of a query's groups, and returns a query that gives the result from them.
func (t *transform) buildTotals(steps *analyze.Plan) (string, error) {
	sizes := make([]incremental.Change, len(t.job.Inputs))
	for i, in := range t.job.Inputs {
		sizes[i].Rows = in.Rows.Rows()
	}
	result, state, err := incremental.NewRun(t.ctx, t.conn, steps).Build(sizes)
	if err == nil {
		err = t.checkResult(result)
	}
	if err == nil {
		err = t.writeState(state, false)
	}
	return result, err
}

// checkResult fails unless a query that was put together from steps binds, and has the recipe's types.
func (t *transform) checkResult(sql string) error {
	columns, err := t.conn.Describe(t.ctx, sql)
	if err == nil && !column.EqualFields(columns, t.out.Result) {
		return errOtherColumns
	}
	return err
}

var errOtherColumns = errors.New("the steps give other columns than the query")

// resultWorkers returns how many workers should share a result.
func (j Job) resultWorkers() int {
	if j.Analysis.Sorts || j.InputRows() < plan.FewRows {
		return 1 // It stores the rows in the order of the result.
	}
	return j.Env.Budget.Threads
}

// writeResult writes a query's rows to out as those of its Whole, numbered from
// after the given line. It returns how many there were.
func (t *transform) writeResult(job Job, out *Output, sql string, lastLine int64) (int64, error) {
	rows, err := t.conn.Query(t.ctx, sql)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	out.Whole.Unnumbered = true
	shared := rows.Shared()
	var total atomic.Int64
	err = Write(t.ctx, job, out, job.resultWorkers(), func(ctx context.Context, s *Sink) error {
		var lines []int64
		return shared.Each(func(batch column.Batch, preceding int64) error {
			lines = lines[:0]
			for row := range int64(batch.Rows) {
				lines = append(lines, lastLine+preceding+row+1)
			}
			if total.Add(int64(batch.Rows)); t.tracer != nil {
				if err := t.tracer.take(&batch, lines); err != nil {
					return err
				}
			}
			if err := s.Put(ctx, rules.Rows{Batch: batch, Origin: &out.Whole.Origin, Lines: lines}); err != nil {
				return err
			}
			return ctx.Err()
		})
	})
	out.Whole.File.Rows += total.Load()
	return total.Load(), err
}

// changesObstacle names an option that rules out the mode Changes, because the table then
// depends on more than its query's present result. It returns "" if there is none.
func (j Job) changesObstacle() string {
	switch r := j.Recipe; {
	case r.Retain:
		return "it retains rows"
	case r.DeleteWhen != "":
		return "it has delete_when"
	case r.ValidFrom != "":
		return "it has valid_from"
	default:
		return ""
	}
}
