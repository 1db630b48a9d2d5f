// Package rowhash hashes the rows of a batch, a column at a time.
package rowhash

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/zeebo/xxh3"

	"landfall/lake/column"
	"landfall/lake/column/sortkey"
)

// golden is 2⁶⁴ divided by the golden ratio. Its multiples spread evenly.
const golden = 0x9e3779b97f4a7c15

// A Hasher gives equal rows the same 64-bit hash. A NULL equals a NULL. It is for one goroutine.
type Hasher struct {
	Seed uint64
	// Exact tells apart values that SQL takes as equal: 0.0 and -0.0, or 1 month and 30 days.
	Exact bool
	// Quick takes a third of the time, and gives hashes that are fit only to choose the rows that are worth comparing.
	Quick bool

	hashes, words []uint64
	inner         *Hasher // for the values inside nested ones
}

// Hash returns a hash for each row of the first len(fields) arrays. They are valid until the next call.
func (h *Hasher) Hash(fields []column.Field, arrays []arrow.Array, rows int) []uint64 {
	h.hashes = slices.Grow(h.hashes[:0], rows)[:rows]
	for done := copy(h.hashes, []uint64{h.Seed}); done < rows; {
		done += copy(h.hashes[done:], h.hashes[:done])
	}
	for i, f := range fields {
		if kind := f.Type.Kind; rows > 0 && (kind == column.Int32 || kind == column.Date) && arrays[i].NullN() == 0 {
			mixColumn(h, column.Values[uint32](arrays[i]))
		} else {
			mixColumn(h, h.wordsOf(f.Type, arrays[i], rows))
		}
	}
	return h.hashes
}

func mixColumn[T uint32 | uint64](h *Hasher, words []T) {
	hashes := h.hashes
	if !h.Quick {
		MixAll(hashes, words)
		return
	}
	for row, word := range words[:len(hashes)] {
		high, low := bits.Mul64(hashes[row]^uint64(word), golden)
		hashes[row] = high ^ low
	}
}

// wordsOf reduces each value to 64 bits: the value itself if it fits, or else a hash of it.
func (h *Hasher) wordsOf(t column.Type, values arrow.Array, rows int) []uint64 {
	h.words = slices.Grow(h.words[:0], rows)[:rows]
	words := h.words
	switch kind := t.Kind; {
	case rows == 0:
	case kind.IsBytes():
		h.hashBytes(words, values)
	case kind.IsNested():
		h.hashNested(words, t, values)
	case kind == column.Boolean:
		for row := range words {
			if words[row] = 0; values.(*array.Boolean).Value(row) {
				words[row] = 1
			}
		}
	case !h.Exact && (kind.IsFloat() || kind == column.Interval):
		keyOf, key := sortkey.OfValues(t, values), []byte(nil)
		for row := range words {
			key = keyOf(key[:0], row)
			words[row] = binary.BigEndian.Uint64(key)
		}
	case kind.Width() == 1:
		widen(words, column.Values[uint8](values))
	case kind.Width() == 2:
		widen(words, column.Values[uint16](values))
	case kind.Width() == 4:
		widen(words, column.Values[uint32](values))
	case kind.Width() == 8 && values.NullN() == 0:
		return column.Values[uint64](values)
	case kind.Width() == 8:
		copy(words, column.Values[uint64](values))
	default:
		wide := column.Values[[16]byte](values)[:rows]
		for row := range wide {
			words[row] = binary.LittleEndian.Uint64(wide[row][:8]) ^ Mix(h.Seed, binary.LittleEndian.Uint64(wide[row][8:]))
		}
	}
	if values.NullN() > 0 {
		valid, offset, null := values.NullBitmapBytes(), values.Data().Offset(), Mix(h.Seed, 1)
		for row, word := range words {
			present := -uint64(valid[(offset+row)>>3] >> ((offset + row) & 7) & 1) // Scattered NULLs would defeat a branch.
			words[row] = word&present | null&^present
		}
	}
	return words
}

func widen[T uint8 | uint16 | uint32](words []uint64, values []T) {
	for row, value := range values[:len(words)] {
		words[row] = uint64(value)
	}
}

func (h *Hasher) hashBytes(words []uint64, values arrow.Array) {
	offsets, data := column.Bytes(values)
	for row := range words {
		value := data[offsets[row]:offsets[row+1]]
		switch size := uint(len(value)); {
		case size >= 8:
			words[row] = xxh3.HashSeed(value, h.Seed)
		case cap(value) >= 8:
			words[row] = binary.LittleEndian.Uint64(value[:8])&(1<<(8*size)-1) | uint64(size)<<56
		default:
			var padded [8]byte
			copy(padded[:], value)
			words[row] = binary.LittleEndian.Uint64(padded[:]) | uint64(size)<<56
		}
	}
}

func (h *Hasher) hashNested(words []uint64, t column.Type, values arrow.Array) {
	if h.inner == nil {
		h.inner = &Hasher{Seed: Mix(h.Seed, 2), Exact: h.Exact}
	}
	children := column.Children(values)
	if t.Kind == column.Struct {
		copy(words, h.inner.Hash(t.Fields, children, len(words)))
		return
	}
	offsets := column.Offsets(values)
	first, end := int(offsets[0]), int(offsets[len(words)])
	entries := column.Batch{Rows: children[0].Len(), Columns: children}.Slice(first, end)
	hashes := h.inner.Hash(t.Fields, entries.Columns, entries.Rows)
	for row := range words {
		words[row] = h.Seed
		for _, entry := range hashes[int(offsets[row])-first : int(offsets[row+1])-first] {
			words[row] = Mix(words[row], entry)
		}
	}
}

// MixAll mixes one more value into each hash.
func MixAll[T int64 | uint32 | uint64](hashes []uint64, values []T) {
	for row, value := range values[:len(hashes)] {
		hashes[row] = Mix(hashes[row], uint64(value))
	}
}

// Mix is the step of SplitMix64. For one hash, no two values give the same result.
func Mix(hash, value uint64) uint64 {
	x := hash ^ value + golden
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
