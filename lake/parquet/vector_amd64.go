//go:build !purego

package parquet

import "golang.org/x/sys/cpu"

// vectorBytes is what the assembly takes at a time, and so the least that it can take.
const vectorBytes = 32

func extent[T number](values []T, o order[T]) (low, high T) {
	if !cpu.X86.HasAVX2 || len(bytesOf(values)) < vectorBytes {
		return extentPortable(values, o)
	}
	var least, greatest int64
	if sizeOf[T]() == 4 {
		least, greatest = extent32(bytesOf(values), int64(o.flip), int64(o.negative))
	} else {
		least, greatest = extent64(bytesOf(values), int64(o.flip), int64(o.negative))
	}
	return T(least), T(greatest)
}

func subtract[T number](deltas, values []T) (low, high T) {
	if !cpu.X86.HasAVX2 || len(bytesOf(deltas)) < vectorBytes {
		return subtractPortable(deltas, values)
	}
	var least, greatest int64
	if values = values[:len(deltas)+1]; sizeOf[T]() == 4 {
		least, greatest = subtract32(bytesOf(deltas), bytesOf(values))
	} else {
		least, greatest = subtract64(bytesOf(deltas), bytesOf(values))
	}
	return T(least), T(greatest)
}

func codeWords(out, block []byte, seen *seenWords) int {
	if !cpu.X86.HasBMI1 || !cpu.X86.HasBMI2 || len(block) < firstWord+8 {
		return codeWordsPortable(out, block, seen)
	}
	return codeWordsBMI(out, block, seen, &doubleCodes)
}

//go:noescape
func codeWordsBMI(out, block []byte, seen *seenWords, codes *[32]doubleCode) int

//go:noescape
func extent32(values []byte, flip, negative int64) (low, high int64)

//go:noescape
func extent64(values []byte, flip, negative int64) (low, high int64)

//go:noescape
func subtract32(deltas, values []byte) (low, high int64)

//go:noescape
func subtract64(deltas, values []byte) (low, high int64)
