// Package document cuts records that are written as JSON objects into the
// cells of named, nested columns. The JSON and XML formats share it.
package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"landfall/import/convert/cell"
	"landfall/import/convert/jsonscan"
	"landfall/import/format"
	"landfall/lake/column"
	"landfall/lake/column/fastutf8"
)

const (
	// maxSlots ends a chunk early, since records that share few keys fill it with NULLs.
	maxSlots = 1 << 19
	// maxRows keeps chunks of tiny records from making wide batches large.
	maxRows = 4096
)

// Record is where one record lies in a Part's Data.
type Record struct {
	Line      int64
	JSON, Raw cell.Span
}

// Header is the first record of a file whose records are arrays. It is zero in any other.
type Header struct {
	cell.Header
	Text     []byte // nil if the names are not from the file
	OnRepeat func() // is called for each copy of Text that is skipped, as in files joined end to end
}

// Part is a run of records. It implements format.Part.
type Part struct {
	Data    []byte // starts with cell.Pad bytes that belong to no record
	Records []Record
	Faults  []format.Fault // that were found as the records were cut
	Header  Header
	Loose   bool // as in cell.Splitter

	next     int
	splitter cell.Splitter
	chunk    format.Chunk
	raws     []cell.Span
}

// Reuse returns an empty part, with the memory of spare if there is one.
func Reuse(spare format.Part) *Part {
	p, ok := spare.(*Part)
	if !ok {
		p = &Part{}
	}
	p.Reset(slices.Grow(p.Data[:0], cell.Pad)[:cell.Pad])
	return p
}

// Reset gives the part new data, in which no record has been found yet.
func (p *Part) Reset(data []byte) { p.Data, p.Records, p.Faults, p.next = data, p.Records[:0], nil, 0 }

// Next implements format.Part.
func (p *Part) Next(want format.Want) (*format.Chunk, error) {
	if p.next == len(p.Records) && p.Faults == nil {
		return nil, io.EOF
	}
	s := &p.splitter
	if p.next == 0 {
		s.Rename = want.Rename
		s.Loose, s.Header, s.Wanted, s.UTF8 = p.Loose, p.Header.Header, want.Named, fastutf8.Valid(p.Data[cell.Pad:])
	}
	s.Begin(p.Data)
	p.chunk, p.raws = format.Chunk{Lines: p.chunk.Lines[:0], Faults: p.Faults, Raw: p.raw}, p.raws[:0]
	p.Faults = nil
	for end := min(p.next+maxRows, len(p.Records)); p.next < end && s.Slots() < maxSlots; p.next++ {
		p.add(p.Records[p.next])
	}
	records := s.End()
	if len(records.Members) > column.MaxColumns {
		return nil, format.TooManyColumns()
	}
	p.chunk.Text, p.Data = records.Members, records.Data[:len(p.Data)]
	p.chunk.Last = p.next == len(p.Records)
	return &p.chunk, nil
}

func (p *Part) raw(row int) []byte { return p.text(p.raws[row]) }

func (p *Part) text(s cell.Span) []byte { return p.Data[s.From:s.To] }

func (p *Part) add(r Record) {
	if p.Header.Text != nil && bytes.Equal(p.text(r.JSON), p.Header.Text) {
		p.Header.OnRepeat()
		return
	}
	if p.Header.isReordered(p.text(r.JSON)) {
		p.chunk.Faults = append(p.chunk.Faults, format.Fault{Line: r.Line, Raw: string(p.text(r.Raw)), Message: format.ReorderedHeader})
		return
	}
	if err := p.splitter.Add(r.JSON); err != nil {
		p.chunk.Faults = append(p.chunk.Faults, format.Fault{Line: r.Line, Raw: string(p.text(r.Raw)), Message: p.explain(err, r.JSON)})
		return
	}
	p.chunk.Lines, p.raws = append(p.chunk.Lines, r.Line), append(p.raws, r.Raw)
}

// isReordered reports whether a record that is not the header has its names.
func (h *Header) isReordered(record []byte) bool {
	if len(record) != len(h.Text) || len(record) == 0 {
		return false
	}
	const around = "[] \t\r\n"
	if first, _, _ := bytes.Cut(h.Text, []byte(",")); !bytes.Contains(record, bytes.Trim(first, around)) {
		return false
	}
	sorted := func(array []byte) []string {
		names := strings.Split(string(array), ",")
		for i, name := range names {
			names[i] = strings.Trim(name, around)
		}
		slices.Sort(names)
		return names
	}
	return slices.Equal(sorted(record), sorted(h.Text))
}

func (p *Part) explain(err error, record cell.Span) string {
	const context = 24 // bytes
	var fault *jsonscan.SyntaxError
	if !errors.As(err, &fault) || fault.TooDeep {
		return err.Error()
	}
	near := string(p.Data[max(fault.Offset-context, int(record.From)):min(fault.Offset+context, int(record.To))])
	return fmt.Sprintf("broken JSON: %s (near %s)", fault.Message, strings.Join(strings.Fields(strings.ToValidUTF8(near, "?")), " "))
}

// Numbering gives records their lines. Those that share a line, as in a
// minified file, take the numbers that follow, so that each has its own.
type Numbering struct{ last int64 }

// Next returns the number of a record that starts on that line.
func (n *Numbering) Next(line int64) int64 {
	n.last = max(n.last+1, line)
	return n.last
}
