//go:build !purego

package csv

import (
	"unicode/utf8"

	"golang.org/x/sys/cpu"

	"landfall/import/convert"
)

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

func classify(text []byte, delim, quote byte, out []masks) (ascii bool) {
	if !hasAVX2 || len(out) == 0 {
		return classifyPortable(text, delim, quote, out)
	}
	return classifyAVX2(text[:len(out)*word], delim, quote, out)
}

func expand(in []masks, base uint32, cells []convert.Span) {
	if !hasAVX2 || len(in) == 0 {
		expandPortable(in, base, cells)
		return
	}
	expandBMI(in, base, cells, min(len(cells)*4/3/len(in)+2, word/2))
}

func validUTF8(text []byte) bool {
	const step = 32
	if !hasAVX2 || len(text) < 2*step {
		return utf8.Valid(text)
	}
	// The vector pass leaves its last character, which may be cut, to the library.
	size := len(text) / step * step
	last := size - 1
	for last > size-utf8.UTFMax && !utf8.RuneStart(text[last]) {
		last--
	}
	return validUTF8AVX2(text[:size], &utf8Faults) && utf8.Valid(text[last:])
}

// The ways in which a pair of bytes can be wrong, after Keiser and Lemire.
const (
	tooShort  = 1 << iota // a lead that no continuation follows
	tooLong               // a continuation after ASCII
	overlong3             // E0 80..9F
	tooLarge              // F4 90.. and above
	surrogate             // ED A0..BF
	overlong2             // C0, C1
	edge4                 // F0 80..8F, or F5.. 80..8F
	twoTails              // two continuations, which is right inside a longer character

	anyLow = tooShort | tooLong | twoTails
	beyond = anyLow | tooLarge | edge4
	tail   = tooLong | overlong2 | twoTails
)

// utf8Faults holds the faults that a pair could have, by the high and low
// halves of its first byte and the high half of its second.
var utf8Faults = [3][16]byte{
	{
		tooLong, tooLong, tooLong, tooLong, tooLong, tooLong, tooLong, tooLong, twoTails, twoTails, twoTails, twoTails,
		tooShort | overlong2, tooShort, tooShort | overlong3 | surrogate, tooShort | tooLarge | edge4,
	},
	{
		anyLow | overlong2 | overlong3 | edge4, anyLow | overlong2, anyLow, anyLow, anyLow | tooLarge,
		beyond, beyond, beyond, beyond, beyond, beyond, beyond, beyond, beyond | surrogate, beyond, beyond,
	},
	{
		tooShort, tooShort, tooShort, tooShort, tooShort, tooShort, tooShort, tooShort,
		tail | overlong3 | edge4, tail | overlong3 | tooLarge, tail | surrogate | tooLarge, tail | surrogate | tooLarge,
		tooShort, tooShort, tooShort, tooShort,
	},
}

//go:noescape
func classifyAVX2(text []byte, delim, quote byte, out []masks) (ascii bool)

//go:noescape
func expandBMI(in []masks, base uint32, cells []convert.Span, usual int)

//go:noescape
func validUTF8AVX2(text []byte, faults *[3][16]byte) bool
