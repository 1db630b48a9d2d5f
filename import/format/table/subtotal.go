package table

import "fmt"

// A row that is not the last is a total if it has a label, and a number to the right of
// that which is the sum of a group of rows. A worker sees only its own block, so the
// first that meets a label reads the file again, in order, to find the totals for all.

// labelCells is how many of a row's first values may be its label.
const labelCells = 3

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
		switch kind := f.totals[f.in.TrueLine(r.Line)]; {
		case kind == ordinaryRow:
		case o.SkipsTotals():
			p.skipTotal(r)
		case kind == categoryRow:
			f.toldOfTotals.Do(func() { f.tellOfCategories(f.in.TrueLine(r.Line)) })
		default:
			r.Fault = "it looks like the total of other rows, not data; set skip_totals = true to skip such rows, or false to keep them"
		}
	}
	return nil
}

// tellOfCategories names the file's first category, whichever line a worker has met one on.
func (f *file) tellOfCategories(line int64) {
	for other, kind := range f.totals {
		if kind == categoryRow {
			line = min(line, other)
		}
	}
	f.in.Notice(fmt.Sprintf("%s: line %d looks like the total of other rows, and a sum would count it twice; "+
		"set skip_totals = true to skip such rows, or false to keep them with no notice", f.in.Path, line))
}

// nextLabelled returns the first record, from one on, that may have a label before its last cell.
// It sees every row, so it rules out a number by the byte at each end, and nearly all words by four bytes.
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
