package format

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"landfall/import/convert"
	"landfall/lake/column"
	"landfall/lake/column/render"
)

// WantsNanos reports whether the column of that name and position is declared to keep nanoseconds.
func (in Input) WantsNanos(name string, position int) bool {
	return in.KeepsNanos != nil && in.KeepsNanos(name, position)
}

// Fill makes c hold the rows of a Typed file that follow the first `before`.
// Their raw text is a JSON object of fields.
func (c *Chunk) Fill(before int64, rows int, fields []column.Field, buffers column.Buffers, failures [][]convert.Failure) {
	arrays := make([]arrow.Array, len(buffers))
	for i, b := range buffers {
		if failures[i] = convert.SetNulls(failures[i], b); fields[i].Type.Kind == column.Invalid {
			arrays[i] = array.NewNull(rows)
		} else {
			arrays[i] = b.Array()
		}
	}
	lines := slices.Grow(c.Lines[:0], rows)[:rows]
	for row := range lines {
		lines[row] = before + int64(row) + 1
	}
	*c = Chunk{Lines: lines, Arrays: arrays, Failures: failures}
	var raw []byte
	c.Raw = func(row int) []byte {
		raw = render.Record(raw[:0], fields, arrays, row)
		return raw
	}
}

// Unreadable returns the refusal of a column whose type no table can store.
func Unreadable(name string, why error) error {
	return fmt.Errorf("column %s cannot be read: %w; select the other columns", column.QuoteName(name), why)
}
