package main

import "fmt"

const rowWise = `SELECT id, customer::INTEGER AS customer, upper(status) AS status, (amount * quantity)::DECIMAL(15,2) AS total,
	date_trunc('month', placed_on)::DATE AS placed_in, updated_at, coalesce(note, city) AS label FROM %s WHERE status <> 'cancelled'`

func benchRecipes(b *bench) {
	s := orders(b.scaled(4_000_000))
	path := b.csv(s)
	duel := func(name, query string, result ...field) {
		b.duel(name, result, recipe("t", "", "", fmt.Sprintf(query, "read_csv('"+path+"')")), fmt.Sprintf(query, typedCSV(path, s.columns)), 1.5)
	}
	duel("A row-wise recipe", rowWise,
		field{name: "id", sqlType: "BIGINT"}, field{name: "customer", sqlType: "INTEGER"}, field{name: "status", sqlType: "VARCHAR"},
		field{name: "total", sqlType: "DECIMAL(15,2)"}, field{name: "placed_in", sqlType: "DATE"},
		field{name: "updated_at", sqlType: "TIMESTAMP"}, field{name: "label", sqlType: "VARCHAR"})
	duel("An aggregate over CSV", "SELECT placed_on, status, count(*) AS n, sum(amount) AS total FROM %s GROUP BY ALL",
		field{name: "placed_on", sqlType: "DATE"}, field{name: "status", sqlType: "VARCHAR"},
		field{name: "n", sqlType: "BIGINT"}, field{name: "total", sqlType: "DECIMAL(18,2)"})
	const summary = "SELECT status, count(*) AS n, sum(quantity)::BIGINT AS items FROM %s GROUP BY ALL ORDER BY ALL"
	b.plainQuery("An aggregate over CSV, as a plain query", fmt.Sprintf(summary, "'"+path+"'"), fmt.Sprintf(summary, typedCSV(path, s.columns)))

	// Every tenth row is a later version of one in the first half.
	keyed := s.with("versions",
		field{"id", "BIGINT", "CASE WHEN id % 10 = 0 THEN id // 2 + 1 ELSE id END"},
		field{"updated_at", "TIMESTAMP", "TIMESTAMP '2025-01-01' + to_seconds(id)"})
	path = b.csv(keyed)
	b.duel("A keyed first load", s.columns, s.typedRecipe(path, "key: id, cursor: updated_at"),
		"FROM "+typedCSV(path, s.columns)+" QUALIFY row_number() OVER (PARTITION BY id ORDER BY updated_at DESC) = 1", 1.5)

	b.smallScript()
}

func (b *bench) plainQuery(name, ours, theirs string) {
	times := b.race(process{command: b.landfall(workspace, ours)}, process{command: b.duckDB(theirs)})
	expect("the result", b.ask(workspace, ours), b.askDuckDB(theirs))
	b.speed(name, times[0], "DuckDB", times[1], 1.5)
}

func (b *bench) smallScript() {
	const query = "SELECT status, count(*), max(note) FROM %s GROUP BY ALL ORDER BY ALL"
	s := orders(1000)
	read := "SELECT * FROM read_csv('" + b.csv(s) + "')"
	times := b.sprint(b.firstLoad(workspace, recipe("t", "", "", read)+fmt.Sprintf(query, "t")), b.duckDBLoad(read, fmt.Sprintf(query, "'"+duckDBFile+"'")))
	b.expectSameRows(s.columns, duckDBFile)
	b.speed("Declaring, landing and querying 1,000 rows", times[0], "DuckDB", times[1], 0.8)
}
