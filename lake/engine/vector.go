package engine

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

// How DuckDB lays out the vectors that its C interface hands over, which are
// always flat. Other types have the same slots as in a column.Buffer.

const (
	chunkRows   = 2048 // the most rows in a chunk
	inlineBytes = 12   // the longest string that its header holds whole
)

// A stringHeader is a slot of a VARCHAR or BLOB vector. A short string lies in
// prefix and rest, padded with zeros; for a longer one rest is its address.
type stringHeader struct {
	length uint32
	prefix uint32
	rest   uint64
}

func (h *stringHeader) inline() *[inlineBytes]byte {
	return (*[inlineBytes]byte)(unsafe.Pointer(&h.prefix))
}

// outOfLine returns the bytes of a string longer than inlineBytes.
func (h *stringHeader) outOfLine() []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&h.rest)), h.length)
}

func (h *stringHeader) bytes() []byte {
	if h.length <= inlineBytes {
		return h.inline()[:h.length]
	}
	return h.outOfLine()
}

// A listEntry is a slot of a LIST or MAP vector.
type listEntry struct{ offset, length uint64 }

// A hugeInt is a slot of a HUGEINT, wide DECIMAL or UUID vector.
type hugeInt struct{ low, high uint64 }

// uuidSign is flipped in a UUID's hugeInt, so that it sorts as its text does.
const uuidSign = 1 << 63

func (h hugeInt) uuid() (id [16]byte) {
	binary.BigEndian.PutUint64(id[:8], h.high^uuidSign)
	binary.BigEndian.PutUint64(id[8:], h.low)
	return id
}

type interval struct {
	months, days int32
	micros       int64
}

// infinity, and its negation, are timestamps in every unit.
const infinity = math.MaxInt64

// The most digits of a DECIMAL with slots of each size. Wider ones are hugeInts.
const (
	digitsIn16Bits = 4
	digitsIn32Bits = 9
	digitsIn64Bits = 18
)

// slots returns the first n slots of a vector.
func slots[T any](v mapping.Vector, n int) []T {
	return unsafe.Slice((*T)(mapping.VectorGetData(v)), n)
}

// A validity has a clear bit for each NULL. It is nil when there are none.
type validity []uint64

func validityOf(v mapping.Vector, rows int) validity {
	words := (*uint64)(mapping.VectorGetValidity(v))
	if words == nil {
		return nil
	}
	return unsafe.Slice(words, (rows+63)/64)
}

func (v validity) isNull(row int) bool { return v != nil && v[row>>6]>>(row&63)&1 == 0 }

// childVectors returns the vectors inside a LIST or MAP one, in the order of
// column.Type.Fields.
func childVectors(v mapping.Vector, isMap bool) []mapping.Vector {
	child := mapping.ListVectorGetChild(v)
	if isMap {
		return []mapping.Vector{mapping.StructVectorGetChild(child, 0), mapping.StructVectorGetChild(child, 1)}
	}
	return []mapping.Vector{child}
}
