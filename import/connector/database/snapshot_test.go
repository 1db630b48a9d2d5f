package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"landfall/import/format"
	"landfall/lake/column"
	"landfall/parser"
	"landfall/spec/seed"
	"landfall/spec/servers"
)

// series is a query, in every dialect, for the numbers 0 to 10^digits-1 as n.
func series(digits int) string {
	const digit = "(SELECT 0 d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4 UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9)"
	sum, from := "t0.d", digit+" t0"
	for i := 1; i < digits; i++ {
		sum, from = fmt.Sprintf("(%s) * 10 + t%d.d", sum, i), fmt.Sprintf("%s CROSS JOIN %s t%d", from, digit, i)
	}
	return "SELECT " + sum + " AS n FROM " + from
}

func TestOneSnapshotServesEveryQuery(t *testing.T) {
	onEach(t, every, func(f fixture) {
		f.exec("CREATE TABLE t (id bigint, note text); INSERT INTO t VALUES (1, 'old')")
		s := f.open()
		f.want(s, Query{SQL: "SELECT * FROM t;", Only: []string{"ID"}}, "BIGINT: 1")
		f.exec("UPDATE t SET note = 'new'; INSERT INTO t VALUES (2, 'late')")
		f.want(s, Query{SQL: "WITH w AS (SELECT * FROM t) SELECT * FROM w", Only: []string{"note", "id"}}, "VARCHAR|BIGINT: old|1")
		f.want(f.open(), Query{SQL: "SELECT * FROM t ORDER BY id DESC"}, "BIGINT|VARCHAR: 2|late; 1|new")
	})
}

func TestRepeatedNamesAreNumbered(t *testing.T) {
	onEach(t, every, func(f fixture) {
		f.want(f.open(), Query{SQL: "SELECT 'x' AS a, 'y' AS a", Only: []string{"a_1"}}, "VARCHAR: y")
	})
}

func TestNothingIsWritten(t *testing.T) {
	onEach(t, every, func(f fixture) {
		f.exec("CREATE TABLE t (id bigint); INSERT INTO t VALUES (1)")
		out := filepath.Join(f.TempDir(), "out")
		for _, sql := range []string{
			"DELETE FROM t RETURNING id", "DROP TABLE t", "SELECT 1; DELETE FROM t", "SELECT 1; SELECT 2", "COMMIT", "", "-- nothing",
			"WITH gone AS (DELETE FROM t RETURNING id) SELECT * FROM gone", "SELECT id INTO u FROM t", "SELECT ?",
			"SELECT 1 INTO OUTFILE '" + out + "'", "VACUUM INTO '" + out + "'", "ATTACH '" + out + "' AS other",
		} {
			s := f.open()
			if rows, err := drain(s.Query(f.Context(), Query{SQL: sql})); err == nil {
				f.Errorf("%s gave %v", sql, rows)
			}
			s.Close()
		}
		if _, err := os.Stat(out); err == nil {
			f.Error("a file was written")
		}
		f.want(f.open(), Query{SQL: "SELECT * FROM t"}, "BIGINT: 1")
	})
}

func TestAFunctionCannotWriteEither(t *testing.T) {
	onEach(t, "postgres adbc", func(f fixture) {
		f.exec("CREATE SEQUENCE s")
		_, err := drain(f.open().Query(f.Context(), Query{SQL: "SELECT nextval('s')"}))
		f.wantError(err, "")
		f.want(f.open(), Query{SQL: "SELECT is_called FROM s"}, "BOOLEAN: false")
	})
}

func TestPostgresRowsKeepTheirOrderWhereAParallelPlanIsCheaper(t *testing.T) {
	onEach(t, "postgres adbc", func(f fixture) {
		f.exec("CREATE TABLE t AS SELECT generate_series(1, 100000) n; ANALYZE t")
		for _, setting := range []string{"parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size", "parallel_leader_participation"} {
			f.exec("ALTER DATABASE " + f.server.Name + " SET " + setting + " = 0")
		}
		rows, err := drain(f.open().Query(f.Context(), Query{SQL: "SELECT n FROM t WHERE md5(n::text) <> ''"}))
		f.must(err)
		for i, row := range rows {
			if row != fmt.Sprint(i+1) {
				f.Fatalf("row %d is %s", i+1, row)
			}
		}
	})
}

