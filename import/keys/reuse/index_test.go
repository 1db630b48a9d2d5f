package reuse_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"landfall/import/keys/reuse"
)

// The index is filled to its limit, so that many rows lie past their own buckets and some wrap around.
func TestFullIndexFindsItsRowsAndNoOthers(t *testing.T) {
	const end, batch = 1 << 30, 300
	x, err := reuse.NewIndex(1_000_000, end, 64<<10, 2)
	if err != nil {
		t.Fatal(err)
	}
	defer x.Close()
	random := rand.New(rand.NewPCG(1, 2))
	var keys, hashes []uint64
	var want []int64
	for room := true; room; {
		from := len(keys)
		for range batch {
			keys, hashes, want = append(keys, random.Uint64()), append(hashes, random.Uint64()), append(want, random.Int64N(end))
		}
		want[from] = 0 // A row that the scan did not ask for.
		if room = x.Add(slices.Clone(keys[from:]), hashes[from:], want[from:]); !room {
			clear(want[from:])
		}
	}
	if len(keys) < 5000 {
		t.Fatalf("64 KB hold only %d rows", len(keys))
	}
	for row := 0; row < len(keys); row += 7 {
		hashes[row], want[row] = hashes[row]^1<<63, 0
	}
	got := make([]int64, len(keys))
	x.Find(keys, hashes, got)
	for row := range got {
		if got[row] != want[row] {
			t.Fatalf("row %d is found as %d, want %d", row, got[row], want[row])
		}
	}
}
