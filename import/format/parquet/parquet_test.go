package parquet_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"landfall/import/format"
	"landfall/import/format/parquet"
	"landfall/import/scan/scantest"
	"landfall/lake/column"
	"landfall/lake/column/render"
	"landfall/lake/engine"
	"landfall/spec/seed"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func connect(t *testing.T) *engine.Conn {
	db := must(engine.Open(engine.Config{Threads: 1, TempDir: t.TempDir()}))
	t.Cleanup(func() { _ = db.Close() })
	return must(db.Connect())
}

// copied returns a query's result as DuckDB writes it.
func copied(t *testing.T, conn *engine.Conn, query, options string) string {
	path := filepath.Join(t.TempDir(), "a.parquet")
	if err := conn.Exec(t.Context(), fmt.Sprintf("COPY (%s) TO %s (ROW_GROUP_SIZE 4096%s)", query, column.QuoteText(path), options)); err != nil {
		t.Fatal(err)
	}
	return string(must(os.ReadFile(path)))
}

// asQueried returns the case in which a file gives back just what its query gave.
func asQueried(t *testing.T, conn *engine.Conn, query, options string) scantest.Case {
	c := scantest.Case{Name: options, Files: []string{copied(t, conn, query, options)}}
	rows := must(conn.Query(t.Context(), query))
	defer rows.Close()
	var names []string
	for _, f := range rows.Columns() {
		names = append(names, f.Name+" "+f.Type.String())
	}
	c.Columns = strings.Join(names, ", ")
	for {
		batch, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return c
		}
		for row := range must(batch, err).Rows {
			var values []string
			for i, f := range rows.Columns() {
				values = append(values, render.Text(f.Type, batch.Columns[i], row))
			}
			c.Rows = append(c.Rows, fmt.Sprintf("%d: %s", len(c.Rows)+1, strings.Join(values, "|")))
		}
	}
}

func TestFilesOfOneTypeMayStoreItDifferently(t *testing.T) {
	conn := connect(t)
	in := func(unit string) string { return copied(t, conn, "SELECT '2025-01-31 09:00:01'::"+unit+" AS seen", "") }
	scantest.Run(t, "read_parquet", []scantest.Case{{
		Files: []string{in("TIMESTAMP_MS"), in("TIMESTAMP"), in("TIMESTAMP"), in("TIMESTAMP_MS")},
		Rows:  slices.Repeat([]string{"1: 2025-01-31 09:00:01"}, 4),
	}})
}

// everyType returns a query with values and NULLs of every type, at every depth.
func everyType(t *testing.T, rows int) string {
	salt := seed.Number(t)
	count := 0
	maybe := func(value string) string {
		count++
		return fmt.Sprintf("CASE WHEN hash(i, %d, %d) %% 5 > 0 THEN %s END", salt, count, value)
	}
	var columns []string
	for i, value := range []string{
		"i % 2 = 0", "(i % 200 - 100)::TINYINT", "(-i)::SMALLINT", "i::INTEGER", "-i", "(i % 256)::UTINYINT", "(65535 - i)::USMALLINT",
		"(4294967295 - i)::UINTEGER", "hash(i)", "(i / 3)::FLOAT", "i / 7", "(i / -8)::DECIMAL(9,3)", "(i * 1e9)::DECIMAL(18,2)",
		"((i - 50) * 1e25)::DECIMAL(38,5)", "DATE '1960-01-01' + i::INTEGER", "TIME '00:00:00' + to_seconds(i)", "make_timestamp(i * 999999937)",
		"make_timestamp(-i)::TIMESTAMPTZ", "make_timestamp_ns(i * 1001)", "to_months(i) + to_milliseconds(i)", "'å' || i % 50", "md5(i::VARCHAR)",
		"to_json([i])", "unhex(md5(i::VARCHAR))", "md5(i::VARCHAR)::UUID", "range(CASE WHEN i = 9 THEN 5000 ELSE i % 4 END)",
		fmt.Sprintf("[%s, %s][:i %% 3]", maybe("["+maybe("i")+"][:i % 2]"), maybe("[i, NULL]")),
		fmt.Sprintf("{a: %s, b: %s}", maybe("{x: "+maybe("'t' || i")+", y: i}"), maybe("["+maybe("{z: "+maybe("i")+", w: [i]}")+"]")),
		fmt.Sprintf("MAP {'k': %s, 'l': [i]}", maybe("[i, i]")),
	} {
		columns = append(columns, fmt.Sprintf("%s AS c%d", maybe(value), i))
	}
	return fmt.Sprintf("SELECT i, %s FROM range(%d) t(i)", strings.Join(columns, ", "), rows)
}

