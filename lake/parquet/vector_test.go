package parquet

import (
	"slices"
	"testing"

	"landfall/lake/column"
	"landfall/spec/seed"
)

func TestVectorLoopsAgreeWithPortableOnes(t *testing.T) {
	checkVectorLoops[int32](t)
	checkVectorLoops[int64](t)
}

func checkVectorLoops[T number](t *testing.T) {
	r := seed.Random(t)
	for range 5000 {
		values, shift := make([]T, 1+r.IntN(70)), r.IntN(64)
		for i := range values {
			values[i] = T(int64(r.Uint64()) >> shift)
		}
		order := orderOf[T]([]column.Kind{column.Int64, column.Uint64, column.Double}[r.IntN(3)])
		deltas, wanted := make([]T, len(values)-1), make([]T, len(values)-1)
		var got, want [4]T
		got[0], got[1] = extent(values, order)
		want[0], want[1] = extentPortable(values, order)
		got[2], got[3] = subtract(deltas, values)
		want[2], want[3] = subtractPortable(wanted, values)
		if got != want || !slices.Equal(deltas, wanted) {
			t.Fatalf("%v: got %v and %v, want %v and %v", values, got, deltas, want, wanted)
		}
	}
}
