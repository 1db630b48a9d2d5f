package keys

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestSpoolFindsExactlyTheRepeatedHashes(t *testing.T) {
	for seed, c := range []struct{ rows, values int }{{0, 1}, {1, 1}, {5000, 1}, {3000, 5000}, {1_200_000, 50_000_000}} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		s := newSpool(t.TempDir, int64(c.rows), 2)
		first, want := map[uint64]int64{}, map[int64]bool{}
		for row := range int64(c.rows) {
			hash := rand.NewPCG(random.Uint64N(uint64(c.values)), 0).Uint64()
			if earlier, seen := first[hash]; seen {
				want[earlier], want[row] = true, true
			} else {
				first[hash] = row
			}
			if err := s.add(random.IntN(2), hash, row); err != nil {
				t.Fatal(err)
			}
		}
		got := map[int64]bool{}
		if err := s.repeated(t.Context(), func(row int64) { got[row] = true }); err != nil {
			t.Fatal(err)
		}
		if !maps.Equal(got, want) {
			t.Errorf("seed %d: found %d rows, want %d", seed, len(got), len(want))
		}
		if spills := c.rows > 1_000_000 || c.values == 1 && c.rows > 1; spills != (s.file != nil) {
			t.Errorf("seed %d: spilled is %v", seed, !spills)
		}
		s.close()
	}
}
