package output_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/rivo/uniseg"

	"landfall/import/plural"
	"landfall/lake/engine"
	"landfall/session/output"
	"landfall/spec/seed"
)

func connect(t testing.TB) *engine.Conn {
	t.Helper()
	db, err := engine.Open(engine.Config{TempDir: t.TempDir()})
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	conn, err := db.Connect()
	must(t, err)
	return conn
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func printQuery(t testing.TB, printer output.Printer, conn *engine.Conn, sql string) error {
	rows, err := conn.QueryText(t.Context(), sql)
	if err != nil {
		return err
	}
	defer rows.Close()
	return printer.Print(rows)
}

func printed(t *testing.T, conn *engine.Conn, format string, screen output.Screen, sql string) string {
	t.Helper()
	var out bytes.Buffer
	if err := printQuery(t, output.Printer{To: &out, Format: format, Screen: screen}, conn, sql); err != nil {
		t.Errorf("%s: %v", sql, err)
	}
	return out.String()
}

func TestFormats(t *testing.T) {
	conn := connect(t)
	for _, c := range []struct{ format, sql, want string }{
		{"csv", `SELECT NULL a, '' b, 'x,y' "c,d", 1.50 a, 'say "hi"' e, E'1\n2' f, ' g' g`, "a,b,\"c,d\",a,e,f,g\n,\"\",\"x,y\",1.50,\"say \"\"hi\"\"\",\"1\n2\", g\n"},
		{"csv", "SELECT 1 a, [1] b WHERE false", "a,b\n"},
		{"csv", "CREATE TEMP TABLE t (a INT[])", ""},
		{"csv", "INSERT INTO t VALUES ([1])", ""},
		{"csv", "INSERT INTO t VALUES ([2, NULL]) RETURNING a", "a\n\"[2, NULL]\"\n"},
		{"csv", "SELECT count(*) n FROM t", "n\n2\n"},
		{"csv", "CALL repeat([1.0], 1)", "[1.0]\n[1.0]\n"},
		{"csv", "PIVOT (SELECT 'x' k, 1 v) ON k USING sum(v)", "x\n1\n"},
		{"csv", "SET TimeZone = 'Asia/Tokyo'", ""},
		{"csv", "SELECT [TIMESTAMPTZ '2025-01-01 00:00:00Z'] t", "t\n['2025-01-01 09:00:00+09']\n"},
		{"json", "SELECT 1 a WHERE false", "[]\n"},
		{"json", "SELECT range a FROM range(2)", "[\n{\"a\":0},\n{\"a\":1}\n]\n"},
		{"jsonl", `SELECT 9007199254740993 n, NULL n, true "b""", E'\x01\n\\é' s, DATE '2025-01-31' d`, `{"n":9007199254740993,"n":null,"b\"":true,"s":"\u0001\n\\é","d":"2025-01-31"}` + "\n"},
		{"jsonl", "SELECT 'nan'::DOUBLE a, '-inf'::FLOAT b, ['nan'::DOUBLE, 'inf', '-inf', 1] c, ['NaN'] d", `{"a":"nan","b":"-inf","c":["nan","inf","-inf",1.0],"d":["NaN"]}` + "\n"},
		{"jsonl", "SELECT -0.5::DECIMAL(2,2) a, 0.5::DECIMAL(30,30) b, [0.5::DECIMAL(20,20)] c", `{"a":-0.50,"b":0.500000000000000000000000000000,"c":[0.50000000000000000000]}` + "\n"},
		{"jsonl", "SELECT {h: 170141183460469231731687303715884105727, d: [12345678901234567890.123456789], e: [1234567890123456.78, 0.1], m: MAP {1: NULL}} s", `{"s":{"h":170141183460469231731687303715884105727,"d":[12345678901234567890.123456789],"e":[1234567890123456.78,0.10],"m":{"1":null}}}` + "\n"},
		{"jsonl", `SELECT E'{"a b": [1.10, NaN,],\n "c": "\\" ]"}'::JSON j`, `{"j":{"a b":[1.10,"nan"],"c":"\" ]"}}` + "\n"},
		{"jsonl", `SELECT chr(155) || 'é£' AS "a", [chr(8238) || chr(127)] b`, `{"a":"\u009bé£","b":["\u202e\u007f"]}` + "\n"},
		{"markdown", `SELECT 1 n, E'a|b\n<c>' "s|", NULL::TEXT z`, "| n | s\\| | z |\n| ---: | --- | --- |\n| 1 | a\\|b<br>\\<c> | NULL |\n"},
		{"expanded", "SELECT 1 id, NULL 名前", "── row 1 ──\nid   │ 1\n名前 │ NULL\n1 row\n"},
		{"table", `FROM (VALUES (1, '日本👍🏽'), (NULL, E'\x1b[2J\n'), (100, 'NULL')) t(n, s)`, `
┌─────────┬───────────┐
│       n │ s         │
│ integer │ varchar   │
├─────────┼───────────┤
│       1 │ 日本👍🏽    │
│    NULL │ \x1b[2J\n │
│     100 │ 'NULL'    │
└─────────┴───────────┘
3 rows
`[1:]},
	} {
		if got := printed(t, conn, c.format, output.Screen{}, c.sql); got != c.want {
			t.Errorf("%s as %s:\n%s\nwant:\n%s", c.sql, c.format, got, c.want)
		}
	}
}

// sameAsCast checks that a query prints as it does with each column cast to text.
func sameAsCast(t *testing.T, conn *engine.Conn, sql string) {
	t.Helper()
	got, err := conn.Strings(t.Context(), sql)
	must(t, err)
	want, err := conn.Strings(t.Context(), "SELECT COLUMNS(*)::VARCHAR FROM ("+sql+")")
	must(t, err)
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%d rows, want %d", len(got), len(want))
	}
	for row := range want {
		for i := range want[row] {
			if got[row][i] != want[row][i] {
				t.Fatalf("%s: row %d, column %d is %q, want %q", sql, row, i, got[row][i], want[row][i])
			}
		}
	}
	for line := range strings.Lines(printed(t, conn, "jsonl", output.Screen{}, sql)) {
		if !json.Valid([]byte(line)) {
			t.Fatalf("%s: not JSON: %s", sql, line)
		}
	}
}

