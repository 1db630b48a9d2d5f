package table

import (
	"cmp"
	"slices"

	"landfall/import/convert"
)

// The header is the first line, unless a later one starts a table and all that
// stands above it is a preamble. A preamble is made of notes, which cannot be the
// header of that table, and of blocks that a blank line parts from a wider table.
// Where the lines above could be either, the file has two readings and is refused.

// verdict is what the lines above a candidate are. Of several, the greatest counts.
type verdict uint8

const (
	preamble verdict = iota
	either
	theTable
)

// findHeader returns the position of the header among the head's rows, and of a
// later line that could be the header as well, or 0.
func (h *head) findHeader() (top, rival int) {
	if h.options.Skip != nil || !h.hasHeader() {
		return 0, 0
	}
	if at := h.findKnownHeader(); at >= 0 {
		return at, 0
	}
	reach := h.reach(0)
	for at := max(1, h.comments-1); at+h.upper < len(h.rows); at++ {
		if !h.afterGap(at) && h.isPlainRow(at, top, reach) {
			continue
		}
		c, ok := h.candidateAt(at)
		if !ok || slices.Equal(h.foldedCells(h.rows[at]), h.foldedCells(h.rows[top])) { // It may be the header again.
			continue
		}
		switch v := c.weigh(top); {
		case v == preamble && !c.isData:
			top, rival, reach = at, 0, h.reach(at)
		case v != theTable && h.upper == 0:
			rival = cmp.Or(rival, at)
		}
	}
	return top, rival
}

// reach returns how many cells a line names, or 0 if it reads like a note.
func (h *head) reach(at int) int {
	if r := h.rows[at]; r.Fault == "" && !h.isProse(r) && (h.filled(r) > 1 || r.Width == 1) {
		return h.used(h.headerRow(at))
	}
	return 0
}

// isPlainRow reports whether a line fits under the header at top, which reaches so far, and
// has no more values. That rules out most lines without a look at what they hold.
func (h *head) isPlainRow(at, top, reach int) bool {
	const titleLines = 3 // that may stand directly above a table of one column
	r := &h.rows[at]
	if reach == 1 {
		return r.Width == 1 && h.rows[min(at+1, len(h.rows)-1)].Width == 1 && at-top > titleLines
	}
	return reach > 1 && h.upper == 0 && h.fits(*r, h.headerRow(top)) && (reach >= int(r.Width) || reach >= h.used(*r))
}

// findKnownHeader returns the first line that has the names of the table's columns, or -1.
// It does not pass over lines that could be rows of that table.
func (h *head) findKnownHeader() int {
	for at := 0; len(h.known) > 0 && at+h.upper < len(h.rows); at++ {
		if !h.isKnown(at) {
			continue
		}
		for above := at - 1; above >= 0 && !h.afterGap(above+1); above-- {
			r := h.rows[above]
			isNote := h.isProse(r) || h.filled(r) == 1 && (len(h.known) > 1 || h.isPhrase(r) || at == 1)
			if !isNote && h.used(r) == h.used(h.rows[at]) || h.sharesName(r, h.rows[at]) {
				return -1
			}
		}
		return at
	}
	return -1
}

// candidate is a line that could be a header, with the signs that it is one.
type candidate struct {
	*head
	at     int
	header Record          // the last of its rows, if it has several
	below  []Record        // its rows, up to the next blank line
	width  int             // up to its last name
	kinds  []convert.Class // of its columns

	gap    bool // a blank line is above it
	typed  bool // it has names over columns of figures
	isData bool // it has figures over them, so it may be a row
}

// candidateAt reports whether a line starts a table: it differs from the line
// above it, it names half of its columns or more, and most rows below fit it.
func (h *head) candidateAt(at int) (c candidate, ok bool) {
	line := h.rows[at]
	gap := h.afterGap(at)
	if !gap && h.goesOn(at) || line.Fault != "" || h.isSentence(line) || h.isLabelled(line) {
		return c, false
	}
	c = candidate{head: h, at: at, gap: gap}
	c.header = h.headerRow(at + h.upper)
	rows := h.block(at + h.upper + 1)
	c.below, c.width = h.fitting(rows, c.header), h.used(c.header)
	if 2*len(c.below) < len(rows) || len(rows) == 0 && !c.gap || 2*h.filled(c.header) < h.span(append(rows, c.header)) {
		return c, false
	}
	c.kinds = h.classes(c.below, c.width)
	c.typed = h.namesFigures(c.header, c.kinds)
	c.isData = !h.headerIsSure() && h.mayBeData(c.header, c.below)
	return c, (c.typed || !h.isComment(line)) && (c.typed || c.gap || h.upper == 0)
}

// goesOn reports whether a line just continues from the one above.
func (h *head) goesOn(at int) bool {
	line, above, next := h.rows[at], h.rows[at-1], h.rows[at+1:min(at+4+h.upper, len(h.rows))]
	switch {
	case line.Width != above.Width || h.isProse(above):
		return false
	case h.used(above) == 1 && (h.used(line) > 1 || len(next) > 0 && h.used(next[0]) > 1):
		return h.hasFigure(above) && h.hasFigure(line)
	default: // Only names over figures could stand out here.
		return h.used(above) > 1 && h.filled(above) >= h.filled(line) || h.hasFigure(line) || !slices.ContainsFunc(next, h.hasFigure)
	}
}
