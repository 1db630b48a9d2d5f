package pipeline

import (
	"context"
	"errors"

	"landfall/import/keys"
	"landfall/import/plan"
	"landfall/import/rules"
	"landfall/lake"
)

// Keyed returns the output as package keys sees it. The output must be defined, and
// the first call must come before any row is written.
func (out *Output) Keyed(ctx context.Context, job Job) (_ *keys.Table, err error) {
	if out.keyed != nil {
		return out.keyed, nil
	}
	old := job.Previous
	if out.readable, err = dropLostFiles(ctx, job, out); err != nil {
		return nil, err
	}
	in := keys.Input{
		Recipe: job.Recipe, Previous: old.Recipe, Redeclared: job.Redeclared, Rows: keys.Part{Base: out.readable, Draft: out.Table},
		Sources: out.Sources, Known: old.Files, Ending: job.Plan.End,
		Distrusted: old.FailedVerify || HasForeignWrites(old.Rows), FromDatabase: !job.fromFiles(), Log: out.Log, Now: out.now,
	}
	if job.Recipe.DeleteWhen != "" {
		in.Tombstones = startTombstones(job, out)
	}
	out.keyed = keys.Open(in, keysEnv(job))
	out.releases.Add(out.keyed.Close)
	// VERIFY must write every row, to compare it.
	onlyChanges := job.Plan.Mode == plan.Increment || job.Plan.Mode == plan.Changes && old.State.Basis.Kind == plan.Tables
	if !onlyChanges && !job.Verifying {
		err = out.keyed.IndexStoredRows(ctx)
	}
	return out.keyed, err
}

// startTombstones makes the table's hidden state the rows that match delete_when.
func startTombstones(job Job, out *Output) keys.Part {
	old := job.Previous
	out.Hidden = job.Env.Lease.Draft(old.Hidden, job.hiddenTable(out.Table.Table().Columns, true))
	if old.Hidden != nil && old.Recipe.DeleteWhen == "" {
		out.Hidden.DropFiles(old.Hidden.Files...)
		return keys.Part{Draft: out.Hidden}
	}
	return keys.Part{Base: old.Hidden, Draft: out.Hidden}
}

func keysEnv(job Job) keys.Env {
	return keys.Env{Lease: job.Env.Lease, Budget: job.Env.Budget, Engines: job.Env.Engines}
}

// ResolveKeys ends the rows that the plan replaces, applies the rules across rows,
// and completes the rejects.
func ResolveKeys(ctx context.Context, job Job, loaded Loaded, out *Output) (r keys.Result, err error) {
	if err := out.Log.Abort(); err != nil {
		return r, err
	}
	table, err := out.Keyed(ctx, job)
	if err == nil {
		err = endRejects(ctx, job, out)
	}
	if err == nil {
		r, err = table.Resolve(ctx)
	}
	switch mode := job.Plan.Mode; {
	case errors.Is(err, keys.ErrLinesMoved):
		return r, &plan.Restart{Cause: plan.MovedLines}
	case err != nil:
		return r, err
	case r.Conflicts && mode == plan.Increment:
		return r, &plan.Restart{Cause: plan.UniqueConflict}
	case r.Ties && mode == plan.Increment:
		return r, &plan.Restart{Cause: plan.DuplicateKeys}
	case mode == plan.Changes && loaded.Basis.Kind == plan.Tables && r.RowsCompeted():
		return r, &plan.Restart{Cause: plan.RowsCompete}
	case r.Forfeits && mode != plan.Replace:
		return r, &plan.Restart{Cause: plan.RetainedConflict}
	}
	return r, out.Log.Finish(ctx, rules.Passage{Queried: loaded.Filtered, Reread: loaded.Overlap})
}

// endRejects deletes the rejects of the files that have changed or gone.
func endRejects(ctx context.Context, job Job, out *Output) error {
	ending := map[int64]bool{lake.UnknownSource: true}
	for _, id := range job.Plan.End {
		ending[id] = true
	}
	// A rewritten file keeps its rows and not its rejects. A rejected row of a
	// database is not in the table, so every import fetches and judges it again.
	for _, f := range job.Plan.Keep {
		if job.inSource(f) {
			delete(ending, f.ID)
		} else {
			ending[f.ID] = true
		}
	}
	_, err := out.Rejects.EndSources(ctx, func(id int64) bool { return ending[id] || !job.fromFiles() })
	return err
}
