package convert

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"landfall/import/convert/cell"
	"landfall/lake/column"
	"landfall/lake/column/spell"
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
			texts[row] = spell.Text(b.Type, values, row)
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
		},
		"UBIGINT":        {"18446744073709551615 => 18446744073709551615", "18446744073709551616 => !range", "-1 => !range"},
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

// randomValue returns a number or date in some spelling, now and then with a byte changed.
func randomValue(r *rand.Rand) string {
	digits := func(most int) string { return strconv.FormatUint(r.Uint64()%powersOfTen[1+r.IntN(most)], 10) }
	sign := []string{"", "", "-"}[r.IntN(3)]
	at := time.Unix(r.Int64N(9e9)-3e9, r.Int64N(1e6)*1000).In(time.FixedZone("", (r.IntN(48)-24)*1800))
	text := []byte([]string{
		sign + digits(19), sign + digits(2) + "00000000000000000", sign + digits(5), sign + digits(5) + "." + digits(3), sign + digits(12) + "." + digits(19), "0.000" + digits(19),
		digits(3) + "," + digits(3), digits(3) + ".123," + digits(2), digits(2) + ",345,678." + digits(2),
		fmt.Sprint(r.NormFloat64()), fmt.Sprintf("%.*e", r.IntN(19), r.NormFloat64()*1e9), "true", "False",
		at.Format(time.DateOnly), at.Format(time.DateTime), at.Format(time.RFC3339Nano), at.UTC().Format(time.RFC3339),
		at.Format("02/01/2006"), at.Format("1/2/2006"), at.Format("2.1.2006 15:04:05"), at.Format("01/02/2006 15:04:05.000-07"),
		at.Format("2006/01/02"), at.Format("2 Jan 2006"), strings.ToUpper(at.Format("02-Jan-2006 3:04PM")), at.Format("02-01-2006 15:04"),
		at.Format("1/2/2006 03:04:05 PM"), at.Format("2006-01-02T15:04:05-0700"), at.UTC().Format("2006-01-02 15:04:05.000 MST"),
		at.Format(time.TimeOnly), at.Format("3:04"), at.Format("15:04:05.000 -07:00"), fmt.Sprint(float32(r.NormFloat64())),
		allBoolWords[r.IntN(len(allBoolWords))], fmt.Sprintf("%08x-%04x-4000-a000-%012X", r.Uint32(), r.IntN(1<<16), r.Uint32()),
	}[r.IntN(34)])
	if r.IntN(4) == 0 {
		const noise = "0123456789-+.,:/ eT\x00\x14\xb0"
		text[r.IntN(len(text))] = noise[r.IntN(len(noise))]
		text = text[:len(text)-r.IntN(min(2, len(text)))]
	}
	return string(text)
}

