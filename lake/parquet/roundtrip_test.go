package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/spec/seed"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestReadersGetWhatWasWritten(t *testing.T) {
	r := seed.Random(t)
	conn := connect(t)
	for _, rows := range []int{0, 1, 1 + r.IntN(40), 1 + r.IntN(2000), 20_000 + r.IntN(20_000)} {
		fields := everyType(r)
		batch := randomBatch(r, fields, rows)
		path, summary := writeInPieces(t, r, fields, batch)
		checkReaders(t, conn, path, fields, batch)
		checkSummary(t, path, summary, rows)
		checkStats(t, conn, path, fields, summary)
	}
}

// writeInPieces writes a batch as slices and row groups of random sizes.
func writeInPieces(t *testing.T, r *rand.Rand, fields []column.Field, batch column.Batch) (string, Summary) {
	var out bytes.Buffer
	w, enc := must(NewWriter(&out, fields)), NewEncoder(fields)
	if r.IntN(2) == 0 {
		enc = NewPortableEncoder(fields)
	}
	for from := 0; from < batch.Rows; {
		to := min(from+r.IntN(1<<r.IntN(16)+1), batch.Rows)
		check(t, enc.Append(batch.Slice(from, to)))
		if from = to; enc.Full() || r.IntN(12) == 0 {
			check(t, w.WriteGroup(enc))
		}
	}
	enc.Seal()
	check(t, w.WriteGroup(enc))
	summary := must(w.Close())
	return save(t, out.Bytes()), summary
}

func save(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "test.parquet")
	check(t, os.WriteFile(path, content, 0o600))
	return path
}

func connect(t *testing.T) *engine.Conn {
	db := must(engine.Open(engine.Config{Threads: 1}))
	conn := must(db.Connect())
	t.Cleanup(func() {
		conn.Close()
		check(t, db.Close())
	})
	return conn
}

// query passes each batch of a result to each, and returns the result's columns.
func query(t *testing.T, conn *engine.Conn, sql string, each func(column.Batch)) []column.Field {
	t.Helper()
	rows, err := conn.Query(t.Context(), sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	defer rows.Close()
	for {
		batch, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return rows.Columns()
		}
		check(t, err)
		each(batch)
	}
}

func checkReaders(t *testing.T, conn *engine.Conn, path string, fields []column.Field, want column.Batch) {
	t.Helper()
	reader, at := "DuckDB", 0
	var a, b []byte
	compare := func(got column.Batch) {
		for i, f := range fields {
			for row := range got.Rows {
				a, b = describe(a[:0], f.Type, got.Columns[i], row), describe(b[:0], f.Type, want.Columns[i], at+row)
				if !bytes.Equal(a, b) {
					t.Fatalf("%s read row %d of %s %s as %.200q, want %.200q", reader, at+row, f.Name, f.Type, a, b)
				}
			}
		}
		at += got.Rows
	}
	read := query(t, conn, "FROM read_parquet("+column.QuoteText(path)+")", compare)
	if at != want.Rows || !column.EqualFields(read, fields) {
		t.Fatalf("DuckDB read %d rows of %v, want %d of %v", at, read, want.Rows, fields)
	}

	reader, at = "arrow-go", 0
	source := must(file.OpenParquetFile(path, false))
	defer source.Close()
	arrays := must(pqarrow.NewFileReader(source, pqarrow.ArrowReadProperties{BatchSize: 5000}, memory.DefaultAllocator))
	records := must(arrays.GetRecordReader(t.Context(), nil, nil))
	defer records.Release()
	for records.Next() {
		compare(column.Batch{Rows: int(records.RecordBatch().NumRows()), Columns: records.RecordBatch().Columns()})
	}
	if check(t, records.Err()); at != want.Rows {
		t.Fatalf("arrow-go read %d rows, want %d", at, want.Rows)
	}
}

// describe appends bytes that differ between any two values of type t.
func describe(dst []byte, t column.Type, values arrow.Array, row int) []byte {
	if extension, ok := values.(array.ExtensionArray); ok {
		values = extension.Storage()
	}
	if values.IsNull(row) {
		return append(dst, "NULL"...)
	}
	dst = append(dst, '(')
	switch intervals, isInterval := values.(*array.MonthDayNanoInterval); {
	case t.Kind.IsNested():
		from, to := row, row+1
		if t.Kind != column.Struct {
			from, to = int(column.Offsets(values)[row]), int(column.Offsets(values)[row+1])
		}
		for i, child := range column.Children(values) {
			for at := from; at < to; at++ {
				dst = describe(dst, t.Fields[i].Type, child, at)
			}
		}
	case t.Kind.IsBytes():
		offsets, data := column.Bytes(values)
		dst = append(strconv.AppendInt(dst, int64(offsets[row+1]-offsets[row]), 10), data[offsets[row]:offsets[row+1]]...)
	case t.Kind == column.Boolean:
		dst = append(dst, values.ValueStr(row)...)
	case isInterval: // as the twelve bytes that arrow-go leaves it in
		v := intervals.Value(row)
		dst = must(binary.Append(dst, binary.LittleEndian, []uint32{uint32(v.Months), uint32(v.Days), uint32(v.Nanoseconds / 1e6)}))
	default:
		width := values.DataType().(arrow.FixedWidthDataType).Bytes()
		dst = append(dst, values.Data().Buffers()[1].Bytes()[(values.Data().Offset()+row)*width:][:width]...)
	}
	return append(dst, ')')
}

