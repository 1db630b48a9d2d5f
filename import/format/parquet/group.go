package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"landfall/import/convert"
	"landfall/import/format"
	"landfall/lake/column"
)

const (
	// A dictionary hides how large values are, so batches start small and grow toward batchBytes.
	firstRows, mostRows = 16, 8192
	batchBytes          = 2 << 20
	maxBatchBytes       = 1 << 30

	// readAhead is the bytes that one worker fetches ahead, over all its columns.
	readAhead = 16 << 20
)

var errTooLarge = errors.New("its values are longer than the limit of 64 MB for a record")

// group is one row group. It implements format.Part.
type group struct {
	source           *source
	index            int
	first, done, end int64 // rows of the file
	started          bool
	batchRows        int
	wanted           []int
	fields           []column.Field // beside wanted
	buffers          column.Buffers
	leaves           [][]*leaf // beside fields
	chunk            format.Chunk
	whole            *group // reads every column again, for the raw text of a row
}

func (g *group) reset(s *source, index int, before, rows int64) {
	if g.source != s {
		if g.batchRows = s.footer.groups[index].firstBatchRows(); g.source == nil || !g.source.isLike(s) {
			g.leaves = nil
		}
	}
	g.source, g.index, g.first, g.done, g.end, g.started = s, index, before, before, before+rows, false
}

// firstBatchRows is more than firstRows if the row group is so small that no row can be large.
func (g groupInfo) firstBatchRows() int {
	bytes := int64(1)
	for _, c := range g.chunks {
		bytes += min(max(c.plainSize, c.size, 0), maxBatchBytes)
	}
	return int(min(max(firstRows*batchBytes/bytes, firstRows), mostRows))
}

func (g *group) Next(want format.Want) (_ *format.Chunk, err error) {
	if g.done >= g.end {
		return nil, io.EOF
	}
	defer contain(&err)
	if !g.started {
		if err := g.start(want.Columns); err != nil {
			return nil, err
		}
	}
	rows := int(min(int64(g.batchRows), g.end-g.done))
	failures := make([][]convert.Failure, len(g.fields))
	g.buffers.Reset()
	for i, leaves := range g.leaves {
		for _, l := range leaves {
			if err := l.read(rows); err != nil {
				return nil, g.explain(i, err)
			}
			failures[i] = append(failures[i], l.takeFailures()...)
		}
		if !isWhole(g.buffers[i], rows) {
			return nil, g.explain(i, errors.New("its parts do not agree on the rows"))
		}
	}
	g.chunk.Fill(g.done, rows, g.fields, g.buffers, failures)
	if len(g.fields) < len(g.source.readable) {
		g.chunk.Raw = g.rawOfWhole(g.chunk.Raw)
	}
	g.done += int64(rows)
	g.batchRows = max(1, min(mostRows, 8*g.batchRows, rows*batchBytes/(1+size(g.buffers))))
	return &g.chunk, nil
}

// rawOfWhole gives the raw text of rows with the columns that were not wanted,
// or without them if they turn out to be damaged.
func (g *group) rawOfWhole(partial func(row int) []byte) func(row int) []byte {
	return func(row int) []byte {
		if g.whole == nil {
			g.whole = &group{}
		}
		w, line := g.whole, g.chunk.Lines[row]
		if w.source != g.source || w.index != g.index || w.done > w.first && line < w.chunk.Lines[0] {
			w.reset(g.source, g.index, g.first, g.end-g.first)
		}
		for w.done < line {
			if _, err := w.Next(format.Want{Columns: g.source.readable}); err != nil {
				w.source = nil
				return partial(row)
			}
		}
		return w.chunk.Raw(int(line - w.chunk.Lines[0]))
	}
}

func (g *group) explain(field int, err error) error {
	if _, sound := errors.AsType[unknownCodec](err); !sound && !errors.Is(err, errTooLarge) {
		err = damaged(err)
	}
	return fmt.Errorf("column %s, near row %d: %w", column.QuoteName(g.fields[field].Name), g.done+1, err)
}

func (g *group) start(wanted []int) error {
	if err := g.prepare(wanted); err != nil {
		return err
	}
	in, footer := g.source.in, g.source.footer
	ahead := min(max(readAhead/(1+footer.schema.NumColumns()), 16<<10), 1<<20)
	for i, leaves := range g.leaves {
		for _, l := range leaves {
			chunk := footer.groups[g.index].chunks[l.leaf]
			if chunk.refusal != nil {
				return format.Unreadable(g.fields[i].Name, chunk.refusal)
			}
			l.pages.reset(in.At, in.Size, chunk, ahead)
			if err := l.start(); err != nil {
				return err
			}
		}
	}
	g.started = true
	return nil
}

// prepare makes the readers of the wanted columns, keeping what it can of the last ones.
func (g *group) prepare(wanted []int) error {
	if g.leaves != nil && slices.Equal(g.wanted, wanted) {
		return nil
	}
	g.fields, g.leaves, g.wanted = nil, nil, wanted
	buffers, leaves := make(column.Buffers, len(wanted)), make([][]*leaf, len(wanted))
	for i, position := range wanted {
		field, n := g.source.fields[position], g.source.nodes[position]
		if err := g.source.refusals[position]; err != nil {
			return format.Unreadable(field.Name, err)
		}
		if i < len(g.buffers) && g.buffers[i].Type.Equal(n.Type) {
			buffers[i] = g.buffers[i]
		} else {
			buffers[i] = column.NewBuffer(n.Type)
		}
		g.fields, leaves[i] = append(g.fields, field), leavesOf(slot{n, buffers[i]}, nil, 0)
	}
	g.buffers, g.leaves = buffers, leaves
	return nil
}

// isWhole reports whether a buffer, whose leaves were filled one by one, has that many rows throughout.
func isWhole(b *column.Buffer, rows int) bool {
	if b.Rows != rows {
		return false
	}
	if b.Type.Kind == column.List || b.Type.Kind == column.Map {
		rows = int(b.Offsets[rows])
	}
	for _, child := range b.Children {
		if !isWhole(child, rows) {
			return false
		}
	}
	return true
}

func size(buffers []*column.Buffer) int {
	bytes := 0
	for _, b := range buffers {
		bytes += len(b.Data) + 4*len(b.Offsets) + size(b.Children)
	}
	return bytes
}