var kernelTypes = []string{"TINYINT", "INTEGER", "UINTEGER", "BIGINT", "DECIMAL(9,0)", "DECIMAL(4,1)", "DECIMAL(18,2)", "DECIMAL(38,18)", "DOUBLE", "FLOAT", "DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "BOOLEAN", "UUID"}

func checkKernels(t *testing.T, values ...string) {
	cells := cellsOf(values...)
	for _, sql := range kernelTypes {
		for i, reading := range []Reading{
			{}, {}, {Marks: DecimalPoint, Order: MonthFirst}, {Marks: DecimalComma, Order: DayFirst}, {Contested: true}, {AmongCommas: true},
			{Order: MonthFirst, TimestampFormat: "%m/%d/%Y %I:%M:%S %p"}, {TimestampFormat: "%Y-%m-%d %H:%M:%f"},
		} {
			target := Target{Type: typeNamed(t, sql), Reading: reading, Declared: i > 0}
			slow := NewConverter(target)
			slow.kernel = nil
			got, want := converted(NewConverter(target), cells), converted(slow, cells)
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
		values[i] = randomValue(r)
	}
	checkKernels(t, values...)
}

// A kernel's first loop stops for good at an odd value, so these runs are short and mostly alike.
func TestKernelsAgreeOnRunsOfLikeValues(t *testing.T) {
	r := seed.Random(t)
	for i := range 600 {
		values, digits := make([]string, 4+r.IntN(6)), 1+r.IntN(17)
		for row := range values {
			n := r.Int64N(int64(powersOfTen[max(1, digits-r.IntN(3))])) * []int64{1, 1, -1}[r.IntN(2+i%2)]
			text := []byte([]string{
				fmt.Sprint(n), fmt.Sprintf("%d.%d", n, r.IntN(10)), fmt.Sprintf("%d.%02d", n, r.IntN(100)), fmt.Sprintf("%d,%02d", n, r.IntN(100)),
				fmt.Sprintf("%d-%02d-%02d", 1895+r.IntN(270), 1+r.IntN(12), 1+r.IntN(31)),
			}[i%5])
			if r.IntN(10) == 0 {
				text[r.IntN(len(text))] = "00019-+.,/: \xb0"[r.IntN(13)]
				text = text[r.IntN(2)*r.IntN(len(text)+1):]
			}
			values[row] = string(text)
		}
		checkKernels(t, values...)
	}
}

func TestNullsDoNotDisturbTheirNeighbours(t *testing.T) {
	r := seed.Random(t)
	for _, sql := range append(kernelTypes, "SMALLINT", "VARCHAR", "JSON") {
		c, cells := NewConverter(Declared(typeNamed(t, sql))), &cell.Cells{}
		var want []string
		for share := 1 + r.IntN(20); cells.Len() < 500; {
			if value := []string{randomValue(r), "NA", ""}[r.IntN(8)/6*(1+r.IntN(2))]; r.IntN(share+1) == 0 {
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
		cells.Append([]byte(randomValue(r)+strings.Repeat("0", r.IntN(20)*r.IntN(2))), cell.Plain)
	}
	got, want := make([]numeral, cells.Len()), make([]numeral, cells.Len())
	for _, mark := range []byte(".,") {
		plainNumerals(textOf(cells.Data), cells.Spans, mark, got)
		plainNumeralsPortable(textOf(cells.Data), cells.Spans, mark, want)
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
		checkKernels(t, a, b)
		checkGuess(t, Inferred(Reading{}), []string{a, b}, 1)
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
			n, _ := parseNumber(fmt.Append(nil, math.Ldexp(r.Float64()+1, r.IntN(200)-100)), '.', "")
			w, exponent = n.mantissa.LowBits(), n.exponent
		}
		n, _ := parseNumber(fmt.Appendf(nil, "%de%d", w, exponent), '.', "")
		got, gotFidelity := powers().nearestDouble(n.mantissa.LowBits(), n.exponent)
		if want, wantFidelity := n.floatSlowly(64); gotFidelity != unsure && (got != want || gotFidelity != wantFidelity) {
			t.Fatalf("%de%d: got %v (%d), want %v (%d)", w, exponent, got, gotFidelity, want, wantFidelity)
		}
	}
}

func surveyOf(prior Target, values ...string) *Survey {
	s := NewSurvey(prior, prior.Reading)
	s.Add(cellsOf(values...), 0, []int64{1})
	return s
}

func TestInference(t *testing.T) {
	for values, want := range map[string]string{
		"true|FALSE": "BOOLEAN", "true|1": "VARCHAR", "1|-9223372036854775808|NA": "BIGINT", "NA|": "VARCHAR",
		"1|2.50": "DECIMAL(18,2)", "1.234": "DECIMAL(18,3)", "123456789012345678|0.5": "DECIMAL(38,1)",
		"0.12345": "DOUBLE", "1e3": "DOUBLE", "1.5|NaN": "DOUBLE", "0.30000000000000004": "DOUBLE",
		"0.1234567890123456789": "DECIMAL(38,19)", "9007199254740993|0.00001": "DECIMAL(38,5)", "9007199254740993|1e300": "VARCHAR",
		"0042|1": "VARCHAR", "+4712345678": "VARCHAR", "9223372036854775808": "VARCHAR", "4.2|4.2.7": "VARCHAR",
		"1,234": "VARCHAR", "1,234|1,5": "DECIMAL(18,3)", "1,234|1.5": "DECIMAL(18,1)", "1.234|1.234.567": "BIGINT",
		"1.5|1,5": "VARCHAR", "1 250,50": "DECIMAL(18,2)", "1,2,3": "VARCHAR", "1.741e+08|2,5": "VARCHAR",
		"192.168.100.200": "VARCHAR", "192.168.100.200|1.5": "VARCHAR", "192.168.100.200|1.500.000": "BIGINT",
		"2025-01-31|2025/01/31|31 Jan 2025|31.01.2025": "DATE", "03/04/2025": "VARCHAR", "03/04/2025|13/04/2025": "DATE",
		"13/04/2025|04/13/2025": "VARCHAR", "2025-02-30": "VARCHAR", "09:00:00": "TIME", "2025-01-31|2025-01-31 09:00": "TIMESTAMP",
		"2025-01-31T09:00:00Z": "TIMESTAMPTZ", "2025-01-31T09:00:00Z|2025-01-31 09:00:00": "VARCHAR", "2025-01-31 09:00:00.123456789": "VARCHAR",
	} {
		if got := surveyOf(Inferred(Reading{}), strings.Split(values, "|")...).Conclude().Type.String(); got != want {
			t.Errorf("%s: got %s, want %s", values, got, want)
		}
	}
}

func TestAKnownNumberWidensOnlyIfItMust(t *testing.T) {
	for _, c := range [][3]string{
		{"BIGINT", "12.0", "BIGINT"}, {"BIGINT", "10.5|ten", "DECIMAL(18,1)"}, {"BIGINT", "0042|ten", "BIGINT"},
		{"BIGINT", "1.200|2,5", "DECIMAL(18,1)"}, {"BIGINT", "1,234", "BIGINT"}, {"DECIMAL(18,1)", "2,55", "DECIMAL(18,1)"},
		{"DECIMAL(18,2)", "1.5", "DECIMAL(18,2)"}, {"DECIMAL(18,2)", "0.123456", "DOUBLE"}, {"DECIMAL(18,2)", "12345678901234567", "DECIMAL(38,2)"},
		{"DOUBLE", "1.5|0.1234567890123456789", "DECIMAL(38,19)"}, {"BIGINT", "9007199254740993|1e300", "BIGINT"},
	} {
		if got := surveyOf(Target{Type: typeNamed(t, c[0])}, strings.Split(c[1], "|")...).Conclude().Type.String(); got != c[2] {
			t.Errorf("%s with %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

// checkGuess requires that a guess from the first values stands only if all
// values lead to it, and that an inferred type holds them all.
func checkGuess(t *testing.T, prior Target, values []string, sampled int) {
	sample, exact := surveyOf(prior, values[:sampled]...), surveyOf(prior, values...).Conclude()
	guess := sample.Guess()
	converted(guess, cellsOf(values...))
	if !sample.Undecided() && !guess.Surprised() && !guess.target.Equal(exact) {
		t.Fatalf("%q: the guess %+v stood, but all values give %+v", values, guess.target, exact)
	}
	failed := func(text string) bool { return strings.HasPrefix(text, "!it") }
	if got := converted(NewConverter(exact), cellsOf(values...)); prior.Open && !prior.Declared && exact.Type.Kind != column.Varchar && slices.ContainsFunc(got, failed) {
		t.Fatalf("%q as %+v: %q", values, exact, got)
	}
}

func TestAWrongGuessIsAlwaysNoticed(t *testing.T) {
	r := seed.Random(t)
	priors := []Target{Inferred(Reading{}), Inferred(Reading{}), Inferred(Reading{AmongCommas: true}), Declared(column.Double.Type()), Declared(column.Timestamp.Type()), {Type: column.Int64.Type()}}
	for i := range 50_000 {
		checkGuess(t, priors[i%len(priors)], []string{randomValue(r), randomValue(r), randomValue(r)}[:2+i%2], 1)
	}
}
