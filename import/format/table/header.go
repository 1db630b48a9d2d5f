package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"landfall/import/convert"
	"landfall/import/format"
	"landfall/import/plural"
	"landfall/lake/column"
)

// layout is how a table's columns lie in its records.
type layout struct {
	columns []column.Field
	unnamed []string // the columns after the last name that have values in the first rows

	lead        int // empty cells before the first column
	room        int // cells that may hold a value
	least, most int // cells in a record

	header   repeatedHeader
	dataLine int64 // the line after the header
	spacing  int64 // how many blank lines follow every row
	rowNames bool  // most rows have one cell more than the header
}

// read returns the table's layout, and how many records come before its data.
func (h *head) read(in format.Input) (l layout, skip int, err error) {
	if len(h.rows) <= h.upper {
		l, err = h.readEmpty()
		return l, 0, err
	}
	top, rival := h.findHeader()
	first, hasHeader := h.rows[top], h.hasHeader()
	broken := slices.IndexFunc(h.rows[top:][:h.upper+1], func(r Record) bool { return r.Fault != "" })
	switch {
	case first.Width > column.MaxColumns+1 || h.used(first) > column.MaxColumns:
		return l, 0, format.TooManyColumns()
	case bytes.IndexByte(h.text(first.Raw), 0) >= 0 && hasHeader:
		return l, 0, h.fault(first, "it holds NUL bytes, so it is not UTF-8 text; if the file is text, set encoding, such as 'utf-16le'")
	case rival > 0:
		return l, 0, h.twoHeaders(top, rival)
	case broken >= 0 && hasHeader:
		return l, 0, h.fault(h.rows[top+broken], h.rows[top+broken].Fault)
	case hasHeader && !h.headerIsSure() && h.mayBeData(first, h.rows[top+1:]) && (h.options.Names != nil || !h.isKnown(top)):
		if hasHeader = false; h.options.Names == nil {
			return l, 0, fmt.Errorf("line %d: the first row (%.80s) looks like data, not column names; "+
				"set header = false to keep it as data, or header = true to take it for the names", first.Line, h.text(first.Raw))
		}
	}
	if top > 0 {
		in.Notice(h.describeSkipped(in.Path, top))
	}
	if l, err = h.layOut(top, hasHeader); err != nil || !hasHeader {
		return l, h.position(first), err
	}
	if len(l.columns) == 1 && len(l.unnamed) > 0 && !h.headerIsSure() && !h.isKnown(top) && !h.hasFigure(h.rows[top+1]) {
		in.Notice(fmt.Sprintf("%s: took line %d for a header that names only its first column; if it is a title, set skip = %d",
			in.Path, first.Line, first.Line))
	}
	if !h.headerIsSure() && h.continuesHeader(top, top+1) && !declaresAny(in, l.columns) {
		h.faultLowerHeaderRows(top)
	}
	return l, h.position(h.rows[top+h.upper]) + 1, nil
}

func (h *head) readEmpty() (l layout, err error) {
	switch o := h.options; {
	case !h.hasHeader() && len(o.Names) > 0:
		return layout{columns: NameColumns(o.Names), dataLine: h.FromLine}, nil
	case len(h.rows) > 0:
		return l, &format.Mismatch{Message: fmt.Sprintf("the file has fewer rows than header_rows = %d", o.HeaderRows)}
	case o.Skip != nil && *o.Skip > 0:
		return l, &format.Mismatch{Message: fmt.Sprintf("the file is empty after skip = %d, so it has no header", *o.Skip)}
	default:
		return l, format.ErrEmpty
	}
}

func (h *head) fault(r Record, message string) error {
	return &format.Fault{Line: r.Line, Raw: string(h.text(r.Raw)), Message: message}
}

// twoHeaders returns the refusal of a file with two readings, and the options that choose each.
func (h *head) twoHeaders(top, rival int) error {
	first, other := h.rows[top], h.rows[rival]
	var more string
	switch {
	case h.mayBeData(other, h.block(rival+1)):
		more = fmt.Sprintf("; if there is no header, set header = false with skip = %d", other.Line-1)
		if rival == top+1 && other.Width == first.Width+1 && !h.padded {
			more += "; if the first column has no name, set row_names = true"
		}
	case rival > top+1 && h.Last && len(h.rows) < HeadRows:
		more = fmt.Sprintf("; to read only the first table, also set footer = %d", len(h.rows)-rival+footerOf(h.options))
	case rival > top+1:
		more = "; to read only the first table, also set footer to the number of rows below it"
	}
	return fmt.Errorf("line %d: the header may be this line (%.80s) or line %d (%.80s); set header = true with skip = %d or skip = %d%s",
		first.Line, h.text(first.Raw), other.Line, h.text(other.Raw), first.Line-1, other.Line-1, more)
}

func (h *head) describeSkipped(path string, top int) string {
	notice := fmt.Sprintf("%s: skipped %s above the header on line %d, starting with %.80q",
		path, plural.Count(top, "line"), h.rows[top].Line, h.text(h.rows[0].Raw))
	if above := h.rows[top-1]; !h.afterGap(top) && !h.isProse(above) && h.used(above) > 1 && h.fits(h.rows[top], above) {
		notice += fmt.Sprintf("; if line %d names groups of columns, set header_rows = %d", above.Line, h.upper+2)
	}
	return notice
}

