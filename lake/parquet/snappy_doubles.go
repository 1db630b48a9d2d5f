package parquet

import (
	"encoding/binary"
	"math/bits"
)

// A double that was written as a short decimal has few patterns in its lower bytes,
// which hold a repeating binary fraction. A search finds one match in every such
// value, slowly. Since it is known where that match starts, one lookup finds it too.

// A doubleCode is the snappy elements for eight bytes of which the first have been
// seen before: a copy of those, if it pays, and a literal of the rest, if any.
// The assembly takes its size to be 16 bytes.
type doubleCode struct {
	tags, offsetMask uint32
	tagBytes, size   uint16
	copiedBits       uint32
}

const (
	firstWord = 15   // where the first word that is looked up starts
	nearCopy  = 2048 // the distance below which a copy takes two bytes and not three
	seenBits  = 12
)

// seenWords holds, by their hash, where the first five bytes of a word last were.
type seenWords [1 << seenBits]uint16

// doubleCodes is indexed by how many bytes match, plus 16 if they are not near.
var doubleCodes = func() (codes [32]doubleCode) {
	for i := range codes {
		n, code := uint32(i%16), doubleCode{}
		switch {
		case n < 4 || n > 8:
			n = 0
		case i < 16:
			code = doubleCode{tags: (n-4)<<2 | 1, offsetMask: 0xffe0, tagBytes: 2}
		default:
			code = doubleCode{tags: (n-1)<<2 | 2, offsetMask: 0xffff00, tagBytes: 3}
		}
		if n < 8 {
			code.tags |= (8 - n - 1) << 2 << (8 * code.tagBytes)
			code.tagBytes++
		}
		code.size, code.copiedBits = code.tagBytes+uint16(8-n), 8*n
		codes[i] = code
	}
	return codes
}()

// appendDoubles appends snappy elements for a block of two or more plain doubles. It takes each
// with the last byte of the one before, which holds an exponent and so mostly matches too.
func appendDoubles(dst, block []byte) []byte {
	const spill = 16 // whole words are stored past the end
	dst = append(append(dst, (firstWord-1)<<2), block[:firstWord]...)
	dst, out := extend(dst, len(block)/8*9+spill)
	size := codeWords(out, block[:len(block)-1], new(seenWords))
	return append(dst[:len(dst)-len(out)+size], 0, block[len(block)-1])
}

// codeWordsPortable writes the code of each word of block from firstWord on, and returns the size of them all.
func codeWordsPortable(out, block []byte, seen *seenWords) (size int) {
	for at := firstWord; at+8 <= len(block); at += 8 {
		word := binary.LittleEndian.Uint64(block[at:])
		slot := &seen[word<<24*goldenRatio>>(64-seenBits)]
		matching := bits.TrailingZeros64(word^binary.LittleEndian.Uint64(block[*slot:])) / 8
		distance := uint32(at) - uint32(*slot)
		*slot = uint16(at)
		code, room := &doubleCodes[(uint32(matching)|(nearCopy-1-distance)>>31<<4)&31], (*[16]byte)(out[size:])
		binary.LittleEndian.PutUint32(room[:], code.tags|(distance<<8|distance>>3&0xe0)&code.offsetMask)
		binary.LittleEndian.PutUint64(room[code.tagBytes&7:], word>>(code.copiedBits&63))
		size += int(code.size)
	}
	return size
}
