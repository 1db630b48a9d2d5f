package engine_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"landfall/lake/column"
	"landfall/lake/engine"
)

func TestErrorsHaveAPlaceAndDoNotQuoteTheSQL(t *testing.T) {
	_, conn := connect(t, engine.Config{Threads: 1})
	for sql, at := range map[string]string{
		"SELECT 'é', missing":                          "missing",
		"SELECT 'é' a b":                               "b",
		"SELECT 'é', range::TEXT::DATE FROM range(10)": "::DATE",
		"SELECT 'é\x00'":                               "\x00",
	} {
		_, err := collect(t.Context(), conn, sql)
		if fault, ok := errors.AsType[*engine.Error](err); !ok || fault.Offset != strings.Index(sql, at) || strings.Contains(fault.Message, "é") {
			t.Errorf("%s: got %#v, want an error at %q", sql, err, at)
		}
	}
}

func TestQueryIsOneStatement(t *testing.T) {
	_, conn := connect(t, engine.Config{Threads: 1})
	const pivot = "PIVOT (SELECT 'a;' AS k) ON k"
	for _, sql := range []string{"", "-- nothing", "CREATE TABLE t(a INT); SELECT 1", pivot + "; SELECT 1"} {
		expectError(t, conn, sql, "exactly one statement")
	}
	expectError(t, conn, "FROM t", "does not exist")
	expect(t, conn, pivot+";", "1")
}

func TestFileNamesAreNotTables(t *testing.T) {
	t.Chdir(t.TempDir())
	_, conn := connect(t, engine.Config{Threads: 1})
	must(t, conn.Exec(t.Context(), "CREATE SCHEMA other; USE other"))
	for _, name := range []string{"a.csv", "a.tsv", "a.json", "a.parquet", "a.csv.gz"} {
		must(t, conn.Exec(t.Context(), "COPY (SELECT 1 AS n) TO "+column.QuoteText(name)))
		expectError(t, conn, "FROM "+name, "there is no table")
		expectError(t, conn, "FROM "+column.QuoteName(name), "write FROM '"+name+"'")
	}
}

func TestConfinement(t *testing.T) {
	root := t.TempDir()
	for _, dir := range []string{"lake", "lake2"} {
		must(t, os.Mkdir(filepath.Join(root, dir), 0o700))
		must(t, os.WriteFile(filepath.Join(root, dir, "a"), []byte("text"), 0o600))
	}
	_, conn := connect(t, engine.Config{Threads: 1, Confined: true, Allowed: []string{filepath.Join(root, "lake")}})
	read := func(path string) string { return "SELECT content FROM read_text(" + column.QuoteText(root+path) + ")" }
	expect(t, conn, read("/lake/a"), "text")
	expectError(t, conn, read("/lake2/a"), "Permission")
	expectError(t, conn, read("/lake/../lake2/a"), "Permission")
	expectError(t, conn, "SET enable_external_access = true", "locked")
	expect(t, conn, "SELECT '2025-01-01 01:00+01'::TIMESTAMPTZ::TEXT", "2025-01-01 00:00:00+00")
}

func TestSpillDirectoryExistsOnlyWhileNeeded(t *testing.T) {
	temp := t.TempDir()
	db, err := engine.Open(engine.Config{Threads: 1, Memory: 40 << 20, TempDir: temp, Confined: true})
	must(t, err)
	conn, err := db.Connect()
	must(t, err)
	expect(t, conn, "SELECT 1", "1")
	if entries, _ := os.ReadDir(temp); len(entries) != 0 {
		t.Error("made a directory with nothing to spill")
	}
	must(t, conn.Exec(t.Context(), "CREATE TABLE big AS SELECT hash(range) FROM range(7000000)"))
	if entries, _ := os.ReadDir(temp); len(entries) != 1 {
		t.Errorf("spilled into %v", entries)
	}
	must(t, db.Close())
	if entries, _ := os.ReadDir(temp); len(entries) != 0 {
		t.Errorf("left %v", entries)
	}
}
