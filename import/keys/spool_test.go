package keys

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"landfall/import/rules"
	"landfall/lake"
	"landfall/lake/column"
	"landfall/spec/seed"
)

func testSpool(t *testing.T) *spool {
	s := newSpool(t.TempDir, 2)
	t.Cleanup(s.close)
	return s
}

func TestRepeatsAreExactlyTheRowsThatShareAHash(t *testing.T) {
	random := seed.Random(t)
	for _, c := range []struct {
		rows, values int64
		spills       bool
	}{{0, 1, false}, {1, 1, false}, {9000, 1, true}, {3000, 5000, false}, {1_200_000, 50_000_000, true}} {
		const files = 3
		table := make([]*lake.DataFile, files)
		for i := range table {
			table[i] = &lake.DataFile{Spans: []lake.Span{{Rows: c.rows/files + 1}}}
		}
		r, first, want := newRepeats(testSpool(t), table), map[uint64]int64{}, lake.RowSet{}
		for row := range c.rows {
			hash := mix(0, uint64(random.Int64N(c.values)))
			if earlier, seen := first[hash]; seen {
				want.Add(table[earlier%files], earlier/files)
				want.Add(table[row%files], row/files)
			}
			first[hash] = row
			if err := r.add(random.IntN(2), hash, int(row%files), row/files); err != nil {
				t.Fatal(err)
			}
		}
		got := lake.RowSet{}
		if err := r.find(t.Context(), got); err != nil || !reflect.DeepEqual(got, want) || c.spills != (r.file != nil) {
			t.Errorf("%+v: found other rows, or spilled is %v: %v", c, r.file != nil, err)
		}
	}
}

func TestFollowersAreAllButTheFirstOfEachKey(t *testing.T) {
	random := seed.Random(t)
	for _, keys := range []int{1, 700, 1_000_000} {
		g, ordersOf := groups{testSpool(t)}, map[string][]string{}
		for _, n := range random.Perm(100_000) {
			key, order := strings.Repeat("k", n%3*90)+fmt.Sprint(random.IntN(keys)), fmt.Sprint(n)
			ordersOf[key] = append(ordersOf[key], order)
			if err := g.add(random.IntN(2), xxh3.HashString(key), []byte(key), []byte(order)); err != nil {
				t.Fatal(err)
			}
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
	random, fields := seed.Random(t), []column.Field{{Type: column.Int64.Type()}}
	p := newPairs(testSpool(t), fields)
	var values [2][]int64
	counts := map[int64][2]int{}
	for s := range values {
		buffers := column.NewBuffers(fields)
		for row := range 400_000 {
			value := random.Int64N(400_000)
			column.Append(buffers[0], value)
			if row%1000 == 0 {
				buffers[0].SetNull(row)
				value = -1
			}
			count := counts[value]
			count[s]++
			values[s], counts[value] = append(values[s], value), count
		}
		if err := p.adder(s, side(s))(buffers.Batch(len(values[s])), firstNumber, func(int) bool { return true }); err != nil {
			t.Fatal(err)
		}
	}
	var unpaired [2]rules.Bits
	if err := p.eachUnpaired(t.Context(), func(s side, number uint64) { unpaired[s].Set(int64(number - firstNumber)) }); err != nil {
		t.Fatal(err)
	}
	for s := range values {
		for row, value := range values[s] {
			if paired := counts[value] == [2]int{1, 1}; paired == unpaired[s].Has(int64(row)) {
				t.Fatalf("side %d, row %d: the sides have its value %v times", s, row, counts[value])
			}
		}
	}
}
