package table

import (
	"slices"

	"landfall/import/convert"
	"landfall/import/format"
)

// findTotals returns the first of the totals that end the table's rows, or len(lines) if it
// has none. The rows end at misfits, and only notes are below closing.
func (e *ending) findTotals(misfits, closing int) (int, error) {
	first := len(e.lines)
	for at := misfits - 1; at >= 0 && !e.file.in.Options.KeepsTotals(); at-- {
		r := e.lines[at]
		best, texts, numbers := e.readTotal(r)
		switch {
		case len(e.file.columns) > 1 && e.fillsFirstCellOnly(r) && len(numbers) == 0:
			continue // A note may stand directly under the total.
		case len(numbers) == 0:
		case texts == 1 && best > partLabel:
			first = at
			continue
		case first < len(e.lines) || at+1 < misfits && closing == misfits:
		case texts > 0 || e.lacksLabel(at):
			// "Total Recall" is a film, so only the numbers can tell.
			if isSum, err := e.sumsRowsAbove(at, numbers); isSum || err != nil {
				return at, err
			}
		}
		break
	}
	return first, nil
}

// readTotal returns a line's best label, how many of its cells have text, and which columns
// have numbers. It returns no numbers if the line is broken, or has text and no label.
func (e *ending) readTotal(r Record) (best label, texts int, numbers []int) {
	lead := e.file.lead
	for at := lead; at < int(r.Width); at++ {
		best = max(best, labels().of(e.trimmed(r, at)))
	}
	for at := lead; at < int(r.Width) && r.Fault == ""; at++ {
		switch text := e.trimmed(r, at); classify(text) {
		case convert.NoValue:
		case convert.Numeral:
			if at-lead < len(e.file.columns) {
				numbers = append(numbers, at-lead)
			}
		default:
			if !slices.ContainsFunc(text, isWordByte) {
				continue
			}
			if texts++; best == noLabel || len(text) > longestFigure {
				return noLabel, 0, nil
			}
		}
	}
	return best, texts, numbers
}

func isWordByte(c byte) bool { return !partsWords(rune(c)) || 'A' <= c && c <= 'Z' }

// lacksLabel reports whether a line is empty where the rows above it say what they are about.
func (e *ending) lacksLabel(at int) bool {
	r := e.lines[at]
	if e.indent(r) > e.file.lead {
		return true
	}
	for column := e.file.lead; column < e.file.lead+len(e.file.columns); column++ {
		if e.class(r, column) == convert.NoValue { // Only then is it worth a look at the rows above.
			return slices.Contains(e.kinds(at), convert.Words)
		}
	}
	return false
}

// sumsRowsAbove reports whether a line's numbers are the sums of their columns.
// Few files end with such a line, so the rows are read again to find out.
func (e *ending) sumsRowsAbove(at int, columns []int) (bool, error) {
	const mostColumns = 8 // Agreement in this many is no accident.
	if e.file.in.Reopen == nil {
		return false, nil
	}
	line, options := e.lines[at], *e.file.in.Options
	options.Footer = new(footerOf(&options) + len(e.lines) - at)
	columns = columns[:min(len(columns), mostColumns)]
	sums, err := sumColumns(e.file.in, &options, columns)
	// Rows numbered 1, 2 and 3 are no total, so a number in the first cell takes more to convince.
	least := 1
	if columns[0] == 0 {
		least = 3
	}
	convincing := false
	for i, s := range sums {
		if !s.equals(e.trimmed(line, e.file.lead+columns[i])) {
			return false, err
		}
		convincing = convincing || s.terms >= least && s.rows > 1
	}
	return convincing, err
}

func sumColumns(in format.Input, options *format.Options, columns []int) ([]sum, error) {
	file, err := in.Reopen(options)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	sums := make([]sum, len(columns))
	err = format.EachChunk(file, format.Want{Columns: columns}, func(chunk *format.Chunk) {
		for i, cells := range chunk.Text {
			for row := range cells.Len() {
				if text := cells.Text(row); classify(text) == convert.Numeral {
					sums[i].add(text)
				} else {
					sums[i].add(nil)
				}
			}
		}
	})
	return sums, err
}