func TestEveryTypeIsSpelledAsItsCast(t *testing.T) {
	conn := connect(t)
	sameAsCast(t, conn, "FROM test_all_types()")
	for _, value := range []string{"NULL", "[NULL]", "[]", "(1, 'a')", "[(1, NULL)]", "{a: NULL}", "MAP {}", "MAP {[1]: 2}",
		"1::VARIANT", "{a: [1.5]}::VARIANT", "'POINT(1 2)'::GEOMETRY", "union_value(a := [1])", "'a' COLLATE nocase",
		"-'nan'::DOUBLE", "-0.0::DOUBLE", "1e16", "1e15", "1e-4", "1e-5", "'infinity'::DATE", "'-infinity'::TIMESTAMP", "['1'::JSON]", "'[1]'::JSON",
	} {
		sameAsCast(t, conn, "SELECT "+value+" AS v FROM range(3)")
	}
}

func TestRandomValuesAreSpelledAsTheirCast(t *testing.T) {
	salt := seed.Number(t)
	sameAsCast(t, connect(t), fmt.Sprintf(`
		SELECT n, (n %% 2e9)::INT, n %% 2 = 0, n::DOUBLE, n * pow(10, i %% 60 - 40), n / 1e300, (n %% 1000) / 8,
			(n %% 9999 * 0.01)::DECIMAL(4,2), (n %% 999 * 0.001)::DECIMAL(3,3), (n %% 999999)::DECIMAL(9,0), (n // 10 * 0.00001)::DECIMAL(18,5),
			DATE '1970-01-01' + (n %% 2e9)::INT, make_timestamp(n), make_timestamptz(n), n::HUGEINT * n * sign(n),
			(n::HUGEINT * 123456789012345)::DECIMAL(38,0) * 0.001, [n], repeat('é', i %% 20),
			(n %% 128)::TINYINT, (n %% 32768)::SMALLINT, abs(n %% 256)::UTINYINT, abs(n %% 65536)::USMALLINT, abs(n %% 4e9)::UINTEGER, hash(n),
			n::FLOAT, (n * pow(10, i %% 50 - 40))::FLOAT, make_timestamp(n)::TIME, md5(n::VARCHAR)::UUID,
			{moment: make_timestamp(n), parts: [[n / 7, NULL], []], days: [{day: make_timestamp(n)::DATE}]}
		FROM (SELECT range i, if(i %% 7 = 0, NULL, ((hash(i, %d) >> 1)::BIGINT - (1::BIGINT << 62)) >> (i %% 63)) n FROM range(10000))`, salt))
}

