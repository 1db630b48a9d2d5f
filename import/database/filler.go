package database

import (
	"context"
	"fmt"

	"landfall/import/convert/cast"
	"landfall/lake/column"
)

// A backend decodes ahead of its reader, so that the server need not wait
// while a row group is written.
const (
	blockRows   = 8192
	blockBytes  = 2 << 20 // as the database sent them
	blocksAhead = 16
	maxRecord   = 64 << 20 // bytes
)

// block is some decoded rows, in their wire types.
type block struct {
	sinks       []cast.Sink
	rows, bytes int
	recycled    chan struct{} // set if the filler waits for it to be read
}

// filler gathers a backend's rows into blocks and hands them to Rows.
type filler struct {
	*block
	ctx        context.Context
	columns    []decoder
	full, free chan *block
}

func newFiller(ctx context.Context, columns []decoder) *filler {
	f := &filler{ctx: ctx, columns: columns, full: make(chan *block, blocksAhead), free: make(chan *block, blocksAhead)}
	f.begin()
	return f
}

func (f *filler) begin() {
	select {
	case f.block = <-f.free:
	default:
		f.block = &block{sinks: make([]cast.Sink, len(f.columns))}
		for i, d := range f.columns {
			f.sinks[i].Buffer = column.NewBuffer(d.wire)
		}
	}
}

var errLargeRecord = fmt.Errorf("a row is past the limit of %d MB for one record", maxRecord>>20)

// endRow counts a row of that size, which every sink has been given.
func (f *filler) endRow(bytes int) error {
	if bytes > maxRecord {
		return errLargeRecord
	}
	return f.endRows(1, bytes)
}

func (f *filler) endRows(rows, bytes int) error {
	if f.rows, f.bytes = f.rows+rows, f.bytes+bytes; f.rows < blockRows && f.bytes < blockBytes {
		return nil
	}
	return f.flush()
}

func (f *filler) flush() error {
	if f.rows == 0 {
		return nil
	}
	// Huge rows go one at a time, so that memory stays bounded.
	var recycled chan struct{}
	if f.bytes > 2*blockBytes {
		recycled = make(chan struct{})
		f.recycled = recycled
	}
	select {
	case f.full <- f.block:
	case <-f.ctx.Done():
	}
	if recycled != nil {
		select {
		case <-recycled:
		case <-f.ctx.Done():
		}
	}
	f.begin()
	return f.ctx.Err()
}

// recycle takes back a block that has been read.
func (f *filler) recycle(b *block) {
	if b.recycled != nil {
		close(b.recycled)
		return
	}
	b.rows, b.bytes = 0, 0
	for i := range b.sinks {
		b.sinks[i].Reset()
		b.sinks[i].Failures = nil
	}
	select {
	case f.free <- b:
	default:
	}
}
