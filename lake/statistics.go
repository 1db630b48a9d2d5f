package lake

import (
	"landfall/lake/column"
	"landfall/lake/parquet"
	"landfall/record"
)

// hasNaN returns nil for a column that is not a float, and for one that may or may not hold NaN.
func hasNaN(leaf column.Field, c parquet.Stats) *bool {
	if !leaf.Type.Kind.IsFloat() || c.MayHaveNaN && !c.HasNaN {
		return nil
	}
	return &c.HasNaN
}

// fileStatistics returns the catalog's rows about the columns of a new file.
func fileStatistics(t *Table, f *DataFile, id int64) (rows []record.Row) {
	for i, leaf := range column.Leaves(t.Columns) {
		c := f.summary.Leaves[i]
		rows = append(rows, record.Row{id, t.ID, leaf.ID, c.Size, c.Values, c.Nulls, c.Min, c.Max, hasNaN(leaf, c), nil})
	}
	return rows
}

// growStatistics adds files to the table's statistics, and returns their first row
// id. These serve every snapshot, so counts only rise and bounds only widen.
func (s *snapshot) growStatistics(t *Table, added []*DataFile) (firstRowID int64) {
	if len(added) == 0 {
		return 0
	}
	var rows, size int64
	s.scan(s.tx.Query("DELETE FROM ducklake_table_stats WHERE table_id = ? RETURNING record_count, next_row_id, file_size_bytes", t.ID),
		&rows, &firstRowID, &size)
	nextRowID := firstRowID
	for _, f := range added {
		rows, nextRowID, size = rows+f.Rows(), nextRowID+f.Rows(), size+f.Size
	}
	s.insert("ducklake_table_stats", record.Row{t.ID, rows, nextRowID, size})

	// The bounds have covered a restored file since it was first added.
	if added = filter(added, func(f *DataFile) bool { return f.listing != restored }); len(added) == 0 {
		return firstRowID
	}
	before := s.takeColumnStatistics(t)
	var statistics []record.Row
	for i, leaf := range column.Leaves(t.Columns) {
		var c parquet.Stats
		for _, f := range added {
			c = parquet.Widen(leaf.Type, c, f.summary.Leaves[i])
		}
		old, known := before[leaf.ID]
		// A column has no bounds either if it has had only NULLs or if its bounds are unknown. The files' statistics tell which.
		if known && old.Min == nil && c.Min != nil {
			s.scan(s.tx.Query("SELECT value_count FROM ducklake_file_column_stats WHERE table_id = ? AND column_id = ? AND value_count > 0 LIMIT 1",
				t.ID, leaf.ID), &old.Values)
		}
		c = parquet.Widen(leaf.Type, old, c)
		statistics = append(statistics, record.Row{t.ID, leaf.ID, c.Nulls > 0, hasNaN(leaf, c), c.Min, c.Max, nil})
	}
	s.insert("ducklake_table_column_stats", statistics...)
	return firstRowID
}

// takeColumnStatistics deletes and returns the statistics of t's present columns.
func (s *snapshot) takeColumnStatistics(t *Table) map[int32]parquet.Stats {
	all := map[int32]parquet.Stats{}
	columns := column.Leaves(t.Columns)
	var c parquet.Stats
	s.do(func() error {
		return s.tx.Query(`DELETE FROM ducklake_table_column_stats WHERE table_id = ? AND column_id BETWEEN ? AND ?
			RETURNING column_id, CASE WHEN contains_null THEN 1 ELSE 0 END, coalesce(contains_nan, FALSE), contains_nan IS NULL,
				min_value, max_value`, t.ID, columns[0].ID, columns[len(columns)-1].ID).
			Each(func() { all[c.ID] = c }, &c.ID, &c.Nulls, &c.HasNaN, &c.MayHaveNaN, &c.Min, &c.Max)
	})
	return all
}
