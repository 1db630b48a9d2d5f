package table

import (
	"fmt"
	"slices"

	"landfall/import/convert"
	"landfall/import/plural"
)

// Closing notes and totals are looked for in this many of a file's last lines, or bytes if that is less.
const (
	closingLines = 64
	closingBytes = 16 << 10
)

// ending is the last lines of a table that are not blank, above any footer that the user gave.
type ending struct {
	*part
	lines []Record
	above int64 // the line after the header if they reach up to it, or else the line of the first
}

// findEnd takes the footer off the last block. Unless footer = 0, it then skips
// the closing lines that cannot be data, and faults those that could be.
func (p *part) findEnd() error {
	footer := p.file.in.Options.Footer
	for left := footerOf(p.file.in.Options); p.end > p.skip && (left > 0 || p.Blank(p.Records[p.end-1])); p.end-- {
		if r := p.Records[p.end-1]; !p.Blank(r) {
			left, p.ToLine = left-1, r.Line
		}
	}
	if footer != nil && *footer == 0 && !p.file.in.Options.SkipsTotals() {
		return nil
	}
	e, tail := &p.ending, p.file.tail()
	*e = ending{part: p, lines: e.lines[:0], above: p.file.dataLine}
	tail.Footer = 0
	for at := p.end - 1; at >= p.skip; at-- {
		if r := p.Records[at]; !p.Blank(r) {
			// With its line end a record counts for no less than it did for the Source.
			if e.lines = append(e.lines, r); tail.Add(r.size() + len("\r\n")) {
				e.above = r.Line
				break
			}
		}
	}
	slices.Reverse(e.lines)
	return e.judge()
}

func (e *ending) judge() error {
	closing := len(e.lines) // where the blocks below the table start
	hasGaps := closing > 0 && e.lines[closing-1].Line-e.above >= int64(closing) && !e.file.in.Options.KeepsBlankLines()
	for at := closing - 1; at >= 0 && hasGaps; at-- {
		if e.afterGap(at) {
			if !e.isClosing(at, closing) {
				break
			}
			closing = at
		}
	}
	misfits := closing // where the lines start that have other cells than the table
	for misfits > 0 && e.lines[misfits-1].Fault == "" && e.misfit(e.lines[misfits-1]) != "" {
		misfits--
	}
	if misfits == 0 && closing > 1 {
		misfits = closing // Every row is at fault, so no footer would help.
	}
	totals, err := e.findTotals(misfits, closing)
	if err != nil {
		return err
	}
	first := min(totals, misfits)
	footer := footerOf(e.file.in.Options) + len(e.lines) - first
	var notes []Record
	for at := first; at < len(e.lines); at++ {
		switch r := &e.Records[e.position(e.lines[at])]; {
		case at >= closing && e.cannotBeData(*r, closing):
			notes, r.Width, r.Fault = append(notes, *r), 0, ""
		case r.Fault != "":
		case at >= totals && at < misfits && e.file.in.Options.SkipsTotals() && !e.fillsFirstCellOnly(*r):
			e.skipTotal(r)
		case at >= closing:
			r.Fault = fmt.Sprintf("a blank line parts it from the table, and it does not look like one of its rows; set footer = %d to skip it%s", footer, e.orKeep(*r, ""))
		case at == totals:
			r.Fault = fmt.Sprintf("it looks like a total, not data; set footer = %d to skip it%s", footer, e.orKeep(*r, keepTotals))
		case at >= misfits && int(r.Width) >= e.file.least && (!e.isProse(*r) || slices.ContainsFunc(e.cells(*r), e.hasSpaceBeforeQuote)):
			// A row with too many fields is no note, and misfit says more.
		case at >= misfits:
			r.Fault = fmt.Sprintf("%s; if it is a closing note, set footer = %d", e.misfit(*r), footer)
		default:
			r.Fault = fmt.Sprintf("it comes after the table's total; set footer = %d to skip it%s", footer, e.orKeep(*r, keepTotals))
		}
	}
	if len(notes) > 0 {
		e.file.in.Notice(fmt.Sprintf("%s: skipped %s below the table, starting with %.80q on line %d",
			e.file.in.Path, plural.Count(len(notes), "line"), e.Block.text(notes[0].Raw), notes[0].Line))
	}
	return nil
}

