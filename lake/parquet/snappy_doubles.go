package parquet

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// A double that was written as a short decimal has few patterns in its lower bytes,
// which hold a repeating binary fraction. A search finds one match in every such
// value, slowly. Since it is known where that match starts, one lookup finds it too.

// A doubleCode is the snappy elements for eight bytes of which the first have been
// seen before: a copy of those, if it pays, and a literal of the rest, if any.
type doubleCode struct {
	tags, offsetMask uint32
	tagBytes, size   uint8
	copiedBits       uint8
}

// nearCopy is the distance below which a copy takes two bytes and not three.
const nearCopy = 2048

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
		code.size, code.copiedBits = code.tagBytes+uint8(8-n), uint8(8*n)
		codes[i] = code
	}
	return codes
}()

// appendDoubles appends snappy elements for a block of two or more plain doubles. It takes each
// with the last byte of the one before, which holds an exponent and so mostly matches too.
func appendDoubles(dst, block []byte) []byte {
	const tableBits, firstBytes, spill = 12, 15, 16
	dst = append(append(dst, (firstBytes-1)<<2), block[:firstBytes]...)
	dst, room := extend(dst, len(block)/8*9+spill)
	in, out, size := unsafe.Pointer(&block[0]), unsafe.Pointer(&room[0]), 0
	var seen [1 << tableBits]uint16 // where the first five bytes of a word last were
	for at := firstBytes; at < len(block)-1; at += 8 {
		word := binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(in, at))[:])
		slot := &seen[word<<24*goldenRatio>>(64-tableBits)]
		matching := bits.TrailingZeros64(word^binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(in, *slot))[:])) / 8
		distance := uint32(at) - uint32(*slot)
		*slot = uint16(at)
		code := &doubleCodes[(uint32(matching)|(nearCopy-1-distance)>>31<<4)&31]
		binary.LittleEndian.PutUint32((*[4]byte)(unsafe.Add(out, size))[:], code.tags|(distance<<8|distance>>3&0xe0)&code.offsetMask)
		binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(out, size+int(code.tagBytes)))[:], word>>(code.copiedBits&63))
		size += int(code.size)
	}
	return append(dst[:len(dst)-len(room)+size], 0, block[len(block)-1])
}
