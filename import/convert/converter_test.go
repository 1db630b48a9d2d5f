package convert

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"landfall/import/convert/cell"
	"landfall/import/convert/converttest"
	"landfall/lake/column"
	"landfall/lake/column/render"
	"landfall/spec/seed"
)

func cellsOf(values ...string) *cell.Cells {
	cells := &cell.Cells{}
	for _, value := range values {
		cells.Append([]byte(value), cell.Plain)
	}
	return cells
}

func typeNamed(t testing.TB, sql string) column.Type {
	parsed, err := column.Parse(sql)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// converted returns each value as it lands, or "!" and why it does not.
func converted(c *Converter, cells *cell.Cells) []string {
	b := column.NewBuffer(c.target.Type)
	failures := c.Convert(cells, b)
	values, texts := b.Array(), make([]string, cells.Len())
	for row := range texts {
		if texts[row] = "NULL"; values.IsValid(row) {
			texts[row] = render.Text(b.Type, values, row)
		}
	}
	for _, f := range failures {
		texts[f.Row] = "!" + f.Reason
	}
	return texts
}

func TestDeclaredTypesLoseNothing(t *testing.T) {
	for sql, cases := range map[string][]string{
		"INTEGER": {
			"12.0 => 12", "2.6 => !whole", "-2147483648 => -2147483648", "2147483648 => !range", "0042 => 42", "+7 => 7", "\u22127 => -7",
			" 5  => 5", "1e3 => 1000", "NA => NULL", `\N => NULL`, " => NULL", "- => !number", "0x10 => !number",
			"1,234 => !thousands", "1,234,567 => 1234567", "1,5 => !decimal_separator", "NaN => !DOUBLE", "1_000 => !number",
			"12E3 => 12000", "(7) => -7", "1,23,456 => 123456", "123,45,678 => !number", "1,23,45 => !number", "1,234,56,789 => !number",
		},
		"DECIMAL(12,2)": {
			"$1,200.50 => 1200.50", "(33.52) => -33.52", "5.00- => -5.00", "1,23,456.50 => 123456.50", "-£0.75 => -0.75", "£-0.75 => -0.75",
			"(R$ 5) => -5.00", "$(5) => -5.00", "1 200.50\u00a0€ => 1200.50", "5.00 €- => -5.00", "+$5 => 5.00", "$.99 => 0.99", "$1,200 => !thousands",
			"(-5) => !number", "-5- => !number", "5.- => !number", "$5€ => !number", "$ => !number", "() => !number", "(5 => !number", "5 kg => !number", "$NaN => !number",
		},
		"UBIGINT":        {"18446744073709551615 => 18446744073709551615", "18446744073709551616 => !range", "-1 => !range", "(1) => !range"},
		"BIGINT":         {"-9223372036854775808 => -9223372036854775808", "9223372036854775808 => !range", "1e99999 => !range"},
		"DECIMAL(9,2)":   {"1.239 => !places", "1.230 => 1.23", "-.5 => -0.50", "9999999.99 => 9999999.99", "10000000 => !range", ". => !number"},
		"DECIMAL(38,20)": {"123456789012345678.12345678901234567891 => 123456789012345678.12345678901234567891"},
		"DOUBLE": {
			"NaN => NaN", "-inf => -Infinity", "0.10000000000000001 => 0.1", "9007199254740993 => !digits", "1e400 => !digits",
			"1e-400 => !digits", "5e-324 => 5e-324", "1.000000000000000056e-01 => 0.1", "-0.0 => -0.0",
		},
		"FLOAT":   {"0.1 => 0.1", "16777217 => !digits"},
		"BOOLEAN": {"TRUE => true", "False => false", "0 => false", "yes => true", "2 => !BOOLEAN"},
		"DATE": {
			"2024-02-29 => 2024-02-29", "2023-02-29 => !calendar", "2025-13-01 => !calendar", "0001-01-01 => 0001-01-01",
			"2025-01-31 00:00:00 => 2025-01-31", "2025-01-31 00:00:01 => !time of day", "2025/1/3 => 2025-01-03",
			"31 Jan 2025 => 2025-01-31", "March 4, 2025 => 2025-03-04", "03.04.2025 => 2025-04-03", "03/04/2025 => !dateformat",
		},
		"TIME": {"9:05 => 09:05:00", "12:30:00 AM => 00:30:00", "25:00:00 => !time", "00:30:00+01:00 => 23:30:00"},
		"TIMESTAMP": {
			"2025-03-01T09:00:00+09:00 => 2025-03-01 00:00:00", "2025-03-01 09:00:00.25 -0330 => 2025-03-01 12:30:00.25",
			"2025-03-01 => 2025-03-01 00:00:00", "2025-03-01 09:00:00.1234567 => !microsecond", "2025-03-01 23:59:60 => !timestamp",
		},
		"TIMESTAMP_NS": {"2025-03-01 09:00:00.123456789 => 2025-03-01 09:00:00.123456789", "2300-01-01 => !range"},
		"INTERVAL":     {"1 year 2 days 03:04:05 => 1 year 2 days 03:04:05", "1.5 days => !INTERVAL", "3 => !INTERVAL"},
		"UUID":         {"123E4567-E89B-12D3-A456-426614174000 => 123e4567-e89b-12d3-a456-426614174000", "123 => !UUID"},
		"JSON":         {`{"a":1} => {"a":1}`, "{a => !JSON"},
		"VARCHAR":      {"NA => NA", " a  =>  a "},
		"INTEGER[]":    {"[1, null] => [1,null]", "[1.5] => !whole", "1 => !INTEGER[]"},
	} {
		for _, c := range cases {
			text, want, _ := strings.Cut(c, " => ")
			got := converted(NewConverter(Declared(typeNamed(t, sql))), cellsOf(text))[0]
			if reason, fails := strings.CutPrefix(want, "!"); got != want && (!fails || got[0] != '!' || !strings.Contains(got, reason)) {
				t.Errorf("%q as %s: got %s, want %s", text, sql, got, want)
			}
		}
	}
}

var kernelTypes = []string{"TINYINT", "INTEGER", "UINTEGER", "BIGINT", "DECIMAL(9,0)", "DECIMAL(4,1)", "DECIMAL(18,2)", "DECIMAL(38,18)", "DOUBLE", "FLOAT", "DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "BOOLEAN", "UUID"}

func checkKernels(t *testing.T, values ...string) {
	cells := cellsOf(values...)
	for _, sql := range kernelTypes {
		for i, locale := range []Locale{
			{}, {}, {Marks: DecimalPoint, Order: MonthFirst}, {Marks: DecimalComma, Order: DayFirst}, {Contested: true}, {AmbiguousPoint: true},
			{Order: MonthFirst, TimestampFormat: "%m/%d/%Y %I:%M:%S %p"}, {TimestampFormat: "%Y-%m-%d %H:%M:%f"},
		} {
			target := Target{Type: typeNamed(t, sql), Locale: locale, Declared: i > 0}
			slow := NewConverter(target)
			slow.kernel = nil
			fast := NewConverter(target)
			converted(fast, cellsOf(values[0])) // A first amount makes the kernel take money.
			got, want := converted(fast, cells), converted(slow, cells)
			for row := range got {
				if got[row] != want[row] {
					t.Fatalf("%q as %+v: the kernel gives %s, not %s", values[row], target, got[row], want[row])
				}
			}
		}
	}
}

func TestKernelsAgreeWithTheGeneralPath(t *testing.T) {
	r, values := seed.Random(t), make([]string, 10_000)
	for i := range values {
		values[i] = converttest.RandomValue(r)
	}
	checkKernels(t, values...)
}

// A kernel's first loop stops for good at an odd value, so these runs are short and mostly alike.
func TestKernelsAgreeOnRunsOfLikeValues(t *testing.T) {
	r := seed.Random(t)
	for i := range 900 {
		values, digits := make([]string, 4+r.IntN(6)), 1+r.IntN(17)
		for row := range values {
			n := r.Int64N(int64(powersOfTen[max(1, digits-r.IntN(3))])) * []int64{1, 1, -1}[r.IntN(2+i%2)]
			text := []byte([]string{
				fmt.Sprint(n), fmt.Sprintf("%d.%d", n, r.IntN(10)), fmt.Sprintf("%d.%02d", n, r.IntN(100)), fmt.Sprintf("%d,%02d", n, r.IntN(100)),
				fmt.Sprintf("%d-%02d-%02d", 1895+r.IntN(270), 1+r.IntN(12), 1+r.IntN(31)),
				fmt.Sprintf("%d.%0*d", n/1000, 1+r.IntN(14), r.IntN(1000)),
				fmt.Sprintf("%d-%02d-%02d%c%02d:%02d:%02d.%07d", 1895+r.IntN(270), 1+r.IntN(12), 1+r.IntN(29), " T"[r.IntN(2)],
					r.IntN(25), r.IntN(61), r.IntN(61), r.IntN(1e7))[:[]int{19, 21, 22, 23, 24, 25, 26, 16 + r.IntN(12)}[r.IntN(8)]],
			}[i%7])
			if r.IntN(10) == 0 {
				text[r.IntN(len(text))] = "00019-+.,/: TZ\xb0"[r.IntN(15)]
				text = text[r.IntN(2)*r.IntN(len(text)+1):]
			}
			values[row] = string(text)
		}
		checkKernels(t, values...)
	}
}

func TestMoneyKernelAgreesWithTheGeneralPath(t *testing.T) {
	r := seed.Random(t)
	for _, sign := range []string{"", "$", "€", "US$"} {
		values := []string{"(" + sign + "1)"}
		for range 1500 {
			values = append(values, converttest.AsMoney(r, converttest.RandomValue(r), sign))
		}
		checkKernels(t, values...)
	}
}

func TestAColumnHasOneCurrency(t *testing.T) {
	got := converted(NewConverter(Declared(typeNamed(t, "INTEGER"))), cellsOf("$1", "2", "€3", "R$4", "5 $"))
	if !slices.Equal([]string{got[0], got[1], got[4]}, []string{"1", "2", "5"}) || !strings.Contains(got[2], "another currency") || got[3] != got[2] {
		t.Errorf("got %q", got)
	}
}

func TestNullsDoNotDisturbTheirNeighbours(t *testing.T) {
	r := seed.Random(t)
	for _, sql := range append(kernelTypes, "SMALLINT", "VARCHAR", "JSON") {
		c, cells := NewConverter(Declared(typeNamed(t, sql))), &cell.Cells{}
		var want []string
		for share := 1 + r.IntN(20); cells.Len() < 500; {
			if value := []string{converttest.RandomValue(r), "NA", ""}[r.IntN(8)/6*(1+r.IntN(2))]; r.IntN(share+1) == 0 {
				cells.Append([]byte(value), cell.Plain)
				want = append(want, converted(c, cellsOf(value))[0])
			} else {
				cells.PadTo(cells.Len() + 1)
				want = append(want, "NULL")
			}
		}
		if got := converted(c, cells); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

func TestVectorNumeralsAgreeWithPortableOnes(t *testing.T) {
	r, cells := seed.Random(t), cellsOf("", "-", "-.", "1.", ".1", "00", "1..2", "1"+strings.Repeat("0", 14)+"."+strings.Repeat("0", 23)+"1")
	for range 100_000 {
		cells.Append([]byte(converttest.RandomValue(r)+strings.Repeat("0", r.IntN(20)*r.IntN(2))), cell.Plain)
	}
	got, want := make([]numeral, cells.Len()), make([]numeral, cells.Len())
	for _, mark := range []byte(".,") {
		plainNumerals(textOf(cells), cells.Spans, mark, got)
		plainNumeralsPortable(textOf(cells), cells.Spans, mark, want)
		for row := range got {
			if got[row] != want[row] && got[row].bad+want[row].bad < 2 {
				t.Fatalf("%q: got %+v, want %+v", cells.Text(row), got[row], want[row])
			}
		}
	}
}

func FuzzConvert(f *testing.F) {
	for _, text := range []string{"-1.250,50", "0.30000000000000004", "1.5e-07", "31/1/2025", "2025-03-01T09:00:00.5+09:00", "31 Jan 2025 1:05 PM"} {
		f.Add(text, "12")
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		checkKernels(t, a, a, a, b) // The assembly takes four values at a time.
		for _, sql := range []string{"INTERVAL", "UUID", "BLOB", "TIME", "FLOAT", "MAP(INTEGER, DATE)"} {
			converted(NewConverter(Declared(typeNamed(t, sql))), cellsOf(a, b))
		}
	})
}

func TestDoublesAgreeWithTheLibrary(t *testing.T) {
	r := seed.Random(t)
	for i := range 200_000 {
		w, exponent := r.Uint64()%powersOfTen[15+i%5]+1, r.IntN(2*maxPower)-maxPower
		if i%2 == 0 {
			n, _ := ParseNumber(fmt.Append(nil, math.Ldexp(r.Float64()+1, r.IntN(200)-100)), '.', "")
			w, exponent = n.mantissa.LowBits(), n.exponent
		}
		n, _ := ParseNumber(fmt.Appendf(nil, "%de%d", w, exponent), '.', "")
		got, gotFidelity := powers().nearestDouble(n.mantissa.LowBits(), n.exponent)
		if want, wantFidelity := n.floatSlowly(64); gotFidelity != unsure && (got != want || gotFidelity != wantFidelity) {
			t.Fatalf("%de%d: got %v (%d), want %v (%d)", w, exponent, got, gotFidelity, want, wantFidelity)
		}
	}
}
