package lake

import (
	"fmt"
	"slices"

	"landfall/lake/bitset"
	"landfall/lake/column"
	"landfall/lake/parquet"
	"landfall/lake/storage"
)

// Table is a table at one moment. Neither it nor its files ever change.
type Table struct {
	ID             int64 // 0 until its first commit
	Schema, Name   string
	Dir            string // under Lake.DataPath, ending in a slash; no other table ever has it
	Columns        []column.Field
	HasLineNumbers bool // its files know the source line of each row
	Files          []*DataFile

	lastColumn int32  // the highest id ever used
	changedAt  int64  // the last snapshot to change the committed table
	draft      *Draft // the draft that it came from; nil if it was loaded from the catalog
}

// DataFile is a parquet file, less the rows that have been deleted from it.
type DataFile struct {
	storage.File
	Spans []Span // all its rows, in order
	New   bool   // it was written by the draft that this Table came from

	id         int64 // of its row in the catalog, unless it is uncommitted
	listing    listing
	summary    parquet.Summary // of a file that is not committed
	deletes    *deleteFile     // nil if it has none, or if a draft has deleted more rows since
	liveRanges string          // a condition on RowColumn that all live rows meet, if few do
	deleted    bitset.Set      // the deleted rows, while a draft or a Diff has them in memory
}

// listing says how the catalog knows a data file.
type listing int

const (
	uncommitted listing = iota
	listed
	restored // it is from an earlier version or has other sources now, so a commit must list it again
)

type deleteFile struct {
	storage.File
	footerSize int64
}

// Rows returns how many live rows the table has.
func (t *Table) Rows() int64 { return t.RowsOf(nil) }

// RowsOf counts the live rows of the chosen sources, or of all if chosen is nil. A nil table has none.
func (t *Table) RowsOf(chosen func(source int64) bool) (rows int64) {
	if t == nil {
		return 0
	}
	for _, f := range t.Files {
		rows += f.liveOf(chosen)
	}
	return rows
}

// RowsBySource returns how many live rows each source file has, if it has any.
func (t *Table) RowsBySource() map[int64]int64 {
	rows := map[int64]int64{}
	for _, f := range t.Files {
		for _, span := range f.Spans {
			if span.Live > 0 {
				rows[span.Source] += span.Live
			}
		}
	}
	return rows
}

// Only returns the part of t that is in these files.
func (t *Table) Only(files ...*DataFile) *Table {
	part := *t
	part.Files = files
	return &part
}

// Written returns the part of a draft's table that the draft wrote.
func (t *Table) Written() *Table {
	return t.Only(filter(t.Files, func(f *DataFile) bool { return f.New })...)
}

// index returns where t has a version of file, or -1.
func (t *Table) index(file *DataFile) int {
	return slices.IndexFunc(t.Files, func(f *DataFile) bool { return f.Path == file.Path })
}

// byPath returns t's files by their paths. A nil table has none.
func (t *Table) byPath() map[string]*DataFile {
	if t == nil {
		return nil
	}
	files := make(map[string]*DataFile, len(t.Files))
	for _, f := range t.Files {
		files[f.Path] = f
	}
	return files
}

// same reports whether f and g are surely the same rows of one file, from the same sources.
func (f *DataFile) same(g *DataFile) bool {
	if f.deletes != nil && g.deletes != nil {
		return f.deletes.Path == g.deletes.Path
	}
	return f == g || f.Path == g.Path && !f.hasDeletions() && slices.Equal(f.Spans, g.Spans)
}

// unlisted reports whether a commit must add a row for f to the catalog.
func (f *DataFile) unlisted() bool { return f.listing != listed }

// storedPaths returns the paths of t's data files and delete files.
func (t *Table) storedPaths() map[string]bool {
	paths := map[string]bool{}
	for _, f := range t.Files {
		paths[f.Path] = true
		if f.deletes != nil {
			paths[f.deletes.Path] = true
		}
	}
	return paths
}

// Rows returns how many rows were written to the file.
func (f *DataFile) Rows() (rows int64) {
	for _, span := range f.Spans {
		rows += span.Rows
	}
	return rows
}

// Live returns how many of the file's rows are not deleted.
func (f *DataFile) Live() int64 { return f.liveOf(nil) }

// liveOf counts the live rows of the chosen sources, or of all if chosen is nil.
func (f *DataFile) liveOf(chosen func(source int64) bool) (rows int64) {
	for _, span := range f.Spans {
		if span.Live > 0 && (chosen == nil || chosen(span.Source)) {
			rows += span.Live
		}
	}
	return rows
}

func (t *Table) String() string { return fmt.Sprintf("%s.%s", t.Schema, t.Name) }

func filter(files []*DataFile, keep func(*DataFile) bool) []*DataFile {
	return slices.DeleteFunc(slices.Clone(files), func(f *DataFile) bool { return !keep(f) })
}

func (f *DataFile) hasDeletions() bool { return f.Live() < f.Rows() }
