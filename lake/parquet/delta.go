package parquet

import (
	"encoding/binary"
	"math/bits"
)

const (
	miniblockValues = 128
	miniblocks      = 4
	blockValues     = miniblocks * miniblockValues
)

// appendDeltas appends one or more values in the DELTA_BINARY_PACKED encoding.
// Its arithmetic wraps around.
func appendDeltas[T number](dst []byte, values []T) []byte {
	dst = binary.AppendUvarint(dst, blockValues)
	dst = binary.AppendUvarint(dst, miniblocks)
	dst = binary.AppendUvarint(dst, uint64(len(values)))
	dst = binary.AppendVarint(dst, int64(values[0]))
	var deltas [blockValues]T
	for ; len(values) > 1; values = values[min(blockValues, len(values)-1):] {
		dst = appendDeltaBlock(dst, values[:min(blockValues+1, len(values))], &deltas)
	}
	return dst
}

// appendDeltaBlock appends the steps from each value to the next.
func appendDeltaBlock[T number](dst []byte, values []T, deltas *[blockValues]T) []byte {
	count := len(values) - 1
	used := (count + miniblockValues - 1) / miniblockValues
	least := values[1] - values[0]
	var greatest [miniblocks]T
	for i := range used {
		from := i * miniblockValues
		low, high := subtract(deltas[from:min(from+miniblockValues, count)], values[from:])
		least, greatest[i] = min(least, low), high
	}
	fill(deltas[count:used*miniblockValues], least)

	var widths [miniblocks]byte
	for i := range used {
		if widths[i] = byte(bits.Len64(uint64(greatest[i]) - uint64(least))); widths[i] > 56 {
			widths[i] = 64
		}
	}
	dst = append(binary.AppendVarint(dst, int64(least)), widths[:]...)
	for i := range used {
		dst = appendPacked(dst, deltas[i*miniblockValues:][:miniblockValues], least, int(widths[i]))
	}
	return dst
}
