package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// derivedTable is a recipe over landed tables.
type derivedTable struct{ name, about, query string }

func (d derivedTable) declaration() string {
	return fmt.Sprintf("DECLARE RECIPE %s AS $$ %s $$;\n", d.name, d.query)
}

var derivedTables = []derivedTable{
	{"paid", "a filter", "SELECT id, customer, amount, placed_at FROM t WHERE status = 'paid'"},
	{"located", "a left join", "SELECT id, customer, amount, city FROM t LEFT JOIN shops USING (shop)"},
	{"by_shop", "a small aggregate", "SELECT shop, status, count(*) AS n, sum(amount) AS total FROM t GROUP BY ALL"},
	{"by_customer", "millions of groups", "SELECT customer, count(*) AS n, sum(amount) AS total, max(placed_at) AS latest FROM t GROUP BY ALL"},
	{"ranked", "a window", "SELECT id, customer, row_number() OVER (PARTITION BY customer ORDER BY placed_at, id) AS nth FROM t"},
}

const (
	shopsQuery = "SELECT i AS shop, 'city ' || i % 40 AS city FROM range(450) AS shops(i)"
	inputFile  = scratchDir + "/input.parquet"
)

// purchases returns a version of the rows whose ids a query gives as i. There are five rows to a customer.
func purchases(name, ids string, rows, version int) shape {
	s := generated(name, rows,
		field{"id", "BIGINT", "i"},
		field{"customer", "BIGINT", fmt.Sprintf("draw(i, 1, %d)", rows/5+1)},
		field{"shop", "BIGINT", "draw(i, 2, 500)"},
		field{"status", "VARCHAR", fmt.Sprintf("pick(i, 3 + %d, ['new', 'paid', 'shipped'])", 10*version)},
		field{"amount", "DECIMAL(12,2)", fmt.Sprintf("draw(i, 4 + %d, 100000) / 100", 10*version)},
		field{"placed_at", "TIMESTAMP", "TIMESTAMP '2025-01-01' + to_seconds(i)"})
	s.from = ids + " AS ids(i)"
	return s
}

// derivedBench has a keyed table t, and the tables that are derived from it.
type derivedBench struct {
	*bench
	rows, files int
}

func benchDerived(b *bench) {
	d := &derivedBench{bench: b, rows: b.scaled(20_000_000)}
	first := purchases("purchases", fmt.Sprintf("range(%d)", d.rows), d.rows, 0)
	link(b.csv(first), flat(0))
	age()
	b.firstLoad(workspace, first.typedRecipe(sourceDir+"/*.csv", "key: id")+derivedTable{name: "shops", query: shopsQuery}.declaration()).measure(0)
	d.export()
	for _, t := range derivedTables {
		drop := func(int) { output(b.landfall(workspace, "DROP TABLE IF EXISTS "+t.name)...) }
		times := b.race(process{command: b.landfall(workspace, t.declaration()), before: drop}, d.rebuild(t))
		d.expectSameRows(t)
		b.speed("A first build of "+t.about, times[0], "DuckDB", times[1], 1)
	}

	appended := func(n int) shape {
		return purchases(fmt.Sprint("appended-", n), fmt.Sprintf("range(%d, %d)", d.rows+(n-1)*d.rows/100, d.rows+n*d.rows/100), d.rows, 0)
	}
	updated := func(percent int) func(int) shape {
		return func(n int) shape {
			ids := fmt.Sprintf("(FROM range(%d) WHERE draw(range, 100 + %d, 100) < %d)", d.rows, n, percent)
			return purchases(fmt.Sprint("updated-", percent, "-", n), ids, d.rows, n)
		}
	}
	d.compare("1% appended", appended, 3, 10)
	d.compare("1% of keys updated", updated(1), 0.8, 3)

	halved, _ := d.refresh("replace", updated(50), derivedTables)
	var drops, declarations string
	for _, t := range derivedTables {
		drops, declarations = drops+"DROP TABLE "+t.name+";", declarations+t.declaration()
	}
	built := b.race(process{command: b.landfall(workspace, declarations), before: func(int) { output(b.landfall(workspace, drops)...) }})
	b.cost("Half of the keys updated, all five", halved[0], "a first build", built[0], 1.2)
}

// export gives DuckDB the rows of t, as it writes them itself.
func (d *derivedBench) export() { output(d.landfall(workspace, "COPY (FROM t) TO '"+inputFile+"'")...) }

func (t derivedTable) file() string { return scratchDir + "/" + t.name + ".parquet" }

// rebuild returns the process in which DuckDB builds each table from nothing.
func (d *derivedBench) rebuild(tables ...derivedTable) process {
	var script string
	var files []string
	for _, t := range tables {
		query := fmt.Sprintf("WITH t AS (FROM '%s'), shops AS (%s) %s", inputFile, shopsQuery, t.query)
		script, files = script+copyToParquet(query, t.file())+";", append(files, t.file())
	}
	return process{command: d.duckDB(script, files...), before: func(int) {
		for _, file := range files {
			check(os.RemoveAll(file))
		}
	}}
}

func (d *derivedBench) expectSameRows(t derivedTable) {
	const sum = "SELECT count(*), sum(hash(rows))::VARCHAR FROM %s AS rows"
	expect("the rows of "+t.name, d.ask(workspace, fmt.Sprintf(sum, t.name)), d.askDuckDB(fmt.Sprintf(sum, "'"+t.file()+"'")))
}

