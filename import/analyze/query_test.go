package analyze_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"landfall/import/analyze"
	"landfall/lake/column"
)

// readInput takes each row's id for its provenance.
func readInput(inOrder bool, provenance string) string {
	if provenance != "" {
		provenance = ", id AS " + column.QuoteName(provenance)
	}
	if inOrder {
		return "(SELECT *" + provenance + " FROM input)"
	}
	return "(SELECT *" + provenance + " FROM input ORDER BY hash(id))"
}

func (f fixture) deterministic(query string, provenance bool) *analyze.Query {
	f.Helper()
	s := f.analyze(query)
	text, calls := f.readers(query)
	columns, _ := f.run("FROM input")
	inputs := analyze.Binding{Text: text, Calls: calls, Provenance: provenance}
	for range calls {
		inputs.Readers = append(inputs.Readers, analyze.Reader{Columns: columns, From: readInput})
	}
	for _, table := range s.Tables {
		columns, _ := f.run("FROM " + table.Name)
		inputs.Tables = append(inputs.Tables, analyze.Input{Columns: columns})
	}
	q, err := s.Deterministic(f.Context(), f.conn, inputs)
	if err != nil {
		f.Fatalf("%s: %v", query, err)
	}
	return q
}

// Each query gives what the one beside it does, in which the order is written out.
// Over a reader that is source order, and over the same rows in a table, that of their first column.
var explicitOrders = [][2]string{
	{"SELECT k, first(name), last(amount), any_value(amount), list(day), string_agg(name, '-'), name.list() FROM %s GROUP BY k",
		"SELECT k, arg_min(name, id), arg_max_null(amount, id), arg_min(amount, id), list(day ORDER BY id), string_agg(name, '-' ORDER BY id), list(name ORDER BY id) FROM input GROUP BY k"},
	{"SELECT arg_max(name, k), arg_min(amount, k), arg_min_null(amount, k), max_by(id, k, 2), mode(k), list(id ORDER BY k DESC)[:3] FROM %s",
		"SELECT 'n3', 6.0, NULL, [3, 7], 0::BIGINT, [3, 7, 11]"},
	{"SELECT json_group_array(id), mode() WITHIN GROUP (ORDER BY k), string_agg(DISTINCT k::TEXT, '') FROM %s WHERE id < 4", "SELECT '[0,1,2,3]', 0, '0123'"},
	{"SELECT id FROM %s ORDER BY k DESC LIMIT 2 OFFSET 1", "VALUES (7), (11)"},
	{"SELECT DISTINCT ON (k) * EXCLUDE (tags) FROM %s", "SELECT * EXCLUDE (tags) FROM input WHERE id < 4"},
	{"SELECT DISTINCT ON (k, 2) k %% 2 AS k, 'x', -id AS id FROM %s ORDER BY id", "VALUES (0, 'x', -18), (1, 'x', -19)"},
	{"SELECT list(id) FROM (SELECT DISTINCT ON (k) id FROM %s ORDER BY nullif(id // 8, 2) DESC NULLS FIRST LIMIT 3)", "SELECT [16, 17, 18]"},
	{"SELECT DISTINCT ON (k) * REPLACE (k %% 2 AS k) FROM (SELECT id, k FROM %s)", "VALUES (0, 0), (1, 1)"},
	{"SELECT unnest([9, id]) FROM %s ORDER BY k DESC LIMIT 3", "VALUES (9), (3), (9)"},
	{"SELECT DISTINCT k FROM %s LIMIT 2", "VALUES (0), (1)"},
	{"SELECT k, count(*) FROM %s GROUP BY k ORDER BY 2 LIMIT 1", "SELECT 0, 5"},
	{"SELECT *, row_number() OVER (ORDER BY k), lag(id) OVER (PARTITION BY k), sum(id) OVER (ORDER BY k ROWS 1 PRECEDING) FROM %s",
		"SELECT *, row_number() OVER (ORDER BY k, id), lag(id) OVER (PARTITION BY k ORDER BY id), sum(id) OVER (ORDER BY k, id ROWS 1 PRECEDING) FROM input"},
	{"SELECT id, last_value(id) OVER (ORDER BY k), list(id) OVER (PARTITION BY k), arg_max(id, k) OVER (ORDER BY k), count(*) OVER (ORDER BY k) FROM %s",
		"SELECT id, 16 + k, range(k, 20, 4), k, 5 * k + 5 FROM input"},
	{"SELECT k, row_number() OVER (ORDER BY count(*)) FROM %s GROUP BY ROLLUP (k)", "SELECT k, k + 1 FROM range(4) t(k) UNION ALL SELECT NULL, 5"},
	{"WITH c AS (SELECT name AS n, k FROM %s) SELECT first(n), (SELECT count(*) FROM (SELECT DISTINCT * FROM c)) FROM c WHERE k = 2", "SELECT 'n2', 20"},
	{"SELECT list(x) FROM (SELECT name FROM %s WHERE id < 6 ORDER BY k DESC) t(x)", "SELECT ['n3', 'n2', 'n1', 'n5', 'n0', 'n4']"},
	{"SELECT list(x) FROM (SELECT id AS x FROM %s ORDER BY ALL DESC LIMIT 3)", "SELECT [19, 18, 17]"},
	{"SELECT list(x) FROM (SELECT unnest([9, id]) AS x FROM %s WHERE id < 2)", "SELECT [9, 0, 9, 1]"},
	{"SELECT list(x) FROM %s t, unnest([9, t.id]) u(x) WHERE id < 2", "SELECT [9, 0, 9, 1]"},
	{"SELECT list(x) FROM (SELECT -id AS x FROM %s WHERE id < 3 UNION ALL VALUES (7), (-7))", "SELECT [0, -1, -2, 7, -7]"},
	{"SELECT id FROM %s WHERE id > 17 UNION ALL SELECT 1 LIMIT 2", "VALUES (18), (19)"},
	{"SELECT list(id * rate) FROM %s JOIN rates USING (k) WHERE id < 6", "SELECT [0, 2.5, 3.5, 6, 12.5, 17.5]"},
	{"SELECT r.k, (SELECT last(id) FROM %s i WHERE i.k = r.k) a, ARRAY(SELECT id FROM %[1]s LIMIT 2) b FROM rates r WHERE rate = 1.5", "SELECT 0, 16, [0, 1]"},
	{"SELECT sum(x), avg(x), fsum(x), {s: sum(x::FLOAT)}, geomean(4), sum(id) FROM (SELECT id, [1e30, 1, -1e30, 1][k + 1] AS x FROM %s)",
		"SELECT 10, 0.5, 10, {s: 10}, 4, 190"},
	{"PIVOT (SELECT k > 3 AS big, [1e30, 1, -1e30, 1][k + 1] AS x FROM %s) ON big USING round(SUM(x), 2)", "SELECT 10"},
	{"WITH c AS (SELECT id, k > 3 AS big, [1e30, 1, -1e30, 1][k + 1] AS x FROM %s) PIVOT c ON big USING avg(x) AS a, avg(id) AS b, sum(id), count(*)",
		"SELECT 0.5, 9.5, 190, 20"},
	{"SELECT yes FROM (SELECT 'yes' AS c, [1e30, 1, -1e30, 1][k + 1] AS x FROM %s) PIVOT (avg(x) FOR c IN ('yes', 'no'))", "SELECT 0.5"},
	{"SELECT DISTINCT sum([1e30, 1, -1e30, 1][k + 1]) OVER (), avg(to_days(k::INTEGER)) OVER () FROM %s", "SELECT 10, INTERVAL '1 day 12 hours'"},
}

