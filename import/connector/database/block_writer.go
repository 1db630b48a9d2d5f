package database

import (
	"context"
	"fmt"

	"landfall/import/convert/cast"
	"landfall/import/format"
	"landfall/lake/column"
	"landfall/lake/parallel"
)

// A backend decodes ahead of its reader, so that the server need not wait
// while a row group is written.
const (
	blockRows   = 8192
	blockBytes  = 2 << 20 // as the database sent them
	blocksAhead = 16
)

// block is some decoded rows, in their wire types.
type block struct {
	sinks       []cast.Sink
	rows, bytes int
	recycled    chan struct{} // set if the blockWriter waits for it to be read
}

// blockWriter gathers a backend's rows into blocks and hands them to Rows.
type blockWriter struct {
	*block
	ctx     context.Context
	columns []decoder
	queue   *parallel.Queue[*block]
}

func newBlockWriter(ctx context.Context, columns []decoder) *blockWriter {
	queue := parallel.NewQueue(blocksAhead, func() *block {
		b := &block{sinks: make([]cast.Sink, len(columns))}
		for i, d := range columns {
			b.sinks[i].Buffer = column.NewBuffer(d.wire)
		}
		return b
	})
	return &blockWriter{block: queue.Buffer(), ctx: ctx, columns: columns, queue: queue}
}

var errLargeRecord = fmt.Errorf("a row is past the limit of %d MB for one record", format.MaxRecord>>20)

// endRow counts a row of that size, which every sink has been given.
func (w *blockWriter) endRow(bytes int) error {
	if bytes > format.MaxRecord {
		return errLargeRecord
	}
	return w.endRows(1, bytes)
}

func (w *blockWriter) endRows(rows, bytes int) error {
	if w.rows, w.bytes = w.rows+rows, w.bytes+bytes; w.rows < blockRows && w.bytes < blockBytes {
		return nil
	}
	return w.flush()
}

func (w *blockWriter) flush() error {
	if w.rows == 0 {
		return nil
	}
	// Huge rows go one at a time, so that memory stays bounded.
	var recycled chan struct{}
	if w.bytes > 2*blockBytes {
		recycled = make(chan struct{})
		w.recycled = recycled
	}
	if err := w.queue.Push(w.ctx, w.block); err == nil && recycled != nil {
		select {
		case <-recycled:
		case <-w.ctx.Done():
		}
	}
	w.block = w.queue.Buffer()
	return w.ctx.Err()
}

// recycle takes back a block that has been read.
func (w *blockWriter) recycle(b *block) {
	if b.recycled != nil {
		close(b.recycled)
		return
	}
	b.rows, b.bytes = 0, 0
	for i := range b.sinks {
		b.sinks[i].Reset()
		b.sinks[i].Failures = nil
	}
	w.queue.Recycle(b)
}