func TestFloatsNearATieAreSpelledAsTheirCast(t *testing.T) {
	sameAsCast(t, connect(t), `SELECT (n * pow(2, e - 20))::FLOAT, (-n * pow(10, e - 20))::FLOAT, ((16777000 + n) * pow(2, e - 10))::FLOAT
		FROM range(300) a(n), range(56) b(e)`)
}

func TestTextInsideNestedValuesIsSpelledAsItsCast(t *testing.T) {
	conn := connect(t)
	const texts = `(SELECT unnest([c, c || 'a', 'a' || c, 'a' || c || 'a', c || ',', 'NuLL', 'nulls', '', NULL]) s
		FROM (SELECT chr(range::INT) c FROM range(300)))`
	sameAsCast(t, conn, `SELECT [s, s], {"it's \": s, "a b": [s]}, if(s < 'a', NULL, {s: s}) FROM `+texts)

	const nested = `SELECT [s] l, {"\""": s, "n": [length(s), NULL], j: {s: s}::JSON} o FROM ` + texts
	got := strings.Split(printed(t, conn, "jsonl", output.Screen{}, nested), "\n")
	want, err := conn.Strings(t.Context(), "SELECT to_json(r) FROM ("+nested+") r")
	must(t, err)
	for i, row := range want {
		var ours, theirs any
		must(t, errors.Join(json.Unmarshal([]byte(got[i]), &ours), json.Unmarshal([]byte(row[0]), &theirs)))
		if !reflect.DeepEqual(ours, theirs) {
			t.Fatalf("got %s, want %s", got[i], row[0])
		}
	}
}

func TestLongResultsKeepEveryRowInOrder(t *testing.T) {
	const rows = 150_000
	conn := connect(t)
	sql := fmt.Sprintf("SELECT range n, [range] l FROM range(%d) ORDER BY n DESC", rows)
	records, err := csv.NewReader(strings.NewReader(printed(t, conn, "csv", output.Screen{}, sql))).ReadAll()
	must(t, err)
	lines := strings.Split(printed(t, conn, "table", output.Screen{}, sql), "\n")
	for i := range rows {
		n := fmt.Sprint(rows - 1 - i)
		if record := records[i+1]; record[0] != n || record[1] != "["+n+"]" || strings.Fields(lines[i+4])[1] != n {
			t.Fatalf("row %d is %q and %q", i, record, lines[i+4])
		}
	}
}

func TestALateFailureIsNoCompleteDocument(t *testing.T) {
	var out bytes.Buffer
	err := printQuery(t, output.Printer{To: &out, Format: "json"}, connect(t), "SELECT if(range = 900000, error('late'), range) FROM range(1000000)")
	if err == nil || !strings.Contains(err.Error(), "late") || json.Valid(out.Bytes()) {
		t.Errorf("got %v after %d bytes", err, out.Len())
	}
}

