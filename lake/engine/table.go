package engine

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"landfall/lake/column"
)

// Table is rows kept in parquet files.
type Table struct {
	Columns []column.Field // found in each file by field id
	Files   []File
}

// File is one file of a Table. Its functions are called from DuckDB's threads.
type File struct {
	Path    string                             // absolute; never taken as a pattern
	Rows    int64                              // about how many are not deleted, for ordering joins; 0 if unknown
	Named   bool                               // its columns also have the table's names
	Deleted func() ([]uint64, error)           // a set bit for each deleted row; called at most once; nil for none
	Label   func(row int64) (label, end int64) // for Extras.Label; the rows up to end have it too
}

// Extras names BIGINT columns to add after a table's own. "" adds none.
type Extras struct {
	File  string // the index in Table.Files
	Row   string // the position in that file, counting deleted rows
	Label string // File.Label of that position
}

// TableSQL returns a query for the rows of t that are not deleted, which works
// on every connection until release is called.
func (db *DB) TableSQL(t Table, x Extras) (query string, release func()) {
	if len(t.Files) == 0 {
		return emptyTableSQL(t.Columns, x), func() {}
	}
	needsPlaces := func(f File) bool { return !f.Named || f.Deleted != nil || x != (Extras{}) }
	// DuckDB cannot spill a sort once one of the scans below it has ended, so under a memory limit there is only one.
	oneScan := db.limited && slices.ContainsFunc(t.Files, needsPlaces)
	var plain, others []File
	var tracked []*tableFile // beside others
	for _, f := range t.Files {
		if !oneScan && !needsPlaces(f) {
			plain = append(plain, f)
		} else {
			others, tracked = append(others, f), append(tracked, &tableFile{File: f})
		}
	}
	id := db.tables.add(tracked)
	var scans []string
	if len(plain) > 0 {
		scans = append(scans, selectFromFiles(itemsByName(t.Columns), plain, "", 1))
	}
	if len(others) > 0 {
		scans = append(scans, scanWithPlaces(id, t.Columns, others, x))
	}
	return strings.Join(scans, " UNION ALL "), func() { db.tables.remove(id) }
}

func emptyTableSQL(columns []column.Field, x Extras) string {
	var items []string
	for _, f := range columns {
		items = append(items, fmt.Sprintf("NULL::%s AS %s", f.Type, column.QuoteName(f.Name)))
	}
	return "SELECT " + strings.Join(x.appendItems(items, "NULL", "NULL", "NULL"), ", ") + " WHERE false"
}

func (x Extras) appendItems(items []string, file, row, label string) []string {
	for _, extra := range []struct{ name, value string }{{x.File, file}, {x.Row, row}, {x.Label, label}} {
		if extra.name != "" {
			items = append(items, extra.value+"::BIGINT AS "+column.QuoteName(extra.name))
		}
	}
	return items
}

// itemsByName reads columns in the quickest way. Only without a schema option does DuckDB
// heed a scan's size when it orders joins, and answer count(*) or max(x) from statistics.
func itemsByName(columns []column.Field) []string {
	items := make([]string, len(columns))
	for i, f := range columns {
		items[i] = fmt.Sprintf("%s::%s AS %[1]s", column.QuoteName(f.Name), f.Type)
	}
	return items
}

// itemsByID reads columns by field id, under names of its own, and returns the option that this takes.
func itemsByID(columns []column.Field) (items []string, option string) {
	var schema []string
	for i, f := range columns {
		items = append(items, fmt.Sprintf("c%d AS %s", i, column.QuoteName(f.Name)))
		schema = append(schema, fmt.Sprintf("%d: {name: 'c%d', type: %s, default_value: NULL}", f.ID, i, column.QuoteText(f.Type.String())))
	}
	return items, ", schema = MAP {" + strings.Join(schema, ", ") + "}"
}

