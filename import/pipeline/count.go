package pipeline

import (
	"sync"

	"landfall/import/keys"
	"landfall/import/plan"
	"landfall/lake"
	"landfall/record"
)

// count returns the table's source files as the record will have them, and the import's counts.
func count(job Job, loaded Loaded, resolved keys.Result, out *Output) (kept, read []record.File, c record.Counts) {
	for _, f := range job.Plan.Read {
		s := out.Sources[f.ID]
		s.File.Rejected = s.Rejected.Load()
		c.RejectedRows += s.File.Rejected
		if read = append(read, s.File); f.Path != "" {
			c.FilesRead++
			c.BytesRead += f.Size - job.Plan.Resumed[f.ID].Size
		}
	}
	table := out.Table.Table()
	c.SourceRows = sourceRows(read, len(loaded.Layouts) > 0)
	c.SupersededRows = resolved.Superseded
	c.LandedRows = out.accepted.Load() - resolved.Superseded - resolved.Rejected
	c.RemovedRows = currentRows(job.Previous.Rows) + c.LandedRows - currentRows(table)
	if loaded.Filtered {
		beforeQuery := c.RejectedRows - out.refused.Load() - resolved.Rejected
		c.DroppedRows = max(0, c.SourceRows-beforeQuery-loaded.Survivors)
	}

	for i, f := range read { // Of a file that grew, only the new records were read.
		read[i].Rows, read[i].Rejected = f.Rows+job.Plan.Resumed[f.ID].Rows, f.Rejected+job.Plan.Resumed[f.ID].Rejected
	}

	live := sync.OnceValue(func() map[int64]int64 { return out.rowsBySource(job) })
	if job.Plan.Mode == plan.Increment { // It fetched only some of the source's rows.
		read[0].Rows = live()[read[0].ID] + c.RejectedRows + c.SupersededRows - resolved.Tombstones
	}
	if job.Plan.Mode == plan.Changes && len(loaded.Layouts) == 0 {
		read[0].Rows += loaded.UnreadRows
		read[0].Rejected += loaded.UnreadRejected
	}
	kept = make([]record.File, 0, len(job.Plan.Keep))
	for _, f := range job.Plan.Keep {
		if s := out.Sources[f.ID]; s != nil {
			f = s.File
			f.Rejected += s.Rejected.Load()
		}
		if job.inSource(f) || live()[f.ID] > 0 {
			kept = append(kept, f)
		}
	}
	return kept, read, c
}

// rowsBySource counts each source's rows in a table and, under delete_when, among its tombstones.
func rowsBySource(job Job, table, hidden *lake.Table) map[int64]int64 {
	rows := table.RowsBySource()
	if job.Recipe.DeleteWhen != "" && hidden != nil {
		for source, n := range hidden.RowsBySource() {
			rows[source] += n
		}
	}
	return rows
}

func (out *Output) rowsBySource(job Job) map[int64]int64 {
	if out.Hidden == nil {
		return out.Table.Table().RowsBySource()
	}
	return rowsBySource(job, out.Table.Table(), out.Hidden.Table())
}

// sourceRows adds up the rows of real files or, for a query without readers, those of its result.
func sourceRows(files []record.File, hasReaders bool) (rows int64) {
	for _, f := range files {
		if (f.Path != "") == hasReaders {
			rows += f.Rows
		}
	}
	return rows
}

// currentRows counts the rows that history has not closed. The table may be nil.
func currentRows(t *lake.Table) int64 {
	return t.RowsOf(func(source int64) bool { return source != keys.Closed })
}
