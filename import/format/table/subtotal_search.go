package table

import (
	"bytes"
	"slices"

	"landfall/import/convert"
	"landfall/import/convert/cell"
	"landfall/import/format"
)

const (
	summedCells = 64   // Only this many columns are summed.
	mostLabels  = 64   // A group starts at most this many labelled rows away.
	mostNames   = 1024 // Only this many unmatched labels are remembered.

	// The search ends if it has found no total in this many rows, or labelled rows.
	searchedRows, searchedLabels = 100_000, 32
)

// rowKind is what the search has found a labelled row to be.
type rowKind uint8

const (
	ordinaryRow rowKind = iota
	totalRow
	categoryRow // It has the sums of other rows, but is otherwise as full as they are.
)

// findSubtotals returns the rows of a file that are not ordinary, by their lines.
func findSubtotals(in format.Input) (map[int64]rowKind, error) {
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
	// A first row with a label may be a row like any other, or show that totals lead their groups. Both are tried.
	found := map[int64]rowKind{}
	trailing, leading := newSubtotalSearch(len(want.Columns), found), newSubtotalSearch(len(want.Columns), found)
	leading.leads = true
	for chunk, err := range format.Chunks(file, want) {
		if err != nil {
			return nil, err
		}
		for row, line := range chunk.Lines {
			if trailing.add(line, chunk.Text, row); trailing.startsLabelled {
				leading.add(line, chunk.Text, row)
			}
			if trailing.isHopeless() {
				return nil, nil
			}
		}
	}
	leading.endGroupsBelow()
	return found, nil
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
	found          map[int64]rowKind
	running        sums
	cells          [][]byte         // of the row at hand
	optional       []bool           // which columns some ordinary row has left empty
	unmatched      map[string]int64 // by label, the first line on which it was not the total of rows above
	lastLine       int64
	labelled       int // rows
	startsLabelled bool

	// A group that ends in a total starts at the top, or at one of these.
	afterGap, atName sums // the last blank line or heading, and the last change in the first column
	afterTotals      []sums
	name             []byte // in the first column

	leads bool          // Totals may stand above their groups, so no labelled row is summed.
	open  []labelledRow // those that may yet be the total of the rows below them
}

func newSubtotalSearch(columns int, found map[int64]rowKind) *subtotalSearch {
	return &subtotalSearch{
		found: found, cells: make([][]byte, columns), optional: make([]bool, columns), unmatched: map[string]int64{},
		running: make(sums, columns), afterGap: make(sums, columns), atName: make(sums, columns),
	}
}

func (s *subtotalSearch) isHopeless() bool {
	awaitsEnd := s.startsLabelled && s.labelled == 1
	return len(s.found) == 0 && (s.labelled > searchedLabels || s.running[0].rows > searchedRows && !awaitsEnd)
}

func (s *subtotalSearch) add(line int64, columns []*cell.Cells, row int) {
	for at, cells := range columns {
		s.cells[at] = bytes.TrimSpace(cells.Text(row))
	}
	isFirst, afterGap := s.lastLine == 0, line > s.lastLine+1
	s.lastLine = line
	r, isLabelled := s.readLabelled(line)
	if isLabelled {
		s.startsLabelled = s.startsLabelled || isFirst
		if s.labelled++; s.judge(r) || s.leads {
			return
		}
	}
	isHeading := !slices.ContainsFunc(s.cells[1:], func(text []byte) bool { return len(text) > 0 })
	if afterGap || isHeading {
		copy(s.afterGap, s.running)
	}
	if name := s.cells[0]; len(name) > 0 && !bytes.Equal(name, s.name) {
		s.name = append(s.name[:0], name...)
		copy(s.atName, s.running)
	}
	for at, text := range s.cells {
		s.running[at].add(text)
		s.optional[at] = s.optional[at] || len(text) == 0 && !isHeading && !isLabelled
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
	if slices.ContainsFunc(starts, func(start sums) bool { return s.confirm(r, start) }) {
		s.afterTotals = append(s.afterTotals[max(0, len(s.afterTotals)-mostLabels):], r.above)
		return true
	}
	if label := string(r.cells[r.column]); r.label == partLabel && s.unmatched[label] == 0 && len(s.unmatched) < mostNames {
		s.unmatched[label] = r.line
	}
	if s.leads {
		if s.open = append(s.open, r); len(s.open) > mostLabels {
			s.open = slices.Delete(s.open, 1, 2) // The first may be the total of the whole file.
		}
	}
	return false
}

// isName reports whether a row's label has stood on an ordinary row before, as that of a shop called Total Wine would.
func (s *subtotalSearch) isName(r labelledRow) bool {
	first, seen := s.unmatched[string(r.cells[r.column])]
	return seen && first < r.line && s.found[first] == ordinaryRow
}

// endGroupsBelow finds the rows in doubt that are the total of all the rows since.
func (s *subtotalSearch) endGroupsBelow() {
	s.open = slices.DeleteFunc(s.open, func(r labelledRow) bool { return s.confirm(r, r.above) })
}

// confirm notes a row as a total if it has the sums of the rows since a start. Numbers can agree
// by chance, so a weak label or a group of one row needs a further sign.
func (s *subtotalSearch) confirm(r labelledRow, start sums) bool {
	var summed []int
	terms := 0
	for _, at := range r.numbers {
		if group := s.running[at].since(start[at]); group.equals(r.cells[at]) {
			summed, terms = append(summed, at), max(terms, group.terms)
		}
	}
	allSummed, lacksCell := len(summed) == len(r.numbers), false
	for at, text := range r.cells {
		lacksCell = lacksCell || len(text) == 0 && !s.optional[at]
	}
	marked := lacksCell || r.label == certainLabel || len(s.name) > 0 && bytes.HasPrefix(r.cells[r.column], append(s.name, ' '))
	isTotal := terms > 1 && (allSummed || marked || r.label == wordLabel) ||
		terms == 1 && allSummed && (marked || r.label == wordLabel && len(s.found) > 0)
	if !isTotal || !lacksCell && s.isName(r) {
		return false
	}
	if s.found[r.line] = totalRow; !marked && r.hasKey(summed) {
		s.found[r.line] = categoryRow
	}
	return true
}

// hasKey reports whether a row says what it is about besides its label, as "Norway,Total,2020,5.4"
// does. Statistics list a category in this way, and their readers want the row.
func (r labelledRow) hasKey(summed []int) bool {
	for at, text := range r.cells {
		if len(text) > 0 && at != r.column && !slices.Contains(summed, at) && (!slices.Contains(r.numbers, at) || isYear(text)) {
			return true
		}
	}
	return false
}
