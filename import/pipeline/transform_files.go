package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/import/analyze"
	"landfall/import/incremental"
	"landfall/import/plan"
	"landfall/lake"
	"landfall/lake/column"
)

// runOverFiles runs a query that is not row-wise, and has readers. An aggregate
// straight over one reader keeps what it needs of each file, so as not to read it again.
func (t *transform) runOverFiles(query *analyze.Query) (loaded Loaded, err error) {
	analysis, old := t.job.Analysis, t.job.Previous.State.Basis
	var steps *analyze.Plan
	follows := len(t.scans) == 1 && t.job.mayFollowChanges()
	if follows {
		if steps, _, err = query.Plan(); err != nil {
			return loaded, err
		}
	}
	sql, changes := query.SQL, t.job.Plan.Mode == plan.Changes
	switch {
	case steps != nil && steps.OverReader != 0:
		loaded.Basis.Kind = plan.FileTotals
	case follows && analysis.Summarises && !analysis.OrderMatters && !analysis.UsesUnnamed:
		loaded.Basis.Kind = plan.FileRows
	}
	if changes && loaded.Basis.Kind != old.Kind {
		return loaded, &plan.Restart{Cause: plan.ChangesFailed}
	}

	switch loaded.Basis.Kind {
	case plan.FileTotals:
		summed, err := t.fromFileTotals(steps)
		switch {
		case errors.Is(err, errNoTotals) && changes:
			return loaded, &plan.Restart{Cause: plan.ChangesFailed}
		case errors.Is(err, errNoTotals):
			t.discardState()
			loaded.Basis.Kind = ""
		case err != nil:
			return loaded, err
		default:
			sql = summed
		}
	case plan.FileRows:
		t.keepFileRows()
		if sql, err = t.withKeptRows(query); err != nil {
			return loaded, err
		}
	}
	_, err = t.writeResult(t.job, t.out, sql, 0)
	return loaded, err
}

// errNoTotals means that a query has to run as it stands, since its files' totals do not give its result.
var errNoTotals = errors.New("the totals cannot be kept by file")

// fromFileTotals stores the totals of the files that are read, and returns a query that adds up those of all.
func (t *transform) fromFileTotals(steps *analyze.Plan) (string, error) {
	scan, run := t.scans[0], incremental.NewRun(t.ctx, t.conn, steps)
	input := steps.ByRow.WithProvenance(func(provenance string) string {
		return t.register(engineReader{scan: scan, provenance: provenance})
	}, scan.reader.Scan.Columns(), t.job.InputColumns()...)
	summaries := run.SummarizeFiles(input, func(provenance string) string {
		if len(scan.origins) == 1 {
			return "0::BIGINT"
		}
		return fmt.Sprint(provenance, " >> ", lineBits)
	})
	if _, err := t.conn.Describe(t.ctx, summaries); err != nil {
		return "", errNoTotals
	}
	if err := t.writeState(summaries, true); err != nil {
		return "", err
	}
	if err := t.endHiddenSources(); err != nil {
		return "", err
	}
	state, err := t.selectRows(t.out.Hidden.Table(), lake.Selection{})
	if err != nil {
		return "", err
	}
	result, err := run.FromSummaries(state)
	if err != nil || t.checkResult(result) != nil {
		return "", errNoTotals
	}
	return result, nil
}

// keepFileRows makes the one reader copy the rows that the query sees to the hidden state.
func (t *transform) keepFileRows() {
	t.scans[0].startCopy = func(used []column.Field) *lake.Draft {
		// The lake cannot store every interval.
		if len(used) == 0 || strings.Contains(column.StructOf(used...).String(), "INTERVAL") || t.job.Plan.NextID >= 1<<(63-lineBits) {
			return nil
		}
		for i := range used {
			used[i].Name = keptName(i)
		}
		t.out.Hidden = t.hiddenDraft(used, t.job.Analysis.RowWise)
		return t.out.Hidden
	}
}

func keptName(i int) string { return fmt.Sprint("column", i) }

// keptRows returns a query for the rows that the hidden state has of the files that
// are not read. It has the reader's columns, with NULL in those that the recipe does
// not use, and then any column of provenance, which has the files' ids.
func (t *transform) keptRows(provenance string) (string, error) {
	kept := make(map[int64]bool, len(t.job.Plan.Keep))
	for _, f := range t.job.Plan.Keep {
		kept[f.ID] = true
	}
	rows, err := t.selectRows(t.job.Previous.Hidden, lake.Selection{Provenance: provenance != "", Sources: func(id int64) bool { return kept[id] }})
	var items []string
	for _, f := range t.scans[0].reader.Scan.Columns() {
		value := "NULL::" + f.Type.String()
		if at := slices.Index(t.job.Previous.State.Basis.Columns, f.Name); at >= 0 {
			value = keptName(at)
		}
		items = append(items, value+" AS "+column.QuoteName(f.Name))
	}
	if provenance != "" {
		items = append(items, fmt.Sprintf("(%s << %d) + %s AS %s", lake.SourceColumn, lineBits, lake.LineColumn, column.QuoteName(provenance)))
	}
	return fmt.Sprintf("SELECT %s FROM (%s)", strings.Join(items, ", "), rows), err
}

// withKeptRows returns the query over both the files that are read and the rows that were kept of the others.
func (t *transform) withKeptRows(query *analyze.Query) (string, error) {
	if t.job.Plan.Mode != plan.Changes {
		return query.SQL, nil
	}
	kept, err := t.keptRows("")
	if err != nil {
		return "", err
	}
	t.scans[0].keptRows = kept
	if query, err = t.deterministic(); err != nil {
		return "", err
	}
	return query.SQL, nil
}

// finishCopy completes the hidden state once the reader is drained, and returns the basis that it gives.
func (t *transform) finishCopy() (basis plan.Basis, err error) {
	scan := t.scans[0]
	if t.out.Hidden == nil {
		return basis, nil
	}
	if t.job.Plan.Mode != plan.Replace && !t.out.Hidden.Continues() {
		return basis, &plan.Restart{Cause: plan.SourceColumns}
	}
	return plan.Basis{Kind: plan.FileRows, Columns: column.Names(scan.usedColumns())}, cmp.Or(t.out.Hidden.Flush(), t.endHiddenSources())
}
