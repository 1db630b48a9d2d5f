package parquet

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"landfall/lake/column"
)

// levels places a value in its column: def counts the optional and repeated
// fields on its path that are present, and rep the repeated ones.
type levels struct{ def, rep uint16 }

// node is a column, or a part of a nested one.
type node struct {
	kind     column.Kind
	required bool   // as a map's keys are, where Arrow allows no NULL
	present  levels // of a value that is not NULL
	children []*node
	chunk    *chunk // of a leaf
}

func (e *Encoder) newNode(t column.Type, required bool, at levels, pageValues int) *node {
	if !required {
		at.def++
	}
	n := &node{kind: t.Kind, required: required, present: at}
	if !t.Kind.IsNested() {
		physical, _ := physicalType(t)
		n.chunk = &chunk{values: e.newValues(t, pageValues), limit: at, pageValues: pageValues, compressor: compressor{physical: physical}, scratch: &e.scratch}
		e.chunks = append(e.chunks, n.chunk)
		return n
	}
	if t.Kind != column.Struct {
		at = levels{at.def + 1, at.rep + 1}
	}
	for i, f := range t.Fields {
		n.children = append(n.children, e.newNode(f.Type, isMapKey(t, i), at, pageValues))
	}
	return n
}

// slots is the entries that some rows make in each leaf below a node. An entry
// either reaches the node, or ended above it at a NULL or an empty list.
type slots struct {
	rows []int32  // for each entry that reaches the node, its place in the node's array
	defs []uint16 // for each entry; may be nil if all reach the node
	reps []uint16 // for each entry; nil outside lists and maps
}

func (s slots) count() int { return max(len(s.rows), len(s.defs)) }

// shredder flattens nested columns into their leaves, with parquet's definition and repetition levels.
type shredder struct {
	spare []*slots // by definition level, of which each is made once on the way to a leaf
}

func (s *shredder) emptySlots(def uint16) *slots {
	for len(s.spare) <= int(def) {
		s.spare = append(s.spare, &slots{})
	}
	out := s.spare[def]
	*out = slots{rows: out.rows[:0], defs: out.defs[:0], reps: out.reps[:0]}
	return out
}

func (s *shredder) reset() {
	for _, out := range s.spare {
		*out = slots{rows: recycle(out.rows), defs: recycle(out.defs), reps: recycle(out.reps)}
	}
}

func (s *shredder) shred(n *node, values arrow.Array, in slots) error {
	if !n.required && (values.NullN() > 0 || in.defs != nil) {
		in = s.dropNulls(values, in, n.present.def)
	}
	if n.chunk != nil {
		return n.chunk.add(values, in)
	}
	if n.kind != column.Struct {
		in = s.enterLists(column.Offsets(values), in, n.present)
	}
	for i, child := range column.Children(values) {
		if err := s.shred(n.children[i], child, in); err != nil {
			return err
		}
	}
	return nil
}

// dropNulls ends the entries that are NULL in values, and raises the others to def.
func (s *shredder) dropNulls(values arrow.Array, in slots, def uint16) slots {
	out := s.emptySlots(def)
	out.rows, _ = extend(out.rows, len(in.rows))
	out.defs, _ = extend(out.defs, in.count())
	rows, defs := out.rows, out.defs
	if values.NullN() > 0 {
		rows = rows[:keepValid(rows, defs, in.rows, values.NullBitmapBytes(), values.Data().Offset(), def-1)]
	} else {
		copy(rows, in.rows)
		fill(defs[:len(rows)], def)
	}
	// Spread those levels among the entries that had already ended.
	for i, last := len(in.defs)-1, len(in.rows)-1; i > last; i-- {
		if defs[i] = in.defs[i]; defs[i] == def-1 {
			defs[i] = defs[last]
			last--
		}
	}
	return slots{rows: rows, defs: defs, reps: in.reps}
}

// keepValid copies the rows that are not NULL to kept and counts them. It gives
// each row a level, and has no branch for scattered NULLs to defeat.
func keepValid(kept []int32, defs []uint16, rows []int32, valid []byte, offset int, nullDef uint16) int {
	n := 0
	if offset == 0 && len(rows) > 0 && int(rows[len(rows)-1]) == len(rows)-1 { // they are all rows, from the first
		whole := len(rows) &^ 63
		n = keepValidWords(kept, defs, valid[:whole/8], nullDef)
		rows, defs = rows[whole:], defs[whole:]
	}
	defs = defs[:len(rows)]
	for i, row := range rows {
		at := uint(offset + int(row))
		bit := uint(valid[at/8]) >> (at % 8) & 1
		kept[n], defs[i] = row, nullDef+uint16(bit)
		n += int(bit)
	}
	return n
}

// keepValidWords is keepValid for 64 rows at a time.
func keepValidWords(kept []int32, defs []uint16, valid []byte, nullDef uint16) (n int) {
	const lanes, spread = 0x0001_0001_0001_0001, 1 | 1<<15 | 1<<30 | 1<<45 // multiplying by spread moves four bits to a 16-bit lane each
	for at := 0; at < len(valid); at += 8 {
		word, levels := binary.LittleEndian.Uint64(valid[at:]), (*[128]byte)(unsafe.Pointer(&defs[8*at:][:64][0]))
		for i, rest := 0, word; i < len(levels); i, rest = i+8, rest>>4 {
			binary.LittleEndian.PutUint64(levels[i:], rest&15*spread&lanes+uint64(nullDef)*lanes)
		}
		for ; word != 0; word &= word - 1 {
			kept[n] = int32(8*at + bits.TrailingZeros64(word))
			n++
		}
	}
	return n
}

// enterLists replaces each list that has elements by an entry per element.
func (s *shredder) enterLists(offsets []int32, in slots, list levels) slots {
	out, rows := s.emptySlots(list.def+1), in.rows
	for i := range in.count() {
		at := levels{def: list.def}
		if in.defs != nil {
			at.def = in.defs[i]
		}
		if in.reps != nil {
			at.rep = in.reps[i]
		}
		var from, to int32
		if at.def == list.def {
			from, to, rows = offsets[rows[0]], offsets[rows[0]+1], rows[1:]
		}
		if from == to {
			out.defs, out.reps = append(out.defs, at.def), append(out.reps, at.rep)
		}
		for row := from; row < to; row++ {
			out.rows, out.defs, out.reps = append(out.rows, row), append(out.defs, list.def+1), append(out.reps, at.rep)
			at.rep = list.rep + 1
		}
	}
	return *out
}

func fill[T any](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}
