// Package parquet writes every parquet file of the lake.
//
// Each worker feeds batches to its own Encoder, which turns them into compressed
// pages as they arrive. When an encoder is Full, a Writer, which workers may
// share, takes its pages as one row group.
//
// The schema, page headers and footer are arrow-go's. What is inside the pages
// is encoded here: with a dictionary while values repeat, and otherwise with
// deltas for integers, delta lengths for strings and plain values for the rest.
// Files for other programs use no delta encoding.
package parquet

import (
	"errors"
	"fmt"

	"landfall/lake/column"
)

const (
	groupRows  = 122_880  // rows in a full row group, as in DuckDB's own files
	groupBytes = 20 << 20 // bytes that an encoder holds before it is full

	// A page ends at pageBytes, or at a count of values that keeps the open pages
	// of all columns near openValues.
	pageBytes     = 128 << 10
	minPageValues = 256
	maxPageValues = 8192
	openValues    = 1 << 19

	stepRows = 2 * maxPageValues // larger batches are taken in pieces
)

// Encoder holds one row group in the making. It is not safe for concurrent use.
type Encoder struct {
	fields   []column.Field
	columns  []*node
	chunks   []*chunk // the leaves of columns, in order
	shredder shredder
	scratch  scratch
	rows     int64
	portable bool // it uses no delta encoding
	sealed   bool
	err      error // once set, the columns may differ in length
}

// scratch is the memory that an encoder's chunks share.
type scratch struct {
	head     []byte   // the start of a page, before compression
	indices  []uint16 // of a page's values in a dictionary
	offsets  []int32  // of a page's values of fixed length
	sequence []int32  // 0, 1, 2…
	pages    arena
}

func (s *scratch) firstRows(n int) []int32 {
	for len(s.sequence) < n {
		s.sequence = append(s.sequence, int32(len(s.sequence)))
	}
	return s.sequence[:n]
}

func (s *scratch) reset() {
	s.head, s.indices, s.offsets, s.sequence = recycle(s.head), recycle(s.indices), recycle(s.offsets), recycle(s.sequence)
	s.pages.reset()
}

// NewEncoder returns an empty encoder for rows of fields.
func NewEncoder(fields []column.Field) *Encoder { return new(Encoder).init(fields, false) }

// NewPortableEncoder is NewEncoder for files that other programs read with their
// default settings. It uses only dictionaries and plain values, because Iceberg's
// vectorized reader for Spark long refused every other encoding.
func NewPortableEncoder(fields []column.Field) *Encoder {
	return (&Encoder{portable: true}).init(fields, false)
}

func (e *Encoder) init(fields []column.Field, required bool) *Encoder {
	e.fields = fields
	pageValues := min(max(openValues/max(len(column.Leaves(fields)), 1), minPageValues), maxPageValues)
	for _, f := range fields {
		e.columns = append(e.columns, e.newNode(f.Type, required, levels{}, pageValues))
	}
	return e
}

// Append adds a batch, of which it keeps nothing. After an error the encoder is
// of no further use.
func (e *Encoder) Append(batch column.Batch) error {
	for from := 0; from < batch.Rows && e.err == nil; from += stepRows {
		e.err = e.append(batch.Slice(from, min(from+stepRows, batch.Rows)))
	}
	return e.err
}

func (e *Encoder) append(batch column.Batch) error {
	if e.sealed {
		return errors.New("rows were added to a sealed row group")
	}
	if len(batch.Columns) != len(e.columns) {
		return fmt.Errorf("a batch has %d columns where the file has %d", len(batch.Columns), len(e.columns))
	}
	rows := slots{rows: e.scratch.firstRows(batch.Rows)}
	for i, root := range e.columns {
		if err := e.shredder.shred(root, batch.Columns[i], rows); err != nil {
			return fmt.Errorf("column %s: %w", column.QuoteName(e.fields[i].Name), err)
		}
	}
	e.rows += int64(batch.Rows)
	return nil
}

// Rows returns how many rows were added since the last row group was written.
func (e *Encoder) Rows() int64 { return e.rows }

// Full reports whether it is time to write a row group, which bounds memory.
func (e *Encoder) Full() bool {
	size := e.scratch.pages.size
	for _, c := range e.chunks {
		size += c.size()
	}
	return e.rows >= groupRows || size >= groupBytes
}

// Seal does the encoding that is left, so that WriteGroup has only to write.
// Calling it is optional, and nothing may be appended until the group is written.
func (e *Encoder) Seal() {
	for _, c := range e.chunks {
		if e.err == nil && !e.sealed {
			e.err = c.seal()
		}
	}
	e.sealed = true
}

func (e *Encoder) reset() {
	for _, c := range e.chunks {
		c.reset()
	}
	e.shredder.reset()
	e.scratch.reset()
	e.rows, e.sealed = 0, false
}

// recycle empties a buffer, and lets go of one that an unusually long value has grown.
func recycle[T any](buffer []T) []T {
	if cap(buffer) > 4*pageBytes {
		return nil
	}
	return buffer[:0]
}

// extend lengthens a buffer by n and also returns the new part. It doubles the
// capacity, which leaves far less garbage behind than append does.
func extend[T any](buffer []T, n int) (whole, added []T) {
	size := len(buffer)
	if size+n > cap(buffer) {
		buffer = append(make([]T, 0, max(size+n, 2*size)), buffer...)
	}
	return buffer[:size+n], buffer[size : size+n]
}
