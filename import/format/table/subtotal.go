package table

import (
	"bytes"
	"slices"

	"landfall/import/convert"
	"landfall/import/convert/cell"
	"landfall/import/format"
)

// A row that is not the last is a total if it has a label, and a number to the right of
// that which is the sum of a group of rows. A worker sees only its own block, so the
// first that meets a label reads the file again, in order, to find the totals for all.

const (
	labelCells  = 3  // A label is among this many of a row's first values.
	summedCells = 64 // Only this many columns are summed.
	mostLabels  = 64 // A group starts at most this many labelled rows away.

	// The search ends if it has found no total in this many rows, or labelled rows.
	searchedRows, searchedLabels = 100_000, 32
)

// judgeSubtotals makes the totals among the block's rows malformed, or skips them under skip_totals.
func (p *part) judgeSubtotals() error {
	f, o, filter := p.file, p.file.in.Options, &labels().filter
	if len(f.columns) < 2 || f.in.Reopen == nil || o.KeepsTotals() {
		return nil
	}
	for i := p.nextLabelled(p.skip, filter); i < p.end; i = p.nextLabelled(i+1, filter) {
		r := &p.Records[i]
		if r.Fault != "" || !p.hasLabel(*r) {
			continue
		}
		if f.search.Do(func() { f.totals, f.searchErr = findSubtotals(f.in) }); f.searchErr != nil {
			return f.searchErr
		}
		switch isCategory, found := f.totals[f.in.TrueLine(r.Line)]; {
		case !found:
		case o.SkipsTotals():
			p.skipTotal(r)
		case isCategory:
			f.toldOfTotals.Do(func() {
				f.in.Notice(f.in.Path + ": some rows are the totals of others, so a sum would count them twice; " +
					"set skip_totals = true to leave them out, or false to keep them with no notice")
			})
		default:
			r.Fault = "it looks like the total of other rows, not data; set skip_totals = true to skip such rows, or false to keep them"
		}
	}
	return nil
}

// nextLabelled returns the first record, from one on, that may have a label before its last cell.
// It sees every row, so it clears numbers by a byte at each end, and nearly all words by four.
func (p *part) nextLabelled(from int, filter *labelFilter) int {
	data, all, records := p.Data, p.Cells, p.Records[:p.end]
	for i := from; i < len(records); i++ {
		first, left := int(records[i].First), labelCells
		for at, last := first, first+int(records[i].Width)-1; at < last; at++ {
			s := all[at]
			if s.From == s.To {
				continue
			}
			if data[s.From] > '9' || data[s.To-1] > '9' {
				size := min(s.To-s.From, labelEnd)
				if filter.has(data[s.From:][:labelEnd], size) || filter.has(data[s.To-size:][:labelEnd], size) {
					return i
				}
			}
			if left--; left == 0 {
				break
			}
		}
	}
	return len(records)
}

// hasLabel reports whether one of a record's first values is a label.
func (p *part) hasLabel(r Record) bool {
	found, _ := firstLabel(int(r.Width), func(at int) []byte { return p.trimmed(r, at) })
	return found != noLabel
}

// firstLabel returns the first label among the first values of a row, and its column.
func firstLabel(width int, value func(at int) []byte) (label, int) {
	for at, left := 0, labelCells; at < width && left > 0; at++ {
		if text := value(at); len(text) > 0 {
			if found := labels().atEnd(text); found != noLabel {
				return found, at
			}
			left--
		}
	}
	return noLabel, 0
}

// skipTotal makes a record blank.
func (p *part) skipTotal(r *Record) {
	r.Width, r.Fault = 0, ""
	p.file.toldOfTotals.Do(func() { p.file.in.Notice(p.file.in.Path + ": skipped the rows that are totals") })
}

// findSubtotals returns the lines of a file's totals, and whether each is a category.
func findSubtotals(in format.Input) (map[int64]bool, error) {
	options := *in.Options
	options.SkipTotals = new(false)
	file, err := in.Reopen(&options)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var want format.Want
	for at := range min(len(file.Columns()), summedCells) {
		want.Columns = append(want.Columns, at)
	}
	s := newSubtotalSearch(len(want.Columns))
	for chunk, err := range format.Chunks(file, want) {
		if err != nil {
			return nil, err
		}
		for row, line := range chunk.Lines {
			if s.add(line, chunk.Text, row); s.isHopeless() {
				return nil, nil
			}
		}
	}
	s.endGroupsBelow()
	return s.found, nil
}

// sums has a sum for each column.
type sums []sum

// labelledRow is a row that may be a total.
type labelledRow struct {
	line    int64
	label   label
	column  int // of the label
	cells   [][]byte
	numbers []int // the columns right of the label that have one
	above   sums  // of the rows above it
}

