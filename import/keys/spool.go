package keys

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

const (
	bucketBits = 8
	buckets    = 1 << bucketBits
	chunkBytes = 16 << 10 // a worker holds one chunk per bucket
)

// A spool deals any number of records into buckets by their hashes, in little
// memory: full chunks go to a temporary file. Equal records then meet in one
// bucket, whose table of them fits the processor's cache.
type spool struct {
	filling [][buckets][]byte // by worker
	tempDir func() string

	mu      sync.Mutex
	file    *os.File // made when first needed
	size    int64
	spilled [buckets][]extent
}

// An extent is where a chunk is in the file.
type extent struct {
	offset int64
	size   int
}

func newSpool(tempDir func() string, workers int) *spool {
	return &spool{tempDir: tempDir, filling: make([][buckets][]byte, workers)}
}

// add puts a record in the bucket that the top bits of its hash name.
func (s *spool) add(worker int, hash uint64, record []byte) error {
	bucket := hash >> (64 - bucketBits)
	chunk := &s.filling[worker][bucket]
	if *chunk = append(*chunk, record...); len(*chunk) < chunkBytes {
		return nil
	}
	return s.spill(bucket, chunk)
}

func (s *spool) spill(bucket uint64, chunk *[]byte) error {
	offset, err := s.reserve(bucket, len(*chunk))
	if err == nil {
		_, err = s.file.WriteAt(*chunk, offset)
	}
	if err != nil {
		return fmt.Errorf("spill keys: %w", err)
	}
	*chunk = (*chunk)[:0]
	return nil
}

// reserve returns where in the file a bucket's next chunk goes.
func (s *spool) reserve(bucket uint64, size int) (offset int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.tempDir(), "keys"); err != nil {
			return 0, err
		}
		_ = os.Remove(s.file.Name()) // so that a kill leaves nothing; the directory goes too
	}
	offset, s.size = s.size, s.size+int64(size)
	s.spilled[bucket] = append(s.spilled[bucket], extent{offset, size})
	return offset, nil
}

func (s *spool) close() {
	if s.file != nil {
		s.file.Close()
	}
}

// A bucket visits its chunks, which hold whole records. It may be read again.
type bucket func(visit func(chunk []byte) error) error

// drain shares the buckets among workers, each with a reader from newReader.
func (s *spool) drain(ctx context.Context, newReader func() func(bucket) error) error {
	workers := len(s.filling)
	group, ctx := errgroup.WithContext(ctx)
	for worker := range workers {
		group.Go(func() (err error) {
			read := newReader()
			var buffer []byte
			for i := worker; i < buckets && err == nil; i += workers {
				err = read(func(visit func([]byte) error) error { return s.chunks(ctx, i, &buffer, visit) })
			}
			return err
		})
	}
	return group.Wait()
}

func (s *spool) chunks(ctx context.Context, bucket int, buffer *[]byte, visit func([]byte) error) error {
	for _, at := range s.spilled[bucket] {
		*buffer = slices.Grow((*buffer)[:0], at.size)[:at.size]
		if _, err := s.file.ReadAt(*buffer, at.offset); err != nil {
			return fmt.Errorf("read spilled keys: %w", err)
		}
		if err := cmp.Or(ctx.Err(), visit(*buffer)); err != nil {
			return err
		}
	}
	for worker := range s.filling {
		if err := visit(s.filling[worker][bucket]); err != nil {
			return err
		}
	}
	return ctx.Err()
}
