package lake

import (
	"encoding/binary"
	"fmt"
	"slices"

	"landfall/lake/column"
	"landfall/lake/parquet"
	"landfall/lake/storage"
	"landfall/record"
)

// Table is a table at one moment. Neither it nor its files ever change.
type Table struct {
	ID           int64 // 0 until its first commit
	Schema, Name string
	Dir          string // under Lake.DataPath, ending in a slash; no other table ever has it
	Columns      []column.Field
	Traced       bool // its files know the source line of each row
	Files        []*DataFile

	lastColumn int32 // the highest id ever used
	changedAt  int64
}

// DataFile is a parquet file, less the rows that have been deleted from it.
type DataFile struct {
	storage.File
	Spans []Span // all its rows, in order
	New   bool   // written by the draft that it came from

	id      int64
	summary parquet.Summary // of a new file
	deletes *deleteFile     // nil if it has none, or if that no longer says all
	deleted bitmap          // nil until a draft deletes rows
}

// Span is a run of rows that came from one source file.
type Span struct {
	Source int64 // a record.File's ID
	Rows   int64 // in the data file
	Live   int64 // of those, how many are not deleted
}

type deleteFile struct {
	storage.File
	footerSize int64
}

// Rows returns how many live rows the table has.
func (t *Table) Rows() (rows int64) {
	for _, f := range t.Files {
		rows += f.Live()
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

// Load returns the table with that id as tx sees it. To read its files, take a
// lease before tx begins.
func (l *Lake) Load(tx *record.Tx, id int64) (*Table, error) {
	t := &Table{}
	err := tx.Query(`SELECT table_id, schema_name, table_name, s.path || t.path, traced, changed_at,
			(SELECT max(column_id) FROM ducklake_column c WHERE c.table_id = t.table_id)
		FROM ducklake_table t JOIN ducklake_schema s USING (schema_id) JOIN landfall_lake_table USING (table_id)
		WHERE t.table_id = ? AND t.end_snapshot IS NULL`, id).
		Scan(&t.ID, &t.Schema, &t.Name, &t.Dir, &t.Traced, &t.changedAt, &t.lastColumn)
	if err != nil {
		return nil, err
	}
	if t.ID == 0 {
		return nil, record.ErrConflict
	}
	columns, err := loadColumns(tx, "AND table_id = ?", id)
	if err != nil {
		return nil, err
	}
	t.Columns = columns[id]
	return t, t.loadFiles(tx)
}

func (t *Table) loadFiles(tx *record.Tx) error {
	type row struct {
		DataFile
		packedSpans []byte
		rows, live  int64
		deletes     deleteFile
	}
	rows, err := record.Collect(tx.Query(`SELECT f.data_file_id, f.path, f.file_size_bytes, coalesce(fx.checksum, 0), fx.spans,
			record_count, record_count - coalesce(delete_count, 0),
			coalesce(d.path, ''), coalesce(d.file_size_bytes, 0), coalesce(dx.checksum, 0)
		FROM ducklake_data_file f
		LEFT JOIN landfall_lake_file fx ON fx.file_id = f.data_file_id
		LEFT JOIN ducklake_delete_file d ON d.data_file_id = f.data_file_id AND d.end_snapshot IS NULL
		LEFT JOIN landfall_lake_file dx ON dx.file_id = d.delete_file_id
		WHERE f.table_id = ? AND f.end_snapshot IS NULL ORDER BY f.data_file_id`, t.ID),
		func(r *row) record.Row {
			return record.Row{&r.id, &r.Path, &r.Size, &r.Checksum, &r.packedSpans, &r.rows, &r.live,
				&r.deletes.Path, &r.deletes.Size, &r.deletes.Checksum}
		})
	for _, r := range rows {
		f := &r.DataFile
		f.Path, f.Spans = t.Dir+f.Path, unpackSpans(r.packedSpans)
		if r.deletes.Path != "" {
			f.deletes, r.deletes.Path = &r.deletes, t.Dir+r.deletes.Path
		}
		// If another DuckLake client wrote here, nobody knows where the rows came from.
		if f.Rows() != r.rows || f.Live() != r.live {
			f.Spans = []Span{{Source: UnknownSource, Rows: r.rows, Live: r.live}}
		}
		t.Files = append(t.Files, f)
	}
	return err
}

// UnknownSource is the source of rows that Landfall did not write.
const UnknownSource = -1 << 62

func (t *Table) String() string { return fmt.Sprintf("%s.%s", t.Schema, t.Name) }

func packSpans(spans []Span) (packed []byte) {
	for _, span := range spans {
		for _, n := range [...]int64{span.Source, span.Rows, span.Rows - span.Live} {
			packed = binary.AppendVarint(packed, n)
		}
	}
	return packed
}

// unpackSpans stops at the first span that is not whole.
func unpackSpans(packed []byte) (spans []Span) {
	for {
		var numbers [3]int64
		for i := range numbers {
			n, size := binary.Varint(packed)
			if size <= 0 {
				return spans
			}
			numbers[i], packed = n, packed[size:]
		}
		spans = append(spans, Span{numbers[0], numbers[1], numbers[1] - numbers[2]})
	}
}

// appendSpan adds rows to the end of spans.
func appendSpan(spans []Span, source, rows int64) []Span {
	if last := len(spans) - 1; last >= 0 && spans[last].Source == source {
		spans[last].Rows += rows
		spans[last].Live += rows
		return spans
	}
	return append(spans, Span{source, rows, rows})
}

// spanEnds holds the position after each span of a file.
type spanEnds []int64

func endsOf(spans []Span) spanEnds {
	ends, end := make(spanEnds, len(spans)), int64(0)
	for i, span := range spans {
		end += span.Rows
		ends[i] = end
	}
	return ends
}

// find returns the index of the span that holds a row.
func (ends spanEnds) find(row int64) int {
	i, _ := slices.BinarySearch(ends, row+1)
	return i
}

// bitmap has a set bit for each deleted row.
type bitmap []uint64

func newBitmap(rows int64) bitmap { return make(bitmap, (rows+63)/64) }

// set reports whether the row's bit was clear.
func (b bitmap) set(row int64) bool {
	before := b[row/64]
	b[row/64] |= 1 << (row % 64)
	return b[row/64] != before
}

// setSpans sets the bits of the chosen sources' rows.
func (b bitmap) setSpans(spans []Span, chosen func(source int64) bool) {
	var end int64
	for _, span := range spans {
		row := end
		if end += span.Rows; !chosen(span.Source) {
			continue
		}
		for row < end {
			n := min(end-row, 64-row%64)
			b[row/64] |= ^uint64(0) >> (64 - n) << (row % 64)
			row += n
		}
	}
}
