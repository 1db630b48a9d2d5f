package table

import (
	"bytes"
	"slices"

	"landfall/import/convert"
)

// longestDetails is the most lines that are taken for a list of details above a shorter table.
const longestDetails = 16

// weigh judges the lines from top down to the candidate.
func (c candidate) weigh(top int) verdict {
	above := c.rows[top:c.at]
	oneColumn := c.span(append(slices.Clip(c.below), c.header)) == 1
	for at := top; at < c.at; at++ {
		if (!oneColumn || c.filled(c.rows[at]) > 1) && c.hasOwnRows(at) {
			return c.weighTable(c.rows[at:c.at])
		}
	}
	if oneColumn {
		return c.weighOverOneColumn(above)
	}
	v := preamble
	for _, line := range above {
		if c.isNote(line) {
			continue
		}
		if v = either; !c.mayBeNote(line) {
			return theTable
		}
	}
	return v
}

// hasOwnRows reports whether a line above the candidate heads a table of its own.
// Titles often take two lines of one value each, so these need more to show for it.
func (c candidate) hasOwnRows(at int) bool {
	line, rows := c.rows[at], c.block(at+1)
	rows = rows[:min(len(rows), c.at-at-1)]
	if len(rows) == 0 || c.afterGap(at+1) || c.isProse(line) || line.Fault != "" {
		return false
	}
	if c.filled(line) > 1 {
		return c.filled(rows[0]) > 1 && c.fits(rows[0], c.headerRow(at)) && !c.isProse(rows[0])
	}
	values := slices.IndexFunc(rows, func(r Record) bool { return c.filled(r) > 1 || c.isPhrase(r) || c.startsWithHash(r) })
	if values < 0 {
		values = len(rows)
	}
	return c.sharesName(line, c.header) || values > 1 || c.gap && len(rows) > 1 && !c.isPhrase(line) || values == 1 && !c.typed && !c.gap && !c.hasUsualNames(c.header)
}

// weighTable judges a table that stands above the candidate's.
func (c candidate) weighTable(table []Record) verdict {
	width := 0
	for _, r := range table {
		if !c.isProse(r) {
			width = max(width, c.used(r))
		}
	}
	length := len(c.rows) - c.at // of the candidate's table
	wider, longer := c.isWiderThan(width), length > len(table)
	isDetails := width > 1 && c.isDetails(c.at-len(table), width)
	if wider && c.gap && (longer || !c.isData) {
		// With nothing to tell names from values, one more value may be a stray one.
		mayBeRow := !c.typed && c.width == width+1 && c.fits(c.header, table[0])
		if mayBeRow || c.hasNamesOf(table[0]) || length < len(table) && !isDetails {
			return either
		}
		return preamble
	}
	// Nothing is skipped now. What remains is whether the candidate starts a second table, or is a row or a footer.
	standsOut := wider || longer && !c.fits(c.header, table[0]) || c.gap && (longer || c.width == width)
	followsDetails := isDetails && c.gap && !c.hasFigure(c.header) && (width == 2 || longer && c.width < width) &&
		(longer || c.hasFigure(table[0]) || !slices.ContainsFunc(c.below, c.hasFigure))
	if c.typed && standsOut || followsDetails || width == 1 && wider && longer {
		return either
	}
	return theTable
}

// isWiderThan reports whether the candidate has more columns than that. Unless it is plainly a header, most of its rows must too.
func (c candidate) isWiderThan(width int) bool {
	narrow := 0
	for _, r := range c.below {
		if c.used(r) <= width {
			narrow++
		}
	}
	return c.width > width && (c.typed || 2*narrow <= len(c.below))
}

// isDetails reports whether the lines from one down to the candidate are a short list, as of an
// account's number and currency. A table has one kind of value in each column, and such a list has not.
func (c candidate) isDetails(from, width int) bool {
	lines := c.block(from)
	lines = lines[:min(len(lines), c.at-from)]
	if len(lines) > longestDetails || len(lines)+1 < c.at-from { // One more line may be a heading.
		return false
	}
	for at, class := range c.classes(lines[1:], width) {
		if slices.ContainsFunc(lines[1:], func(r Record) bool { return c.class(r, at) != class && c.class(r, at) != convert.NoValue }) {
			return true
		}
	}
	return c.hasFigure(lines[0])
}

