package pipeline

import (
	"cmp"

	"landfall/import/plan"
	"landfall/lake"
	"landfall/lake/column"
	"landfall/lake/parallel"
)

// stateSource is the source of hidden rows that belong to no file.
const stateSource = 1

// hiddenTable defines the lake's table that holds the job's hidden state.
func (j Job) hiddenTable(columns []column.Field, withLines bool) lake.Definition {
	return lake.Definition{Schema: "record", Name: "state of " + j.Name.String(), Columns: columns, HasLineNumbers: withLines}
}

// hiddenDraft starts the next version of the table's hidden state. In a replace it has no rows.
func (t *transform) hiddenDraft(columns []column.Field, withLines bool) *lake.Draft {
	old := t.job.Previous.Hidden
	draft := t.job.Env.Lease.Draft(old, t.job.hiddenTable(columns, withLines))
	if t.job.Plan.Mode == plan.Replace && draft.Continues() {
		draft.DropFiles(old.Files...)
	}
	return draft
}

// writeState adds a query's rows to the hidden state. With byFile, its last column
// is instead the position of each row's file in the query's one reader.
func (t *transform) writeState(sql string, byFile bool) error {
	if sql == "" {
		return nil
	}
	rows, err := t.conn.Query(t.ctx, sql)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns := rows.Columns()
	if byFile {
		columns = columns[:len(columns)-1]
	}
	if t.out.Hidden == nil {
		t.out.Hidden = t.hiddenDraft(columns, false)
	}
	if t.job.Plan.Mode != plan.Replace && (!t.out.Hidden.Continues() || !column.EqualFields(columns, t.job.Previous.Hidden.Columns)) {
		return &plan.Restart{Cause: plan.ChangesFailed}
	}

	shared := rows.Shared()
	var workers parallel.Group
	for range t.job.resultWorkers() {
		workers.Go(func() error {
			w := t.out.Hidden.Writer()
			var sources []int64
			return cmp.Or(shared.Each(func(batch column.Batch, _ int64) error {
				if !byFile {
					return w.Write(batch, stateSource, nil)
				}
				sources = sources[:0]
				for _, file := range column.Values[int64](batch.Columns[len(columns)]) {
					sources = append(sources, t.scans[0].origins[file].ID)
				}
				batch.Columns = batch.Columns[:len(columns)]
				return w.WriteMixed(batch, sources, nil)
			}), w.Close())
		})
	}
	return cmp.Or(workers.Wait(), t.out.Hidden.Flush())
}

// endHiddenSources drops from hidden state that is kept by file what belongs to the files that have changed or gone.
func (t *transform) endHiddenSources() error {
	ending := make(map[int64]bool, len(t.job.Plan.End))
	for _, id := range t.job.Plan.End {
		ending[id] = true
	}
	for _, f := range t.job.Plan.Keep {
		delete(ending, f.ID)
	}
	_, err := t.out.Hidden.EndSources(t.ctx, func(id int64) bool { return ending[id] })
	return err
}

// discardState gives up the hidden state that this attempt has begun.
func (t *transform) discardState() {
	if t.out.Hidden != nil {
		t.out.Hidden.Discard()
		t.out.Hidden = nil
	}
}
