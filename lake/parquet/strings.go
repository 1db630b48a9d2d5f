package parquet

import (
	"encoding/binary"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	format "github.com/apache/arrow-go/v18/parquet"

	"landfall/lake/column"
)

// stringValues encodes strings of bytes of any length. Values are looked up as they
// arrive, so those in the dictionary are never copied.
type stringValues struct {
	stringDictionary
	plain   bool     // without a dictionary, it writes plain values and not delta lengths
	indices []uint16 // the open page, until the dictionary is abandoned

	lengths  []int32 // the open page after that
	data     []byte
	borrowed []byte // stands in for data when one array fills the page

	bounds stringBounds
}

func (t *stringValues) add(array arrow.Array, rows []int32) error {
	offsets, data := column.Bytes(array)
	if !t.abandoned {
		var added []uint16
		before := len(t.indices)
		if t.indices, added = extend(t.indices, len(rows)); t.index(added, offsets, data, rows) {
			return nil
		}
		t.fallBack(t.indices[:before])
	}
	t.addValues(offsets, data, rows)
	return nil
}

// fallBack abandons the dictionary, and turns the open page back into values.
func (t *stringValues) fallBack(indices []uint16) {
	rows := make([]int32, len(indices))
	for i, entry := range indices {
		rows[i] = int32(entry)
		t.lengths = append(t.lengths, int32(len(t.entry(int(entry)))))
		t.data = append(t.data, t.entry(int(entry))...)
	}
	t.bounds.widen(t.offsets, t.content, rows)
	t.indices = t.indices[:0]
	t.abandon()
	t.truncate(t.used)
}

func (t *stringValues) addValues(offsets []int32, data []byte, rows []int32) {
	t.bounds.widen(offsets, data, rows)
	var lengths []int32
	var size int32
	t.lengths, lengths = extend(t.lengths, len(rows))
	for i, row := range rows {
		lengths[i] = offsets[row+1] - offsets[row]
		size += lengths[i]
	}
	span := data[offsets[rows[0]]:offsets[rows[len(rows)-1]+1]]
	switch {
	case len(span) > int(size): // some NULL has bytes of its own
		for _, row := range rows {
			t.data = append(t.data, data[offsets[row]:offsets[row+1]]...)
		}
	case len(span) >= pageBytes:
		t.borrowed = span
	default:
		var added []byte
		t.data, added = extend(t.data, len(span))
		copy(added, span)
	}
}

func (t *stringValues) endPage(head []byte) (_, body []byte, _ format.Encoding) {
	if !t.abandoned {
		t.used = len(t.keys)
		head, t.indices = appendIndices(head, t.indices, t.used), recycle(t.indices)
		return head, nil, format.Encodings.RLEDict
	}
	lengths, data, borrowed := t.lengths, t.data, t.borrowed
	t.lengths, t.data, t.borrowed = recycle(t.lengths), recycle(t.data), nil
	switch {
	case t.plain:
		return appendPlain(head, lengths, data, borrowed), nil, format.Encodings.Plain
	case borrowed != nil:
		return append(appendDeltas(head, lengths), data...), borrowed, format.Encodings.DeltaLengthByteArray
	default:
		return appendDeltas(head, lengths), data, format.Encodings.DeltaLengthByteArray
	}
}

// appendPlain appends each string after its length. The strings lie end to end in data, and then in more.
func appendPlain(dst []byte, lengths []int32, data, more []byte) []byte {
	type step = [64]byte // Copying that much is faster than copying a short string's exact length.
	dst, out := extend(dst, 4*len(lengths)+len(data)+len(more))
	for _, length := range lengths {
		if len(data) == 0 {
			data, more = more, nil
		}
		binary.LittleEndian.PutUint32(out, uint32(length))
		if int(length) <= len(step{}) && len(data) >= len(step{}) {
			to, from := (*[4][16]byte)(unsafe.Pointer((*step)(out[4:]))), (*[4][16]byte)(unsafe.Pointer((*step)(data)))
			to[0], to[1], to[2], to[3] = from[0], from[1], from[2], from[3]
		} else {
			copy(out[4:], data[:length])
		}
		out, data = out[4+length:], data[length:]
	}
	return dst
}

func (t *stringValues) size() (open, dictionary int) {
	return 2*len(t.indices) + 4*len(t.lengths) + len(t.data) + len(t.borrowed), t.stringDictionary.size()
}

func (t *stringValues) endChunk(buffer []byte) (dictionary []byte, entries int, _ bounds) {
	entries = len(t.keys)
	for i := range entries {
		entry := t.entry(i)
		buffer = append(binary.LittleEndian.AppendUint32(buffer, uint32(len(entry))), entry...)
		t.bounds.include(entry)
	}
	found := t.bounds.exact()
	t.bounds = stringBounds{}
	t.restart()
	t.truncate(0)
	return buffer, entries, found
}
