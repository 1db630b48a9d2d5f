// Package table reads rows of text cells as people save them: it finds the
// header under any title, skips blank lines and footers, and sets aside rows
// that do not fit. CSV, worksheets and fixed-width files share it.
package table

import (
	"bytes"

	"landfall/import/convert"
)

// Record is one row of a Block.
type Record struct {
	Line         int64
	First, Width uint32 // its cells in Block.Cells
	Raw          convert.Span
	Fault        string // why it is malformed, if it is
}

// Block is a run of records.
type Block struct {
	Data    []byte // padded as convert.Cells.Data is
	Cells   []convert.Span
	Records []Record
	Last    bool // the file ends with it

	// Split, if set, fills Cells and Records. It runs beside other blocks' work.
	Split func()
	// Scratch is the Source's own memory for this block, kept for reuse.
	Scratch any
}

// Source cuts a file into blocks.
type Source interface {
	// Next fills b, reusing its memory, and is not called again once b.Last is
	// set. Unless it is, at least that many records which are not blank are in b,
	// and at least `after` more follow.
	Next(b *Block, atLeast, after int) error
	Close() error
}

func (b *Block) cells(r Record) []convert.Span { return b.Cells[r.First:][:r.Width] }

func (b *Block) text(s convert.Span) []byte { return b.Data[s.From:s.To] }

// Blank reports whether a record has nothing but spaces and separators.
func (b *Block) Blank(r Record) bool { return r.Fault == "" && b.allBlank(b.cells(r)) }

func (b *Block) allBlank(cells []convert.Span) bool {
	for _, s := range cells {
		if s == convert.EmptyText || len(bytes.Trim(b.text(s), " \t")) > 0 {
			return false
		}
	}
	return true
}
