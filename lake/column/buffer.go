package column

import (
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Fixed is the Go types of fixed-width values.
type Fixed interface {
	~bool | ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64 |
		decimal128.Num | arrow.MonthDayNanoInterval | [16]byte
}

// Buffer builds one column. Unlike an Arrow builder it keeps its memory from
// batch to batch, and lets hot loops write its slices directly.
type Buffer struct {
	Type     Type
	Rows     int
	Data     []byte    // fixed-width slots (a byte per Boolean), or the bytes of all values
	Offsets  []int32   // Rows+1 positions in Data or in Children, for bytes, List and Map
	Children []*Buffer // one per Type.Fields

	arrow arrow.DataType
	valid []byte // rows past its end are not NULL
	nulls int
	bits  []byte // Booleans, packed
}

// NewBuffer returns an empty buffer for values of type t.
func NewBuffer(t Type) *Buffer {
	b := &Buffer{Type: t, Children: NewBuffers(t.Fields), arrow: t.Arrow()}
	if t.Kind.IsBytes() || t.Kind == List || t.Kind == Map {
		b.Offsets = []int32{0}
	}
	return b
}

// Reset empties the buffer, which ends the life of its arrays.
func (b *Buffer) Reset() {
	b.Rows, b.nulls = 0, 0
	b.Data, b.valid = b.Data[:0], b.valid[:0]
	if b.Offsets != nil {
		b.Offsets = b.Offsets[:1]
	}
	Buffers(b.Children).Reset()
}

// Extend adds n rows to a fixed-width buffer and returns their slots to fill.
func Extend[T Fixed](b *Buffer, n int) []T {
	start, size := len(b.Data), n*b.Type.Kind.Width()
	if b.Data == nil {
		b.Data = make([]byte, 0, max(size, 64)) // smaller blocks may not be aligned
	}
	b.Data = slices.Grow(b.Data, size)[:start+size]
	b.Rows += n
	return Slots[T](b.Data[start:])
}

// Append adds one value to a fixed-width buffer.
func Append[T Fixed](b *Buffer, value T) { Extend[T](b, 1)[0] = value }

// AppendBytes adds one Varchar, JSON or Blob value.
func (b *Buffer) AppendBytes(value []byte) {
	b.Data = append(b.Data, value...)
	b.EndValue()
}

// AppendString is AppendBytes for a string.
func (b *Buffer) AppendString(value string) {
	b.Data = append(b.Data, value...)
	b.EndValue()
}

// EndValue adds a row made of what was appended, since the last row, to Data
// (bytes) or to Children (nested types).
func (b *Buffer) EndValue() {
	b.Rows++
	switch {
	case len(b.Children) == 0:
		b.Offsets = append(b.Offsets, int32(len(b.Data)))
	case b.Type.Kind != Struct:
		b.Offsets = append(b.Offsets, int32(b.Children[0].Rows))
	}
}

// AppendNull adds a NULL.
func (b *Buffer) AppendNull() {
	if b.Type.Kind == Struct {
		for _, member := range b.Children {
			member.AppendNull()
		}
	}
	if b.Type.Kind.Width() > 0 {
		clear(Extend[byte](b, 1))
	} else {
		b.EndValue()
	}
	b.SetNull(b.Rows - 1)
}

// SetNull makes a row NULL, whatever its slot holds.
func (b *Buffer) SetNull(row int) {
	b.coverValid(row + 1)
	if bitutil.BitIsSet(b.valid, row) {
		bitutil.ClearBit(b.valid, row)
		b.nulls++
	}
}

func (b *Buffer) coverValid(rows int) {
	for len(b.valid)*8 < rows {
		b.valid = append(b.valid, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff)
	}
}

// AppendRanges adds the given rows of an array of the buffer's type.
func (b *Buffer) AppendRanges(values arrow.Array, ranges ...Range) {
	at := b.Rows
	switch kind := b.Type.Kind; {
	case kind == Boolean:
		b.appendBooleans(values.Data(), ranges)
	case kind.Width() > 0:
		data, width := values.Data(), kind.Width()
		for _, r := range ranges {
			if r.To > r.From {
				copy(Extend[byte](b, r.To-r.From), data.Buffers()[1].Bytes()[(data.Offset()+r.From)*width:])
			}
		}
	case kind.IsBytes():
		offsets, data := Bytes(values)
		for _, r := range ranges {
			b.appendOffsets(offsets[r.From : r.To+1])
			b.Data = append(b.Data, data[offsets[r.From]:offsets[r.To]]...)
		}
	default:
		b.appendNested(values, ranges)
	}
	if values.NullN() > 0 {
		b.copyNulls(values, ranges, at)
	}
}

func (b *Buffer) appendBooleans(data arrow.ArrayData, ranges []Range) {
	for _, r := range ranges {
		slots := Extend[bool](b, r.To-r.From)
		for i := range slots {
			slots[i] = bitutil.BitIsSet(data.Buffers()[1].Bytes(), data.Offset()+r.From+i)
		}
	}
}

func (b *Buffer) appendNested(values arrow.Array, ranges []Range) {
	inner := slices.Clone(ranges)
	for i, r := range ranges {
		if b.Type.Kind == Struct {
			b.Rows += r.To - r.From
			continue
		}
		offsets := Offsets(values)
		b.appendOffsets(offsets[r.From : r.To+1])
		inner[i] = Range{int(offsets[r.From]), int(offsets[r.To])}
	}
	for i, child := range Children(values) {
		b.Children[i].AppendRanges(child, inner...)
	}
}

func (b *Buffer) appendOffsets(offsets []int32) {
	shift := b.Offsets[b.Rows] - offsets[0]
	b.Offsets = append(b.Offsets, offsets[1:]...)
	added := b.Offsets[b.Rows+1:]
	for i := range added {
		added[i] += shift
	}
	b.Rows += len(added)
}

func (b *Buffer) copyNulls(values arrow.Array, ranges []Range, at int) {
	valid, offset := values.NullBitmapBytes(), values.Data().Offset()
	for _, r := range ranges {
		for row := r.From; row < r.To; row++ {
			if bitutil.BitIsNotSet(valid, offset+row) {
				b.SetNull(at + row - r.From)
			}
		}
		at += r.To - r.From
	}
}

// Array returns the buffer's rows without copying them.
func (b *Buffer) Array() arrow.Array { return array.MakeFromData(b.data()) }

func (b *Buffer) data() arrow.ArrayData {
	buffers := make([]*memory.Buffer, 1, 3)
	if b.nulls > 0 {
		b.coverValid(b.Rows)
		buffers[0] = memory.NewBufferBytes(b.valid)
	}
	if b.Offsets != nil {
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(b.Offsets)))
	}
	switch {
	case b.Type.Kind == Boolean:
		buffers = append(buffers, memory.NewBufferBytes(b.packBits()))
	case !b.Type.Kind.IsNested():
		buffers = append(buffers, memory.NewBufferBytes(b.Data))
	}
	var children []arrow.ArrayData
	for _, child := range b.Children {
		children = append(children, child.data())
	}
	if mapType, ok := b.arrow.(*arrow.MapType); ok {
		entries := array.NewData(mapType.Elem(), b.Children[0].Rows, []*memory.Buffer{nil}, children, 0, 0)
		children = []arrow.ArrayData{entries}
	}
	return array.NewData(b.arrow, b.Rows, buffers, children, b.nulls, 0)
}

func (b *Buffer) packBits() []byte {
	size := (b.Rows + 7) / 8
	b.bits = slices.Grow(b.bits[:0], size)[:size]
	clear(b.bits)
	for row, value := range b.Data {
		b.bits[row/8] |= (value & 1) << (row % 8)
	}
	return b.bits
}

// Slots returns memory as the values that it holds.
func Slots[T Fixed](data []byte) []T {
	var value T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(value)))
}
