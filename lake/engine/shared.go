package engine

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"landfall/lake/column"
)

// SharedRows is a result that several workers read at once. They take turns to
// fetch a chunk, and each unloads its own.
type SharedRows struct {
	mu      sync.Mutex
	rows    *Rows
	fetched int64
}

// Shared gives r to workers. Close r once they have all returned.
func (r *Rows) Shared() *SharedRows { return &SharedRows{rows: r} }

// Each calls f with this worker's share of the batches, and with how many rows of the result precede each.
func (s *SharedRows) Each(f func(batch column.Batch, preceding int64) error) error {
	buffers := column.NewBuffers(s.rows.fields)
	for {
		preceding, rows, err := s.next(buffers)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = f(buffers.Batch(rows), preceding)
		}
		if err != nil {
			return err
		}
	}
}

func (s *SharedRows) next(buffers column.Buffers) (preceding int64, rows int, err error) {
	chunk, preceding, err := s.fetch()
	if err != nil {
		return 0, 0, err
	}
	defer mapping.DestroyDataChunk(&chunk)
	rows = int(mapping.DataChunkGetSize(chunk))
	buffers.Reset()
	for i, buffer := range buffers {
		vector := mapping.DataChunkGetVector(chunk, mapping.IdxT(i))
		if err := unload(buffer, &s.rows.types[i], vector, []column.Range{{To: rows}}); err != nil {
			return 0, 0, fmt.Errorf("column %s: %w", column.QuoteName(s.rows.fields[i].Name), err)
		}
	}
	return preceding, rows, nil
}

func (s *SharedRows) fetch() (chunk mapping.DataChunk, preceding int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	preceding = s.fetched
	if chunk, err = s.rows.fetch(); err == nil {
		s.fetched += int64(mapping.DataChunkGetSize(chunk))
	}
	return chunk, preceding, err
}