func checkSummary(t *testing.T, path string, summary Summary, rows int) {
	t.Helper()
	content := must(os.ReadFile(path))
	parts := 3*4 + summary.FooterSize
	for _, leaf := range summary.Leaves {
		parts += leaf.Size
	}
	footer := int64(binary.LittleEndian.Uint32(content[len(content)-8:]))
	if size := int64(len(content)); summary.Rows != int64(rows) || summary.Size != size || parts != size || summary.FooterSize != footer {
		t.Fatalf("summary %+v is not of %d rows, %d bytes and a footer of %d", summary, rows, size, footer)
	}
}

// checkStats compares the statistics of the file, and those in its footer for
// one row group, with what DuckDB computes from the values.
func checkStats(t *testing.T, conn *engine.Conn, path string, fields []column.Field, summary Summary) {
	t.Helper()
	check(t, conn.Exec(t.Context(), "CREATE OR REPLACE TABLE written AS FROM read_parquet("+column.QuoteText(path)+")"))
	source := must(file.OpenParquetFile(path, false))
	defer source.Close()
	queries := leafQueries(fields, "written")
	for i, leaf := range column.Leaves(fields) {
		stats := summary.Leaves[i]
		if id := source.MetaData().Schema.Column(i).SchemaNode().FieldID(); stats.ID != leaf.ID || id != leaf.ID {
			t.Errorf("leaf %d has ids %d and %d, want %d", i, stats.ID, id, leaf.ID)
		}
		if flat := slices.ContainsFunc(fields, func(f column.Field) bool { return f.ID == leaf.ID }); flat && stats.Values+stats.Nulls != summary.Rows {
			t.Errorf("%s has %d values and %d NULLs in %d rows", leaf.Name, stats.Values, stats.Nulls, summary.Rows)
		}
		checkLeaf(t, conn, queries[i], leaf.Type, stats)
	}
	if source.NumRowGroups() == 0 {
		return
	}
	group := source.MetaData().RowGroup(source.NumRowGroups() - 1)
	queries = leafQueries(fields, fmt.Sprintf("(FROM written WHERE rowid >= %d)", summary.Rows-group.NumRows()))
	for i, leaf := range column.Leaves(fields) {
		meta := source.MetaData().RowGroups[source.NumRowGroups()-1].Columns[i].MetaData
		footer := meta.Statistics
		stats := Stats{Values: meta.NumValues - footer.GetNullCount()}
		stats.Min, stats.Max = bounds{known: footer.IsSetMinValue(), low: footer.MinValue, high: footer.MaxValue}.spelled(leaf.Type)
		stats.HasNaN = leaf.Type.Kind.IsFloat() && stats.Values > 0 && stats.Min == nil
		checkLeaf(t, conn, queries[i], leaf.Type, stats)
	}
}

// leafQueries returns for each leaf a query whose column v has its values.
func leafQueries(fields []column.Field, table string) (queries []string) {
	var walk func(t column.Type, expression, from string)
	walk = func(t column.Type, expression, from string) {
		from = "(SELECT " + expression + " AS v FROM " + from + ")"
		if !t.Kind.IsNested() {
			queries = append(queries, from)
		}
		for i, f := range t.Fields {
			switch t.Kind {
			case column.List:
				walk(f.Type, "unnest(v)", from)
			case column.Map:
				walk(f.Type, []string{"unnest(map_keys(v))", "unnest(map_values(v))"}[i], from)
			default:
				walk(f.Type, "v."+column.QuoteName(f.Name), from)
			}
		}
	}
	for _, f := range fields {
		walk(f.Type, column.QuoteName(f.Name), table)
	}
	return queries
}

func checkLeaf(t *testing.T, conn *engine.Conn, from string, leaf column.Type, stats Stats) {
	t.Helper()
	nan, unbounded, value, cast := "false", "false", "v", "%s::"+leaf.String()
	switch leaf.Kind {
	case column.Float, column.Double:
		nan, unbounded = "isnan(v)", "isnan(v)"
	case column.Date, column.Timestamp, column.TimestampTZ, column.TimestampNS:
		unbounded = "NOT isfinite(v) OR year(v::TIMESTAMP) NOT BETWEEN 1 AND 9999"
	case column.Varchar:
		unbounded = "strlen(v) > 256 OR contains(v, chr(0))"
	case column.JSON:
		value, cast = "v::VARCHAR", "%s"
	case column.Blob:
		cast = "unhex(%s)"
	case column.Interval:
		unbounded = "true"
	}
	claim := "count(v) = 0 OR bool_or(" + unbounded + ")"
	if stats.Min != nil {
		claim = fmt.Sprintf("min("+value+") = "+cast+" AND max("+value+") = "+cast, column.QuoteText(*stats.Min), column.QuoteText(*stats.Max))
	}
	sql := fmt.Sprintf("SELECT (%s) AND count(v) = %d AND coalesce(bool_or(%s), false) = %t FROM %s", claim, stats.Values, nan, stats.HasNaN, from)
	query(t, conn, sql, func(b column.Batch) {
		if b.Columns[0].ValueStr(0) != "true" {
			t.Errorf("wrong statistics for %s: %s", leaf, sql)
		}
	})
}
