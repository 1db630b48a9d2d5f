package main

import (
	"fmt"
)

// benchExports lands files that are spelled as real exports are. Both sides infer
// the types, but DuckDB is told the spellings, without which it keeps them as text.
func benchExports(b *bench) {
	duel := func(name string, s shape, path, reader, hints string, least float64) {
		ours := recipe("t", "", "", fmt.Sprintf("SELECT * FROM %s('%s')", reader, path))
		b.duel(name, s.columns, ours, fmt.Sprintf("FROM %s('%s'%s)", reader, path, hints), least)
	}
	spelled := func(s shape, name, value string) string {
		return b.csv(s.with("spelled", field{name, "VARCHAR", value}))
	}

	trips := trips(b.scaled(4_000_000))
	duel("Trips in order, with a twelve-hour clock", trips, spelled(trips, "started", "strftime(started, '%m/%d/%Y %I:%M:%S %p')"),
		"read_csv", ", timestampformat = '%m/%d/%Y %I:%M:%S %p'", 2)
	requests := requests(b.scaled(2_000_000))
	duel("A web log, with offsets and long texts", requests, spelled(requests, "seen", "strftime(seen, '%Y-%m-%dT%H:%M:%S.%g+0000')"), "read_csv", "", 2)
	ledger := ledger(b.scaled(4_000_000))
	duel("A ledger, with month names and thousands", ledger, b.csv(ledger.with("spelled",
		field{"posted", "VARCHAR", "strftime(posted, '%d %b %Y')"}, field{"amount", "VARCHAR", "format('{:,.2f}', amount)"})),
		"read_csv", ", dateformat = '%d %b %Y', thousands = ',', types = {amount: 'DECIMAL(15,2)'}", 2)
	survey := survey(b.scaled(1_000_000))
	duel("80 columns, mostly empty", survey, b.csv(survey), "read_csv", "", 2)
	duel("The same as Parquet", survey, b.file(survey, "parquet", ""), "read_parquet", "", 1.5)
	events := events(b.scaled(1_500_000))
	duel("Nested JSON lines", events, b.file(events, "jsonl", ""), "read_json", "", 1.5)
	duel("The same as one JSON array", events, b.file(events, "json", "(ARRAY true)"), "read_json", "", 1.5)
	duel("The same as Parquet", events, b.file(events, "parquet", ""), "read_parquet", "", 1.5)
}

func trips(rows int) shape {
	return generated("trips", rows,
		field{"started", "TIMESTAMP", "TIMESTAMP '2024-01-01' + to_seconds(i * 7 + draw(i, 1, 900))"},
		field{"passengers", "DOUBLE", "often_null(i, 2, draw(i, 2, 6))"},
		field{"distance", "DOUBLE", "draw(i, 3, 2000) / 100"},
		field{"shared", "VARCHAR", "pick(i, 4, ['solo', 'solo', 'pool'])"},
		field{"zone", "BIGINT", "draw(i, 5, 265)"},
		field{"fare", "DOUBLE", "draw(i, 6, 200) / 2"},
		field{"total", "DOUBLE", "(draw(i, 7, 12000) - 200) / 100"},
	)
}

func requests(rows int) shape {
	return generated("requests", rows,
		field{"address", "VARCHAR", "concat_ws('.', 1 + draw(i, 1, 223), draw(i, 2, 256), draw(i, 3, 256), draw(i, 4, 256))"},
		field{"seen", "TIMESTAMP", "TIMESTAMP '2024-01-01' + to_milliseconds(i * 70 + draw(i, 5, 900))"},
		field{"url", "VARCHAR", "'https://shop.example.com/' || pick(i, 6, ['products', 'cart', 'search']) || '/' || draw(i, 7, 900000)"},
		field{"status", "BIGINT", "pick(i, 8, [200, 200, 200, 304, 404, 500])"},
		field{"agent", "VARCHAR", "'Browser/5.0 (' || pick(i, 9, ['Windows; x64', 'Macintosh', 'Linux']) || ') Engine/537 (like, most) Version/' || draw(i, 10, 30)"},
		field{"request", "VARCHAR", "md5(i::VARCHAR)::UUID"},
	)
}

func ledger(rows int) shape {
	return generated("ledger", rows,
		field{"entry", "VARCHAR", "lpad(i::VARCHAR, 9, '0')"},
		field{"posted", "DATE", "DATE '2020-01-01' + draw(i, 1, 1500)::INTEGER"},
		field{"posted_at", "TIME", "TIME '00:00' + to_seconds(draw(i, 2, 86400))"},
		field{"amount", "DECIMAL(15,2)", "(draw(i, 3, 2000000) - 1000000) * 0.01"},
		field{"cleared", "BOOLEAN", "draw(i, 4, 2) = 0"},
		field{"payee", "VARCHAR", "surname(i, 5)"},
	)
}

func survey(rows int) shape {
	answers := wide(rows, 80).columns
	for n := 1; n < len(answers); n++ {
		answers[n].value = fmt.Sprintf("CASE WHEN draw(i, %d, 20) = 0 THEN %s END", n, answers[n].value)
	}
	return generated("survey", rows, answers...)
}

func events(rows int) shape {
	return generated("events", rows,
		field{"id", "BIGINT", "i"},
		field{"kind", "VARCHAR", "pick(i, 1, ['click', 'view', 'purchase'])"},
		field{"actor", "STRUCT(name VARCHAR, place STRUCT(city VARCHAR, latitude DOUBLE))",
			"{name: surname(i, 2), place: {city: city(i, 3), latitude: (draw(i, 4, 180000000) - 90000000) / 1000000}}"},
		field{"tags", "VARCHAR[]", "[word(i * 5 + k, 5) FOR k IN range(draw(i, 6, 4))]"},
		field{"items", "STRUCT(sku VARCHAR, quantity BIGINT)[]", "[{sku: 'S-' || draw(i * 3 + k, 7, 5000), quantity: 1 + k} FOR k IN range(draw(i, 8, 3))]"},
	)
}