// scanWithPlaces uses DuckDB's file_index and file_row_number, which a column of the same name would hide.
func scanWithPlaces(table int64, columns []column.Field, files []File, x Extras) string {
	items, option := itemsByName(columns), ""
	if slices.ContainsFunc(files, func(f File) bool { return !f.Named }) ||
		column.Index(columns, "file_index") >= 0 || column.Index(columns, "file_row_number") >= 0 {
		items, option = itemsByID(columns)
	}
	place := fmt.Sprintf("(%d, file_index, file_row_number)", table)
	items = x.appendItems(items, "file_index", "file_row_number", labelFunction+place)
	if !slices.ContainsFunc(files, func(f File) bool { return f.Deleted != nil }) {
		return selectFromFiles(items, files, option, 1)
	}
	// DuckDB orders joins as if a fifth of the rows passed a condition that it cannot judge.
	return selectFromFiles(items, files, option, 5) + " WHERE " + liveFunction + place
}

const maxFooters, rowsPerFooter = 64, 100_000

// selectFromFiles tells DuckDB to expect the files' rows that many times over.
func selectFromFiles(items []string, files []File, options string, times int64) string {
	paths, rows := make([]string, len(files)), int64(0)
	for i, f := range files {
		paths[i], rows = column.QuoteText(literalPath(f.Path)), rows+f.Rows
	}
	if rows > 0 {
		options += fmt.Sprint(", explicit_cardinality = ", times*rows)
	}
	// Only with this option does DuckDB plan by the statistics of several files. It then reads all
	// their footers whenever it binds the query, which is not worth it for small or many files.
	if len(files) > 1 && len(files) <= maxFooters && rows >= int64(len(files))*rowsPerFooter && !strings.Contains(options, "schema") {
		options += ", union_by_name = true"
	}
	return fmt.Sprintf("SELECT %s FROM system.main.read_parquet([%s], hive_partitioning = false%s)",
		strings.Join(items, ", "), strings.Join(paths, ", "), options)
}

// literalPath returns the pattern that matches only path. A pattern cannot hold
// a backslash, but one that matches nothing is then tried as a plain path.
func literalPath(path string) string {
	if strings.Contains(path, `\`) {
		return path
	}
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace(path)
}

type tableFile struct {
	File
	once    sync.Once
	deleted []uint64
	err     error
}

// markLive sets live[i] to whether rows[i] is not deleted.
func (f *tableFile) markLive(rows []int64, live []bool) error {
	if f.Deleted != nil {
		f.once.Do(func() { f.deleted, f.err = f.Deleted() })
	}
	deleted := f.deleted
	for i, row := range rows {
		word := uint64(row) / 64
		live[i] = word >= uint64(len(deleted)) || deleted[word]>>(row&63)&1 == 0
	}
	return f.err
}

func (f *tableFile) label(rows, labels []int64) error {
	var label, from, end int64
	for i, row := range rows {
		if row < from || row >= end {
			label, end = f.Label(row)
			from = row
		}
		labels[i] = label
	}
	return nil
}

// mapRows computes a function of (table, file index, row), calling f once for
// each run of rows from one file.
func mapRows[T any](db *DB, input mapping.DataChunk, output mapping.Vector, f func(*tableFile, []int64, []T) error) error {
	n := int(mapping.DataChunkGetSize(input))
	if n == 0 {
		return nil
	}
	files, _ := db.tables.get(slots[int64](mapping.DataChunkGetVector(input, 0), n)[0])
	indexes := slots[uint64](mapping.DataChunkGetVector(input, 1), n)
	rows, out := slots[int64](mapping.DataChunkGetVector(input, 2), n), slots[T](output, n)
	for from, to := 0, 0; from < n; from = to {
		index := indexes[from]
		for to < n && indexes[to] == index {
			to++
		}
		if index >= uint64(len(files)) {
			return errReleased
		}
		if err := f(files[index], rows[from:to], out[from:to]); err != nil {
			return err
		}
	}
	return nil
}