func TestFittedTable(t *testing.T) {
	got := printed(t, connect(t), "table", output.Screen{Width: 60, Height: 12},
		"SELECT range n, repeat('語', 30) long, 1::BIGINT << 50 a, 2 b, 3 c, 4 d, 5 e FROM range(2050)")
	want := `
┌────────┬─────────────────────────┬───┬─────────┬─────────┐
│      n │ long                    │ … │       d │       e │
│ bigint │ varchar                 │ … │ integer │ integer │
├────────┼─────────────────────────┼───┼─────────┼─────────┤
│      0 │ 語語語語語語語語語語語… │ … │       4 │       5 │
│      1 │ 語語語語語語語語語語語… │ … │       4 │       5 │
│      2 │ 語語語語語語語語語語語… │ … │       4 │       5 │
│      3 │ 語語語語語語語語語語語… │ … │       4 │       5 │
│      4 │ 語語語語語語語語語語語… │ … │       4 │       5 │
│      ⋮ │ ⋮                       │ ⋮ │       ⋮ │       ⋮ │
│   2045 │ 語語語語語語語語語語語… │ … │       4 │       5 │
│   2046 │ 語語語語語語語語語語語… │ … │       4 │       5 │
│   2047 │ 語語語語語語語語語語語… │ … │       4 │       5 │
│   2048 │ 語語語語語語語語語語語… │ … │       4 │       5 │
│   2049 │ 語語語語語語語語語語語… │ … │       4 │       5 │
└────────┴─────────────────────────┴───┴─────────┴─────────┘
2,050 rows (10 shown), 7 columns (4 shown)
`[1:]
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestALongFittedTableEndsWithItsLastRows(t *testing.T) {
	conn, screen := connect(t), output.Screen{Width: 80, Height: 12}
	for _, rows := range []int{400 * 2048, 400*2048 + 2} {
		fields := strings.Fields(strings.ReplaceAll(printed(t, conn, "table", screen, fmt.Sprintf("FROM range(%d)", rows)), "│", ""))
		want := fmt.Sprint("0 1 2 3 4 ⋮ ", rows-5, rows-4, rows-3, rows-2, rows-1, " └────────┘ ", plural.Number(rows), " rows")
		if got := strings.Join(fields, " "); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestShortcutsAgreeWithTheFullRules(t *testing.T) {
	for r := range rune(0x3000) {
		text := "some text"[:r%9] + string(r) + " and some more"
		escaped := output.Escape(text)
		if output.IsControl(r) == (escaped == text) || output.Width(escaped) != uniseg.StringWidth(escaped) {
			t.Errorf("%q is escaped as %q, of width %d", text, escaped, output.Width(escaped))
		}
	}
}

func TestFittedTablesFitAnyScreen(t *testing.T) {
	random, conn := seed.Random(t), connect(t)
	for range 100 {
		var items []string
		for range 1 + random.IntN(12) {
			unit := []string{"x", "語", "👨‍👩‍👧", "e\u0301", "\t"}[random.IntN(5)]
			items = append(items, []string{"range", fmt.Sprintf("repeat('%s', range %% %d)", unit, 1+random.IntN(90))}[random.IntN(2)])
		}
		screen := output.Screen{Width: 20 + random.IntN(180), Height: 20 + random.IntN(40)}
		table := printed(t, conn, "table", screen, fmt.Sprintf("SELECT %s FROM range(%d)", strings.Join(items, ","), random.IntN(100)))
		lines := strings.Split(strings.TrimSpace(table), "\n")
		for _, line := range lines[:len(lines)-1] {
			if width := output.Width(line); width > screen.Width || width != output.Width(lines[0]) || len(lines) >= screen.Height {
				t.Fatalf("on %v:\n%s", screen, table)
			}
		}
	}
}

func TestTextHelpers(t *testing.T) {
	for _, c := range [][2]string{
		{output.Escape("a\tb\x00\x7f\u009b\u202e\xffé"), `a\tb\x00\x7f\u009b\u202e\xffé`},
		{output.EscapeLines("a\n\tb\r"), "a\n\tb\\r"},
		{output.Cut("語語語", 6), "語語語"},
		{output.Cut("語語語", 4), "語…"},
		{output.Bytes(999_960), "1.0 MB"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
