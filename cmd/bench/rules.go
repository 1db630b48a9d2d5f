package main

import (
	"fmt"
	"strconv"
)

func benchRules(b *bench) {
	s := b.lineitem(b.scaled(lineitemRows))
	b.rejects(s)

	path := b.csv(s)
	times := b.race(
		b.firstLoad(workspace, recipe("t", "", "", "SELECT * FROM read_csv('"+path+"')")),
		b.firstLoad(baseline, s.typedRecipe(path, "")))
	b.expectSameAsBaseline(s.columns)
	b.cost("Inferred types", times[0], "declared", times[1], 1.15)

	b.unique(b.scaled(50_000_000))
}

// spoiled returns lineitem with a bad quantity, or no date, in one row of n.
func spoiled(lineitem shape, n int) shape {
	lot := fmt.Sprintf("draw(l_orderkey * 8 + l_linenumber, 1, %d)", 2*n)
	return lineitem.with(fmt.Sprint("bad-", n),
		field{"l_quantity", "VARCHAR", "CASE WHEN " + lot + " = 0 THEN 'n/a' ELSE l_quantity::VARCHAR END"},
		field{"l_shipdate", "DATE", "CASE WHEN " + lot + " <> 1 THEN l_shipdate END"})
}

func (b *bench) rejects(s shape) {
	load := func(path string) process {
		return b.firstLoad(workspace, recipe("t", list(s.columns, "%s %s NOT NULL"), "on_error: reject", "SELECT * FROM read_csv('"+path+"')"))
	}
	// DuckDB has no NOT NULL rule, but an empty field that may not be NULL fails its cast.
	path := b.csv(spoiled(s, 100))
	const rejectsFile = scratchDir + "/rejects.parquet"
	theirs := b.duckDBLoad("FROM "+typedCSV(path, s.columns, "store_rejects = true", "force_not_null = ['l_shipdate']"),
		"COPY reject_errors TO '"+rejectsFile+"'")
	theirs.command = append(theirs.command, rejectsFile)
	times := b.race(load(path), theirs)
	b.expectSameRows(s.columns, duckDBFile)
	const rejected = "SELECT count(*), sum(line)::VARCHAR FROM "
	expect("rejects", b.ask(workspace, rejected+"record.rejects"), b.askDuckDB(rejected+"'"+rejectsFile+"'"))
	b.speed("1% of rows rejected", times[0], "DuckDB", times[1], 2)
	b.memory("1% of rows rejected", times[0], memoryLimit)

	half := load(b.csv(spoiled(s, 2))).measure(0)
	expect("rows landed and rejected", b.ask(workspace, "SELECT (SELECT count(*) FROM t) + count(*) FROM record.rejects"), strconv.Itoa(b.scaled(lineitemRows)))
	b.memory("Half of the rows rejected", half, memoryLimit)
}

func (b *bench) unique(rows int) {
	// Multiplying by an odd number scatters the ids. Each 1,000th repeats the one before.
	s := generated("ids", rows,
		field{"id", "BIGINT", "(i - (i % 1000 = 999)::INTEGER) * 2654435761 % 4294967296"},
		field{"amount", "INTEGER", "draw(i, 1, 1000)"})
	load := recipe("t", "id BIGINT UNIQUE, amount INTEGER", "on_error: reject", "SELECT * FROM read_csv('"+b.csv(s)+"')")
	took := b.firstLoad(workspace, load, "--memory", "512MB").measure(0)
	expect("unique rows", b.ask(workspace, "SELECT count(*) FROM t"), strconv.Itoa(rows-rows/1000))
	b.memory(fmt.Sprintf("UNIQUE over %d rows, with --memory 512MB", rows), took, 768*megabyte)
}
