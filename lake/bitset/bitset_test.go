package bitset_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"landfall/lake/bitset"
	"landfall/spec/seed"
)

func randomSet(t *testing.T, random *rand.Rand) (bitset.Set, map[int64]bool) {
	var set bitset.Set
	model, size := map[int64]bool{}, 1+random.Int64N(300)
	for range random.IntN(4) {
		from, n := random.Int64N(size), random.Int64N(size)
		set.AddRange(from, from+n/2)
		for i := from; i < from+n/2; i++ {
			model[i] = true
		}
		set.Grow(n + 1)
		if isNew := set.AddShared(n); isNew == model[n] {
			t.Fatalf("AddShared(%d) = %v", n, isNew)
		}
		set.Add(2 * n)
		model[n], model[2*n] = true, true
	}
	return set, model
}

func TestASetAgreesWithAMap(t *testing.T) {
	random := seed.Random(t)
	for range 500 {
		a, inA := randomSet(t, random)
		b, inB := randomSet(t, random)
		from, to := random.Int64N(300), random.Int64N(700)
		for name, c := range map[string]struct {
			set bitset.Set
			has func(int64) bool
		}{
			"Or":     {a.Or(b), func(n int64) bool { return inA[n] || inB[n] }},
			"And":    {a.And(b), func(n int64) bool { return inA[n] && inB[n] }},
			"AndNot": {a.AndNot(b), func(n int64) bool { return inA[n] && !inB[n] }},
		} {
			var all, part, missing []int64
			for n := range int64(700) {
				if c.set.Has(n) != c.has(n) {
					t.Fatalf("%s: Has(%d) is wrong", name, n)
				}
				if c.has(n) {
					if all = append(all, n); from <= n && n < to {
						part = append(part, n)
					}
				} else if from <= n && n < to {
					missing = append(missing, n)
				}
			}
			if !slices.Equal(slices.Collect(c.set.Missing(from, to)), missing) {
				t.Fatalf("%s: the set does not miss %v", name, missing)
			}
			if !slices.Equal(slices.Collect(c.set.All()), all) || c.set.Count() != int64(len(all)) || c.set.Empty() != (all == nil) ||
				!slices.Equal(slices.Collect(c.set.Range(from, to)), part) || c.set.CountRange(from, to) != int64(len(part)) {
				t.Fatalf("%s: the set does not list or count %v, or its part %v", name, all, part)
			}
		}
		if !slices.Equal(slices.Collect(a.All()), slices.Sorted(maps.Keys(inA))) {
			t.Fatal("an operation changed its operand")
		}
	}
}
