package engine_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"landfall/lake/column"
	"landfall/lake/engine"
)

// writeTable writes three files of 10,000 rows, with n counting from 0 and the
// columns stored in another order and under other names than the table's.
func writeTable(t *testing.T, dir string) engine.Table {
	t.Helper()
	_, conn := connect(t, engine.Config{})
	must(t, os.MkdirAll(dir, 0o700))
	table := engine.Table{Columns: []column.Field{
		{Name: "n", Type: column.Int64.Type(), ID: 1},
		{Name: "file_row_number", Type: column.Varchar.Type(), ID: 2},
		{Name: "it's", Type: column.StructOf(column.Field{Name: "a", Type: column.ListOf(column.Int64.Type()), ID: 4}), ID: 3},
	}}
	for i := range 3 {
		path := filepath.Join(dir, fmt.Sprintf("%d.parquet", i))
		must(t, conn.Exec(t.Context(), fmt.Sprintf(`COPY (SELECT {a: [i]} AS s, if(i = 10001, 'bad', i::VARCHAR) AS file_row_number, i AS file_index, 0 AS extra FROM range(%d, %d) t(i))
			TO %s (ROW_GROUP_SIZE 2048, FIELD_IDS {file_index: 1, file_row_number: 2, s: {__duckdb_field_id: 3, a: {__duckdb_field_id: 4, element: 5}}, extra: 99})`,
			i*10000, (i+1)*10000, column.QuoteText(path))))
		table.Files = append(table.Files, engine.File{Path: path, Label: func(row int64) (int64, int64) { return int64(i)*10000 + row, row + 1 }})
	}
	return table
}

func view(t *testing.T, db *engine.DB, conn *engine.Conn, table engine.Table, x engine.Extras) {
	t.Helper()
	query, release := db.TableSQL(table, x)
	t.Cleanup(release)
	must(t, conn.Exec(t.Context(), "CREATE OR REPLACE VIEW t AS "+query))
}

func deleteRows1And3() ([]uint64, error) { return []uint64{0b1010}, nil }

func TestTableHidesDeletedRows(t *testing.T) {
	table := writeTable(t, t.TempDir())
	table.Files[1].Deleted = deleteRows1And3
	db, conn := connect(t, engine.Config{Threads: 2})
	for _, x := range []engine.Extras{{}, {File: "f", Row: "r", Label: "l"}} {
		view(t, db, conn, table, x)
		expect(t, conn, "SELECT count(*) FROM t", "29998")
		expect(t, conn, `SELECT n, file_row_number, "it's".a[1] FROM t WHERE n BETWEEN 10000 AND 10003 ORDER BY n`, "10000,10000,10000;10002,10002,10002")
		expect(t, conn, "SELECT n FROM t WHERE n > 10000 ORDER BY n LIMIT 2", "10002;10004")
	}
	expect(t, conn, "SELECT count(*) FROM t WHERE l = n AND n = f * 10000 + r", "29998")
	expect(t, conn, "SELECT f, min(n), count(*), sum(l - n) FROM t WHERE f >= 1 GROUP BY f ORDER BY f", "1,10000,9998,0;2,20000,10000,0")
	expect(t, conn, "SELECT n, l FROM t WHERE f = 1 AND r IN (3, 9000)", "19000,19000")
}

func TestDeletedRowsCannotFailAQuery(t *testing.T) {
	table := writeTable(t, t.TempDir())
	table.Files[1].Deleted = deleteRows1And3
	db, conn := connect(t, engine.Config{Threads: 2})
	view(t, db, conn, table, engine.Extras{})
	expect(t, conn, "SELECT count(*) FROM t WHERE file_row_number::INTEGER >= 0", "29998")
	expect(t, conn, "SELECT count(*) FROM t WHERE file_row_number::INTEGER >= 0 AND n >= 0", "29998")
}

func TestPrunedFilesNeedNoDeletes(t *testing.T) {
	table := writeTable(t, t.TempDir())
	lost := errors.New("lost")
	var fetched atomic.Int64
	table.Files[0].Deleted = func() ([]uint64, error) { return nil, lost }
	table.Files[1].Deleted = func() ([]uint64, error) { fetched.Add(1); return deleteRows1And3() }
	db, conn := connect(t, engine.Config{Threads: 2})
	view(t, db, conn, table, engine.Extras{})
	expect(t, conn, "SELECT count(*) FROM t WHERE n >= 10000", "19998")
	if _, err := collect(t.Context(), conn, "FROM t"); !errors.Is(err, lost) || fetched.Load() != 1 {
		t.Errorf("got %v after %d fetches, want %v after one", err, fetched.Load(), lost)
	}
}

