package lake

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"landfall/lake/bitset"
	"landfall/lake/cleanup"
	"landfall/lake/column"
	"landfall/lake/engine"
)

// The BIGINT columns that Selection.Provenance adds, in this order.
const (
	FileColumn   = "__landfall_file"   // the index in Table.Files
	RowColumn    = "__landfall_row"    // the position in that file
	SourceColumn = "__landfall_source" // the Span's Source
	LineColumn   = "__landfall_line"   // 0 unless the table has line numbers
)

var provenanceColumns = []string{FileColumn, RowColumn, SourceColumn, LineColumn}

// Selection chooses rows and extra columns.
type Selection struct {
	Sources    func(source int64) bool // nil for all
	Rows       RowSet                  // nil for all
	Provenance bool
}

// Select returns a query for t's live rows that works on db until release is called or ctx ends.
func (lease *Lease) Select(ctx context.Context, db *engine.DB, t *Table, s Selection) (query string, release func(), err error) {
	var chosen []*DataFile
	var hidden []bitset.Set
	var indexes []string
	for i, f := range t.Files {
		if rows, wanted := s.hide(f); wanted {
			chosen, hidden, indexes = append(chosen, f), append(hidden, rows), append(indexes, fmt.Sprint(i))
		}
	}
	local, releaseFiles, err := lease.lake.fetch(ctx, t, stored(chosen))
	if err != nil {
		return "", nil, err
	}
	var releases cleanup.Stack
	releases.Add(releaseFiles)
	table := engine.Table{Columns: t.Columns}
	var narrowScans []string
	for i, f := range chosen {
		file := f.forEngine(local, hidden[i])
		if f.liveRanges == "" || s.Provenance {
			table.Files = append(table.Files, file)
			continue
		}
		// DuckDB skips row groups by a condition on positions only if that holds for the whole scan.
		rows, release := db.TableSQL(engine.Table{Columns: t.Columns, Files: []engine.File{file}}, engine.Extras{Row: RowColumn})
		narrowScans = append(narrowScans, fmt.Sprintf(" UNION ALL SELECT * EXCLUDE (%s) FROM (%s) WHERE %s", RowColumn, rows, f.liveRanges))
		releases.Add(release)
	}
	var extras engine.Extras
	if s.Provenance {
		extras = engine.Extras{File: FileColumn, Row: RowColumn, Label: SourceColumn}
		if t.HasLineNumbers {
			table.Columns = withLines(t.Columns)
		}
	}
	query, releaseTable := db.TableSQL(table, extras)
	releases.Add(releaseTable)
	if s.Provenance {
		query = t.arrangeProvenance(query, indexes)
	}
	return query + strings.Join(narrowScans, ""), releases.Run, nil
}

// arrangeProvenance puts the extra columns in order, and turns an index among the
// chosen files into one among all.
func (t *Table) arrangeProvenance(query string, indexes []string) string {
	var items []string
	for _, f := range t.Columns {
		items = append(items, column.QuoteName(f.Name))
	}
	file, line := FileColumn, "0::BIGINT"
	if len(indexes) < len(t.Files) {
		file = fmt.Sprintf("([%s]::BIGINT[])[%s + 1]", strings.Join(indexes, ", "), FileColumn)
	}
	if t.HasLineNumbers {
		line = withLines(t.Columns)[len(t.Columns)].Name
	}
	items = append(items, file+" AS "+FileColumn, RowColumn, SourceColumn, line+" AS "+LineColumn)
	return fmt.Sprintf("SELECT %s FROM (%s)", strings.Join(items, ", "), query)
}

// hide returns the rows of f that s leaves out, or nil if none, and whether f is wanted at all.
func (s Selection) hide(f *DataFile) (hidden bitset.Set, wanted bool) {
	live := f.liveOf(s.Sources)
	if live == 0 {
		return nil, false
	}
	if s.Rows != nil {
		if hidden = slices.Clone(s.Rows[f]); hidden == nil {
			return nil, false
		}
		for i := range hidden {
			hidden[i] = ^hidden[i]
		}
	}
	if live < f.Live() {
		if hidden == nil {
			hidden = bitset.New(f.Rows())
		}
		addSpans(hidden, f.Spans, func(source int64) bool { return !s.Sources(source) })
	}
	return hidden, true
}

func (f *DataFile) forEngine(local readable, hidden bitset.Set) engine.File {
	ends := endsOf(f.Spans)
	file := engine.File{Path: local[f.Path].path, Label: func(row int64) (int64, int64) {
		span := ends.find(row)
		return f.Spans[span].Source, ends[span]
	}}
	file.Rows, file.Named = f.Live(), f.Checksum != 0 // only our own writer gives a checksum
	if hidden != nil || f.hasDeletions() {
		file.Deleted = func() ([]uint64, error) { return f.readHidden(local, hidden) }
	}
	return file
}

// readHidden returns the rows that are deleted or hidden.
func (f *DataFile) readHidden(local readable, hidden bitset.Set) (bitset.Set, error) {
	deleted, err := f.readDeleted(local)
	for i := range min(len(hidden), len(deleted)) {
		deleted[i] |= hidden[i]
	}
	return deleted, err
}

// clearRanges spells, as a condition on RowColumn, a few ranges that hold all the rows
// whose bits are not set. It returns "" if those would be most of the rows.
func clearRanges(b bitset.Set, rows int64) string {
	const parts = 64 // the rows are judged in so many equal parts
	step, covered := (rows+parts-1)/parts, int64(0)
	var ranges [][2]int64
	for from := int64(0); from < rows; from += step {
		to := min(from+step, rows)
		if !anyClear(b, from, to) {
			continue
		}
		if covered += to - from; len(ranges) > 0 && ranges[len(ranges)-1][1] == from {
			ranges[len(ranges)-1][1] = to
		} else {
			ranges = append(ranges, [2]int64{from, to})
		}
	}
	if covered > rows/2 {
		return ""
	}
	conditions := make([]string, len(ranges))
	for i, r := range ranges {
		conditions[i] = fmt.Sprintf("%[1]s >= %[2]d AND %[1]s < %[3]d", RowColumn, r[0], r[1])
	}
	return strings.Join(conditions, " OR ")
}