func TestEveryTypeComesBack(t *testing.T) {
	conn := connect(t)
	scantest.Run(t, "read_parquet", []scantest.Case{
		asQueried(t, conn, everyType(t, 9000), ", COMPRESSION snappy"),
		asQueried(t, conn, everyType(t, 5000), ", COMPRESSION zstd, PARQUET_VERSION v2"),
		asQueried(t, conn, everyType(t, 100), ", COMPRESSION gzip"),
		asQueried(t, conn, everyType(t, 100), ", COMPRESSION lz4_raw"),
		asQueried(t, conn, everyType(t, 0), ", COMPRESSION brotli"),
	})
}

func TestFilesThatDiffer(t *testing.T) {
	conn := connect(t)
	half, deep := copied(t, conn, "SELECT 1.5::DOUBLE AS n", ""), strings.Repeat("[", 18)+"1"+strings.Repeat("]", 18)
	files := []string{
		copied(t, conn, "SELECT 1::INTEGER AS n, 1.5::DECIMAL(4,1) AS d, DATE '2025-01-31' AS t, {a: 1} AS s, 1 AS x", ""),
		copied(t, conn, "SELECT 'x' AS x, {b: 'y'} AS s, TIMESTAMP '2025-01-31 10:00:00' AS t, 0.25::DECIMAL(3,2) AS d, 5000000000 AS N", ""),
	}
	scantest.Run(t, "read_parquet", []scantest.Case{
		{
			Name: "inferred", Files: files,
			Columns: `n BIGINT, d DECIMAL(5,2), t TIMESTAMP, s STRUCT("a" INTEGER, "b" VARCHAR), x VARCHAR`,
			Rows:    []string{`1: 1|1.50|2025-01-31 00:00:00|{"a":1,"b":null}|1`, `1: 5000000000|0.25|2025-01-31 10:00:00|{"a":null,"b":"y"}|x`},
		},
		{
			Name: "declared", Files: files, Only: []string{"d"}, Declared: map[string]string{"d": "DECIMAL(9,1)"},
			Rows: []string{"1: 1.5", "1: NULL"}, Problems: []string{`1 cast_mismatch d 0.25 | {"x":"x","s":{"b":"y"},"t":`},
		},
		{Name: "numbers that a DOUBLE holds", Files: []string{half, copied(t, conn, "SELECT 2::BIGINT AS n", "")}, Columns: "n DOUBLE", Rows: []string{"1: 1.5", "1: 2.0"}},
		{
			Name: "numbers that it does not", Files: []string{half, copied(t, conn, "SELECT 9007199254740993 AS n", "")},
			Columns: "n DECIMAL(38,1)", Rows: []string{"1: 1.5", "1: 9007199254740993.0"},
		},
		{
			Name: "lists too deep to query", Files: []string{copied(t, conn, "SELECT "+deep+" AS l", "")},
			Columns: "l JSON" + strings.Repeat("[]", 16), Rows: []string{"1: " + deep},
		},
		{Name: "no columns wanted", Files: files, Only: []string{}, Rows: []string{"1: ", "1: "}},
	})
}

// single returns a file of one leaf, for the layouts that DuckDB does not write.
func single[T any](node schema.Node, values []T, defined, repeated []int16, options ...file.WriteOption) []string {
	var out bytes.Buffer
	writer := file.NewParquetWriter(&out, must(schema.NewGroupNode("root", pq.Repetitions.Required, schema.FieldList{node}, -1)), options...)
	chunk := must(must(writer.AppendRowGroupChecked()).NextColumn())
	must(chunk.(interface {
		WriteBatch([]T, []int16, []int16) (int64, error)
	}).WriteBatch(values, defined, repeated))
	must(0, writer.Close())
	return []string{out.String()}
}

func leafOf(logical schema.LogicalType, physical pq.Type, size int) schema.Node {
	return must(schema.NewPrimitiveNodeLogical("v", pq.Repetitions.Required, logical, physical, size, -1))
}