func TestTableWithoutFilesHasItsColumns(t *testing.T) {
	table := writeTable(t, t.TempDir())
	db, conn := connect(t, engine.Config{Threads: 1})
	view(t, db, conn, engine.Table{Columns: table.Columns}, engine.Extras{Row: "r"})
	m := remember(t, conn, "FROM t")
	if want := append(table.Columns, column.Field{Name: "r", Type: column.Int64.Type()}); m.all.Rows != 0 || !column.EqualFields(m.fields, want) {
		t.Errorf("got %d rows of %v, want none of %v", m.all.Rows, m.fields, want)
	}
}

func TestPathsAreLiteral(t *testing.T) {
	for _, name := range []string{"a[1]", "a*", "a?", "n=5", "it's", "**", "a[", "{a,a1}", `a\1`, `a\[1]`, "%41"} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			dir := filepath.Join(root, name)
			table := writeTable(t, dir)
			must(t, os.Mkdir(filepath.Join(root, "a1"), 0o700))
			must(t, os.WriteFile(filepath.Join(root, "a1", "0.parquet"), []byte("a decoy"), 0o600))
			db, conn := connect(t, engine.Config{Threads: 1, Confined: true, Allowed: []string{dir}})
			view(t, db, conn, table, engine.Extras{})
			expect(t, conn, "SELECT count(*), max(n) FROM t", "30000,29999")
		})
	}
}

func TestNamedFilesMixWithOthers(t *testing.T) {
	db, conn := connect(t, engine.Config{Threads: 1})
	path := filepath.Join(t.TempDir(), "t.parquet")
	must(t, conn.Exec(t.Context(), "COPY (SELECT range AS c1, range + 100 AS c0, 7 AS extra FROM range(5)) TO "+column.QuoteText(path)+" (FIELD_IDS {c1: 1, c0: 2, extra: 9})"))
	columns := []column.Field{{Name: "c1", Type: column.Int64.Type(), ID: 1}, {Name: "c0", Type: column.Int64.Type(), ID: 2}}
	named, thinned := engine.File{Path: path, Named: true, Rows: 5}, engine.File{Path: path, Named: true, Rows: 5, Deleted: deleteRows1And3}
	for want, files := range map[string][]engine.File{"5,4,104": {named}, "3,4,104": {thinned}, "13,4,104": {named, thinned, {Path: path}}} {
		view(t, db, conn, engine.Table{Columns: columns, Files: files}, engine.Extras{})
		expect(t, conn, "SELECT count(*), max(COLUMNS(*)) FROM t WHERE c1 < 50", want)
	}
}

// BenchmarkTable compares scans of 3 million rows with DuckDB's own.
func BenchmarkTable(b *testing.B) {
	db, conn := connect(b, engine.Config{Threads: 1})
	path := filepath.Join(b.TempDir(), "t.parquet")
	must(b, conn.Exec(b.Context(), fmt.Sprintf(`COPY (SELECT 'k' || range %% 7 AS k, (hash(range) %% 9999)::BIGINT AS n FROM range(3000000))
		TO %s (FIELD_IDS {k: 1, n: 2})`, column.QuoteText(path))))
	columns := []column.Field{{Name: "k", Type: column.Varchar.Type(), ID: 1}, {Name: "n", Type: column.Int64.Type(), ID: 2}}
	deleted := slices.Repeat([]uint64{1 << 9}, 3000000/64)
	clean, _ := db.TableSQL(engine.Table{Columns: columns, Files: []engine.File{{Path: path, Named: true}}}, engine.Extras{})
	thinned, _ := db.TableSQL(engine.Table{Columns: columns, Files: []engine.File{{Path: path, Deleted: func() ([]uint64, error) { return deleted, nil }}}}, engine.Extras{})
	for name, from := range map[string]string{"parquet": "FROM read_parquet(" + column.QuoteText(path) + ")", "clean": clean, "deletes": thinned} {
		for query, sql := range map[string]string{"count": "SELECT count(*) FROM (%s)", "max": "SELECT max(n) FROM (%s)", "group": "SELECT k, sum(n) FROM (%s) GROUP BY k", "filter": "SELECT sum(n) FROM (%s) WHERE k = 'k1'"} {
			b.Run(query+"/"+name, func(b *testing.B) {
				for b.Loop() {
					remember(b, conn, fmt.Sprintf(sql, from))
				}
			})
		}
	}
}
