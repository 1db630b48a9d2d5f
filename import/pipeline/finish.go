package pipeline

import (
	"cmp"
	"context"
	"fmt"

	"landfall/import/analyze"
	"landfall/import/keys"
	"landfall/import/plan"
	"landfall/import/rules"
	"landfall/lake"
	"landfall/record"
)

// Result is a table that is ready to be committed.
type Result struct {
	// A draft is nil if that part of the table stays as it is, or does not exist.
	Rows, Rejects, Hidden *lake.Draft
	NewVersion            bool // the table's rows may differ from before
	Kept, Read            []record.File
	State                 State
	Counts                record.Counts
	Broken                []rules.Count
}

// Finish judges the table as a whole, closes its history, and syncs its drafts.
func Finish(ctx context.Context, job Job, loaded Loaded, resolved keys.Result, out *Output) (*Result, error) {
	defer out.releases.Run()
	changes, err := out.keyed.Finish(ctx)
	if err := cmp.Or(err, out.Rejects.Flush()); err != nil {
		return nil, err
	}
	r := &Result{Rows: out.Table, NewVersion: true, Broken: out.Log.Counts(), State: nextState(job, loaded, resolved)}
	r.State.Currencies = out.currencySigns(job)
	r.Kept, r.Read, r.Counts = count(job, loaded, resolved, out)
	if err := guard(job, loaded, out, r); err != nil {
		return nil, err
	}
	if err := guardOverwrite(ctx, job, out, out.readable); err != nil {
		return nil, err
	}
	countNet(job, changes, &r.Counts)
	r.Counts.TableRows = out.Table.Table().Rows()
	if job.Redeclared && job.Previous.Rows != nil {
		carried := Irreplaceable{CountIrreplaceable(out.Table.Table(), r.Kept).Retained, CountIrreplaceable(job.Previous.Rows, nil).Closed}
		if carried.Any() {
			job.Env.Notice(fmt.Sprintf("%s: carried over %s that the new query did not see", job.Name.Short(), carried))
		}
	}
	// A table that never had a reject has no table of them.
	if job.Previous.Rejects != nil || out.Rejects.Table().Rows() > 0 {
		r.Rejects = out.Rejects
	}
	if r.Hidden = out.Hidden; r.Hidden == nil && job.Previous.Hidden != nil {
		r.Hidden = emptied(job.Env.Lease, job.Previous.Hidden) // State that was not kept up is no longer true.
	}
	if err := keepIfSame(ctx, job, out, r); err != nil {
		return nil, err
	}
	for _, draft := range []*lake.Draft{r.Rows, r.Rejects, r.Hidden} {
		if draft != nil {
			if err := draft.Finish(ctx, job.Env.Engines.For(draft.Table().Rows())); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

func emptied(lease *lake.Lease, t *lake.Table) *lake.Draft {
	draft := lease.Draft(t, lake.Definition{Columns: t.Columns, HasLineNumbers: t.HasLineNumbers})
	draft.DropFiles(t.Files...)
	return draft
}

func nextState(job Job, loaded Loaded, resolved keys.Result) State {
	if loaded.Basis.Kind == plan.Tables && resolved.RowsCompeted() {
		loaded.Basis = plan.Basis{Obstacle: string(plan.RowsCompete)}
	}
	return State{
		Version: StateVersion, AnalysisVersion: analyze.Version, Analysis: job.Analysis, RowWise: job.Analysis.RowWise,
		Layouts: loaded.Layouts, Used: loaded.Used, ReadsPath: loaded.ReadsPath,
		Source: job.Source.Identity, HasTies: resolved.Ties || resolved.Twins, InputRows: job.tableRows(), NextFileID: job.Plan.NextID,
		Basis: loaded.Basis,
	}
}
