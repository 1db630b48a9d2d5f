package engine_test

import (
	"fmt"
	"testing"

	"landfall/lake/engine"
)

// values has an expression of i for each type, and the type that stores it.
var values = []struct{ sql, stored string }{
	{"i % 3 = 0", "BOOLEAN"},
	{"(i % 200 - 100)::TINYINT", "TINYINT"},
	{"-i::SMALLINT", "SMALLINT"},
	{"-i::INTEGER", "INTEGER"},
	{"i * -99999999999", "BIGINT"},
	{"(i % 256)::UTINYINT", "UTINYINT"},
	{"i::USMALLINT", "USMALLINT"},
	{"i::UINTEGER", "UINTEGER"},
	{"hash(i)", "UBIGINT"},
	{"(i / 7)::FLOAT", "FLOAT"},
	{"i / 7", "DOUBLE"},
	{"(i % 999 - 500)::DECIMAL(4,1)", "DECIMAL(4,1)"},
	{"(i - 500.25)::DECIMAL(9,2)", "DECIMAL(9,2)"},
	{"(i * -9999999.125)::DECIMAL(18,3)", "DECIMAL(18,3)"},
	{"((i - 99) * 99999999999999999999999)::DECIMAL(38,5)", "DECIMAL(38,5)"},
	{"(i - 99)::HUGEINT * 99999999999999999999999", "DECIMAL(38,0)"},
	{"i::UHUGEINT", "DECIMAL(38,0)"},
	{"DATE '1960-01-01' + i::INTEGER", "DATE"},
	{"TIME '01:02:03.456' + to_seconds(i)", "TIME"},
	{"make_timestamp(i * 999999999)", "TIMESTAMP"},
	{"to_timestamp(i)", "TIMESTAMPTZ"},
	{"make_timestamp_ns(i * 1001)", "TIMESTAMP_NS"},
	{"if(i = 1, 'infinity', make_timestamp(i * 1000000))::TIMESTAMP_S", "TIMESTAMP"},
	{"make_timestamp(i * -1000)::TIMESTAMP_MS", "TIMESTAMP"},
	{"to_months(i::INTEGER) + to_days(-3) + to_microseconds(i)", "INTERVAL"},
	{"left(md5(i::VARCHAR), i % 33)", "VARCHAR"},
	{"repeat('é', i % 9)", "VARCHAR"},
	{"'a constant that is not short'", "VARCHAR"},
	{"to_json({a: i, text: 'long enough'})", "JSON"},
	{"unhex(left(md5(i::VARCHAR), i % 17 * 2))", "BLOB"},
	{"md5(i::VARCHAR)::UUID", "UUID"},
	{"(['x', 'a rather long label'][i % 2 + 1])::ENUM('x', 'a rather long label')", "VARCHAR"},
	{"range(i % 5)", "BIGINT[]"},
	{"[[1, NULL], [], NULL, [2]][i % 3 + 1:]", "INTEGER[][]"},
	{"[md5(i::VARCHAR), NULL, 'b']::VARCHAR[3]", "VARCHAR[]"},
	{"{a: i, \"b c\": {d: if(i % 3 = 0, NULL, [md5(i::VARCHAR)])}}", `STRUCT("a" BIGINT, "b c" STRUCT("d" VARCHAR[]))`},
	{"[{a: i % 2 = 0}, NULL]", `STRUCT("a" BOOLEAN)[]`},
	{"MAP {md5(i::VARCHAR): [1.5], 'k': NULL}", "MAP(VARCHAR, DECIMAL(2,1)[])"},
	{"NULL", "INTEGER"},
	{"[]", "INTEGER[]"},
}

func TestEveryTypeLeavesAndReturnsUnchanged(t *testing.T) {
	db, conn := connect(t, engine.Config{Threads: 2})
	for _, value := range values {
		for _, v := range []string{value.sql, "CASE WHEN i % 7 <> 3 THEN [" + value.sql + "] END[1]"} {
			original := fmt.Sprintf("SELECT i, %s AS v FROM range(7000) t(i) WHERE i %% 11 <> 5", v)
			m := remember(t, conn, original)
			if got := m.fields[1].Type.String(); got != value.stored {
				t.Errorf("%s is stored as %s, want %s", v, got, value.stored)
			}
			from, release := db.Register(m, engine.Scan{})
			expect(t, conn, fmt.Sprintf(`SELECT count(*), count(*) FILTER (a.v IS DISTINCT FROM b.v::%s OR typeof(a.v) <> typeof(b.v::%[1]s))
				FROM %s a JOIN (%s) b USING (i)`, value.stored, from, original), "6364,0")
			release()
		}
	}
}

func TestValuesHaveArrowsLayout(t *testing.T) {
	_, conn := connect(t, engine.Config{Threads: 1})
	expect(t, conn, `SELECT -1.25::DECIMAL(4,2), '00010203-0405-0607-0809-0a0b0c0d0e0f'::UUID, INTERVAL '1 month 2 days 3 microseconds'`,
		`-1.25,AAECAwQFBgcICQoLDA0ODw==,{"months":1,"days":2,"nanoseconds":3000}`)
}

func TestWhatCannotBeStoredIsRefusedWithACast(t *testing.T) {
	_, conn := connect(t, engine.Config{Threads: 1})
	for value, want := range map[string]string{
		"'1'::BIT":                      `column "v" holds BIT, which a table cannot store; cast that with ::VARCHAR`,
		"[TIMETZ '01:02:03+01']":        "TIMETZ",
		"union_value(a := 1)":           "::JSON",
		"1::VARIANT":                    "::JSON",
		"(1, 2)":                        "::STRUCT(",
		"repeat('9', 38)::HUGEINT + 1":  "38 digits",
		"-repeat('9', 38)::HUGEINT - 1": "38 digits",
		"~0::UHUGEINT":                  "38 digits",
		"to_hours(3000000)":             "292 years",
	} {
		expectError(t, conn, "SELECT "+value+" AS v", want)
	}
}