// isNote reports whether a line that has no rows of its own cannot be the header either, with the candidate as its first row.
func (c candidate) isNote(line Record) bool {
	marked, fits := c.gap || c.typed, c.fits(c.header, line)
	switch {
	case line.Fault != "":
		return marked && !c.isData
	case c.filled(line) == 1:
		return marked || c.isTitle(line)
	case c.isProse(line):
		return marked && !c.isData || !fits
	case c.used(line) < c.width: // A header may well leave one column unnamed.
		return c.typed || c.gap && (!fits || c.used(line)+1 < c.width)
	case fits: // as "Exported,2025-03-01" is
		return c.gap && c.typed && c.hasFigure(line) && !c.sharesFigures(line, c.kinds)
	default:
		return c.typed
	}
}

// mayBeNote reports whether a line that could be the header could as well be a note.
func (c candidate) mayBeNote(line Record) bool {
	fits := c.fits(c.header, line)
	switch {
	case line.Fault != "":
		return false
	case c.filled(line) == 1 && fits:
		return c.isPhrase(line) || c.width > 2
	case c.filled(line) == 1:
		return c.isPhrase(line) || len(c.below) > 1 && !c.mayBeOneValue()
	case c.isProse(line):
		return !c.isData && !c.splitsWord(line)
	default:
		return c.gap && (c.used(line) < c.width || c.typed && fits)
	}
}

// isTitle reports whether a line of one value is a title, though no blank line or figures mark the candidate as a header.
func (c candidate) isTitle(line Record) bool {
	switch fits := c.fits(c.header, line); {
	case c.isComment(line) && c.isPhrase(line) || c.startsWithHash(line) && !fits || c.hasUsualNames(c.header):
		return true
	case c.mayBeOneValue():
		return false
	case c.isPhrase(line):
		return !fits || c.width > 2
	default: // One column of text may well hold a ; or a | in every row.
		return !fits && len(c.below) > 1 && !bytes.ContainsAny(c.text(c.header.Raw), ";|")
	}
}

// mayBeOneValue reports whether the candidate reads like "Smith, John".
func (c candidate) mayBeOneValue() bool {
	return c.width == 2 && bytes.Contains(c.text(c.header.Raw), []byte(", "))
}

// weighOverOneColumn judges the lines above a table of one column, where any of them could be a value.
func (c candidate) weighOverOneColumn(above []Record) verdict {
	above = slices.DeleteFunc(slices.Clone(above), c.isComment)
	phrases := !slices.ContainsFunc(above, func(r Record) bool { return !c.isPhrase(r) && !c.isProse(r) })
	setApart := c.gap && len(c.below) > 0 && !c.afterGap(c.at+1)
	switch {
	case c.isData || slices.ContainsFunc(above, func(r Record) bool { return c.filled(r) > 1 && !c.isProse(r) }):
		return theTable
	case len(above) == 0 || phrases && c.gap && c.typed:
		return preamble
	case phrases && c.typed, setApart && (len(above) == 1 || c.typed || phrases && !c.isPhrase(c.header)):
		return either
	default:
		return theTable
	}
}

// hasNamesOf reports whether the candidate has all the names of a line, as when an export gains a column.
func (c candidate) hasNamesOf(line Record) bool {
	names := c.foldedCells(c.header)
	return !slices.ContainsFunc(c.foldedCells(line), func(name string) bool { return !slices.Contains(names, name) })
}

// sharesName reports whether a line starts with one of a header's names.
func (b *Block) sharesName(line, header Record) bool {
	for at := range int(header.Width) {
		if bytes.EqualFold(b.trimmed(header, at), b.firstValue(line)) {
			return true
		}
	}
	return false
}

// span returns how many columns some lines fill, from the first value of any to the last.
func (b *Block) span(lines []Record) int {
	from, to := b.indent(lines[0]), 0
	for _, r := range lines {
		from, to = min(from, b.indent(r)), max(to, b.used(r))
	}
	return to - from
}
