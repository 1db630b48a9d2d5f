package table

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"landfall/import/convert/cell"
	"landfall/import/format"
	"landfall/import/plural"
	"landfall/lake/column"
)

// maxCells bounds a chunk whose rows are far wider than their text.
const maxCells = 1 << 20

// noRecord stands in part.rows for a blank line that is read as a row of NULLs.
const noRecord = -1

// part turns the records of one block into chunks.
type part struct {
	Block
	file              *file
	skip, end         int // the records that are still to be given; end is -1 until known
	written           int // the cells that the source made
	start             int // the first record that is data
	isSplit, sawBlank bool
	ending            ending

	chunk   format.Chunk
	rows    []int32  // the records that are in the chunk
	firsts  []uint32 // the first cell of each
	reach   int      // how many cells the widest of them fills, if it has a value under no name
	text    []*cell.Cells
	unnamed []*cell.Cells
}

func (p *part) split() error {
	if p.isSplit || p.Splitter == nil {
		return nil
	}
	p.isSplit = true
	return p.Splitter.Split()
}

// prepare finds the block's records, and where its data ends.
func (p *part) prepare() (err error) {
	if err := p.split(); err != nil {
		return err
	}
	if p.end, p.written = len(p.Records), len(p.Cells); p.Last {
		err = p.findEnd()
	}
	if err == nil {
		err = p.judgeSubtotals()
	}
	p.start, p.sawBlank = p.skip, false
	if p.done() {
		p.finish()
	}
	return err
}

func (p *part) finish() {
	p.countBlankLines()
	p.file.unfinished.Add(-1)
}

func (p *part) done() bool {
	return p.skip >= p.end && (!p.file.in.Options.KeepsBlankLines() || p.FromLine >= p.ToLine)
}

func (p *part) Next(want format.Want) (*format.Chunk, error) {
	if p.end < 0 {
		if err := p.prepare(); err != nil {
			return nil, err
		}
	}
	if p.done() {
		return nil, io.EOF
	}
	p.Cells, p.Forms = p.Cells[:p.written], p.Forms[:min(p.written, len(p.Forms))]
	p.chunk = format.Chunk{Lines: p.chunk.Lines[:0], Faults: p.chunk.Faults[:0], Raw: p.raw}
	p.rows, p.firsts, p.reach = p.rows[:0], p.firsts[:0], 0
	if limit := maxCells / max(want.Width, len(p.file.columns)); p.file.in.Options.KeepsBlankLines() {
		p.takeLines(limit)
	} else {
		p.takeRecords(min(p.end, p.skip+limit))
	}
	if p.chunk.Last = p.done(); p.chunk.Last {
		p.finish()
	}
	for len(p.text) < len(want.Columns) {
		p.text = append(p.text, new(cell.Cells))
	}
	for i, at := range want.Columns {
		p.gather(p.text[i], at, i < len(want.Verbatim) && want.Verbatim[i])
	}
	p.chunk.Text = p.text[:len(want.Columns)]
	p.gatherUnnamed()
	return &p.chunk, nil
}

func (p *part) raw(row int) []byte {
	if p.rows[row] == noRecord {
		return nil
	}
	return p.Block.text(p.Records[p.rows[row]].Raw)
}

// takeRecords makes each record up to end a row or a fault, unless it is blank.
func (p *part) takeRecords(end int) {
	l := &p.file.layout
	width := len(l.columns)
	for i := p.skip; i < end; i++ {
		r := &p.Records[i]
		usual := l.lead == 0 && r.Fault == "" &&
			(int(r.Width) == width || int(r.Width) == width+1 && l.most > width && p.Cells[r.First+r.Width-1].IsNull())
		if usual {
			first := p.Cells[r.First]
			usual = first.From < first.To && p.Data[first.From] > ' ' && !l.header.mayStartWith(p.Data[first.From], first.To-first.From)
		}
		if usual || p.admit(r) {
			p.rows, p.firsts = append(p.rows, int32(i)), append(p.firsts, r.First+uint32(l.lead))
			p.chunk.Lines = append(p.chunk.Lines, r.Line)
		}
		if p.reach*len(p.rows) > maxCells {
			end = i + 1
		}
	}
	p.skip = end
}

// admit reports whether a record is a row, and gives it the cells that it may leave out.
func (p *part) admit(r *Record) bool {
	if p.Blank(*r) {
		p.sawBlank = true
		return false
	}
	f, fault := p.file, r.Fault
	if same, inOrder := f.header.match(&p.Block, *r); inOrder {
		f.repeated.Do(func() { f.in.Notice(f.in.Path + ": skipped lines that repeat the header") })
		return false
	} else if same {
		fault = format.ReorderedHeader
	}
	if fault == "" {
		fault = p.misfit(*r)
	}
	if fault != "" {
		p.chunk.Faults = append(p.chunk.Faults, format.Fault{Line: r.Line, Raw: string(p.Block.text(r.Raw)), Message: fault})
		return false
	}
	if end := f.lead + len(f.columns); int(r.Width) < end {
		p.pad(r, end)
	} else if used := p.used(*r); used > end {
		p.reach = max(p.reach, used)
	}
	return true
}

