package keys

import (
	"bytes"
	"context"
	"encoding/binary"
	"iter"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"landfall/import/spill"
)

// A grouper finds which of the records with one key comes first, without sorting
// them. Keys and orders are compared as bytes.
type grouper struct{ *spill.Partitioner }

// A record is its size and its key's, then the key, then its order.
const recordHeader = 8

// add takes a record and its key's hash. No other with its key may have the same order.
func (g grouper) add(worker int, hash uint64, key, order []byte) error {
	record := make([]byte, 0, 128) // This much stays on the stack.
	record = binary.NativeEndian.AppendUint32(record, uint32(recordHeader+len(key)+len(order)))
	record = binary.NativeEndian.AppendUint32(record, uint32(len(key)))
	return g.Add(worker, hash, append(append(record, key...), order...))
}

func recordsIn(chunk []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, order []byte) bool) {
		for len(chunk) > 0 {
			size, split := binary.NativeEndian.Uint32(chunk), recordHeader+binary.NativeEndian.Uint32(chunk[4:])
			if !yield(chunk[recordHeader:split], chunk[split:size]) {
				return
			}
			chunk = chunk[size:]
		}
	}
}

// followers visits the order of each record that is not the first with its key,
// beside the first one's. It does so on one goroutine at a time.
func (g grouper) followers(ctx context.Context, visit func(order, first []byte) error) error {
	var mu sync.Mutex
	return g.Drain(ctx, func() func(spill.Bucket) error {
		var firsts firsts
		var pairs [][2][]byte
		return func(each spill.Bucket) error {
			firsts.reset()
			if err := each(firsts.offer); err != nil {
				return err
			}
			return each(func(chunk []byte) error {
				pairs = pairs[:0]
				for key, order := range recordsIn(chunk) {
					if first := firsts.of(key).order; !bytes.Equal(order, first) {
						pairs = append(pairs, [2][]byte{order, first})
					}
				}
				mu.Lock()
				defer mu.Unlock()
				for _, pair := range pairs {
					if err := visit(pair[0], pair[1]); err != nil {
						return err
					}
				}
				return nil
			})
		}
	})
}

// firsts is an open-addressed table of the least order so far for each key of one bucket.
type firsts struct {
	slots   []int32 // a position in entries, plus 1
	entries []first
	keys    []byte
}

// A first's order has memory of its own, which serves the next bucket too.
type first struct {
	from, to int // in firsts.keys
	order    []byte
}

func (f *firsts) reset() {
	clear(f.slots)
	f.entries, f.keys = f.entries[:0], f.keys[:0]
}

// slot returns the slot that has a key, or else the empty one where it belongs.
func (f *firsts) slot(key []byte) *int32 {
	for at := xxh3.Hash(key); ; at++ {
		slot := &f.slots[at&uint64(len(f.slots)-1)]
		if *slot == 0 || bytes.Equal(key, f.keyOf(&f.entries[*slot-1])) {
			return slot
		}
	}
}

func (f *firsts) keyOf(e *first) []byte { return f.keys[e.from:e.to] }

func (f *firsts) of(key []byte) *first { return &f.entries[*f.slot(key)-1] }

func (f *firsts) offer(chunk []byte) error {
	for key, order := range recordsIn(chunk) {
		if 4*len(f.entries) >= len(f.slots) {
			f.slots = make([]int32, max(2*len(f.slots), 1024))
			for i := range f.entries {
				*f.slot(f.keyOf(&f.entries[i])) = int32(i + 1)
			}
		}
		slot := f.slot(key)
		seen := *slot != 0
		if !seen {
			*slot = int32(len(f.entries) + 1)
			f.entries, f.keys = slices.Grow(f.entries, 1)[:*slot], append(f.keys, key...)
			f.entries[*slot-1].from, f.entries[*slot-1].to = len(f.keys)-len(key), len(f.keys)
		}
		if e := &f.entries[*slot-1]; !seen || bytes.Compare(order, e.order) < 0 {
			e.order = append(e.order[:0], order...)
		}
	}
	return nil
}