func TestAProblemGivesItsRowAndRecord(t *testing.T) {
	f := newSQLite(t)
	f.exec("CREATE TABLE t (n INTEGER, v INTEGER); INSERT INTO t SELECT n, iif(n = 9000, 'x', n) FROM (" + series(4) + ")")
	rows, err := f.open().Query(t.Context(), Query{SQL: "SELECT * FROM t ORDER BY n"})
	f.must(err)
	var got []string
	for batch, err := rows.Next(); !errors.Is(err, io.EOF); batch, err = rows.Next() {
		f.must(err)
		for _, p := range batch.Problems {
			got = append(got, fmt.Sprint(p.Rule, " ", p.Line, " ", p.Column, " ", p.Raw, " ", string(batch.Raw(p.Row+1))))
		}
	}
	if want := `cast_mismatch 9001 v {"n":9000,"v":"x"} {"n":9001,"v":9001}`; !slices.Equal(got, []string{want}) {
		t.Errorf("got %q", got)
	}
}

// Whatever keys a scan gives, fetching them gives exactly their rows.
func TestFetchFindsEveryKindOfKey(t *testing.T) {
	texts := `'a';'A';'a ';'';'it''s';'\\';'x\\'') --';'é🙂';'?';'$1';NULL`
	cases := map[string][]typeCase{
		"postgres": {
			{native: "text", values: texts}, {native: "char(3)", values: "'a';'b'"}, {native: "int", values: "-1;2;3;NULL"},
			{native: "text", values: "'12';'12.0';'x';'3'", declared: "INTEGER"}, {native: "numeric", values: "1.50;-2;'NaN'"},
			{native: "date", values: "'2025-01-01';'0044-03-15 BC';'12000-01-01';'infinity'"}, {native: "bool", values: "true;false"},
			{native: "timestamptz", values: "'2025-01-01 10:00:00.5+02';'epoch'"}, {native: "bytea", values: `'\x00';'\x5c27'`},
			{native: "uuid", values: "gen_random_uuid();gen_random_uuid()"}, {native: "inet", values: "'127.0.0.1';'::1'"},
			{native: "float4", values: "0.1;'NaN'"}, {native: "int[]", values: "'{1}';'{}'"},
		},
		"mysql": {
			{native: "text", values: texts}, {native: "varchar(5) CHARSET latin1", values: "'é';'e';'E'"},
			{native: "bigint unsigned", values: "18446744073709551615;18446744073709551614"}, {native: "binary(2)", values: "x'0027';x'ff'"},
			{native: "date", values: "'2025-01-01';'0000-00-00'"}, {native: "timestamp(3) NULL", values: "'2025-01-01 10:00:00.5';'2025-01-01'"},
			{native: "decimal(30,10)", values: "12345678901234567890.1;12345678901234567890.2"}, {native: "bit(8)", values: "1;49"},
			{native: "enum('2','1')", values: "'1';'2'"}, {native: "float", values: "0.1;0.2"},
		},
		"sqlite": {
			{native: "TEXT COLLATE NOCASE", values: texts + ";'a'||char(0)||'b'"}, {native: "INTEGER", values: "1;2;'x';NULL"},
			{native: "", values: "1;'1';2.5;'a'"}, {native: "DATETIME", values: "'2025-01-01T10:00:00';'2025-01-01 10:00:00';'2025-01-02 00:00:00'"},
			{native: "TEXT", values: "'12';'12.0';'3'", declared: "INTEGER"}, {native: "DECIMAL(5,2)", values: "0.1;0.25"},
		},
		"adbc": {{native: "text", values: texts}, {native: "int", values: "-1;2;3;NULL"}},
	}
	cases["mariadb"] = append(slices.Clip(cases["mysql"]), typeCase{native: "uuid", values: "uuid();uuid()"})
	random := seed.Random(t)
	for kind, cases := range cases {
		onEach(t, kind, func(f fixture) {
			queries := createCases(f, cases, "n, n % 2 AS odd, v")
			s := f.open()
			for _, q := range queries {
				for _, key := range [][]string{{"v"}, {"odd", "v"}} {
					for range 4 {
						if got, want := fetchSome(f, s, q, key, random); !slices.Equal(got, want) {
							f.Errorf("%s by %v: got %q, want %q", q.SQL, key, got, want)
						}
					}
				}
			}
		})
	}
}