// faultLowerHeaderRows makes the rows under the header malformed, since the first of them continues it.
func (h *head) faultLowerHeaderRows(top int) {
	const most = 3
	last := top + 1
	for last-top < most && h.continuesHeader(top, last+1) {
		last++
	}
	for _, r := range h.rows[top+1 : last+1] {
		h.Records[h.position(r)].Fault = fmt.Sprintf("it looks like a second row of the header; set header_rows = %d to join the names, "+
			"or header = true to keep it as data", last-top+1)
	}
}

// continuesHeader reports whether a row has words or years in place of figures: as names
// under those of groups, or as units beside empty cells.
func (h *head) continuesHeader(top, at int) bool {
	if len(h.rows) < at+3 || h.rows[at].Fault != "" {
		return false
	}
	header, row, words := h.rows[top], h.rows[at], 0
	underGroups, hasGaps := h.namesGroups(h.rows[at-1], h.used(row)), h.filled(row) < h.used(header)
	if !underGroups && !hasGaps || h.hasFigure(row) {
		return underGroups && h.namesYears(row) && !h.namesYears(h.rows[at+1])
	}
	for i, class := range h.classes(h.fitting(h.rows[at+1:], header), int(max(header.Width, row.Width))) {
		if isFigure(class) && h.class(row, i) == convert.Words {
			words++
		}
	}
	return words > 0 && underGroups || words > 1 && words == h.filled(row) && hasGaps
}

// namesYears reports whether a row has several figures, and all are years.
func (b *Block) namesYears(r Record) bool {
	years := 0
	for at := range int(r.Width) {
		if isYear(b.trimmed(r, at)) {
			years++
		} else if isFigure(b.class(r, at)) {
			return false
		}
	}
	return years > 1
}

// namesGroups reports whether some name among a row's first cells spans the next cell too.
func (b *Block) namesGroups(r Record, cells int) bool {
	for at := b.indent(r) + 1; at < cells; at++ {
		if name := b.trimmed(r, at); len(name) == 0 || bytes.Equal(name, b.trimmed(r, at-1)) {
			return true
		}
	}
	return false
}

// declaresAny reports whether a declared type will refuse words in some column anyway.
func declaresAny(in format.Input, columns []column.Field) bool {
	return in.Declared != nil && slices.ContainsFunc(columns, func(f column.Field) bool {
		t, declared := in.Declared(f.Name)
		return declared && t.Kind != column.Varchar
	})
}

func (h *head) layOut(top int, hasHeader bool) (l layout, err error) {
	given, rows := h.options.Names, h.rows[top:]
	names := make([]string, rows[0].Width)
	if l.dataLine = h.FromLine; hasHeader {
		names, l.dataLine = h.names(top), h.lineAfter(rows[h.upper])
		l.header = h.newRepeatedHeader(rows[:h.upper+1])
	} else if top > 0 {
		l.dataLine = rows[0].Line
	}
	if h.AfterSepLine {
		l.header.addSepLine()
	}
	width, filled := len(names), 0 // filled is how far the values reach
	for _, r := range rows {
		if h.padded || int(r.Width) == width && filled < width {
			filled = max(filled, h.used(r))
		}
	}
	if l.room, l.most = width, width; h.padded {
		l.lead = filled - h.span(rows)
		if l.most, l.room = math.MaxInt, math.MaxInt; !hasHeader {
			l.room = max(filled, l.lead+len(given))
			names = make([]string, l.room)
		}
		names = names[min(l.lead, len(names)-1):]
	} else if 2*h.countWider(rows, width, false) >= len(rows) {
		l.most++
	}
	if len(given) > max(len(names), filled-l.lead) {
		return l, &format.Mismatch{Message: fmt.Sprintf("names gives %d columns, but the file has %d", len(given), len(names))}
	}
	names = append(names, make([]string, max(0, filled-l.lead-len(names)))...)
	copy(names, given)
	named := len(names)
	for named > 1 && names[named-1] == "" && (hasHeader || given != nil && named > filled) {
		named--
	}
	fields := NameColumns(names[:max(named, filled-l.lead)])
	l.columns, l.spacing = fields[:named], h.spacing
	for _, f := range fields[named:] {
		l.unnamed = append(l.unnamed, f.Name)
	}
	if !h.padded && !h.options.NullPadding {
		l.least = named
	}
	l.rowNames = hasHeader && !h.padded && !h.options.RowNames && 2*h.countWider(rows, width, true) >= len(rows)
	return l, nil
}

// countWider counts the rows that have one cell past a width, in which there is a value or not.
func (h *head) countWider(rows []Record, width int, value bool) (count int) {
	for _, r := range rows {
		if int(r.Width) == width+1 && h.used(r) > width == value {
			count++
		}
	}
	return count
}

// NameColumns names unnamed columns by their position, and numbers repeated names.
func NameColumns(names []string) []column.Field {
	fields, taken := make([]column.Field, len(names)), make(map[string]int, len(names))
	for _, name := range names {
		taken[strings.ToLower(name)] = 0
	}
	_, unnamed := taken[""]
	distinct := !unnamed && len(taken) == len(names)
	for i, name := range names {
		if fields[i].Name = name; distinct {
			continue
		}
		if name == "" {
			name = format.PositionalName(i)
		}
		key := strings.ToLower(name)
		for base, clash := name, taken[key] > 0; clash; {
			name = fmt.Sprintf("%s_%d", base, taken[key])
			taken[key]++
			_, clash = taken[strings.ToLower(name)]
		}
		taken[strings.ToLower(name)] = 1
		fields[i].Name = name
	}
	return fields
}
