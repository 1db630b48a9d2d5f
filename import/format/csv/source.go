package csv

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync/atomic"

	"landfall/import/convert/cell"
	"landfall/import/format"
	"landfall/import/format/ranges"
	"landfall/import/format/table"
)

// mostMasked is the most bytes that the vector scan takes at once. It makes a cell
// of every separator, so on a longer block it could take too much memory.
const mostMasked = 4 << 20

// mostGrown is the most bytes to which a block grows for having many columns.
const mostGrown = 6 << 20

// source cuts a stream into blocks of whole records.
type source struct {
	dialect
	input format.Input
	in    io.Reader // what is left of input.Stream
	read  int64     // how many bytes have been taken from it
	given int       // the size of a block of narrow rows, in bytes
	size  int       // of this file's blocks
	carry []byte    // read, but in no block yet
	eof   bool      // of in
	line  int64     // of the first byte of carry

	hasSepLine bool // the file starts with a sep= line
	comments   int  // how many lines at the top start with #, until the first block is cut

	ranges     *ranges.Cutter // nil while the file is read as a stream
	started    bool           // a block has been cut
	spansLines atomic.Bool    // some record may have several lines

	dropped map[int64]int64 // how many blank lines were taken out of the text, by the first of each run
}

func (s *source) Close() error { return nil }

// Delimiter implements format.Separated.
func (s *source) Delimiter() byte {
	if len(s.delim) != 1 {
		return 0
	}
	return s.delim[0]
}

// peek reads until carry has that many bytes, or all.
func (s *source) peek(size int) (err error) {
	if len(s.carry) < size {
		s.carry, err = s.readTo(s.carry, max(size, 4<<10+1))
	}
	return err
}

// readTo extends data to that length, unless the stream ends first.
func (s *source) readTo(data []byte, length int) (_ []byte, err error) {
	had := len(data)
	if data = slices.Grow(data, max(0, length-had)+2*cell.Pad); !s.eof {
		data, s.eof, err = format.ReadTo(s.in, data, length)
	}
	s.read += int64(len(data) - had)
	return data, err
}

// Next implements table.Source.
func (s *source) Next(b *table.Block, atLeast int, tail table.Tail) (err error) {
	sp, ok := b.Splitter.(*splitter)
	if !ok {
		sp = &splitter{block: b}
	}
	b.Reset()
	b.Splitter, b.OneLineEach, b.AfterSepLine, sp.dialect = sp, false, s.hasSepLine, &s.dialect
	if sp.pending, sp.spansLines = nil, &s.spansLines; s.ranges != nil {
		sp.pending = new(ranges.Range)
		*sp.pending, b.Last = s.ranges.Next()
		return nil
	}
	atLeast, s.comments = atLeast+s.comments, 0
	data := append(slices.Grow(b.Data, cell.Pad)[:cell.Pad], s.carry...)
	for size := s.size; ; size = max(2*len(data), s.size) {
		if data, err = s.readTo(data, cell.Pad+size); err != nil {
			return err
		}
		if b.Data = data; len(data) > table.LongBlock {
			atLeast = min(atLeast, 2) // Records this long must not all be held at once.
		}
		end, line, err := s.cut(sp, atLeast, tail)
		if err != nil {
			return err
		}
		if end > cell.Pad || b.Last {
			sp.end, b.FromLine, b.ToLine, s.line = end, s.line, line, line
			// The tail is scanned again with the next block, so it should be a small share of it.
			s.size = max(s.size, min(s.given*32, 8*(len(data)-end), mostGrown))
			rest, mayRange := data[min(end, len(data)):], !s.started && !s.eof && len(s.dropped) == 0
			maps.DeleteFunc(s.dropped, func(first, _ int64) bool { return first < line })
			if s.started = true; mayRange {
				start := ranges.Position{Offset: s.read - int64(len(rest)), Line: line}
				err = s.startRanges(start, (end-cell.Pad)/int(line-b.FromLine), tail)
			}
			s.keep(rest)
			return err
		}
		if data = b.Data; len(data) > 4*format.MaxRecord {
			return fmt.Errorf("line %d: the next few rows take more than the limit of %d MB", s.line, 4*format.MaxRecord>>20)
		}
	}
}

// cut returns where the block ends and the line there, or no progress if it needs more
// data. It then leaves in the block the text that is to be extended.
func (s *source) cut(sp *splitter, atLeast int, tail table.Tail) (end int, line int64, err error) {
	b := sp.block
	if len(b.Data) <= max(4*s.size, mostMasked) && len(s.dropped) == 0 && s.isUsual(b.Data[cell.Pad:]) {
		if end, lines, ok := sp.scan(s.eof, atLeast, tail); ok {
			sp.line, b.Last = s.line, s.eof
			// A batch has a cost for each column, so wide tables get larger blocks.
			s.size = max(s.size, min(s.given*min(sp.fields/max(1, sp.lines)/48, 32), mostGrown))
			return end, s.line + lines, nil
		}
	}
	sp.masks, sp.ascii = sp.masks[:0], false
	b.Cells, b.Records = b.Cells[:0], b.Records[:0]
	p := parser{dialect: &s.dialect, block: b, data: b.Data, at: cell.Pad, line: s.line, eof: s.eof, dropped: s.dropped}
	blanks := p // where those that follow the last record start
	for found := 0; (p.at < cell.Pad+s.size || tail.Start(b.Records) < atLeast) && p.record(); {
		if len(b.Records) == found {
			continue
		}
		if last := b.Records[found]; last.Raw.To-last.Raw.From > format.MaxRecord {
			return 0, 0, format.RecordTooLong(last.Line)
		}
		found, blanks = found+1, p
	}
	switch held := tail.Start(b.Records); {
	case s.eof && p.at == len(p.data):
		b.Last = true
		return p.at, p.line, nil
	case held >= atLeast:
		next := b.Records[held]
		b.Records = b.Records[:held]
		return int(next.Raw.From), next.Line, nil
	case len(b.Records) >= atLeast && p.startsRow() && tail.Add(len(p.data)-p.at):
		return p.at, p.line, nil // The next record need not be whole, which saves memory if it is long.
	case len(p.data)-p.at > format.MaxRecord+2:
		return 0, 0, openQuoteHint(format.RecordTooLong(p.line))
	default:
		b.Data = s.withoutBlanks(&blanks, &p)
		return 0, 0, nil
	}
}

// withoutBlanks returns the text less the blank lines between two places, if
// they are many, so that the records before them can wait for the next ones.
func (s *source) withoutBlanks(from, to *parser) []byte {
	if to.at-from.at < s.size {
		return to.data
	}
	if s.dropped == nil {
		s.dropped = map[int64]int64{}
	}
	s.dropped[from.line] = to.line - from.line
	if before := &to.data[from.at-1]; *before == '\r' {
		*before = '\n' // Otherwise an LF after the gap would make a CRLF of it.
	}
	return slices.Delete(to.data, from.at, to.at)
}

// keep puts back what follows a block. Much of it goes back into the stream, so
// that the next blocks are of the usual size.
func (s *source) keep(rest []byte) {
	if s.carry = s.carry[:0]; len(rest) <= s.size {
		s.carry = append(s.carry, rest...)
		return
	}
	if s.eof {
		s.in = bytes.NewReader(nil)
	}
	s.in, s.eof = io.MultiReader(bytes.NewReader(bytes.Clone(rest)), s.in), false
}
