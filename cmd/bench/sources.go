package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"gocloud.dev/blob"

	"landfall/lake/bucket"
	"landfall/spec/servers"
)

// accounts is a table of 16 columns, made by PostgreSQL from the row number, i.
var accounts = []field{
	{"id", "bigint", "i"},
	{"updated_at", "timestamptz", "timestamptz '2025-01-01 UTC' + i * interval '1 second'"},
	{"customer", "integer", "hashint8(i) & 262143"},
	{"product", "integer", "hashint8(-i) & 16383"},
	{"quantity", "smallint", "1 + i % 50"},
	{"price", "numeric(12,2)", "(hashint8(i * 3) & 8388607) / 100.0"},
	{"discount", "numeric(4,2)", "i % 11 / 100.0"},
	{"weight", "float8", "(hashint8(i * 5) & 65535) / 8.0"},
	{"paid", "boolean", "i % 7 > 0"},
	{"placed_on", "date", "date '2020-01-01' + (hashint8(i * 7) & 2047)"},
	{"shipped_on", "date", "CASE WHEN i % 5 > 0 THEN date '2020-01-05' + (hashint8(i * 7) & 2047) END"},
	{"state", "text", "(ARRAY['new', 'paid', 'shipped', 'returned'])[1 + i % 4]"},
	{"city", "text", "(ARRAY['Zürich', 'São Paulo', 'Washington, D.C.', 'Oslo', 'Cairo'])[1 + i % 5]"},
	{"token", "uuid", "md5(i::text)"},
	{"email", "text", "'user' || (hashint8(i) & 262143) || '@example.org'"},
	{"note", "text", "CASE WHEN i % 3 > 0 THEN left(md5((-i)::text), 8 + (i % 24)::int) END"},
}

func benchSources(b *bench) {
	b.postgres(b.scaled(5_000_000))
	b.objectStore(b.lineitem(b.scaled(lineitemRows)))
}

func (b *bench) postgres(rows int) {
	const query = "SELECT * FROM accounts"
	db := must(servers.Postgres())
	check(os.Setenv("PGPASSWORD", servers.Password))
	check(db.Exec("CREATE UNLOGGED TABLE accounts AS " + shape{columns: accounts, from: fmt.Sprintf("generate_series(1::bigint, %d) i", rows)}.query()))
	check(db.Exec("ALTER TABLE accounts ADD PRIMARY KEY (id)"))
	check(db.Exec("VACUUM ANALYZE accounts"))
	load := func(workspace, options string) process {
		return b.firstLoad(workspace, fmt.Sprintf("DECLARE SOURCE db SET (type: relational_db, location: '%s'); DECLARE RECIPE t FROM db %s AS $$ %s $$", db.URL(), options, query))
	}
	psql := process{command: []string{"psql", "-X", db.URL(), "-c", "COPY (" + query + ") TO STDOUT (FORMAT csv)"}, stdout: os.DevNull}
	full := b.race(load(baseline, ""), psql)
	expect("the landed rows", b.ask(baseline, "SELECT count(*) FROM t"), fmt.Sprint(rows))
	b.cost("A full load from PostgreSQL", full[0], "psql", full[1], 1.1)
	b.memory("A full load from PostgreSQL", full[0], memoryLimit)

	load(workspace, "SET (key: id, cursor: updated_at)").measure(0)
	increment := process{command: b.landfall(workspace, "IMPORT t"), before: func(round int) {
		scattered := fmt.Sprintf("abs(hashint8(id + %d::bigint * %d) %% 1000)", round+1, rows)
		check(db.Exec("UPDATE accounts SET updated_at = now(), quantity = quantity + 1 WHERE " + scattered + " < 8;" +
			"DELETE FROM accounts WHERE " + scattered + " IN (8, 9)"))
		check(db.Exec("VACUUM ANALYZE accounts"))
	}}
	took := b.race(increment)[0]
	b.expectRefreshed("increment")
	b.speed("1% changed or deleted (`increment`)", took, "full load", full[0], 3)
}

func (b *bench) objectStore(s shape) {
	const key = "data.csv"
	store, local := must(servers.S3()), b.csv(s)
	file := must(os.Open(local))
	defer file.Close()
	check(store.With(func(ctx context.Context, to *bucket.Bucket) error {
		return to.Upload(ctx, key, file, &blob.WriterOptions{ContentType: "text/csv", MaxConcurrency: 1})
	}))
	remote := fmt.Sprintf("DECLARE SOURCE s3 SET (location: '%s');", store.URL("")) + strings.Replace(s.typedRecipe(key, ""), "FROM work", "FROM s3", 1)
	download := process{command: self("as-download", store.URL(""), key), stdout: os.DevNull}
	times := b.race(b.firstLoad(workspace, remote), download, b.firstLoad(baseline, s.typedRecipe(local, "")))
	b.expectSameAsBaseline(s.columns)
	both := fmt.Sprintf("download (%s) + local load (%s) =", duration(times[1].wall), duration(times[2].wall))
	b.cost("A CSV load from S3", times[0], both, timing{wall: times[1].wall + times[2].wall}, 1.3)
	b.memory("A CSV load from S3", times[0], 384*megabyte)
}

// runDownload prints an object, fetched with one request. Its arguments are a location and a key.
func runDownload(args []string) {
	from := must(bucket.Open(context.Background(), args[0]))
	must(io.Copy(os.Stdout, must(from.NewReader(context.Background(), args[1], nil))))
}
