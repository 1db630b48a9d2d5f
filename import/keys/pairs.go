package keys

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"landfall/lake/column"
)

// A side is one of two lists of rows.
type side uint64

const (
	ours side = iota
	theirs
)

// pairs finds the rows of two lists that are not one of exactly two equal rows, one
// on each side. A row with a NULL equals none. Rows are told apart by 95 bits of hash
// under random seeds, so among a billion the odds of a false pair are 1 in 10¹⁰.
type pairs struct {
	*spool
	columns []column.Field
	seeds   [2]uint64
}

// A pairRecord is a hash, then part of a second over the row's side and number.
type pairRecord [2]uint64

const (
	numberMask = 1<<posBits - 1
	checkMask  = ^uint64(1<<(posBits+1) - 1)
)

func (r pairRecord) side() side { return side(r[1] >> posBits & 1) }

func newPairs(s *spool, columns []column.Field) *pairs {
	return &pairs{spool: s, columns: columns, seeds: [2]uint64{rand.Uint64(), rand.Uint64()}}
}

// adder returns what adds the wanted rows of a worker's batches, numbered from first.
func (p *pairs) adder(worker int, s side) func(batch column.Batch, first uint64, wanted func(row int) bool) error {
	hashers := [2]hasher{{seed: p.seeds[0]}, {seed: p.seeds[1]}}
	return func(batch column.Batch, first uint64, wanted func(int) bool) error {
		hashes, checks := hashers[0].hash(p.columns, batch.Columns, batch.Rows), hashers[1].hash(p.columns, batch.Columns, batch.Rows)
		for _, values := range batch.Columns {
			for row := 0; values.NullN() > 0 && row < batch.Rows; row++ {
				if values.IsNull(row) {
					hashes[row], checks[row] = rand.Uint64(), rand.Uint64()
				}
			}
		}
		var record [16]byte
		for row, check := range checks {
			if !wanted(row) {
				continue
			}
			binary.NativeEndian.PutUint64(record[:], hashes[row])
			binary.NativeEndian.PutUint64(record[8:], check<<bucketBits&checkMask|uint64(s)<<posBits|(first+uint64(row)))
			if err := p.add(worker, check, record[:]); err != nil {
				return err
			}
		}
		return nil
	}
}

// eachUnpaired visits those rows at least once, on one goroutine at a time.
func (p *pairs) eachUnpaired(ctx context.Context, visit func(s side, number uint64)) error {
	var mu sync.Mutex
	unpaired := func(records ...pairRecord) {
		mu.Lock()
		defer mu.Unlock()
		for _, r := range records {
			if r != (pairRecord{}) {
				visit(r.side(), r[1]&numberMask)
			}
		}
	}
	return p.drain(ctx, func() func(bucket) error {
		at := map[uint64]int32{} // in found, by hash
		var found [][2]pairRecord
		return func(each bucket) error {
			clear(at)
			found = found[:0]
			err := each(func(chunk []byte) error {
				for words := arrow.GetData[uint64](chunk); len(words) > 0; words = words[2:] {
					r := pairRecord(words)
					i, seen := at[r[0]]
					if !seen {
						at[r[0]], found = int32(len(found)), append(found, [2]pairRecord{r})
					} else if pair := &found[i]; pair[1] == (pairRecord{}) {
						pair[1] = r
					} else {
						unpaired(pair[0], pair[1], r)
					}
				}
				return nil
			})
			for _, pair := range found {
				if a, b := pair[0], pair[1]; a[0] != b[0] || (a[1]^b[1])&checkMask != 0 || a.side() == b.side() {
					unpaired(a, b)
				}
			}
			return err
		}
	})
}
