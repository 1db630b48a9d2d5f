package parquet

import (
	"bytes"
	"math"
	"testing"

	format "github.com/apache/arrow-go/v18/parquet"
	"github.com/klauspost/compress/snappy"

	"landfall/spec/seed"
)

// compressed returns the size of a page, having checked that it is snappy and fits its room.
func compressed(t *testing.T, c *compressor, head, body []byte) int {
	room := make([]byte, 0, roomToCompress(len(head)+len(body)))
	page := c.appendPage(room, head, body, format.Encodings.Plain)
	if got, err := snappy.DecodeStrict(nil, page); err != nil || !bytes.Equal(got, append(head, body...)) || &page[0] != &room[:1][0] {
		t.Fatalf("a page of %d bytes: %v", len(body), err)
	}
	return len(page)
}

func TestPagesOfIntegersAreSnappy(t *testing.T) {
	r := seed.Random(t)
	for range 500 {
		values, base, spread := make([]int64, 1+r.IntN(1<<r.IntN(14))), int64(r.Uint64()), r.IntN(36)
		for i := range values {
			values[i] = base ^ r.Int64N(1<<r.IntN(spread+1))
		}
		compressed(t, &compressor{physical: format.Types.Int64}, []byte("levels")[:r.IntN(7)], bytesOf(values))
	}
}

func TestPagesOfDoublesAreSnappy(t *testing.T) {
	r := seed.Random(t)
	for range 1000 {
		values, spread, unit := make([]int64, 1+r.IntN(1<<r.IntN(16))), int64(1)<<r.IntN(54), math.Pow10(r.IntN(7))
		for i := range values {
			values[i] = int64(math.Float64bits(float64(r.Int64N(spread)-spread/4) / unit))
		}
		block := bytesOf(values)[:min(8*len(values), snappyBlock)-1]
		got, want := make([]byte, 2*len(block)+16), make([]byte, 2*len(block)+16)
		if !bytes.Equal(got[:codeWords(got, block, new(seenWords))], want[:codeWordsPortable(want, block, new(seenWords))]) {
			t.Fatalf("the assembly codes %d values otherwise", len(values))
		}
		compressed(t, &compressor{physical: format.Types.Double, body: search{skip: r.IntN(3)}}, nil, bytesOf(values))
	}
}

func TestShortDecimalsShrinkWithoutASearch(t *testing.T) {
	r, values := seed.Random(t), make([]int64, 4000)
	for i := range values {
		values[i] = int64(math.Float64bits(float64(r.IntN(1e6)) / 1000))
	}
	c := &compressor{physical: format.Types.Double}
	searched := compressed(t, c, nil, bytesOf(values))
	if skips, size := c.body.skip > 0, compressed(t, c, nil, bytesOf(values)); !skips || size > searched+searched/11 || size > 6*len(values) {
		t.Errorf("%d bytes with a search, and then %d", searched, size)
	}
}