// misfit says why a record does not have the table's cells, and which option mends that, or returns "".
func (p *part) misfit(r Record) string {
	l, cells := &p.file.layout, p.cells(r)
	switch {
	case len(cells) > column.MaxColumns+1:
		return format.TooManyColumns().Error()
	case !p.allBlank(cells[:min(l.lead, len(cells))]):
		return "it has a value to the left of the table's first column"
	case len(cells) >= l.least && len(cells) <= l.most && p.used(r) <= l.room:
		return ""
	}
	fault := fmt.Sprintf("it has %s, but the table has %s", plural.Count(len(cells)-l.lead, "field"), plural.Count(len(l.columns)+len(l.unnamed), "column"))
	switch {
	case len(cells) < l.least:
		return fault + "; if rows leave out their empty last fields, set null_padding = true"
	case p.OneLineEach:
		return fault
	case slices.ContainsFunc(cells, p.hasSpaceBeforeQuote):
		return fault + "; a space before an opening quote makes the quote ordinary text, so remove that space"
	case l.rowNames && len(cells) == l.room+1:
		return fault + "; if the first column has no name, set row_names = true, or else quote any value that holds the separator"
	default:
		return fault + "; quote any value that holds the separator, or set delim"
	}
}

func (b *Block) hasSpaceBeforeQuote(s cell.Span) bool {
	text := b.text(s)
	return bytes.HasPrefix(text, []byte(" ")) && bytes.HasPrefix(bytes.TrimLeft(text, " "), []byte(`"`))
}

// pad moves a record's cells to where NULLs can follow them, up to that many.
func (p *part) pad(r *Record, width int) {
	missing := width - int(r.Width)
	if len(p.Forms) > 0 {
		p.Forms = append(append(p.Forms, p.forms(*r)...), make([]cell.Form, missing)...)
	}
	r.First, p.Cells = uint32(len(p.Cells)), append(p.Cells, p.cells(*r)...)
	for range missing {
		p.Cells = append(p.Cells, cell.Null)
	}
}

// gather fills cells with one column.
func (p *part) gather(cells *cell.Cells, at int, verbatim bool) {
	spans := slices.Grow(cells.Spans[:0], len(p.firsts))[:len(p.firsts)]
	all := p.Cells[min(at, len(p.Cells)):]
	for i, first := range p.firsts {
		spans[i] = all[first]
	}
	cells.Data, cells.Spans, cells.Forms = p.Data, spans, cells.Forms[:0]
	if len(p.Forms) > 0 {
		for _, first := range p.firsts {
			cells.Forms = append(cells.Forms, p.Forms[int(first)+at])
		}
	}
	p.finishColumn(cells, verbatim)
}

// gatherUnnamed gives the chunk the columns after the last name, as far as they have values.
func (p *part) gatherUnnamed() {
	l := &p.file.layout
	for at := len(l.columns); l.lead+at < p.reach; at++ {
		if len(p.unnamed) <= len(p.chunk.Unnamed) {
			p.unnamed = append(p.unnamed, new(cell.Cells))
		}
		cells := p.unnamed[len(p.chunk.Unnamed)]
		*cells = cell.Cells{Name: format.PositionalName(at), Data: p.Data, Spans: cells.Spans[:0], Forms: cells.Forms[:0]}
		for column.Index(l.columns, cells.Name) >= 0 {
			cells.Name += "_1"
		}
		for row, i := range p.rows {
			span, form := cell.Null, cell.Plain
			if i != noRecord && l.lead+at < int(p.Records[i].Width) {
				if span = p.Cells[int(p.firsts[row])+at]; len(p.Forms) > 0 {
					form = p.Forms[int(p.firsts[row])+at]
				}
			}
			if cells.Spans = append(cells.Spans, span); len(p.Forms) > 0 {
				cells.Forms = append(cells.Forms, form)
			}
		}
		p.finishColumn(cells, false)
		p.chunk.Unnamed = append(p.chunk.Unnamed, cells)
	}
}

// finishColumn applies nullstr, and drops the zeros that only a worksheet's format gave.
func (p *part) finishColumn(cells *cell.Cells, verbatim bool) {
	if separated, ok := p.file.source.(format.Separated); ok {
		cells.Delimiter = separated.Delimiter()
	}
	for i, form := range cells.Forms {
		if form == ZeroPadded {
			cells.Forms[i] = cell.Plain
			for s := &cells.Spans[i]; !verbatim && s.From+1 < s.To && p.Data[s.From] == '0'; {
				s.From++
			}
		}
	}
	for _, null := range p.file.in.Options.Nulls {
		for i, s := range cells.Spans {
			if int(s.To-s.From) == len(null) && string(p.Block.text(s)) == null {
				cells.Spans[i] = cell.Null
			}
		}
	}
}
