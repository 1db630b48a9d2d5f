package spec

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"landfall/spec/binary"
	"landfall/spec/slow"
)

// installed returns the path of a program that .ci/install-readers installs. Outside CI, a test without it is skipped.
func installed(t *testing.T, program string) string {
	t.Helper()
	slow.Test(t)
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") != "true" {
		t.Skipf("run .ci/install-readers, or set LANDFALL_READERS: %v", err)
	}
	return cmp.Or(path, program)
}

// outputIn runs a program in dir, which is also its home, and returns what it prints.
func outputIn(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Env, command.Stderr = dir, append(environment(t), "HOME="+dir), &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, &stderr)
	}
	return string(out)
}

func TestLibreOfficeOpensAWorksheet(t *testing.T) {
	t.Parallel()
	soffice, dir := installed(t, "soffice"), t.TempDir()
	// LibreOffice writes each cell as it shows it, and quotes those that are text.
	cells := [][2]string{
		{`'=1+1'`, `"=1+1"`}, {`'007'`, `"007"`}, {`' <é & _x0041_> '`, `" <é & _x0041_> "`}, {`NULL`, ``},
		{`'_x0009_x000A_ <'`, `"_x0009_x000A_ <"`}, {`true`, `TRUE`},
		{`-2.50`, `-2.50`}, {`999999999999999`, `999999999999999`}, {`9007199254740993`, `"9007199254740993"`},
		{`0.1234567890123456`, `"0.1234567890123456"`}, {`1.5::DECIMAL(38,4)`, `1.5000`}, {`0.1::FLOAT`, `0.1`}, {`'nan'::DOUBLE`, `"nan"`},
		{`DATE '2026-03-01'`, `2026-03-01`}, {`DATE '1899-01-01'`, `"1899-01-01"`}, {`DATE 'infinity'`, `"infinity"`},
		{`TIMESTAMP '9999-12-31 23:59:58'`, `9999-12-31 23:59:58`}, {`TIMESTAMPTZ '2026-03-01 12:00:00.25Z'`, `2026-03-01 06:00:00`},
		{`TIME '23:59:01'`, `23:59:01`}, {`INTERVAL '2 days 90 minutes'`, `49:30:00`}, {`INTERVAL '1 month 1 day'`, `"1 month 1 day"`},
		{`[1, 2]`, `"[1, 2]"`}, {`0.1::DOUBLE + 0.7`, `0.8`}, {`1e300`, `1E+300`},
	}
	var values, want []string
	for _, cell := range cells {
		values, want = append(values, cell[0]+" AS c"), append(want, cell[1])
	}
	outputIn(t, dir, binary.Path(t), "-c", "SET TimeZone = 'America/Chicago'; COPY (SELECT "+strings.Join(values, ", ")+") TO 'out.xlsx'")
	outputIn(t, dir, soffice, "--headless", "--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,true,true,true", "out.xlsx")
	got, err := os.ReadFile(filepath.Join(dir, "out.csv"))
	if header := strings.Repeat(`,"c"`, len(cells))[1:]; err != nil || string(got) != header+"\n"+strings.Join(want, ",")+"\n" {
		t.Errorf("got %s, %v\nwant %s", got, err, strings.Join(want, ","))
	}
}

func TestDuckDBOpensAnExportedDataset(t *testing.T) {
	t.Parallel()
	python, dir := installed(t, filepath.Join(cmp.Or(os.Getenv("LANDFALL_READERS"), "/opt/readers"), "duckdb", "bin", "python")), t.TempDir()
	const rows = `SELECT range AS id, 'n' || range % 7 AS name, (range / 4)::DECIMAL(30,2) AS amount, range / 3 AS ratio, md5(range::VARCHAR)::UUID AS u,
		TIMESTAMPTZ '2026-03-01 12:00:00Z' AS moment, {a: [range, NULL], m: MAP {'k': 1}} AS nested, '[1]'::JSON AS j FROM range(5000)`
	outputIn(t, dir, binary.Path(t), "-c", `DECLARE DATASET mart; DECLARE RECIPE other AS $$ SELECT 1 AS a $$;
		DECLARE RECIPE mart."a ""b""" AS $$ `+rows+` $$; DECLARE RECIPE mart.c AS $$ SELECT 2 AS a $$;
		USE mart; CREATE TEMP TABLE c AS SELECT 3 AS a; EXPORT DATASET mart TO 'mart.duckdb'`)
	const check = `
import duckdb, sys
db = duckdb.connect("mart.duckdb", read_only=True)
ask = lambda sql: db.execute(sql).fetchall()
table, rows = 'FROM "a ""b"""', sys.argv[1]
print(duckdb.__version__[:4], ask("SHOW TABLES"), ask("FROM c"), ask("SELECT count(*) " + table))
print(ask(f"SELECT count(*) FROM ({rows} EXCEPT ALL {table})"), ask("DESCRIBE " + table) == ask("DESCRIBE " + rows))
print(ask("SELECT tags['storage_version'] FROM duckdb_databases() WHERE database_name = 'mart'"))`
	const want = `1.5. [('a "b"',), ('c',)] [(2,)] [(5000,)]` + "\n[(0,)] True\n[('v1.0.0+',)]\n"
	if got := outputIn(t, dir, python, "-c", check, rows); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