func TestOrderIsWrittenOut(t *testing.T) {
	f := setUp(t)
	f.must(f.conn.Exec(t.Context(), "CREATE TABLE landed AS FROM input ORDER BY hash(id)"))
	for _, pair := range explicitOrders {
		_, want := f.run(pair[1])
		for _, from := range []string{"@", "landed"} {
			query := fmt.Sprintf(pair[0], from)
			q := f.deterministic(query, false)
			plainColumns, _ := f.run(f.over(query, "(FROM input)"))
			if columns, got := f.run(q.SQL); q.Serial || !sameRows(got, want) || !column.EqualFields(columns, plainColumns) {
				t.Errorf("%s: got %v of %v, want %v of %v\nserial: %t, %s", query, got, columns, want, plainColumns, q.Serial, q.SQL)
			}
		}
	}
}

func TestWhatCannotBeOrderedRunsSerially(t *testing.T) {
	f := setUp(t)
	for _, query := range []string{
		"SELECT id FROM @ LIMIT 3", "PIVOT @ ON k USING first(id) GROUP BY day", "SELECT first(t) FROM @ t",
		"PIVOT @ ON k USING sum(id::DOUBLE), count(*) GROUP BY day", "PIVOT @ ON k USING stddev(id) GROUP BY day",
		"SELECT skewness(id) OVER (ORDER BY k) FROM @", "SELECT id, rate FROM @ t ASOF JOIN rates r ON t.k >= r.k",
	} {
		q := f.deterministic(query, false)
		_, want := f.run(f.over(query, "(FROM input)"))
		if _, got := f.run(q.SQL); !q.Serial || !sameRows(got, want) {
			t.Errorf("%s: got %v, want %v; serial: %t", query, got, want, q.Serial)
		}
	}
}

