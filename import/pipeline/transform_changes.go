package pipeline

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"

	"landfall/import/analyze"
	"landfall/import/incremental"
	"landfall/import/keys"
	"landfall/import/plan"
	"landfall/import/rules"
	"landfall/lake"
	"landfall/lake/column"
	"landfall/record"
)

// followChanges edits the table by what its query has lost and gained. After any
// failure the table is replaced, which gives the same error if there is one.
func (t *transform) followChanges(loaded *Loaded) error {
	err := cmp.Or(t.applyChanges(loaded), t.out.Log.Abort())
	switch {
	case err == nil || t.ctx.Err() != nil:
		return err
	case errors.Is(err, incremental.ErrCostly):
		return &plan.Restart{Cause: plan.ManyRowsTouched}
	default:
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return &plan.Restart{Cause: plan.ChangesFailed + plan.Cause(": "+cause)}
	}
}

func (t *transform) applyChanges(loaded *Loaded) (err error) {
	old, steps := t.job.Previous, &analyze.Plan{}
	if err := cmp.Or(json.Unmarshal(old.State.Basis.Steps, steps), t.conn.AnyOrder(t.ctx)); err != nil {
		return err
	}
	changes := make([]incremental.Change, len(t.job.Inputs))
	for i, in := range t.job.Inputs {
		if changes[i], err = t.changeOf(in); err != nil {
			return err
		}
	}
	state, limit := "", t.job.tableRows()/plan.WorkFactor
	if t.job.Env.IgnoreCost {
		limit = math.MaxInt32
	}
	if old.Hidden != nil && old.Hidden.Rows() > 0 {
		if state, err = t.selectRows(old.Hidden, lake.Selection{Provenance: true}); err != nil {
			return err
		}
	}
	run := incremental.NewRun(t.ctx, t.conn, steps)
	delta, err := run.Refresh(changes, state, limit)
	if err != nil {
		return err
	}

	if state != "" {
		t.out.Hidden = t.hiddenDraft(old.Hidden.Columns, false)
		if err := cmp.Or(t.deleteRows(t.out.Hidden, old.Hidden, delta.StateRemoved), t.writeState(delta.StateAdded, false)); err != nil {
			return err
		}
	}
	was := old.Files[slices.IndexFunc(old.Files, func(f record.File) bool { return f.ID == t.out.Whole.ID })]
	loaded.UnreadRows, loaded.UnreadRejected = was.Rows-delta.RemovedRows, was.Rejected
	if delta.Removed != "" {
		rejected, err := t.removeFromTable(run, delta.Removed)
		if loaded.UnreadRejected -= rejected; err != nil {
			return err
		}
	}
	var added int64
	if delta.Added != "" {
		added, err = t.writeResult(t.job, t.out, delta.Added, old.State.Basis.LastLine)
	}
	loaded.Basis.LastLine = old.State.Basis.LastLine + added
	return err
}

func (t *transform) changeOf(in Input) (c incremental.Change, err error) {
	if c.Rows = in.Rows.Rows(); in.Diff.Added == nil {
		return c, nil
	}
	c.Changed = in.Diff.Removed.Rows() + in.Diff.Added.Rows()
	rest, err := t.job.Env.Lease.Diff(t.ctx, in.Diff.Added, in.Rows)
	for query, table := range map[*string]*lake.Table{&c.Kept: rest.Added, &c.Removed: in.Diff.Removed, &c.Added: in.Diff.Added} {
		if err == nil {
			*query, err = t.selectIfAny(table, lake.Selection{})
		}
	}
	return c, err
}

// removeFromTable deletes what some rows of the old result landed as, in the table
// and among its rejects. It returns how many of them were rejected.
func (t *transform) removeFromTable(run *incremental.Run, removed string) (rejected int64, err error) {
	old := t.job.Previous
	if old.Rejects != nil && old.Rejects.Rows() > 0 || !column.EqualFields(t.out.Result, t.out.Columns) {
		judged, err := t.judge(removed)
		defer judged.Discard()
		if err != nil {
			return 0, err
		}
		rejected = judged.Whole.Rejected.Load()
		rejects, err := t.selectIfAny(judged.Rejects.Table(), lake.Selection{})
		if err == nil {
			removed, err = t.selectIfAny(judged.Table.Table(), lake.Selection{})
		}
		if err == nil && rejects != "" {
			described := lake.RejectColumns[2:] // A result's rows have no file or line.
			err = t.deleteMatching(run, t.out.Rejects, old.Rejects, rejects, described, described)
		}
		if err != nil || removed == "" {
			return rejected, err
		}
	}
	key := slices.DeleteFunc(slices.Clone(t.out.Columns), func(f column.Field) bool { return !t.job.Recipe.InKey(f.Name) })
	if len(key) == 0 {
		key = t.out.Columns[:1]
	}
	return rejected, t.deleteMatching(run, t.out.Table, old.Rows, removed, t.out.Columns, key)
}

// judge passes rows of the result through the rules for single rows, into an output for the caller to discard.
func (t *transform) judge(rows string) (*Output, error) {
	job := t.job
	job.Previous, job.Plan.Mode, job.Env.Progress = Previous{}, plan.Replace, &Progress{}
	out := NewOutput(job)
	err := out.Define(job, t.out.Result)
	if err == nil {
		_, err = t.writeResult(job, out, rows, 0)
	}
	if err == nil {
		err = cmp.Or(out.Log.Abort(), out.Log.Finish(t.ctx, rules.Passage{}), out.Table.Flush(), out.Rejects.Flush())
	}
	return out, err
}

// deleteMatching deletes from a draft of a table one row for each of rows, equal to it in these columns.
func (t *transform) deleteMatching(run *incremental.Run, draft *lake.Draft, table *lake.Table, rows string, columns, key []column.Field) error {
	current, err := t.selectRows(table, lake.Selection{Provenance: true, Sources: func(id int64) bool { return id != keys.Closed }})
	if err != nil {
		return err
	}
	places, err := run.Locate(rows, current, columns, key)
	if err != nil {
		return err
	}
	return t.deleteRows(draft, table, places)
}

// deleteRows deletes from a draft of a table the rows whose file and position a query gives.
func (t *transform) deleteRows(draft *lake.Draft, table *lake.Table, places string) error {
	if places == "" {
		return nil
	}
	rows := lake.RowSet{}
	err := t.conn.Each(t.ctx, places, func(batch column.Batch) error {
		positions := column.Values[int64](batch.Columns[1])
		for i, file := range column.Values[int64](batch.Columns[0]) {
			rows.Add(table.Files[file], positions[i])
		}
		return nil
	})
	if err != nil {
		return err
	}
	return draft.Delete(t.ctx, rows)
}
