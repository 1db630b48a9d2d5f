//go:build !purego

package convert

import (
	"bytes"

	"golang.org/x/sys/cpu"

	"landfall/import/convert/cell"
)

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// keepLast holds, from 1+n on, the mask of the last n of 32 bytes.
var keepLast = [65]byte(append(make([]byte, 33), bytes.Repeat([]byte{0xff}, 32)...))

func plainNumerals(t text, spans []cell.Span, mark byte, out []numeral) {
	if !hasAVX2 || len(spans) == 0 {
		plainNumeralsPortable(t, spans, mark, out)
		return
	}
	plainNumeralsAVX2(t, spans, uint32(mark^'0')*0x01010101, &keepLast, out[:len(spans)])
}

//go:noescape
func plainNumeralsAVX2(t text, spans []cell.Span, marks uint32, keep *[65]byte, out []numeral)
