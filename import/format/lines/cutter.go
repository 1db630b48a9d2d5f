package lines

import (
	"bytes"
	"io"
	"iter"
	"slices"

	"landfall/import/convert/cell"
	"landfall/import/format"
	"landfall/import/format/ranges"
)

// Cutter cuts text into blocks of whole lines, which end at LF, CRLF or CR.
type Cutter struct {
	in     format.Input
	rest   []byte // read, and not yet in a block
	ended  bool
	next   ranges.Position // of rest
	ranges *ranges.Cutter  // nil while the file is read as a stream
}

// NewCutter returns a cutter for a file of which head has been read.
func NewCutter(in format.Input, head []byte) *Cutter {
	return &Cutter{in: in, rest: head, next: ranges.Position{Line: 1}}
}

// Block is some whole lines, once it is loaded.
type Block struct {
	Data []byte // padded as cell.Cells.Data is
	line int64  // the first

	buffer  []byte
	pending *ranges.Range
}

// Next fills b, reusing its memory, or returns io.EOF.
func (c *Cutter) Next(b *Block) error {
	if c.ended && len(c.rest) == 0 {
		return io.EOF
	}
	if b.pending = nil; c.ranges != nil {
		b.pending = new(ranges.Range)
		*b.pending, c.ended = c.ranges.Next()
		return nil
	}
	data := append(slices.Grow(b.buffer[:0], cell.Pad)[:cell.Pad], c.rest...)
	end := cell.Pad
	for size := c.in.BlockSize; end == cell.Pad && (!c.ended || len(data) > cell.Pad); size = min(2*len(data), format.MaxRecord+len("\r\n")) {
		var err error
		if data, c.ended, err = format.ReadTo(c.in.Stream, data, cell.Pad+size); err != nil {
			return err
		}
		if end = len(data); !c.ended {
			end = cell.Pad + wholeLines(data[cell.Pad:])
		}
		if end == cell.Pad && len(data)-cell.Pad > format.MaxRecord+1 {
			return format.RecordTooLong(c.next.Line)
		}
	}
	b.buffer, b.Data, b.line = data, data[:end], c.next.Line
	lines, isFirst := format.CountLines(data[cell.Pad:end]), c.next.Offset == 0
	c.rest, c.next = append(c.rest[:0], data[end:]...), ranges.Position{Offset: c.next.Offset + int64(end-cell.Pad), Line: c.next.Line + lines}
	if isFirst && !c.ended {
		if c.ranges = ranges.NewCutter(c.in, c.next, c.in.BlockSize, (end-cell.Pad)/int(lines)); c.ranges != nil {
			c.rest = nil
		}
	}
	return nil
}

// wholeLines returns how many bytes of text are sure to be whole lines. A last CR may be half of a CRLF.
func wholeLines(text []byte) int {
	return bytes.LastIndexAny(bytes.TrimSuffix(text, []byte("\r")), "\r\n") + 1
}

// Load does the part of cutting a block that workers can do side by side.
func (b *Block) Load() error {
	if b.pending == nil {
		return nil
	}
	loaded, err := b.pending.Load(&b.buffer, scanner{})
	if b.Data, b.line, b.pending = loaded.Data, loaded.FromLine, nil; b.Data == nil {
		b.Data = b.buffer[:cell.Pad]
	}
	return err
}

// scanner implements ranges.Scanner.
type scanner struct{}

func (scanner) Guess(text []byte) int { return format.FirstLineSize(text) }

func (scanner) Scan(data []byte, limit int, eof bool) (end int, lines int64, ok bool) {
	limit = min(limit, len(data))
	switch size := format.FirstLineSize(data[limit:]); {
	case size >= 0 && limit+size < len(data):
		end, ok = limit+size, true
	case eof:
		end, ok = len(data), true
	default:
		end = cell.Pad + wholeLines(data[cell.Pad:limit])
	}
	return end, format.CountLines(data[cell.Pad:end]), ok
}

// All gives the number of each line, and where it lies in Data without its line end.
func (b *Block) All() iter.Seq2[int64, cell.Span] {
	return func(yield func(int64, cell.Span) bool) {
		data, lf, cr := b.Data, -1, -1
		for at, line := cell.Pad, b.line; at < len(data); line++ {
			if lf < at {
				lf = indexFrom(data, at, '\n')
			}
			if cr < at {
				cr = indexFrom(data, at, '\r')
			}
			end := min(lf, cr)
			if !yield(line, cell.Span{From: uint32(at), To: uint32(end)}) {
				return
			}
			if at = end + 1; lf == at {
				at++
			}
		}
	}
}

// indexFrom returns where a byte next stands, or the length of data.
func indexFrom(data []byte, from int, c byte) int {
	if i := bytes.IndexByte(data[from:], c); i >= 0 {
		return from + i
	}
	return len(data)
}
