// Package seed starts the property tests' generators. The seed is fixed, so
// that a commit passes or fails the same way everywhere. To explore others:
//
//	LANDFALL_SEED=random go test -count=20 ./import/...
//	LANDFALL_SEED=7 go test ./import -run EveryMode
package seed

import (
	"cmp"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
)

// Number returns the test's seed, which a failure prints.
func Number(t testing.TB) uint64 {
	t.Helper()
	number := uint64(rand.Uint32())
	if asked := cmp.Or(os.Getenv("LANDFALL_SEED"), "1"); asked != "random" {
		var err error
		if number, err = strconv.ParseUint(asked, 10, 32); err != nil {
			t.Fatalf("LANDFALL_SEED is a 32-bit number or the word random: %v", err)
		}
	}
	t.Logf("repeat with LANDFALL_SEED=%d", number)
	return number
}

// Random returns a generator that starts from the test's seed.
func Random(t testing.TB) *rand.Rand {
	t.Helper()
	return rand.New(rand.NewPCG(Number(t), 0))
}
