//go:build !purego

package fastutf8

import (
	"unicode/utf8"

	"golang.org/x/sys/cpu"
)

func valid(text []byte) bool {
	const step = 32
	if !cpu.X86.HasAVX2 || len(text) < 2*step {
		return utf8.Valid(text)
	}
	// The vector pass leaves its last character, which may be cut, to the library.
	size := len(text) / step * step
	last := size - 1
	for last > size-utf8.UTFMax && !utf8.RuneStart(text[last]) {
		last--
	}
	return validAVX2(text[:size], &faults) && utf8.Valid(text[last:])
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

// faults holds the faults that a pair could have, by the high and low
// halves of its first byte and the high half of its second.
var faults = [3][16]byte{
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
func validAVX2(text []byte, faults *[3][16]byte) bool
