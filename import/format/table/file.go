package table

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"landfall/import/format"
	"landfall/import/plural"
	"landfall/lake/column"
)

// file is a table whose header has been read.
type file struct {
	in     format.Input
	source Source
	layout
	first *part // holds the header, until Next gives it out
	ended bool

	unfinished atomic.Int64 // parts that were given out and not read to their end
	blanks     atomic.Int64 // blank lines between the rows of a table of one column
	repeated   sync.Once    // tells of a repeated header

	search       sync.Once         // fills totals and searchErr
	totals       map[int64]rowKind // by line
	searchErr    error
	toldOfTotals sync.Once
}

// parts keeps the memory of headers, which are read before there is a spare part.
var parts = sync.Pool{New: func() any { return new(part) }}

// Open reads a table in which every row has a cell for every column. It closes
// source if it fails.
func Open(in format.Input, source Source) (format.File, error) { return open(in, source, false) }

func open(in format.Input, source Source, padded bool) (format.File, error) {
	f := &file{in: in, source: source}
	p := parts.Get().(*part)
	err := f.fill(p, HeadRows)
	if f.first = p; err == nil {
		err = p.split()
	}
	if err == nil {
		f.layout, p.skip, err = newHead(&p.Block, in, padded, footerOf(in.Options)).read(in)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	p.FromLine = f.dataLine
	return f, nil
}

func footerOf(o *format.Options) int {
	if o.Footer == nil {
		return 0
	}
	return *o.Footer
}

func (f *file) tail() Tail {
	return Tail{Footer: footerOf(f.in.Options), Records: closingLines, Bytes: closingBytes}
}

func (f *file) fill(p *part, atLeast int) error {
	p.file, p.skip, p.end, p.isSplit = f, 0, -1, false
	f.unfinished.Add(1)
	err := f.source.Next(&p.Block, atLeast, f.tail())
	f.ended = p.Last
	return err
}

func (f *file) Columns() []column.Field { return f.columns }

// Unnamed implements format.Ragged.
func (f *file) Unnamed() (seen []string, more bool) {
	return f.unnamed, f.room > f.lead+len(f.columns)+len(f.unnamed)
}

func (f *file) Next(spare format.Part) (format.Part, error) {
	p, _ := spare.(*part)
	if first := f.first; first != nil {
		if f.first = nil; p != nil {
			parts.Put(p)
		}
		return first, nil
	}
	if f.ended {
		return nil, io.EOF
	}
	if p == nil {
		p = parts.Get().(*part)
	}
	return p, f.fill(p, 1)
}

func (f *file) Close() error {
	if f.first != nil {
		parts.Put(f.first)
		f.first = nil
	}
	if blanks := f.blanks.Load(); blanks > 0 && f.ended && f.unfinished.Load() == 0 {
		f.in.Notice(fmt.Sprintf("%s: skipped %s between rows; set skip_blank = false to read each as a NULL",
			f.in.Path, plural.Count(int(blanks), "blank line")))
	}
	return f.source.Close()
}
