package table

import (
	"slices"
	"strings"

	"landfall/import/convert/cell"
	"landfall/import/format"
)

// HeadRows is how many rows are looked at to find the header, not counting comments at the top.
const HeadRows = 64

// head is the first rows of a table that are not blank.
type head struct {
	*Block
	options *format.Options
	known   map[string]bool // the folded names of the table's present columns
	rows    []Record

	padded   bool  // rows have no separators to count, so they may have any number of cells
	upper    int   // how many rows of the header stand above its last
	comments int   // how many rows at the top start with #
	spacing  int64 // how many blank lines follow every row, as in a file with doubled line ends
}

func newHead(b *Block, in format.Input, padded bool, footer int) *head {
	h := &head{Block: b, options: in.Options, known: in.Known, padded: padded, upper: max(in.Options.HeaderRows, 1) - 1}
	h.rows = b.headRows[:0]
	for _, r := range b.Records {
		if len(h.rows) == h.comments+HeadRows+footer {
			break
		}
		if b.Blank(r) {
			continue
		}
		if len(h.rows) == h.comments && b.startsWithHash(r) {
			h.comments++
		}
		h.rows = append(h.rows, r)
	}
	if b.headRows = h.rows; b.Last {
		h.rows = h.rows[:max(len(h.rows)-footer, min(1+h.upper, len(h.rows)))]
	}
	h.rows = h.rows[:min(len(h.rows), h.comments+HeadRows)]
	for at := 1; len(h.rows) > 2 && at < len(h.rows) && (at == 1 || h.spacing > 0); at++ {
		if blank := b.blankLines(h.rows[at-1], h.rows[at]); at == 1 || blank < h.spacing {
			h.spacing = blank
		}
	}
	return h
}

// Fit says how well a block's first records make a table: its width, and a
// score that grows with the rows that agree with the header.
func Fit(b *Block, in format.Input) (width, score int) {
	h := newHead(b, in, false, 0)
	if len(h.rows) <= h.upper {
		return 0, 0
	}
	top := h.likeliestHeader() + h.upper
	header := h.headerRow(top)
	fitting := len(h.fitting(h.rows[top+1:], header))
	return int(header.Width), 1 + fitting - 3*(len(h.rows)-top-1-fitting)
}

// Header returns the first record of the table in a block, and some below it.
func Header(b *Block, in format.Input) []Record {
	h := newHead(b, in, false, 0)
	return h.rows[h.likeliestHeader():]
}

// likeliestHeader takes the wider of two lines that could be the header, so that
// a separator is chosen under which the doubt shows.
func (h *head) likeliestHeader() int {
	top, rival := h.findHeader()
	if rival > 0 && h.rows[rival].Width > h.rows[top].Width {
		return rival
	}
	return top
}

func (h *head) hasHeader() bool { return h.options.Header == nil || *h.options.Header }

// headerIsSure reports whether the options say that there is a header, whatever it looks like.
func (h *head) headerIsSure() bool {
	return h.options.Header != nil && *h.options.Header || h.options.HeaderRows > 0 || h.options.RowNames
}

// afterGap reports whether a blank line sets a row off from the one above it.
func (h *head) afterGap(at int) bool {
	return !h.options.KeepsBlankLines() && h.blankLines(h.rows[at-1], h.rows[at]) > h.spacing
}

// block returns the rows from one down to the next blank line.
func (h *head) block(from int) []Record {
	to := min(from+1, len(h.rows))
	for to < len(h.rows) && !h.afterGap(to) {
		to++
	}
	return slices.Clip(h.rows[from:to])
}

// headerRow returns a row with its cells over the columns that they would name.
func (h *head) headerRow(at int) Record {
	r := h.rows[at]
	if !h.options.RowNames || h.indent(r) > 0 {
		return r
	}
	first := uint32(len(h.Cells))
	h.Cells = append(append(h.Cells, cell.Null), h.cells(r)...)
	r.First, r.Width = first, r.Width+1
	return r
}

// fits reports whether a record has the cells of a row under that header.
func (h *head) fits(r, header Record) bool {
	switch {
	case r.Fault != "":
		return false
	case h.padded || r.Width == header.Width || h.options.NullPadding && r.Width < header.Width:
		return true
	default: // One of the two may end with a separator.
		return h.used(r) <= h.used(header) && int(r.Width) >= h.used(header) && r.Width <= header.Width+1
	}
}

func (h *head) fitting(rows []Record, header Record) []Record {
	return slices.DeleteFunc(slices.Clone(rows), func(r Record) bool { return !h.fits(r, header) })
}

// mayBeData reports whether a line has figures, or words that only a value would be, where the rows below it have them.
func (h *head) mayBeData(line Record, below []Record) bool {
	if h.hasFigure(line) {
		return len(below) == 0 || h.sharesFigures(line, h.classes(h.fitting(below, line), int(line.Width)))
	}
	return h.hasValueWord(line) && h.sharesValueWords(line, h.fitting(below, line))
}

// isKnown reports whether a header that starts at a row names the table's present columns, and no others.
func (h *head) isKnown(top int) bool {
	if h.upper == 0 && h.filled(h.rows[top]) != len(h.known) {
		return false
	}
	names := slices.DeleteFunc(h.names(top), func(name string) bool { return name == "" })
	return len(names) > 0 && len(names) == len(h.known) &&
		!slices.ContainsFunc(names, func(name string) bool { return !h.known[strings.ToLower(h.options.Canonical(name))] })
}

// names returns the names in a header that starts at a row. Those of several rows are
// joined, and an upper one also stands over the empty cells to its right.
func (h *head) names(top int) []string {
	rows, width := make([]Record, h.upper+1), 0
	for i := range rows {
		rows[i] = h.headerRow(top + i)
		width = max(width, int(rows[i].Width))
	}
	names, parts := make([]string, width), make([]string, len(rows))
	for at := range names {
		first := slices.IndexFunc(rows, func(r Record) bool { return len(h.trimmed(r, at)) > 0 })
		if first < 0 {
			continue
		}
		for i := first; i < len(rows); i++ {
			parts[i] = string(h.trimmed(rows[i], at))
		}
		for _, part := range parts {
			if part != "" && names[at] != "" {
				part = " " + part
			}
			names[at] += part
		}
	}
	return names
}