// fetchSome fetches a random run of a small query's keys, and picks the same rows from all of them.
func fetchSome(f fixture, s *Snapshot, q Query, key []string, random *rand.Rand) (got, want []string) {
	all, err := drain(s.Query(f.Context(), q))
	f.must(err)
	scan := q
	scan.Only = key
	rows, err := s.Query(f.Context(), scan)
	f.must(err)
	batch, err := rows.Next()
	f.must(err)
	keys := column.NewBuffers(rows.Columns()).Take(batch.Batch, []column.Range{{To: batch.Rows}})
	_, err = drain(rows, nil)
	f.must(err)

	from := random.IntN(keys.Rows)
	to := from + random.IntN(keys.Rows-from+1)
	keyOf := func(row string) string {
		cells := strings.Split(row, "|")
		if strings.HasPrefix(cells[2], "!") {
			cells[2] = "NULL"
		}
		return strings.Join(cells[3-len(key):], "|")
	}
	for _, row := range all {
		if slices.ContainsFunc(all[from:to], func(other string) bool { return keyOf(other) == keyOf(row) }) {
			want = append(want, row)
		}
	}
	got, err = drain(s.Fetch(f.Context(), q, rows.Columns(), keys.Slice(from, to)))
	f.must(err)
	slices.Sort(got)
	slices.Sort(want)
	return got, want
}

func TestFetchAsksOnlyForItsRows(t *testing.T) {
	onEach(t, "postgres mysql mariadb", func(f fixture) {
		f.exec("CREATE TABLE t (n bigint, k varchar(9)); INSERT INTO t SELECT n, concat('k', n) FROM (" + series(5) + ") s")
		key := []column.Field{{Name: "k", Type: column.Varchar.Type()}}
		keys := column.NewBuffers(key)
		for n := 99_900; keys[0].Rows < 50_000; n++ {
			keys[0].AppendString(fmt.Sprint("k", n))
		}
		proxy := f.throughProxy()
		rows, err := drain(f.open().Fetch(f.Context(), Query{SQL: "SELECT * FROM t"}, key, keys.Batch(50_000)))
		if err != nil || len(rows) != 100 || proxy.Received() > 20_000 {
			f.Errorf("%d rows in %d bytes: %v", len(rows), proxy.Received(), err)
		}
	})
}

func (f *fixture) throughProxy() *servers.Proxy {
	proxy := servers.NewProxy(f, f.server.Address)
	f.config.Location = f.server.Through(proxy).URL()
	return proxy
}

func TestADroppedConnectionIsNotTheEnd(t *testing.T) {
	onEach(t, "postgres mysql adbc", func(f fixture) {
		proxy := f.throughProxy()
		s := f.open()
		proxy.Set(servers.Fault{After: 300_000, Cut: true})
		_, err := drain(s.Query(f.Context(), Query{SQL: series(5)}))
		f.wantError(err, "connection")
	})
}

func TestAnErrorAmongTheRowsIsNotTheEnd(t *testing.T) {
	for kind, failing := range map[string]string{
		"postgres": "1 / (n - 9999)", "adbc": "1 / (n - 9999)", "mysql": "n + 9223372036854765809",
		"mariadb": "n + 9223372036854765809", "sqlite": "abs(-9223372036854765809 - n)",
	} {
		onEach(t, kind, func(f fixture) {
			if _, err := drain(f.open().Query(f.Context(), Query{SQL: "SELECT " + failing + " FROM (" + series(4) + ") s"})); err == nil {
				f.Error("no error")
			}
		})
	}
}

// slowestStop allows for a busy machine, and is far less than these queries take.
const slowestStop = 30 * time.Second

func TestASlowQueryStopsWhenCancelled(t *testing.T) {
	for kind, slow := range map[string]string{
		"postgres": "SELECT pg_sleep(90)::text", "adbc": "SELECT pg_sleep(90)::text", "mysql": "SELECT sleep(90)", "sqlite": "SELECT sum(n) FROM (" + series(10) + ")",
	} {
		onEach(t, kind, func(f fixture) {
			s, start := f.open(), time.Now()
			ctx, cancel := context.WithTimeout(f.Context(), 100*time.Millisecond)
			defer cancel()
			_, err := drain(s.Query(ctx, Query{SQL: slow}))
			if s.Close(); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) > slowestStop {
				f.Errorf("got %v after %v", err, time.Since(start))
			}
		})
	}
}