// subtotalSearch reads rows in order. It keeps their running sums, and what those were wherever a group may start.
type subtotalSearch struct {
	found    map[int64]bool
	running  sums
	cells    [][]byte // of the row at hand
	lastLine int64
	labelled int // rows

	// A group that ends in a total starts at the top, or at one of these.
	afterGap, atName sums // the last blank line or heading, and the last change in the first column
	afterTotals      []sums
	name             []byte // in the first column

	// If the first row has a label, totals may stand above their groups. These rows are still in doubt.
	leads bool
	open  []labelledRow
}

func newSubtotalSearch(columns int) *subtotalSearch {
	return &subtotalSearch{
		found: map[int64]bool{}, cells: make([][]byte, columns),
		running: make(sums, columns), afterGap: make(sums, columns), atName: make(sums, columns),
	}
}

func (s *subtotalSearch) isHopeless() bool {
	awaitsEnd := s.leads && s.labelled == 1
	return len(s.found) == 0 && (s.labelled > searchedLabels || s.running[0].rows > searchedRows && !awaitsEnd)
}

func (s *subtotalSearch) add(line int64, columns []*cell.Cells, row int) {
	for at, cells := range columns {
		s.cells[at] = bytes.TrimSpace(cells.Text(row))
	}
	isFirst, afterGap := s.lastLine == 0, line > s.lastLine+1
	s.lastLine = line
	if r, ok := s.readLabelled(line); ok {
		s.leads = s.leads || isFirst
		if s.labelled++; s.judge(r) || s.leads {
			return
		}
	}
	if afterGap || !slices.ContainsFunc(s.cells[1:], func(text []byte) bool { return len(text) > 0 }) {
		copy(s.afterGap, s.running)
	}
	if name := s.cells[0]; len(name) > 0 && !bytes.Equal(name, s.name) {
		s.name = append(s.name[:0], name...)
		copy(s.atName, s.running)
	}
	for at, text := range s.cells {
		s.running[at].add(text)
	}
}

// readLabelled returns a copy of the row at hand, if it has a label and numbers.
func (s *subtotalSearch) readLabelled(line int64) (r labelledRow, ok bool) {
	if r.label, r.column = firstLabel(len(s.cells), func(at int) []byte { return s.cells[at] }); r.label == noLabel {
		return r, false
	}
	for at, text := range s.cells {
		if r.cells = append(r.cells, bytes.Clone(text)); at > r.column && classify(text) == convert.Numeral {
			r.numbers = append(r.numbers, at)
		}
	}
	r.line, r.above = line, slices.Clone(s.running)
	return r, len(r.numbers) > 0
}

// judge reports whether a row is the total of a group above it.
func (s *subtotalSearch) judge(r labelledRow) bool {
	s.endGroupsBelow()
	starts := append([]sums{make(sums, len(s.running)), s.afterGap, s.atName}, s.afterTotals...)
	isTotal := slices.ContainsFunc(starts, func(start sums) bool { return s.confirm(r, start) })
	if isTotal {
		s.afterTotals = append(s.afterTotals[max(0, len(s.afterTotals)-mostLabels):], r.above)
	} else if s.leads {
		if s.open = append(s.open, r); len(s.open) > mostLabels {
			s.open = slices.Delete(s.open, 1, 2) // The first may be the total of the whole file.
		}
	}
	return isTotal
}

// endGroupsBelow finds the rows in doubt that are the total of all the rows since.
func (s *subtotalSearch) endGroupsBelow() {
	s.open = slices.DeleteFunc(s.open, func(r labelledRow) bool { return s.confirm(r, r.above) })
}

// confirm notes a row as a total if one of its numbers is the sum of the rows since a start.
func (s *subtotalSearch) confirm(r labelledRow, start sums) bool {
	hasGaps := slices.ContainsFunc(r.cells, func(text []byte) bool { return len(text) == 0 })
	least := 2 // Two rows with the same number are no sign of a total, unless something else is.
	if hasGaps || r.label == certainLabel || len(s.found) > 0 {
		least = 1
	}
	var summed []int
	for _, at := range r.numbers {
		if group := s.running[at].since(start[at]); group.terms >= least && group.equals(r.cells[at]) {
			summed = append(summed, at)
		}
	}
	if len(summed) > 0 {
		s.found[r.line] = r.label == wordLabel && !hasGaps && r.hasKey(summed)
	}
	return len(summed) > 0
}

// hasKey reports whether a row says what it is about besides its label, as "Norway,Total,2020,5.4"
// does. Statistics list a category in this way, and their readers want the row.
func (r labelledRow) hasKey(summed []int) bool {
	for at, text := range r.cells {
		if at != r.column && !slices.Contains(summed, at) && (!slices.Contains(r.numbers, at) || isYear(text)) {
			return true
		}
	}
	return false
}