const keepTotals = "skip_totals = false"

// orKeep offers the option that would make a row of a line: footer = 0, or under
// a footer that the user needs, another one if there is any.
func (e *ending) orKeep(r Record, option string) string {
	if e.file.in.Options.Footer == nil {
		option = "footer = 0"
	}
	if e.misfit(r) != "" || option == "" {
		return ""
	}
	return ", or " + option + " to keep it"
}

func (e *ending) afterGap(at int) bool {
	if at == 0 {
		return e.lines[0].Line-e.above > e.file.spacing
	}
	return e.blankLines(e.lines[at-1], e.lines[at]) > e.file.spacing
}

// kinds returns what the table's columns hold, by the rows above a line.
func (e *ending) kinds(before int) []convert.Class {
	width := e.file.lead + len(e.file.columns) + len(e.file.unnamed)
	rows := slices.DeleteFunc(slices.Clone(e.lines[:before]), func(r Record) bool {
		return e.misfit(r) != "" || len(e.file.columns) > 1 && e.fillsFirstCellOnly(r)
	})
	return e.classes(rows, width)
}

func (e *ending) fillsFirstCellOnly(r Record) bool {
	return e.filled(r) == 1 && e.used(r) <= e.file.lead+1
}

// isClosing reports whether the lines after a blank one are notes or a second table, and not more rows.
func (e *ending) isClosing(from, to int) bool {
	block, kinds, lead := e.lines[from:to], e.kinds(from), e.file.lead
	all := func(lines []Record, test func(Record) bool) bool {
		return !slices.ContainsFunc(lines, func(r Record) bool { return !test(r) })
	}
	if same, _ := e.file.header.match(&e.Block, block[0]); same {
		return false
	}
	isNote := func(r Record) bool {
		return e.fillsFirstCellOnly(r) && (!isFigure(kinds[lead]) || classify(e.firstValue(r)) != kinds[lead]) ||
			e.isSentence(r) && !slices.ContainsFunc(e.lines[:from], e.isSentence)
	}
	if len(e.file.columns)+len(e.file.unnamed) == 1 {
		// Any line could be a value here, so a note must be words that are unlike all the values.
		isNote = func(r Record) bool {
			return classify(e.firstValue(r)) == convert.Words &&
				(isFigure(kinds[lead]) || from > 1 && len(words(string(e.firstValue(r)))) > 2 && !slices.ContainsFunc(e.lines[:from], e.isPhrase))
		}
	}
	isUnlike := func(r Record) bool {
		for at, kind := range kinds {
			if own := e.class(r, at); own != convert.NoValue && kind != convert.NoValue && own != kind {
				return true
			}
		}
		return false
	}
	narrower := all(block, func(r Record) bool { return e.used(r) < len(kinds) })
	wider := all(block, func(r Record) bool { return e.used(r) > len(kinds) }) && all(e.lines[:from], func(r Record) bool { return e.used(r) <= len(kinds) })
	return all(block, func(r Record) bool { return isNote(r) || e.misfit(r) != "" }) ||
		!e.sharesFigures(block[0], kinds) && (wider && len(block) > 1 || (wider || narrower) && slices.ContainsFunc(block, isUnlike)) ||
		len(block) > 1 && (e.namesFigures(block[0], kinds) ||
			e.namesFigures(block[0], e.classes(block[1:], len(kinds))) && !slices.ContainsFunc(e.lines[:from], e.hasFigure) && from > 1)
}

// cannotBeData reports whether a closing line is words alone, where a row would have more cells or a figure.
func (e *ending) cannotBeData(r Record, closing int) bool {
	if !e.fillsFirstCellOnly(r) || r.Fault != "" || classify(e.firstValue(r)) != convert.Words {
		return false
	}
	if len(e.lines)-closing > 2 && !e.isPhrase(r) && !e.isPhrase(e.lines[closing]) {
		return false // A run of single words looks more like a table of one column.
	}
	return e.misfit(r) != "" || e.isPhrase(r) && isFigure(e.kinds(closing)[e.file.lead])
}