func TestClosingEarlyDoesNotReadTheRest(t *testing.T) {
	onEach(t, "postgres mysql sqlite", func(f fixture) {
		s := f.open()
		declared := func(string) (column.Type, bool) { return column.Int64.Type(), true }
		rows, err := s.Query(f.Context(), Query{SQL: series(9), Declared: declared})
		f.must(err)
		_, err = rows.Next()
		f.must(err)
		_, err = s.Describe(f.Context(), Query{SQL: "SELECT 1"})
		f.wantError(err, "one query at a time")
		start := time.Now()
		if s.Close(); time.Since(start) > slowestStop {
			f.Errorf("closing took %v", time.Since(start))
		}
	})
}

func TestLargeRowsPassUpToTheLimit(t *testing.T) {
	for kind, text := range map[string]string{"postgres": "repeat('x', %d)", "sqlite": "printf('%%.*c', %d, 'x')"} {
		onEach(t, kind, func(f fixture) {
			s := f.open()
			if rows, err := drain(s.Query(f.Context(), Query{SQL: fmt.Sprintf("SELECT "+text+" FROM (%s) s LIMIT 3", 5<<20, series(1))})); len(rows) != 3 {
				f.Errorf("%d rows: %v", len(rows), err)
			}
			_, err := drain(s.Query(f.Context(), Query{SQL: fmt.Sprintf("SELECT "+text, format.MaxRecord+1)}))
			f.wantError(err, "limit of 64 MB")
		})
	}
}

func TestConnectionFailuresSayWhyAndKeepSecrets(t *testing.T) {
	onEach(t, "postgres mysql adbc", func(f fixture) {
		refused := func(config Config, text string) {
			f.Helper()
			_, err := Open(f.Context(), config)
			if f.wantError(err, text); err != nil && strings.Contains(err.Error(), "hunter2") {
				f.Errorf("the password is in %v", err)
			}
		}
		f.Setenv(via, "hunter2 %")
		refused(f.config, "password")
		refused(Config{Location: f.config.Location, Via: "hunter2"}, "that via names is not set")
		refused(Config{Location: strings.Replace(f.config.Location, "@", ":${"+via+"}@", 1), Driver: f.config.Driver}, "")

		proxy := f.throughProxy()
		proxy.Set(servers.Fault{Cut: true})
		refused(f.config, "cannot connect")
		if f.config.Driver == "" {
			proxy.Set(servers.Fault{Delay: time.Hour})
			f.config.Location += map[string]string{"postgres": "?connect_timeout=1", "mysql": "?timeout=100ms"}[f.server.Scheme]
			refused(f.config, "did not answer in time")
		}
	})
}

func TestBadLocationsCreateNothing(t *testing.T) {
	f, dir := fixture{T: t}, t.TempDir()
	f.must(os.WriteFile(filepath.Join(dir, "text.db"), []byte(strings.Repeat("not a database", 99)), 0o644))
	for config, want := range map[Config]string{
		{Location: resolveLocation("sqlite:absent.db", dir)}:     "absent.db: no such file",
		{Location: resolveLocation("sqlite://text.db", dir)}:     "not a database",
		{Location: "sqlite:" + dir}:                              "not a regular file",
		{Location: "oracle://127.0.0.1"}:                         "driver:",
		{Location: "x", Driver: filepath.Join(dir, "absent.so")}: "absent.so",
	} {
		_, err := Open(t.Context(), config)
		f.wantError(err, want)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the directory holds %v", entries)
	}
}

func TestPostgresErrorsPointIntoTheQuery(t *testing.T) {
	const sql = "SELECT 'é', nope"
	_, err := newPostgres(t).open().Describe(t.Context(), Query{SQL: sql})
	if placed, ok := errors.AsType[*parser.Error](err); !ok || placed.Offset != strings.Index(sql, "nope") {
		t.Errorf("got %#v", err)
	}
}
