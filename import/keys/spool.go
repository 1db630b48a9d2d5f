package keys

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"
)

const (
	bucketBits   = 8
	chunkEntries = 2048 // of 8 bytes; a worker holds one chunk per bucket
)

// A spool finds equal hashes among any number of rows in little memory. It deals
// them into buckets, whose full chunks go to a temporary file, and then checks one
// bucket at a time in a table that fits the processor's cache.
//
// An entry is a row's number, in its low bits, under as much of its hash as fits.
type spool struct {
	rowMask uint64
	filling [][1 << bucketBits][]uint64 // by worker
	tempDir func() string

	mu      sync.Mutex
	file    *os.File // made when first needed
	size    int64
	spilled [1 << bucketBits][]int64 // where each bucket's chunks are
}

func newSpool(tempDir func() string, rows int64, workers int) *spool {
	return &spool{rowMask: 1<<bits.Len64(uint64(rows)) - 1, tempDir: tempDir, filling: make([][1 << bucketBits][]uint64, workers)}
}

func (s *spool) add(worker int, hash uint64, row int64) error {
	hash *= 0x9e3779b97f4a7c15 // the engine's hashes of several columns are not well mixed
	bucket := hash >> (64 - bucketBits)
	chunk := &s.filling[worker][bucket]
	// Rows count from 1, so that no entry is zero.
	if *chunk = append(*chunk, hash<<bucketBits&^s.rowMask|uint64(row+1)); len(*chunk) < chunkEntries {
		return nil
	}
	return s.spill(bucket, chunk)
}

func (s *spool) spill(bucket uint64, chunk *[]uint64) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.tempDir(), "hashes"); err != nil {
			return fmt.Errorf("spill hashes of keys: %w", err)
		}
		_ = os.Remove(s.file.Name()) // so that a kill leaves nothing; the directory goes too
	}
	n, err := s.file.Write(arrow.GetBytes(*chunk))
	if err != nil {
		return fmt.Errorf("spill hashes of keys: %w", err)
	}
	s.spilled[bucket] = append(s.spilled[bucket], s.size)
	s.size += int64(n)
	*chunk = (*chunk)[:0]
	return nil
}

func (s *spool) close() {
	if s.file != nil {
		s.file.Close()
	}
}

// repeated visits, at least once and on one goroutine at a time, each row whose
// hash another has too.
func (s *spool) repeated(ctx context.Context, visit func(row int64)) error {
	workers, ctx := errgroup.WithContext(ctx)
	for worker := range s.filling {
		workers.Go(func() error {
			m := matcher{rowMask: s.rowMask}
			for bucket := worker; bucket < 1<<bucketBits; bucket += len(s.filling) {
				if err := errors.Join(ctx.Err(), s.match(&m, bucket, visit)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return workers.Wait()
}

func (s *spool) match(m *matcher, bucket int, visit func(row int64)) error {
	m.reset()
	check := func(entries []uint64) {
		if rows := m.insert(entries); len(rows) > 0 {
			s.mu.Lock()
			defer s.mu.Unlock()
			for _, row := range rows {
				visit(int64(row) - 1)
			}
		}
	}
	for _, offset := range s.spilled[bucket] {
		if _, err := s.file.ReadAt(arrow.GetBytes(m.chunk[:]), offset); err != nil {
			return fmt.Errorf("read spilled hashes of keys: %w", err)
		}
		check(m.chunk[:])
	}
	for worker := range s.filling {
		check(s.filling[worker][bucket])
	}
	return nil
}

// A matcher is an open-addressed set of a bucket's entries, one per hash.
type matcher struct {
	rowMask uint64
	slots   []uint64
	used    int
	rows    []uint64
	chunk   [chunkEntries]uint64
}

func (m *matcher) reset() {
	clear(m.slots)
	m.used = 0
}

// insert returns the rows of the entries whose hash it had, and of those that it had.
func (m *matcher) insert(entries []uint64) []uint64 {
	if need := 3 * (m.used + len(entries)); need > len(m.slots) {
		old := slices.DeleteFunc(m.slots, func(entry uint64) bool { return entry == 0 })
		m.slots, m.used = make([]uint64, 1<<bits.Len(uint(need))), 0
		m.insert(old)
	}
	m.rows = m.rows[:0]
	slots, last := m.slots, uint64(len(m.slots)-1)
	shift := bits.LeadingZeros64(last)
	for _, entry := range entries {
		at := (entry &^ m.rowMask) >> shift
		for slots[at] != 0 && slots[at]^entry > m.rowMask {
			at = (at + 1) & last
		}
		if first := slots[at]; first != 0 {
			m.rows = append(m.rows, first&m.rowMask, entry&m.rowMask)
			continue
		}
		slots[at] = entry
		m.used++
	}
	return m.rows
}
