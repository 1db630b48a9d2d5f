package convert

import (
	"slices"

	"landfall/lake/column"
)

// looksSparse reports whether enough of the first values are NULL to repay taking them out.
func (c *Cells) looksSparse() bool {
	const looked = 32
	nulls := 0
	for _, s := range c.Spans[:min(looked, c.Len())] {
		nulls += int(oneIf(s.From == s.To))
	}
	return nulls > looked/8
}

// convertSparse converts the values that are there, which keeps a kernel on its
// fastest loop, and then puts the NULLs among them.
func (c *Converter) convertSparse(cells *Cells, forms set, b *column.Buffer) {
	c.places = slices.Grow(c.places[:0], cells.Len())[:cells.Len()]
	places := c.places[:findPresent(c.places, cells.Spans)]
	c.dense.Data, c.dense.Spans = cells.Data, pick(c.dense.Spans, cells.Spans, places)
	if c.dense.Forms = c.dense.Forms[:0]; len(cells.Forms) > 0 {
		c.dense.Forms = pick(c.dense.Forms, cells.Forms, places)
	}
	first := b.Rows
	c.convertScalars(&c.dense, forms, b)
	Spread(b, c.failures, first, places, cells.Len())
}

// findPresent lists and counts the rows that are not NULL. It has no branch for them to defeat.
func findPresent(places []int32, spans []Span) (count int) {
	for row, s := range spans {
		places[count] = int32(row)
		count += int(oneIf(s.From != s.To) | oneIf(s.To == Pad-1))
	}
	return count
}

func pick[T Span | Form](room, all []T, places []int32) []T {
	room = slices.Grow(room[:0], len(places))[:len(places)]
	for i, row := range places {
		room[i] = all[row]
	}
	return room
}

// Spread is column.Buffer.Spread, which the failures among those rows follow.
func Spread(b *column.Buffer, failures []Failure, first int, places []int32, rows int) {
	b.Spread(first, places, rows)
	for i, f := range failures {
		failures[i].Row = first + int(places[f.Row-first])
	}
}
