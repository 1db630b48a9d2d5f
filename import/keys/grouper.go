package keys

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"landfall/import/spill"
)

// A grouper finds which of the records with one key comes first, without sorting
// them. Keys and orders are compared as bytes.
type grouper struct {
	*spill.Partitioner
	maxKeyBytes int // that one worker holds at a time
}

// newGrouper returns a grouper for about that many records.
func newGrouper(space spill.Space, records int64) grouper {
	const weight = 4 // Its records are that many times as large as a partitioner expects.
	return grouper{spill.NewPartitioner(space, weight*records), int(space.Memory) / space.Workers}
}

// A record is its size and its key's, then the key, then its order.
const recordHeader = 8

// add takes a record and its key's hash. No other with its key may have the same order.
func (g grouper) add(worker int, hash uint64, key, order []byte) error {
	record := make([]byte, 0, 128) // This much stays on the stack.
	record = binary.NativeEndian.AppendUint32(record, uint32(recordHeader+len(key)+len(order)))
	record = binary.NativeEndian.AppendUint32(record, uint32(len(key)))
	return g.Add(worker, hash, append(append(record, key...), order...))
}

// A share is the keys of a bucket whose hashes start with some bits. The zero share is all of them.
type share struct{ bits, prefix uint64 }

// records yields those of a chunk's records that belong to the share.
func (s share) records(chunk []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, order []byte) bool) {
		for len(chunk) > 0 {
			size, split := binary.NativeEndian.Uint32(chunk), recordHeader+binary.NativeEndian.Uint32(chunk[4:])
			key := chunk[recordHeader:split]
			if (s.bits == 0 || xxh3.HashSeed(key, 1)>>(64-s.bits) == s.prefix) && !yield(key, chunk[split:size]) {
				return
			}
			chunk = chunk[size:]
		}
	}
}

var errManyKeys = errors.New("the keys take too much memory")

// followers visits the order of each record that is not the first with its key,
// beside the first one's. It does so on one goroutine at a time.
func (g grouper) followers(ctx context.Context, visit func(order, first []byte) error) error {
	var mu sync.Mutex
	return g.Drain(ctx, func() func(spill.Bucket) error {
		var firsts firsts
		var pairs [][2][]byte
		visitChunk := func(s share, chunk []byte) error {
			pairs = pairs[:0]
			for key, order := range s.records(chunk) {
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
		}
		return func(each spill.Bucket) (err error) {
			// A share whose keys are too long or too many to hold is read again, in halves.
			for shares := []share{{}}; len(shares) > 0 && err == nil; shares = shares[1:] {
				s := shares[0]
				if err = firsts.fill(each, s, g.maxKeyBytes); err == nil {
					err = each(func(chunk []byte) error { return visitChunk(s, chunk) })
				} else if errors.Is(err, errManyKeys) {
					shares, err = append(shares, share{s.bits + 1, 2 * s.prefix}, share{s.bits + 1, 2*s.prefix + 1}), nil
				}
			}
			return err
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

// fill makes the table that of a share of a bucket. It fails with errManyKeys if several keys take more than maxBytes.
func (f *firsts) fill(each spill.Bucket, s share, maxBytes int) error {
	clear(f.slots)
	f.entries, f.keys = f.entries[:0], f.keys[:0]
	return each(func(chunk []byte) error {
		if f.offer(s, chunk); len(f.keys) > maxBytes && len(f.entries) > 1 {
			return errManyKeys
		}
		return nil
	})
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

func (f *firsts) offer(s share, chunk []byte) {
	for key, order := range s.records(chunk) {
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
}