func TestOtherWritersTypes(t *testing.T) {
	bare := schema.NewInt32Node("v", pq.Repetitions.Repeated, -1)
	twoLevels := must(schema.NewGroupNodeLogical("v", pq.Repetitions.Optional, schema.FieldList{bare}, schema.ListLogicalType{}, -1))
	variant := must(schema.NewGroupNodeLogical("v", pq.Repetitions.Required, schema.FieldList{leafOf(nil, pq.Types.ByteArray, -1)}, schema.VariantLogicalType{}, -1))
	int96 := single(leafOf(nil, pq.Types.Int96, -1), []pq.Int96{pq.NewInt96([3]uint32{1000, 0, 5373484}), pq.NewInt96([3]uint32{1, 0, 2440588})}, nil, nil)
	scantest.Run(t, "read_parquet", []scantest.Case{
		{Name: "a repeated field", Files: single(bare, []int32{1, 2, 3}, []int16{1, 1, 0, 1}, []int16{0, 1, 0, 0}), Rows: []string{"1: [1,2]", "2: []", "3: [3]"}},
		{Name: "a two-level list", Files: single(twoLevels, []int32{1, 2}, []int16{0, 2, 2, 1}, []int16{0, 0, 1, 0}), Rows: []string{"1: NULL", "2: [1,2]", "3: []"}},
		{Name: "INT96", Files: int96, Rows: []string{"1: 9999-12-31 00:00:00.000001", "2: NULL"}, Problems: []string{"TIMESTAMP_NS"}},
		{
			Name: "INT96 in nanoseconds", Files: int96, Declared: map[string]string{"v": "TIMESTAMP_NS"},
			Rows: []string{"1: NULL", "2: 1970-01-01 00:00:00.000000001"}, Problems: []string{"out of the range"},
		},
		{
			Name:  "milliseconds",
			Files: single(leafOf(schema.NewTimestampLogicalType(true, schema.TimeUnitMillis), pq.Types.Int64, -1), []int64{-1, 1 << 62}, nil, nil),
			Rows:  []string{"1: 1969-12-31 23:59:59.999+00", "2: NULL"}, Problems: []string{"out of the range"},
		},
		{
			Name:  "half floats",
			Files: single(leafOf(schema.Float16LogicalType{}, pq.Types.FixedLenByteArray, 2), []pq.FixedLenByteArray{{0, 0xbe}, {1, 0}, {0, 0x7c}}, nil, nil),
			Rows:  []string{"1: -1.5", "2: 5.9604645e-08", "3: Infinity"},
		},
		{
			Name:    "long decimals",
			Files:   single(leafOf(schema.NewDecimalLogicalType(50, 2), pq.Types.ByteArray, -1), []pq.ByteArray{{0xff}, append([]byte{1}, make([]byte, 17)...)}, nil, nil),
			Columns: "v VARCHAR", Rows: []string{"1: -0.01", "2: 871122859317602466466238995025326621327.36"},
		},
		{
			Name:  "a character split between values",
			Files: single(leafOf(schema.StringLogicalType{}, pq.Types.ByteArray, -1), []pq.ByteArray{{0xc3}, {0xa5}, {'a'}}, nil, nil),
			Rows:  []string{"1: NULL", "2: NULL", "3: a"}, Problems: []string{"not UTF-8", "not UTF-8"},
		},
		{Name: "a value past the limit", Files: single(leafOf(nil, pq.Types.ByteArray, -1), []pq.ByteArray{make([]byte, 64<<20+1)}, nil, nil), Err: "64 MB"},
		{Name: "variant", Files: single(variant, []pq.ByteArray{{1}}, nil, nil), Err: "VARIANT"},
		{Name: "cut short", Files: []string{int96[0][:40]}, Err: "cut short"},
	})
}

// Damage in pages gives an error or whole rows, and never a panic.
func TestDamagedPages(t *testing.T) {
	whole := copied(t, connect(t), "SELECT i, [{a: i, b: ['x' || i % 3]}] AS l FROM range(300) t(i)", ", COMPRESSION uncompressed")
	random := seed.Random(t)
	for range 300 {
		content := []byte(whole)
		content[random.IntN(len(content))] ^= 1 << random.IntN(8)
		f, err := parquet.Format.Open(format.Input{At: bytes.NewReader(content), Size: int64(len(content))})
		if err != nil || len(f.Columns()) != 2 {
			continue
		}
		part, err := f.Next(nil)
		for err == nil {
			var chunk *format.Chunk
			if chunk, err = part.Next(format.Want{Columns: []int{0, 1}}); err == nil && len(chunk.Raw(len(chunk.Lines)-1)) == 0 {
				t.Fatal("a row has no text")
			}
		}
	}
}
