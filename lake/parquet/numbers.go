package parquet

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	format "github.com/apache/arrow-go/v18/parquet"

	"landfall/lake/column"
)

// numbers encodes whatever is stored in four or eight bytes, by its bits.
type numbers[T number] struct {
	kind    column.Kind
	plain   bool // without a dictionary, it writes plain values and not deltas
	scratch *scratch
	open    []T

	dictionary
	entries []T

	order     order[T]
	low, high T // the bounds so far, as order ranks them
}

func newNumbers[T number](kind column.Kind, pageValues int, e *Encoder) *numbers[T] {
	n := &numbers[T]{
		kind: kind, plain: e.portable || kind.IsFloat(), scratch: &e.scratch,
		dictionary: newDictionary(pageValues), order: orderOf[T](kind),
	}
	n.low, n.high = ^signBit[T](), signBit[T]()
	return n
}

func (n *numbers[T]) add(array arrow.Array, rows []int32) error {
	var added []T
	n.open, added = extend(n.open, len(rows))
	switch n.kind {
	case column.Int8:
		gather(added, column.Values[int8](array), rows)
	case column.Int16:
		gather(added, column.Values[int16](array), rows)
	case column.Uint8:
		gather(added, column.Values[uint8](array), rows)
	case column.Uint16:
		gather(added, column.Values[uint16](array), rows)
	case column.Decimal:
		gatherDecimals(added, column.Values[decimal128.Num](array), rows)
	default:
		if all := column.Values[T](array); len(all) == len(rows) {
			copy(added, all)
		} else {
			gather(added, all, rows)
		}
	}
	return nil
}

func gather[T number, S int8 | int16 | uint8 | uint16 | number](dst []T, src []S, rows []int32) {
	for i, row := range rows[:len(dst)] {
		dst[i] = T(src[row])
	}
}

func gatherDecimals[T number](dst []T, src []decimal128.Num, rows []int32) {
	for i, row := range rows[:len(dst)] {
		dst[i] = T(src[row].LowBits())
	}
}

func (n *numbers[T]) endPage(head []byte) (_, body []byte, _ format.Encoding) {
	values := n.open
	n.open = recycle(n.open)
	if !n.abandoned {
		n.scratch.indices, _ = extend(n.scratch.indices[:0], len(values))
		if n.index(n.scratch.indices, values) && (n.used > 0 || !n.dictionaryLoses(head, values)) {
			n.used = len(n.entries)
			return appendIndices(head, n.scratch.indices, n.used), nil, format.Encodings.RLEDict
		}
		n.abandon()
		n.entries = n.entries[:n.used]
	}
	n.widen(values)
	if n.plain {
		return head, bytesOf(values), format.Encodings.Plain
	}
	return appendDeltas(head, values), nil, format.Encodings.DeltaBinaryPacked
}

// dictionaryLoses judges by a chunk's first page whether values are about as small
// without indices, as sorted or dense ones are. A small dictionary is always
// kept, because readers use it to filter.
func (n *numbers[T]) dictionaryLoses(head []byte, values []T) bool {
	with := len(values)*indexWidth(len(n.entries))/8 + len(bytesOf(n.entries))/2 // snappy halves the entries
	switch {
	case len(n.entries) <= 256 || n.kind.IsFloat():
		return false
	case !n.plain:
		return len(appendDeltas(head, values))-len(head) <= with
	default:
		return sizeOf[T]() == 8 && shareUpperHalf(bytesOf(values)) && len(appendIntegers(head, bytesOf(values)))-len(head) <= with+with/8
	}
}

// index finds or makes the entry of each value, unless there are too many.
func (n *numbers[T]) index(indices []uint16, values []T) bool {
	if len(n.table) == 0 {
		n.emptyTable(0)
	}
	for done := 0; ; done++ {
		done += findNumbers(indices[done:], values[done:], n.entries, n.table, n.shift)
		if done == len(values) {
			n.seen += done
			return true
		}
		if !n.admits(len(n.entries), done) {
			return false
		}
		indices[done] = uint16(len(n.entries))
		n.addEntry(values[done])
	}
}

// findNumbers looks values up until one has no entry, and returns how many did.
func findNumbers[T number](indices []uint16, values, entries []T, table []uint16, shift uint) int {
	indices = indices[:len(values)]
	for i, value := range values {
		for at := hashNumber(value) >> (shift & 63); ; at = (at + 1) & uint64(len(table)-1) {
			entry := int(table[at]) - 1
			if uint(entry) >= uint(len(entries)) {
				return i
			}
			if entries[entry] == value {
				indices[i] = uint16(entry)
				break
			}
		}
	}
	return len(values)
}

func hashNumber[T number](value T) uint64 { return (uint64(value) ^ uint64(value)>>32) * goldenRatio }

func (n *numbers[T]) addEntry(value T) {
	n.entries = append(n.entries, value)
	if !n.crowded(len(n.entries)) {
		n.insert(hashNumber(value), len(n.entries)-1)
		return
	}
	n.emptyTable(len(n.entries))
	for i, entry := range n.entries {
		n.insert(hashNumber(entry), i)
	}
}

func (n *numbers[T]) size() (open, dictionary int) {
	return len(bytesOf(n.open)), len(bytesOf(n.entries)) + 2*len(n.table)
}

func (n *numbers[T]) endChunk(buffer []byte) (dictionary []byte, entries int, _ bounds) {
	n.widen(n.entries)
	dictionary, entries, found := append(buffer, bytesOf(n.entries)...), len(n.entries), n.bounds()
	n.restart()
	n.entries, n.low, n.high = n.entries[:0], ^signBit[T](), signBit[T]()
	return dictionary, entries, found
}

func (n *numbers[T]) widen(values []T) {
	low, high := extent(values, n.order)
	n.low, n.high = min(n.low, low), max(n.high, high)
}

func (n *numbers[T]) bounds() bounds {
	if n.low > n.high {
		return bounds{}
	}
	plain := bytesOf([]T{n.order.rank(n.low), n.order.rank(n.high)})
	low, high := slices.Clip(plain[:sizeOf[T]()]), plain[sizeOf[T]():]
	// NaNs rank beyond the infinities.
	if n.kind.IsFloat() && (math.IsNaN(floatOf(low)) || math.IsNaN(floatOf(high))) {
		return bounds{hasNaN: true}
	}
	return bounds{known: true, low: low, high: high}
}
