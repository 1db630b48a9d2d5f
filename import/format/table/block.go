// Package table reads rows of text cells as people save them: it finds the
// header under any title, skips blank lines and footers, and sets aside rows
// that do not fit. CSV, worksheets and fixed-width files share it.
package table

import (
	"bytes"
	"sort"

	"landfall/import/convert/cell"
	"landfall/import/format"
)

// LongBlock is the size past which a Source need not put more than two records in a block.
const LongBlock = 8 << 20

// Record is one row of a Block.
type Record struct {
	Line         int64
	First, Width uint32 // its cells in Block.Cells
	Raw          cell.Span
	Fault        string // why it is malformed, if it is
}

// Block is a run of records.
type Block struct {
	Data    []byte // padded as cell.Cells.Data is
	Cells   []cell.Span
	Forms   []cell.Form // beside Cells; empty if the format has none
	Records []Record
	Last    bool // the file ends with it

	// The block covers the lines from FromLine up to ToLine. Blank ones may have no record.
	FromLine, ToLine int64
	// OneLineEach means that a line end inside a record, as in a worksheet's cell, starts no new line.
	OneLineEach bool
	// AfterSepLine means that the file started with a sep= line, which is no record.
	AfterSepLine bool

	// Splitter, if set, finishes the block on the worker that decodes it. It
	// stays with the block, so that a Source can reuse it.
	Splitter interface{ Split() error }

	headRows []Record // memory for finding the header
}

// Source cuts a file into blocks.
type Source interface {
	// Next fills b, reusing its memory, and is not called again once b.Last is
	// set. Unless it is, b has at least that many records which are neither blank
	// nor comments at the top of the file, and enough follow it to fill tail.
	Next(b *Block, atLeast int, tail Tail) error
	Close() error
}

// Tail is how many records the last block must hold, so that a footer, a total
// and closing notes are seen together.
type Tail struct {
	Footer         int // records to skip at the very end
	Records, Bytes int // above those; whichever is reached first is enough
}

// Add counts a record that is not blank, going up from the end, and reports whether the tail is now full.
func (t *Tail) Add(size int) bool {
	if t.Footer > 0 {
		t.Footer--
		return false
	}
	t.Records, t.Bytes = t.Records-1, t.Bytes-size
	return t.Records <= 0 || t.Bytes <= 0
}

// Start returns the first of the last records that fill the tail, or -1 if there are too few.
func (t Tail) Start(records []Record) int {
	at := len(records) - t.Footer - 1
	for t.Footer = 0; at >= 0 && !t.Add(records[at].size()); {
		at--
	}
	return max(at, -1)
}

func (r Record) size() int { return int(r.Raw.To - r.Raw.From) }

func (b *Block) cells(r Record) []cell.Span { return b.Cells[r.First:][:r.Width] }

func (b *Block) text(s cell.Span) []byte { return b.Data[s.From:s.To] }

func (b *Block) forms(r Record) []cell.Form {
	if len(b.Forms) == 0 {
		return nil
	}
	return b.Forms[r.First:][:r.Width]
}

// Blank reports whether a record has nothing but spaces and separators.
func (b *Block) Blank(r Record) bool { return r.Fault == "" && b.allBlank(b.cells(r)) }

func (b *Block) allBlank(cells []cell.Span) bool {
	for _, s := range cells {
		if s.From < s.To && b.Data[s.From] > ' ' || s == cell.EmptyText || len(bytes.Trim(b.text(s), " \t")) > 0 || b.isQuoted(s) {
			return false
		}
	}
	return true
}

func (b *Block) isQuoted(s cell.Span) bool {
	return s.From < s.To && b.Data[s.From-1] == '"' && b.Data[:s.To+1][s.To] == '"'
}

// Reset empties the block and keeps its memory.
func (b *Block) Reset() {
	b.Data, b.Cells, b.Forms, b.Records, b.Last = b.Data[:0], b.Cells[:0], b.Forms[:0], b.Records[:0], false
}

// trimmed returns a cell without the spaces around it.
func (b *Block) trimmed(r Record, at int) []byte {
	if at >= int(r.Width) {
		return nil
	}
	return bytes.TrimSpace(b.text(b.cells(r)[at]))
}

// used returns how many cells a record has, up to its last value.
func (b *Block) used(r Record) int {
	n := int(r.Width)
	for n > 0 && len(b.trimmed(r, n-1)) == 0 {
		n--
	}
	return n
}

// filled returns how many values a record has.
func (b *Block) filled(r Record) (count int) {
	for at := range int(r.Width) {
		if len(b.trimmed(r, at)) > 0 {
			count++
		}
	}
	return count
}

// indent returns how many empty cells come before a record's first value.
func (b *Block) indent(r Record) (at int) {
	for at < int(r.Width) && len(b.trimmed(r, at)) == 0 {
		at++
	}
	return at
}

func (b *Block) firstValue(r Record) []byte { return b.trimmed(r, b.indent(r)) }

// position returns where a copy of a record stands in Records.
func (b *Block) position(r Record) int {
	return sort.Search(len(b.Records), func(at int) bool { return b.Records[at].Line >= r.Line })
}

// lineAfter returns the line that follows a record.
func (b *Block) lineAfter(r Record) int64 {
	if b.OneLineEach {
		return r.Line + 1
	}
	return r.Line + 1 + format.CountLines(b.text(r.Raw))
}

// blankLines returns how many lines lie between two records.
func (b *Block) blankLines(above, below Record) int64 {
	if below.Line == above.Line+1 {
		return 0
	}
	return below.Line - b.lineAfter(above)
}
