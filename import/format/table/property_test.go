package table_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"landfall/import/format"
	"landfall/import/format/csv"
	"landfall/import/format/table"
	"landfall/spec/seed"
)

type line = []string

// report is a table with the lines that people put around one.
type report struct {
	lines              []line
	data               []string // the table's rows, with | between values
	delim              string   // empty for a worksheet
	padded             bool     // every line has as many separators as the widest, as a spreadsheet saves it
	columns, blockSize int
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func above(r *rand.Rand) []line {
	title := line{pick(r, "Sales of March", "Staff list", "Quarterly report 2025")}
	return pick(r, nil, nil,
		[]line{title},
		[]line{title, {}},
		[]line{{"Report"}, {}},
		[]line{title, {"Printed by the shop"}, {}},
		[]line{title, {}, {"Amounts in euros"}, {}},
		[]line{{"Report:", "Sales"}, {"Exported:", "2025-03-01"}, {}},
		[]line{{"Account", "12345"}, {"Currency", "EUR"}, {}},
		[]line{title, {"Bank", "Nordbank"}, {"Account", "12345"}, {"Opened", "2020-01-05"}, {}},
		slices.Repeat([]line{{"# a note on the method"}}, pick(r, 1, 3, 90)),
	)
}

func below(r *rand.Rand, total line) []line {
	return pick(r, nil, nil,
		[]line{{}, {"Figures are provisional"}},
		[]line{{}, {"Source: our own survey"}, {"All rights are reserved"}, {}, {"Page 1 of 1"}},
		[]line{{}, {"Balance", "Amount"}, {"Closing", "2058.80"}},
		[]line{{}, {"Measure", "Least", "Most", "Mean", "Count", "Nulls"}, {"n", "1", "9", "5", "3", "0"}, {"m", "2", "8", "4", "3", "1"}},
		[]line{total},
		[]line{{}, total},
		[]line{total, {}, {"End of the report"}},
	)
}

func newReport(r *rand.Rand) report {
	p := report{delim: pick(r, ",", ",", ";", "\t", ""), padded: r.IntN(2) == 0, blockSize: pick(r, 1, 900, 1<<16)}
	kinds := []string{"name", "city", "qty", "price", "day"}
	r.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	kinds = kinds[:1+r.IntN(len(kinds))]
	p.columns, p.lines = len(kinds), append(above(r), slices.Clone(kinds))
	if len(kinds) > 2 && r.IntN(6) == 0 {
		p.lines[len(p.lines)-1][len(kinds)-1] = ""
	}
	sum := 0
	for i := range pick(r, 3, 5, 12, 200) {
		row := make(line, len(kinds))
		for at, kind := range kinds {
			n := 10 + r.IntN(18)
			row[at] = map[string]string{
				"name": pick(r, "Ada", "Bo Lind", "Cy"), "city": pick(r, "Oslo", "New York"),
				"qty": strconv.Itoa(n), "price": fmt.Sprintf("$%d.50", n), "day": fmt.Sprintf("01/%d/25", n),
			}[kind]
			if at > 1 && i > 0 && r.IntN(8) == 0 {
				row[at] = ""
			} else if kind == "qty" {
				sum += n
			}
		}
		if i > 1 && r.IntN(25) == 0 {
			p.lines = append(p.lines, nil)
		}
		p.lines, p.data = append(p.lines, row), append(p.data, strings.TrimRight(strings.Join(row, "|"), "|"))
	}
	var total line
	if at := slices.Index(kinds, "qty"); at > 0 && at < len(kinds)-1 {
		total = make(line, len(kinds))
		total[0], total[at] = pick(r, "Total", "SUMME:", "合計", "Total of March", ""), strconv.Itoa(sum)
	}
	p.lines = append(p.lines, below(r, total)...)
	return p
}

func (p report) String() string {
	widest := len(slices.MaxFunc(p.lines, func(a, b line) int { return len(a) - len(b) }))
	var text strings.Builder
	for _, l := range p.lines {
		if p.padded {
			l = append(slices.Clip(l), make(line, widest-len(l))...)
		}
		text.WriteString(strings.Join(l, p.delim+map[bool]string{true: "|"}[p.delim == ""]) + "\n")
	}
	return text.String()
}

func (p report) excerpt() string {
	text := p.String()
	if len(text) > 400 {
		return text[:200] + "…" + text[len(text)-200:]
	}
	return text
}

// sheet gives lines as a worksheet does.
type sheet struct {
	lines []line
	read  int64
}

func (s *sheet) Close() error { return nil }

func (s *sheet) Next() (row table.Row, err error) {
	if s.read++; int(s.read) > len(s.lines) {
		return row, io.EOF
	}
	row.Line, row.Raw = s.read, []byte(strings.Join(s.lines[s.read-1], ","))
	for _, text := range s.lines[s.read-1] {
		row.Cells = append(row.Cells, []byte(text))
	}
	return row, nil
}

func (p report) open(options *format.Options, first bool) (format.File, error) {
	text := strings.NewReader(p.String())
	in := format.Input{
		Context: context.Background(), Options: options, Stream: text, Local: io.NewSectionReader(text, 0, text.Size()),
		BlockSize: p.blockSize, Notice: func(string) {},
	}
	if first {
		in.TrueLine = func(line int64) int64 { return line }
		in.Reopen = func(options *format.Options) (format.File, error) { return p.open(options, false) }
	}
	if p.delim == "" {
		return table.OpenRows(in, &sheet{lines: p.lines})
	}
	return csv.Format.Open(in)
}

// read returns the rows that land, or the first error or malformed record.
func (p report) read(options format.Options) (rows []string, err error) {
	file, err := p.open(&options, true)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var want format.Want
	for at := range file.Columns() {
		want.Columns = append(want.Columns, at)
	}
	var fault error
	err = format.EachChunk(file, want, func(chunk *format.Chunk) {
		if len(chunk.Faults) > 0 && fault == nil {
			fault = errors.New(chunk.Faults[0].Message)
		}
		for row := range chunk.Lines {
			var values []string
			for _, cells := range slices.Concat(chunk.Text, chunk.Unnamed) {
				values = append(values, string(cells.Text(row)))
			}
			rows = append(rows, strings.TrimRight(strings.Join(values, "|"), "|"))
		}
	})
	return rows, errors.Join(err, fault)
}

var hint = regexp.MustCompile(`(skip|footer) = (\d+)`)

// followsHints reports whether the options that the errors name lead to the table's rows.
func (p report) followsHints(options format.Options, steps int) bool {
	rows, err := p.read(options)
	if err == nil || steps == 0 {
		return err == nil && slices.Equal(rows, p.data)
	}
	return slices.ContainsFunc(hint.FindAllStringSubmatch(err.Error(), -1), func(option []string) bool {
		next := options
		if n, _ := strconv.Atoi(option[2]); option[1] == "skip" {
			next.Skip, next.Header = &n, new(true)
		} else {
			next.Footer = &n
		}
		return p.followsHints(next, steps-1)
	})
}

// holdsInOrder is all that can be asked of one column, where a title or a note may pass for a value.
func holdsInOrder(rows, data []string) bool {
	for _, row := range rows {
		if len(data) > 0 && row == data[0] {
			data = data[1:]
		}
	}
	return len(data) == 0
}

func TestEveryRowLandsOrTheReadFails(t *testing.T) {
	const reports = 1500
	r, landed, failures := seed.Random(t), 0, 0
	for range reports {
		p := newReport(r)
		rows, err := p.read(format.Options{})
		switch {
		case err == nil && !slices.Equal(rows, p.data) && (p.columns != 1 || !holdsInOrder(rows, p.data)):
			t.Errorf("%s\nlanded %d rows for %d: %.60q", p.excerpt(), len(rows), len(p.data), rows[:min(len(rows), 8)])
			failures++
		case err == nil:
			landed++
		case p.columns > 1 && !p.followsHints(format.Options{}, 3):
			t.Errorf("%s\nfollowing the hints does not mend: %v", p.excerpt(), err)
			failures++
		}
		if failures > 12 {
			t.FailNow()
		}
	}
	if landed < reports/2 {
		t.Errorf("only %d of %d reports were read without options", landed, reports)
	}
}

// newGroupedReport has a subtotal for each group, above or below it, and shops whose names only look like one.
func newGroupedReport(r *rand.Rand) report {
	p := report{delim: pick(r, ",", ";", "\t", ""), blockSize: pick(r, 1, 900, 1<<16), lines: []line{{"region", "shop", "qty", "cost"}}}
	leads, style := r.IntN(4) == 0, r.IntN(3)
	for group := range 2 + r.IntN(4) {
		region, qty, cost := fmt.Sprint("Region", group), 0, 0
		var rows []line
		for range pick(r, 1, 2, 7, 150) {
			row, amount := line{region, "Aldi", strconv.Itoa(1 + r.IntN(2)), ""}, r.IntN(1e8)
			if !leads && r.IntN(20) == 0 {
				row[1] = "Total Wine"
			}
			row[3], qty, cost = strconv.Itoa(amount), qty+int(row[2][0]-'0'), cost+amount
			rows, p.data = append(rows, row), append(p.data, strings.Join(row, "|"))
		}
		total := append([]line{{region + " Total", ""}, {"", "Subtotal"}, {"SUMME:", ""}}[style], strconv.Itoa(qty), strconv.Itoa(cost))
		if leads {
			p.lines = slices.Concat(p.lines, []line{total}, rows)
		} else {
			p.lines = slices.Concat(p.lines, rows, []line{total})
		}
	}
	return p
}

func TestSubtotalsNeverLandAndRowsDo(t *testing.T) {
	r := seed.Random(t)
	for range 200 {
		p := newGroupedReport(r)
		if _, err := p.read(format.Options{}); err == nil || !strings.Contains(err.Error(), "total") {
			t.Fatalf("%s\nwas read without options: %v", p.excerpt(), err)
		}
		if rows, err := p.read(format.Options{SkipTotals: new(true)}); err != nil || !slices.Equal(rows, p.data) {
			t.Fatalf("%s\nlanded %d rows for %d: %v", p.excerpt(), len(rows), len(p.data), err)
		}
	}
}
