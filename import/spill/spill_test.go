package spill

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"landfall/lake/engine"
	"landfall/spec/seed"
)

func TestBucketsFollowTheWorkAndTheMemory(t *testing.T) {
	for _, c := range []struct {
		budget, records int64
		buckets         int
	}{{0, 0, 1}, {0, 30_000, 1}, {0, 6e6, 256}, {0, 1e9, 2048}, {16 << 20, 1e9, 128}, {1 << 30, 1e9, 8192}} {
		space := Within(engine.NewBudget(c.budget, 2, t.TempDir))
		p := NewPartitioner(space, c.records)
		if held := int64(2 * len(p.spilled) * p.chunkBytes); len(p.spilled) != c.buckets || held > space.Memory {
			t.Errorf("%+v: %d buckets, which hold %d bytes of the %d allowed", c, len(p.spilled), held, space.Memory)
		}
	}
}

func TestEqualHashesMeetInOneBucket(t *testing.T) {
	random := seed.Random(t)
	for _, records := range []int{0, 100, 300_000} {
		p := NewPartitioner(Space{Memory: 1 << 20, Workers: 3, TempDir: t.TempDir}, int64(records))
		defer p.Close()
		left := map[uint64]int{}
		for range records {
			hash := random.Uint64N(50_000) * 0x9e3779b97f4a7c15
			left[hash]++
			if err := p.Add(random.IntN(3), hash, binary.BigEndian.AppendUint64(nil, hash)); err != nil {
				t.Fatal(err)
			}
		}
		var mu sync.Mutex
		err := p.Drain(t.Context(), func() func(Bucket) error {
			return func(each Bucket) error {
				found := map[uint64]int{}
				err := each(func(chunk []byte) error {
					for record := range slices.Chunk(chunk, 8) {
						found[binary.BigEndian.Uint64(record)]++
					}
					return nil
				})
				mu.Lock()
				defer mu.Unlock()
				for hash, n := range found {
					if n == left[hash] {
						delete(left, hash)
					}
				}
				return err
			}
		})
		if spilled := p.file.size.Load() > 0; err != nil || len(left) > 0 || spilled != (records > 100) {
			t.Errorf("%d records: %d hashes were not whole in a bucket, and spilled is %v: %v", records, len(left), spilled, err)
		}
	}
}

func TestASorterSortsInAnyMemory(t *testing.T) {
	random := seed.Random(t)
	for _, c := range []struct{ records, memory int64 }{{0, 1 << 20}, {50, 1 << 20}, {40_000, 1 << 20}, {20_000, 40 << 10}} {
		s := NewSorter(Space{Memory: c.memory, Workers: 2, TempDir: t.TempDir})
		defer s.Close()
		writers := []*Writer{s.Writer(), s.Writer()}
		var want, got []string
		for i := range c.records {
			record := strings.Repeat("\x00", random.IntN(3)*5) + fmt.Sprint(random.IntN(9000))[1:]
			if i%7000 == 6999 {
				record += strings.Repeat("long", readBytes)
			}
			if want = append(want, record); writers[random.IntN(2)].Add([]byte(record)) != nil {
				t.Fatal("could not add a record")
			}
		}
		for _, w := range writers {
			if err := w.Close(); err != nil {
				t.Fatal(err)
			}
		}
		r, err := s.Reader(t.Context())
		for err == nil && r.Next() {
			got = append(got, string(r.Record()))
		}
		if slices.Sort(want); err != nil || r.Err() != nil || !slices.Equal(got, want) || s.file.size.Load() > 0 != (c.records > 50) {
			t.Errorf("%+v: got %d records, or not in order, and spilled %d bytes: %v", c, len(got), s.file.size.Load(), err)
		}
	}
}

func TestAnArrayKeepsNumbersThatComeOutOfOrder(t *testing.T) {
	a := NewArray(Space{TempDir: t.TempDir})
	defer a.Close()
	if err := errors.Join(a.Set(1000, []int64{7, -8}), a.Set(1, []int64{1 << 50})); err != nil {
		t.Fatal(err)
	}
	for position, want := range map[int64]int64{1: 1 << 50, 1000: 7, 1001: -8} {
		if got, err := a.At(position); got != want || err != nil {
			t.Errorf("At(%d) = %d, %v; want %d", position, got, err, want)
		}
	}
}
