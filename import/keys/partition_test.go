package keys

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"landfall/import/keys/rowhash"
	"landfall/import/spill"
	"landfall/lake/bitset"
	"landfall/lake/column"
	"landfall/spec/seed"
)

// smallSpace makes even a few thousand records spill.
func smallSpace(t *testing.T) spill.Space {
	return spill.Space{Memory: 128 << 10, Workers: 2, TempDir: t.TempDir}
}

func TestRepeatsAreExactlyTheRowsThatShareAHash(t *testing.T) {
	random := seed.Random(t)
	for _, c := range []struct{ rows, values int64 }{{0, 1}, {1, 1}, {9000, 1}, {3000, 5000}, {200_000, 5_000_000}} {
		r, first, want := newRepeatFinder(smallSpace(t), c.rows, c.rows+1), map[uint64]int64{}, bitset.New(c.rows+1)
		defer r.Close()
		for id := int64(1); id <= c.rows; id++ {
			hash := rowhash.Mix(0, uint64(random.Int64N(c.values)))
			if earlier, seen := first[hash]; seen {
				want.Add(earlier)
				want.Add(id)
			}
			first[hash] = id
			must(t, r.add(random.IntN(2), hash, id))
		}
		if got, err := r.find(t.Context()); err != nil || !slices.Equal(got, want) {
			t.Errorf("%+v: found %d rows, want %d: %v", c, got.Count(), want.Count(), err)
		}
	}
}

func TestFollowersAreAllButTheFirstOfEachKey(t *testing.T) {
	random := seed.Random(t)
	for _, keys := range []int{1, 700, 1_000_000} {
		g, ordersOf := newGrouper(smallSpace(t), 25_000), map[string][]string{}
		defer g.Close()
		for _, n := range random.Perm(30_000) {
			key, order := strings.Repeat("k", n%3*90)+fmt.Sprint(random.IntN(keys)), fmt.Sprint(n)
			ordersOf[key] = append(ordersOf[key], order)
			must(t, g.add(random.IntN(2), xxh3.HashString(key), []byte(key), []byte(order)))
		}
		want, got := map[string]string{}, map[string]string{}
		for _, orders := range ordersOf {
			slices.Sort(orders)
			for _, order := range orders[1:] {
				want[order] = orders[0]
			}
		}
		err := g.followers(t.Context(), func(order, first []byte) error {
			got[string(order)] += string(first)
			return nil
		})
		if err != nil || !maps.Equal(got, want) {
			t.Errorf("%d keys: %d followers, want %d: %v", keys, len(got), len(want), err)
		}
	}
}

func TestOnlyARowThatEachSideHasOnceIsPaired(t *testing.T) {
	const rows = 50_000
	random, fields := seed.Random(t), []column.Field{{Type: column.Int64.Type()}}
	p := newPairer(smallSpace(t), fields, 2*rows)
	defer p.Close()
	var values [2][]int64
	counts := map[int64][2]int{}
	for s := range values {
		buffers, numbers := column.NewBuffers(fields), make([]int64, rows)
		for row := range rows {
			value := random.Int64N(rows)
			column.Append(buffers[0], value)
			if numbers[row] = int64(row + 1); row%1000 == 0 {
				buffers[0].SetNull(row)
				value = -1
			}
			count := counts[value]
			count[s]++
			values[s], counts[value] = append(values[s], value), count
		}
		must(t, p.adder(s, side(s))(buffers.Batch(rows), numbers))
	}
	var unpaired [2]bitset.Set
	must(t, p.eachUnpaired(t.Context(), func(s side, number int64) { unpaired[s].Add(number - 1) }))
	for s := range values {
		for row, value := range values[s] {
			if paired := counts[value] == [2]int{1, 1}; paired == unpaired[s].Has(int64(row)) {
				t.Fatalf("side %d, row %d: the sides have its value %v times", s, row, counts[value])
			}
		}
	}
}