func TestMomentsAreDuckDBsButForRounding(t *testing.T) {
	f := setUp(t)
	calls := []string{"var_pop(x)", "variance(x)", "stddev(x)", "stddev_pop(x)", "var_samp(DISTINCT k)", "covar_pop(x, k)", "covar_samp(id, x)", "corr(x, id)"}
	items := "round(" + strings.Join(calls, " #, 5) + 0, round(") + " #, 5)"
	for _, query := range []string{
		"SELECT id // 6, " + strings.ReplaceAll(items, "#", "FILTER (id < 19)") + " FROM % GROUP BY ALL",
		"SELECT id, " + strings.ReplaceAll(items, "#", "OVER (ORDER BY id)") + " FROM %",
	} {
		query = strings.Replace(query, "%", "(SELECT id, k, amount / 7 + 1e6 AS x FROM @)", 1)
		_, want := f.run(f.over(query, "(FROM input)"))
		q := f.deterministic(query, false)
		if _, got := f.run(q.SQL); q.Serial || !sameRows(got, want) {
			t.Errorf("%s: got\n%v, want\n%v; serial: %t", query, got, want, q.Serial)
		}
	}
	if _, got := f.run(f.deterministic("SELECT stddev(1e9 + 0.1) = 0 FROM @", false).SQL); got[0][0] != "true" {
		t.Error("a constant varies")
	}
}

func TestRowsKeepTheirProvenance(t *testing.T) {
	f := setUp(t)
	for query, want := range map[string]string{
		"SELECT name FROM @ QUALIFY row_number() OVER (PARTITION BY k) = 2":      "SELECT name, id FROM input WHERE id BETWEEN 4 AND 7",
		"WITH c AS (FROM @ LIMIT 2) SELECT * EXCLUDE (s) FROM c":                 "SELECT * EXCLUDE (s), id FROM input WHERE id < 2",
		"SELECT b.id FROM @ a RIGHT JOIN @ b ON a.id = b.id + 19 WHERE b.id < 2": "VALUES (0, 19), (1, 1)",
		"FROM (SELECT k FROM @ WHERE id = 5 UNION ALL SELECT 7) LIMIT 2":         "VALUES (1, 5), (7, NULL)",
	} {
		q := f.deterministic(query, true)
		_, want := f.run(want)
		if _, got := f.run(q.SQL); !q.Provenance || !sameRows(got, want) {
			t.Errorf("%s: got %v, want %v", query, got, want)
		}
	}
	if f.deterministic("SELECT k, first(id) FROM @ GROUP BY k", true).Provenance {
		t.Error("a group has a provenance")
	}
}

func TestHiddenNamesAvoidTheUsers(t *testing.T) {
	f := setUp(t)
	f.must(f.conn.Exec(t.Context(), "ALTER TABLE input RENAME k TO \"\uFDD01\"; ALTER TABLE input RENAME day TO \"\uFDD02\""))
	q := f.deterministic("SELECT * FROM (FROM @) QUALIFY row_number() OVER (ORDER BY id % 2) = 2", false)
	_, want := f.run("FROM input WHERE id = 2")
	if _, got := f.run(q.SQL); q.Serial || !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v; serial: %t", got, want, q.Serial)
	}
	f.must(f.conn.Exec(t.Context(), "ALTER TABLE input RENAME name TO \"\uFDD0\"; ALTER TABLE input RENAME s TO \"\uFDD1\""))
	for _, query := range []string{"FROM @", "SELECT *, id AS \"\uFDD2\" FROM @ t WHERE t::TEXT <> \"\uFDD0\""} {
		f.checkTrace(query, f.analyze(query), 2)
	}
}
