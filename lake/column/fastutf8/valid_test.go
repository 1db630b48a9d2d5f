package fastutf8

import (
	"math/rand/v2"
	"testing"
	"unicode/utf8"
)

func TestValidAgreesWithTheLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	pieces := []string{"a", "é", "\u0800", "\ud7ff", "\ue000", "€", "\U00010000", "\U0010ffff", "\u0080"}
	for range 200_000 {
		var text []byte
		for range 1 + r.IntN(60) {
			text = append(text, pieces[r.IntN(len(pieces))]...)
		}
		for range r.IntN(3) {
			text[r.IntN(len(text))] = byte(r.Uint32())
		}
		if text = text[:len(text)-r.IntN(2)]; Valid(text) != utf8.Valid(text) {
			t.Fatalf("%q: got %v", text, Valid(text))
		}
	}
}