// refresh lands a new file in t for each run, and times one IMPORT of each group of tables beside DuckDB's build.
func (d *derivedBench) refresh(mode string, file func(number int) shape, groups ...[]derivedTable) (ours, theirs []timing) {
	runs := make([][2][]timing, len(groups))
	for run := range d.runs {
		d.files++
		link(d.csv(file(d.files)), flat(d.files))
		age()
		output(d.landfall(workspace, "IMPORT t")...)
		d.export()
		for i, tables := range groups {
			var names []string
			for _, t := range tables {
				names = append(names, t.name)
			}
			runs[i][0] = append(runs[i][0], process{command: d.landfall(workspace, "IMPORT "+strings.Join(names, ", "))}.measure(run))
			runs[i][1] = append(runs[i][1], d.rebuild(tables...).measure(run))
			expect("the mode of "+names[len(names)-1], d.lastMode(), mode)
		}
	}
	for _, t := range derivedTables {
		d.expectSameRows(t)
	}
	for _, sides := range runs {
		ours, theirs = append(ours, typical(sides[0])), append(theirs, typical(sides[1]))
	}
	return ours, theirs
}

// compare records the speed of refreshing each table after a change, and of all five at once.
func (d *derivedBench) compare(change string, file func(number int) shape, each, all float64) {
	ours, theirs := d.refresh("changes", file, slices.Collect(slices.Chunk(derivedTables, 1))...)
	for i, t := range derivedTables {
		d.speed(change+", "+t.about, ours[i], "DuckDB", theirs[i], each)
	}
	ours, theirs = d.refresh("changes", file, derivedTables)
	d.speed(change+", all five", ours[0], "DuckDB", theirs[0], all)
}

// benchTPCHRefresh declares the queries as recipes. Each run adds 0.1% of the
// orders with their items, and removes as many.
func benchTPCHRefresh(b *bench) {
	orderKeys := map[string]string{"orders": "o_orderkey", "lineitem": "l_orderkey"}
	slice := func(table string, n int) string { return fmt.Sprintf("%s/%s/slice-%d.parquet", sourceDir, table, n) }
	waiting := func(table string, n int) string { return fmt.Sprintf("%s/%s-%d.parquet", scratchDir, table, n) }
	var recipes, views string
	for _, table := range tpchTables {
		read := fmt.Sprintf("SELECT * FROM read_parquet('%s/%s.parquet')", b.tpch(), table)
		if key := orderKeys[table]; key != "" {
			emptyDir(sourceDir + "/" + table)
			copyTo := func(condition, path string) {
				b.askDuckDB(fmt.Sprintf("SET preserve_insertion_order = true; COPY (%s WHERE hash(%s) %% 1000 %s) TO '%s'", read, key, condition, path))
			}
			copyTo(fmt.Sprint(">= ", 2*b.runs), slice(table, 1000))
			for n := range b.runs {
				copyTo(fmt.Sprint("= ", n), slice(table, n))
				copyTo(fmt.Sprint("= ", b.runs+n), waiting(table, n))
			}
			read = fmt.Sprintf("SELECT * FROM read_parquet('%s/%s/*.parquet')", sourceDir, table)
		}
		recipes += recipe(table, "", "", read)
		views += fmt.Sprintf("CREATE VIEW %s AS %s;\n", table, read)
	}
	var names []string
	var builds string
	queries := b.tpchQueries()
	for i, query := range queries {
		names = append(names, fmt.Sprint("q", i+1))
		recipes += derivedTable{name: names[i], query: query}.declaration()
		builds += fmt.Sprintf("COPY (%s) TO '%s/%s.parquet';\n", query, scratchDir, names[i])
	}
	age()
	b.firstLoad(workspace, recipes).measure(0)

	refresh := process{command: b.landfall(workspace, "IMPORT "+strings.Join(names, ", ")), before: func(run int) {
		for table := range orderKeys {
			check(os.Remove(slice(table, run)))
			check(os.Rename(waiting(table, run), slice(table, b.runs+run)))
		}
		age()
		output(b.landfall(workspace, "IMPORT orders, lineitem")...)
	}}
	times := b.race(refresh, process{command: b.duckDB(views + builds)})
	for i, name := range names {
		// How DuckDB rounds the last digit of an average depends on its plan.
		const rows = `SELECT count(*), sum(hash(rows::VARCHAR))::VARCHAR FROM (SELECT
			CASE WHEN typeof(COLUMNS(*)) = 'DOUBLE' THEN printf('%%.9g', TRY_CAST(COLUMNS(*) AS DOUBLE)) ELSE COLUMNS(*)::VARCHAR END FROM %s) AS rows`
		output(b.landfall(workspace, "VERIFY "+name)...)
		expect("the rows of "+name, b.ask(workspace, fmt.Sprintf(rows, name)), b.askDuckDB(views+fmt.Sprintf(rows, "("+queries[i]+")")))
	}
	modes := b.ask(workspace, `SELECT string_agg(n || ' ' || mode, '; ' ORDER BY mode) FROM (SELECT mode, count(*) AS n
		FROM (SELECT arg_max(mode, import_id) AS mode FROM record.imports WHERE table_name GLOB 'q*' GROUP BY table_name) GROUP BY mode)`)
	b.speed(fmt.Sprintf("Refreshing the %d queries (%s)", len(names), modes), times[0], "DuckDB", times[1], 1)
}
