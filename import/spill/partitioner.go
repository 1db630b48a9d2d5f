package spill

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sync"

	"landfall/lake/parallel"
)

const (
	// A hash table of this many records fits the processor's cache.
	recordsPerBucket = 32 << 10

	// Each worker fills one chunk for each bucket, and writes it out when it is full.
	minChunkBytes, maxChunkBytes = 4 << 10, 256 << 10
)

// A Partitioner divides records among buckets by their hashes. Records with equal
// hashes then meet in one bucket, which is small enough to be handled in memory.
type Partitioner struct {
	bits, chunkBytes int
	filling          [][][]byte // by worker, then by bucket
	file             tempFile

	mu      sync.Mutex
	spilled [][]extent // by bucket
}

// NewPartitioner returns a partitioner for about that many records. It has as many
// buckets as they need, or as the space has memory for.
func NewPartitioner(space Space, records int64) *Partitioner {
	perWorker := space.Memory / int64(space.Workers)
	needed, affordable := bits.Len64(uint64(records/recordsPerBucket)), bits.Len64(uint64(perWorker/minChunkBytes/2))
	p := &Partitioner{bits: min(needed, affordable), file: tempFile{dir: space.TempDir}}
	p.chunkBytes = int(min(max(perWorker>>p.bits/2, minChunkBytes), maxChunkBytes))
	p.spilled = make([][]extent, 1<<p.bits)
	for range space.Workers {
		p.filling = append(p.filling, make([][]byte, 1<<p.bits))
	}
	return p
}

// Bits returns how many of a hash's top bits choose its bucket. A record need not store these.
func (p *Partitioner) Bits() int { return p.bits }

// Add adds a record. Calls with different workers may overlap.
func (p *Partitioner) Add(worker int, hash uint64, record []byte) error {
	bucket := hash >> (64 - p.bits)
	chunk := &p.filling[worker][bucket]
	if len(*chunk)+len(record) <= cap(*chunk) {
		*chunk = append(*chunk, record...)
		return nil
	}
	if len(*chunk) == 0 {
		*chunk = append(make([]byte, 0, p.chunkBytes), record...)
		return nil
	}
	at, err := p.file.append(*chunk)
	*chunk = append((*chunk)[:0], record...)
	p.mu.Lock()
	p.spilled[bucket] = append(p.spilled[bucket], at)
	p.mu.Unlock()
	return err
}

// Close removes what was spilled.
func (p *Partitioner) Close() { p.file.close() }

// A Bucket visits its chunks, each of which holds whole records. It may be read again.
type Bucket func(visit func(chunk []byte) error) error

// Drain shares the buckets among workers, each with its own reader from newReader.
func (p *Partitioner) Drain(ctx context.Context, newReader func() func(Bucket) error) error {
	workers := min(len(p.filling), len(p.spilled))
	group, ctx := parallel.WithContext(ctx)
	for worker := range workers {
		group.Go(func() (err error) {
			read := newReader()
			var buffer []byte
			for i := worker; i < len(p.spilled) && err == nil; i += workers {
				err = read(func(visit func([]byte) error) error { return p.chunks(ctx, i, &buffer, visit) })
			}
			return err
		})
	}
	return group.Wait()
}

func (p *Partitioner) chunks(ctx context.Context, bucket int, buffer *[]byte, visit func([]byte) error) error {
	for _, at := range p.spilled[bucket] {
		*buffer = slices.Grow((*buffer)[:0], int(at.size))[:at.size]
		if err := p.file.readAt(*buffer, at.offset); err != nil {
			return err
		}
		if err := cmp.Or(ctx.Err(), visit(*buffer)); err != nil {
			return err
		}
	}
	for _, chunks := range p.filling {
		if err := visit(chunks[bucket]); err != nil {
			return err
		}
	}
	return ctx.Err()
}
