package main

import (
	"database/sql"
	_ "embed"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strconv"
	"strings"

	_ "github.com/duckdb/duckdb-go/v2"
)

// roles are what the bench does when it starts itself. Whatever needs much memory
// is one, since the peak of a new process starts at that of its parent.
var roles = map[string]func(args []string){
	"as-duckdb":   runDuckDB,
	"as-library":  runLibrary,
	"as-download": runDownload,
}

func self(args ...string) []string { return append([]string{must(os.Executable())}, args...) }

// runDuckDB takes a script and files to sync after it, and prints the rows of the
// last statement. It uses the stock driver, so no setting of ours affects it.
func runDuckDB(args []string) {
	db := must(sql.Open("duckdb", "?autoinstall_known_extensions=false"))
	rows := must(db.Query(args[0]))
	defer rows.Close()
	values := make([]any, len(must(rows.Columns())))
	for i := range values {
		values[i] = new(sql.NullString)
	}
	for rows.Next() {
		check(rows.Scan(values...))
		var texts []string
		for _, value := range values {
			texts = append(texts, value.(*sql.NullString).String)
		}
		fmt.Println(strings.Join(texts, ","))
	}
	check(rows.Err())
	for _, path := range args[1:] {
		syncFile(path)
	}
}

func (b *bench) duckDB(script string, sync ...string) []string {
	return append(self("as-duckdb", fmt.Sprintf("SET threads = %d; SET preserve_insertion_order = false; %s", b.threads, script)), sync...)
}

func (b *bench) askDuckDB(query string) string { return output(b.duckDB(query)...) }

const (
	duckDBFile = scratchDir + "/duckdb.parquet"
	polarsFile = scratchDir + "/polars.parquet"
)

// duckDBLoad returns the process that writes a query's rows to duckDBFile, and
// then runs any further statements.
func (b *bench) duckDBLoad(query string, further ...string) process {
	return process{
		command: b.duckDB(strings.Join(append([]string{copyToParquet(query, duckDBFile)}, further...), "; "), duckDBFile),
		before:  func(int) { check(os.RemoveAll(duckDBFile)) },
	}
}

func copyToParquet(query, path string) string {
	return fmt.Sprintf("COPY (%s) TO '%s' (FORMAT parquet, COMPRESSION snappy)", query, path)
}

// typedCSV returns DuckDB's fastest call to read CSV files of known columns.
func typedCSV(glob string, columns []field, options ...string) string {
	options = append(options, "columns = {"+list(columns, "%s: '%s'")+"}")
	return fmt.Sprintf(`read_csv('%s', header = true, auto_detect = false, %s)`, glob, strings.Join(options, ", "))
}

// duel records our speed at landing a recipe beside DuckDB's at writing a query
// to parquet.
func (b *bench) duel(name string, columns []field, recipe, query string, least float64) {
	times := b.race(b.firstLoad(workspace, recipe), b.duckDBLoad(query))
	b.expectSameRows(columns, duckDBFile)
	b.speed(name, times[0], "DuckDB", times[1], least)
}

//go:embed load.py
var polarsScript string

func (b *bench) hasPolars() bool {
	if err := exec.Command(b.python, "-c", "import polars").Run(); err != nil {
		log.Printf("skipping Polars, which %s cannot import; name another interpreter with -python", b.python)
		return false
	}
	return true
}

// polarsLoad returns the process that writes a CSV file to polarsFile.
func (b *bench) polarsLoad(path string, columns []field) process {
	command := []string{b.python, "-c", polarsScript, strconv.Itoa(b.threads), path, polarsFile}
	for _, c := range columns {
		command = append(command, c.name+" "+c.sqlType)
	}
	return process{command: command, before: func(int) { check(os.RemoveAll(polarsFile)) }}
}
