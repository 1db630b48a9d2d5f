package engine

import (
	"context"
	"io"
	"sync/atomic"

	"landfall/lake/column"
)

// BatchReader is a Reader of one batch, which may be replaced between the runs
// of a Statement.
type BatchReader struct {
	Fields []column.Field
	Batch  column.Batch
}

// RegisterBatch is Register for a BatchReader, whose rows keep their order.
func (db *DB) RegisterBatch(r *BatchReader) (from string, release func()) {
	return db.Register(r, Scan{Ordered: true, Rows: int64(max(r.Batch.Rows, 1))})
}

// Columns implements Reader.
func (r *BatchReader) Columns() []column.Field { return r.Fields }

// Start implements Reader.
func (r *BatchReader) Start(_ context.Context, projection []int) (Pass, error) {
	p := &batchPass{batch: column.Batch{Rows: r.Batch.Rows}}
	if r.Batch.Rows > 0 {
		for _, at := range projection {
			p.batch.Columns = append(p.batch.Columns, r.Batch.Columns[at])
		}
	}
	return p, nil
}

type batchPass struct {
	batch column.Batch
	given atomic.Bool
}

func (p *batchPass) Cursor() Cursor { return p }

func (p *batchPass) Next() (column.Batch, error) {
	if p.given.Swap(true) {
		return column.Batch{}, io.EOF
	}
	return p.batch, nil
}
