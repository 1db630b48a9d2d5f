package rules

import (
	"cmp"
	"slices"

	"landfall/import/recipe"
	"landfall/lake/column"
	"landfall/lake/column/render"
)

// This file logs the violations that a Validator has found in a batch, and drops the rejected rows.

func compareViolations(a, b rowViolation) int {
	return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.row, b.row))
}

func (v *Validator) sortViolations() {
	if !slices.IsSortedFunc(v.violations, compareViolations) {
		slices.SortStableFunc(v.violations, compareViolations)
	}
}

// identifyRows sets each violation's Row, if the log needs it. Only the rows that break a rule are hashed.
func (v *Validator) identifyRows(batch column.Batch) {
	if v.beforeQuery || !v.log.log.JudgesTwice() {
		return
	}
	v.sortViolations()
	v.broken = v.broken[:0]
	last := -1
	for _, b := range v.violations {
		if b.row >= 0 && b.row != last {
			v.broken, last = column.AppendRow(v.broken, b.row), b.row
		}
	}
	if last < 0 {
		return
	}
	batch = v.copyOut(batch, v.broken)
	hashes := v.hasher.Hash(v.columns, batch.Columns, batch.Rows)
	at, last := -1, -1
	for i, b := range v.violations {
		if b.row < 0 {
			continue
		}
		if b.row != last {
			at, last = at+1, b.row
		}
		v.violations[i].Row = hashes[at]
	}
}

// report logs the violations row by row. It returns the rejected rows, and leaves the other rows in v.accepted.
func (v *Validator) report(rows Rows) (dropped []int, err error) {
	if len(v.violations) == 0 {
		return nil, nil
	}
	v.sortViolations()
	var rejected int64
	for rest := v.violations; len(rest) > 0; {
		n := 1
		for n < len(rest) && compareViolations(rest[0], rest[n]) == 0 {
			n++
		}
		kept, err := v.reportRow(rows, rest[:n])
		if err != nil {
			return nil, err
		}
		if !kept {
			if v.audited {
				rejected += max(1, rest[0].FileRows)
			}
			if rest[0].row >= 0 {
				dropped = append(dropped, rest[0].row)
			}
		}
		rest = rest[n:]
	}
	slices.Sort(dropped) // A join may have left the lines out of order.
	v.accepted = v.accepted[:0]
	from := 0
	for _, row := range append(dropped, rows.Rows) {
		if row > from {
			v.accepted = append(v.accepted, column.Range{From: from, To: row})
		}
		from = row + 1
	}
	return dropped, v.log.log.CountRejected(rows.Origin, rejected)
}

func (v *Validator) reportRow(rows Rows, violations []rowViolation) (kept bool, err error) {
	row := violations[0].row
	kept = v.recipe.OnError == recipe.Warn && row >= 0 &&
		!slices.ContainsFunc(violations, func(b rowViolation) bool { return b.Rule != Check && v.recipe.Identifies(b.Column) })
	if !v.audited {
		return kept, nil
	}
	raw := violations[0].Raw
	switch {
	case row >= 0 && rows.Raw != nil:
		raw = rows.Raw(row)
	case row >= 0 && (rows.Origin.Path == "" || v.recipe.OnError == recipe.Abort):
		raw = v.spellRow(rows.Batch, row)
	}
	for _, b := range violations {
		b.Origin, b.Raw, b.Kept, b.BeforeQuery = rows.Origin, raw, kept, v.beforeQuery
		b.ProvisionalRaw = row >= 0 && rows.Raw == nil && rows.Origin.Path != ""
		if err := v.log.Add(b.Violation); err != nil {
			return false, err
		}
	}
	return kept, nil
}

// take copies out the rows that report accepted, and their lines.
func (v *Validator) take(rows Rows) (column.Batch, []int64) {
	v.lines = v.lines[:0]
	for _, r := range v.accepted {
		v.lines = append(v.lines, rows.Lines[r.From:r.To]...)
	}
	return v.copyOut(rows.Batch, v.accepted), v.lines
}

// copyOut returns the given rows of a batch. They are valid until its next call.
func (v *Validator) copyOut(batch column.Batch, ranges []column.Range) column.Batch {
	if v.buffers == nil {
		v.buffers = column.NewBuffers(v.columns)
	}
	return v.buffers.Take(batch, ranges)
}

// spellRow makes up the raw text of a row that no file holds.
func (v *Validator) spellRow(batch column.Batch, row int) []byte {
	v.raw = v.raw[:0]
	for i, values := range batch.Columns {
		if i > 0 {
			v.raw = append(v.raw, ',')
		}
		if values.IsValid(row) {
			v.raw = append(v.raw, render.Text(v.given[i].Type, values, row)...)
		}
	}
	return v.raw
}
