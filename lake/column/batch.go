package column

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Batch is some rows, as one Arrow array per column, each of its column's
// Type.Arrow. Producers reuse the memory, so a batch is valid only until the
// next call to whatever returned it, and nobody retains or releases it.
type Batch struct {
	Rows    int
	Columns []arrow.Array
}

// Slice returns rows from up to to, without copying.
func (b Batch) Slice(from, to int) Batch {
	if from == 0 && to == b.Rows {
		return b
	}
	part := Batch{Rows: to - from, Columns: make([]arrow.Array, len(b.Columns))}
	for i, values := range b.Columns {
		part.Columns[i] = array.NewSlice(values, int64(from), int64(to))
	}
	return part
}

// Buffers builds batches, with one Buffer per column.
type Buffers []*Buffer

// NewBuffers returns empty buffers for fields.
func NewBuffers(fields []Field) Buffers {
	buffers := make(Buffers, len(fields))
	for i, f := range fields {
		buffers[i] = NewBuffer(f.Type)
	}
	return buffers
}

// Reset empties every buffer and keeps its memory.
func (bs Buffers) Reset() {
	for _, b := range bs {
		b.Reset()
	}
}

// Batch returns the buffers' contents, which must be that many rows.
func (bs Buffers) Batch(rows int) Batch {
	batch := Batch{Rows: rows, Columns: make([]arrow.Array, len(bs))}
	for i, b := range bs {
		batch.Columns[i] = b.Array()
	}
	return batch
}

// Range is the rows from From up to, but not including, To.
type Range struct{ From, To int }

// AppendRow adds a row to ranges. It extends the last range if the row follows it, since a run is copied at once.
func AppendRow(ranges []Range, row int) []Range {
	if last := len(ranges) - 1; last >= 0 && ranges[last].To == row {
		ranges[last].To++
		return ranges
	}
	return append(ranges, Range{From: row, To: row + 1})
}

// Take replaces the buffers' contents with the given rows of batch.
func (bs Buffers) Take(batch Batch, ranges []Range) Batch {
	bs.Reset()
	for i, b := range bs {
		b.AppendRanges(batch.Columns[i], ranges...)
	}
	rows := 0
	for _, r := range ranges {
		rows += r.To - r.From
	}
	return bs.Batch(rows)
}

// Values returns the slots of a fixed-width array other than a Boolean one.
// The slot of a NULL holds no particular value.
func Values[T Fixed](values arrow.Array) []T {
	data := values.Data()
	if data.Len() == 0 {
		return nil
	}
	return Slots[T](data.Buffers()[1].Bytes())[data.Offset():][:data.Len()]
}

// Bytes returns the layout of a Varchar, JSON or Blob array: value i is
// data[offsets[i]:offsets[i+1]].
func Bytes(values arrow.Array) (offsets []int32, data []byte) {
	if content := values.Data().Buffers()[2]; content != nil {
		data = content.Bytes()
	}
	return Offsets(values), data
}

// Offsets returns where each value of a bytes, List or Map array starts, and
// where the last one ends.
func Offsets(values arrow.Array) []int32 {
	data := values.Data()
	if data.Len() == 0 {
		return []int32{0}
	}
	return Slots[int32](data.Buffers()[1].Bytes())[data.Offset():][:data.Len()+1]
}

// Children returns the arrays inside a nested one, in the order of its type's
// Fields. A Struct's line up with it; the others are indexed by Offsets.
func Children(values arrow.Array) []arrow.Array {
	switch nested := values.(type) {
	case *array.Map:
		return []arrow.Array{nested.Keys(), nested.Items()}
	case *array.List:
		return []arrow.Array{nested.ListValues()}
	case *array.Struct:
		members := make([]arrow.Array, nested.NumField())
		for i := range members {
			members[i] = nested.Field(i)
		}
		return members
	default:
		return nil
	}
}
