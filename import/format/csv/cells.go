package csv

import (
	"bytes"
	"math/bits"
	"slices"

	"landfall/import/convert/cell"
	"landfall/import/format"
	"landfall/lake/column/fastutf8"
)

// Split fills the block's cells and records.
func (sp *splitter) Split() error {
	b := sp.block
	if sp.pending != nil {
		if err := sp.load(); err != nil {
			return err
		}
	}
	if len(sp.masks) > 0 {
		b.Cells = slices.Grow(b.Cells[:0], sp.fields+word)[:sp.fields+word]
		b.Cells[0].From = cell.Pad
		expand(sp.masks, cell.Pad, b.Cells)
		b.Cells = b.Cells[:sp.fields]
		sp.findRecords()
		if sp.spaced {
			sp.dropSpaces()
		}
		for _, r := range sp.quoted {
			dropQuotes(b.Data, b.Cells[min(r.From, sp.fields):min(r.To, sp.fields)], sp.quoteByte())
		}
		if sp.doubled != 0 {
			sp.undouble()
		}
	}
	if !sp.ascii && !fastutf8.Valid(b.Data[cell.Pad:sp.end]) {
		sp.faultEncoding()
	}
	if int64(len(b.Records)) < b.ToLine-b.FromLine {
		if sp.spansLines.Store(true); string(sp.delim) == "\t" {
			sp.faultSwallowedRows()
		}
	}
	return nil
}

// stop is a word in which a record ends, and what comes before it.
type stop struct{ word, fields, lines uint32 }

// findStops lists the words in which a record ends. It uses no branch, since the
// processor could not predict which words those are.
func (sp *splitter) findStops() []stop {
	stops := slices.Grow(sp.stops[:0], len(sp.masks))[:len(sp.masks)]
	var next stop
	count := uint64(0)
	for _, m := range sp.masks {
		stops[count] = next
		count += (m.quotes | -m.quotes) >> 63
		next = stop{next.word + 1, next.fields + uint32(bits.OnesCount64(m.delims)), next.lines + uint32(bits.OnesCount64(m.lf))}
	}
	sp.stops = stops
	return stops[:count]
}

func (sp *splitter) findRecords() {
	b := sp.block
	records, cells, data := slices.Grow(b.Records[:0], sp.lines)[:sp.lines], b.Cells, b.Data
	count, first, line := 0, uint32(0), sp.line
	for _, at := range sp.findStops() {
		m := &sp.masks[at.word]
		for ends := m.quotes; ends != 0; ends &= ends - 1 {
			upTo := ends ^ (ends - 1)
			next := at.fields + uint32(bits.OnesCount64(m.delims&upTo))
			last, r := &cells[next-1], &records[count]
			if data[last.To-1] == '\r' && last.From < last.To {
				last.To--
			}
			r.Line, r.First, r.Width, r.Raw, r.Fault = line, first, next-first, cell.Span{From: cells[first].From, To: last.To}, ""
			count, first, line = count+1, next, sp.line+int64(at.lines)+int64(bits.OnesCount64(m.lf&upTo))
		}
	}
	b.Records = records[:count]
}

func (sp *splitter) dropSpaces() {
	b := sp.block
	for _, r := range b.Records {
		for i := r.First + 1; i < r.First+r.Width; i++ {
			if s := &b.Cells[i]; s.From < s.To && b.Data[s.From] == ' ' {
				s.From++
			}
		}
	}
}

func dropQuotes(data []byte, cells []cell.Span, quote byte) {
	for i, s := range cells {
		quoted := (uint32(data[s.From]^quote) - 1) >> 31
		s.From, s.To = s.From+quoted, s.To-quoted
		if cells[i] = s; s.To-s.From|(quoted^1) == 0 {
			cells[i] = cell.EmptyText
		}
	}
}

// undouble points each cell that has doubled quotes at a copy without them, so
// that the raw text stays whole.
func (sp *splitter) undouble() {
	b := sp.block
	end := uint32(len(b.Data))
	data := slices.Grow(b.Data, sp.end+cell.Pad)[:len(b.Data)+sp.end+cell.Pad]
	open, left := new(cell.Span), cell.Span{} // left is the part of open that is still to be copied
	fields := 0
	for i := range sp.masks {
		m := &sp.masks[i]
		for doubled := m.cr; doubled != 0; doubled &= doubled - 1 {
			at := uint32(cell.Pad + i*word + bits.TrailingZeros64(doubled))
			if at > left.To {
				end = copySpan(data, end, left)
				open.To = end
				open = &b.Cells[fields+bits.OnesCount64(m.delims&(doubled^(doubled-1)))]
				left, open.From = *open, end
			}
			end, left.From = copySpan(data, end, cell.Span{From: left.From, To: at}), at+1
		}
		fields += bits.OnesCount64(m.delims)
	}
	open.To = copySpan(data, end, left)
	b.Data = data[:open.To]
}

// copySpan copies a span of padded data to a later place, and returns where the copy ends.
func copySpan(data []byte, to uint32, s cell.Span) uint32 {
	if s.To-s.From <= cell.Pad { // A fixed length is faster than one that cannot be predicted.
		short := [cell.Pad]byte(data[s.From:])
		*(*[cell.Pad]byte)(data[to:]) = short
	} else {
		copy(data[to:], data[s.From:s.To])
	}
	return to + s.To - s.From
}

func (sp *splitter) faultEncoding() {
	b := sp.block
	for i, r := range b.Records {
		if fault := format.EncodingFault(b.Data[r.Raw.From:r.Raw.To], sp.encoding); fault != "" {
			b.Records[i].Fault = fault
		}
	}
}

// faultSwallowedRows faults each record whose lines are all whole rows. Many programs
// write tabs and never quote, so that two stray quotes would join the rows between them.
func (sp *splitter) faultSwallowedRows() {
	b := sp.block
	for i, r := range b.Records {
		first, rest := format.CutLine(b.Data[r.Raw.From:r.Raw.To])
		if len(rest) == 0 || r.Fault != "" {
			continue
		}
		tabs := bytes.Count(first, sp.delim)
		whole := tabs > 0 && tabs >= int(r.Width)-1
		for whole && len(rest) > 0 {
			var line []byte
			line, rest = format.CutLine(rest)
			whole = len(line) == 0 || bytes.Count(line, sp.delim) == tabs
		}
		if whole {
			b.Records[i].Fault = swallowsRows
		}
	}
}
