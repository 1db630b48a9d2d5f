package rowstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"landfall/import/format"
	"landfall/import/format/parquet"
	"landfall/lake"
	"landfall/lake/bitset"
	"landfall/lake/column"
	"landfall/lake/parallel"
)

// A Scan reads some columns of some rows straight from their files. That takes a
// third of DuckDB's time and a fixed amount of memory, and spares a merge from
// starting DuckDB at all.
type Scan struct {
	Rows    bitset.Set
	Columns []int // positions among the table's columns
	Lines   Lines
	Compact bool // Blocks hold no rows but those asked for.
	InOrder bool // One worker reads the rows, in the order of their IDs.
}

// Lines says which rows' source lines a scan reads. The others' are 0.
type Lines uint8

// The choices of Scan.Lines.
const (
	NoLines Lines = iota
	LinesOfNewFiles
	AllLines
)

// A Block is some rows of one file. It is valid until its visitor returns.
type Block struct {
	column.Batch
	IDs   []int64 // 0 for a row that was not asked for
	Gaps  bool    // Some of the IDs are 0.
	Lines []int64 // nil under NoLines
}

// Scan shares the row groups that hold the rows among workers, each with its own
// visitor from newVisitor. An error about a lost or damaged file is lake.ErrUnusable.
func (s *Store) Scan(ctx context.Context, scan Scan, newVisitor func(worker int) func(*Block) error) error {
	queue := groupQueue{Scan: scan, files: s.FilesOf(scan.Rows)}
	if len(queue.files) == 0 {
		return nil
	}
	var data []*lake.DataFile
	for _, f := range queue.files {
		data = append(data, f.DataFile)
	}
	opened, release, err := s.lease.Open(ctx, queue.files[0].Table.Only(data...))
	if err != nil {
		return err
	}
	defer release()
	queue.opened = opened
	workers := s.workers
	if scan.InOrder {
		workers = 1
	}
	group, ctx := parallel.WithContext(ctx)
	for worker := range workers {
		group.Go(func() error {
			visit, r := newVisitor(worker), groupReader{Scan: scan}
			for {
				if more, err := queue.next(&r); !more || err != nil {
					return err
				}
				if err := cmp.Or(ctx.Err(), r.read(visit)); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}

// A groupQueue hands out the row groups that a scan needs.
type groupQueue struct {
	Scan
	files  []*File
	opened []io.ReaderAt // beside files

	mu      sync.Mutex
	at      int
	reading format.File // files[at], once it has been started
	want    format.Want
}

// next gives r the next row group.
func (q *groupQueue) next(r *groupReader) (more bool, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.at < len(q.files) {
		f := q.files[q.at]
		if q.reading == nil {
			if err := q.start(f); err != nil {
				return false, unreadable(f, err)
			}
		}
		part, err := q.reading.Next(r.part)
		if errors.Is(err, io.EOF) {
			q.at, q.reading = q.at+1, nil
			continue
		} else if err != nil {
			return false, unreadable(f, err)
		}
		from, to := parquet.RowsOf(part)
		if f.First+to > f.End {
			return false, unreadable(f, errors.New("it has more rows than the catalog counts"))
		}
		r.file, r.part, r.want, r.left = f, part, q.want, q.Rows.CountRange(f.First+from, f.First+to)
		if r.left > 0 {
			return true, nil
		}
	}
	return false, nil
}

func (q *groupQueue) start(f *File) (err error) {
	if q.reading, err = parquet.OpenStored(q.opened[q.at], f.Size); err != nil {
		return err
	}
	columns := len(f.Table.Columns)
	if q.want.Columns = q.Columns; f.Table.HasLineNumbers {
		if q.Lines == AllLines || q.Lines == LinesOfNewFiles && f.New {
			q.want.Columns = append(slices.Clip(q.Columns), columns)
		}
		columns++
	}
	if len(q.reading.Columns()) != columns {
		return errors.New("its columns are not the table's")
	}
	return nil
}

func unreadable(f *File, err error) error {
	return fmt.Errorf("read the file %s of table %s: %w; %w", f.Path, f.Table, err, lake.ErrUnusable)
}

// A groupReader turns one worker's row groups into blocks.
type groupReader struct {
	Scan
	file *File
	part format.Part
	want format.Want
	left int64 // rows of the group that were asked for and are still to come

	block  Block
	ranges []column.Range
	taken  column.Buffers // for the columns, and then the lines
	zeros  []int64
}

func (r *groupReader) read(visit func(*Block) error) error {
	for r.left > 0 {
		chunk, err := r.part.Next(r.want)
		if err == nil && len(slices.Concat(chunk.Failures...)) > 0 {
			err = errors.New("it has values that its columns cannot hold")
		}
		if err != nil {
			return unreadable(r.file, err)
		}
		first, rows := r.file.First+chunk.Lines[0]-1, len(chunk.Lines)
		wanted := r.Rows.CountRange(first, first+int64(rows))
		if wanted == 0 {
			continue
		}
		r.left -= wanted
		r.fill(column.Batch{Rows: rows, Columns: chunk.Arrays}, first, int(wanted))
		if err := visit(&r.block); err != nil {
			return err
		}
	}
	return nil
}

// fill makes the block out of a batch whose rows have the IDs from first on.
func (r *groupReader) fill(batch column.Batch, first int64, wanted int) {
	b := &r.block
	if b.Gaps = wanted < batch.Rows; b.Gaps && (r.Compact || wanted < batch.Rows/2) {
		batch, b.Gaps = r.takeWanted(batch, first), false
	} else {
		ids := slices.Grow(b.IDs[:0], batch.Rows)[:batch.Rows]
		for row := range ids {
			ids[row] = first + int64(row)
		}
		for id := range r.Rows.Missing(first, first+int64(batch.Rows)) {
			ids[id-first] = 0
		}
		b.IDs = ids
	}
	b.Batch, b.Lines = column.Batch{Rows: batch.Rows, Columns: batch.Columns[:len(r.Columns)]}, nil
	if len(batch.Columns) > len(r.Columns) {
		b.Lines = column.Values[int64](batch.Columns[len(r.Columns)])
	} else if r.Lines != NoLines {
		r.zeros = slices.Grow(r.zeros[:0], batch.Rows)
		b.Lines = r.zeros[:batch.Rows]
	}
}

func (r *groupReader) takeWanted(batch column.Batch, first int64) column.Batch {
	r.block.IDs, r.ranges = r.block.IDs[:0], r.ranges[:0]
	for id := range r.Rows.Range(first, first+int64(batch.Rows)) {
		r.block.IDs = append(r.block.IDs, id)
		r.ranges = column.AppendRow(r.ranges, int(id-first))
	}
	if r.taken == nil {
		for _, at := range r.Columns {
			r.taken = append(r.taken, column.NewBuffer(r.file.Table.Columns[at].Type))
		}
		r.taken = append(r.taken, column.NewBuffer(column.Int64.Type()))
	}
	return r.taken[:len(batch.Columns)].Take(batch, r.ranges)
}
