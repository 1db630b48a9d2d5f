package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"landfall/import/convert"
	"landfall/import/convert/cast"
	"landfall/import/scan"
	"landfall/lake/column"
	"landfall/lake/column/render"
	"landfall/lake/parallel"
)

// Rows is the result of a query. It is not safe for concurrent use.
type Rows struct {
	snapshot *Snapshot
	selected selection
	fields   []column.Field
	casters  []*cast.Caster // nil where the wire type is the one delivered
	wanted   *keySet        // nil for every row
	kept     column.Buffers

	ctx    context.Context
	cancel context.CancelFunc
	blocks *blockWriter // nil until the first Next
	err    error        // why the blockWriter's queue was closed
	block  *block
	batch  scan.Batch
	line   int64
}

func (s *Snapshot) rows(ctx context.Context, selected selection) (*Rows, error) {
	r := &Rows{snapshot: s, selected: selected, fields: selected.fields(), casters: make([]*cast.Caster, len(selected.columns))}
	for i, d := range selected.columns {
		if d.wire.Equal(d.Type) {
			continue
		}
		caster, err := cast.New(d.wire, d.Type)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", column.QuoteName(d.Name), err)
		}
		r.casters[i] = caster
	}
	r.kept = column.NewBuffers(r.fields)
	r.ctx, r.cancel = context.WithCancel(ctx)
	return r, nil
}

// Columns returns the names and types of the result.
func (r *Rows) Columns() []column.Field { return r.fields }

// Next returns some rows, valid until the next call, or io.EOF. Their Lines are
// row numbers. A value that its column cannot hold is NULL and a Problem.
func (r *Rows) Next() (*scan.Batch, error) {
	if r.blocks == nil {
		if err := r.start(); err != nil {
			return nil, err
		}
	}
	for {
		if r.block != nil {
			r.blocks.recycle(r.block)
		}
		if r.block, _ = r.blocks.queue.Pop(); r.block == nil {
			return nil, r.err
		}
		if err := r.ctx.Err(); err != nil {
			return nil, err
		}
		if r.deliver(r.block); r.batch.Rows > 0 {
			return &r.batch, nil
		}
	}
}

// Each visits the remaining batches until visit fails, and closes r.
func (r *Rows) Each(visit func(*scan.Batch) error) error {
	defer r.Close()
	for {
		batch, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(batch)
		}
		if err != nil {
			return err
		}
	}
}

func (r *Rows) start() error {
	s := r.snapshot
	if !s.busy.TryLock() {
		return errBusy
	}
	s.latest, r.blocks = r, newBlockWriter(r.ctx, r.selected.columns)
	go func() {
		defer r.blocks.queue.Close()
		defer s.busy.Unlock()
		err := parallel.Catch(func() error { return s.backend.read(r.ctx, r.selected, r.blocks) })
		if err == nil {
			err = r.blocks.flush()
		}
		if r.err = io.EOF; err != nil {
			r.err = s.userError(r.ctx, err)
		}
	}()
	return nil
}

// Close stops the query, if it is still running.
func (r *Rows) Close() error {
	r.cancel()
	if r.blocks != nil {
		r.blocks.queue.Drain()
	}
	return nil
}

// failedCell is a value that a column cannot hold.
type failedCell struct {
	convert.Failure
	column int
}

// deliver makes the next batch from a block.
func (r *Rows) deliver(b *block) {
	rows := column.Batch{Rows: b.rows, Columns: make([]arrow.Array, len(b.sinks))}
	var failedCells []failedCell
	for i := range b.sinks {
		var failures []convert.Failure
		rows.Columns[i], failures = r.convert(i, &b.sinks[i])
		for _, f := range failures {
			failedCells = append(failedCells, failedCell{f, i})
		}
	}
	slices.SortStableFunc(failedCells, func(x, y failedCell) int { return x.Row - y.Row })
	if r.wanted != nil {
		rows, failedCells = r.keepWanted(rows, failedCells)
	}
	lines := r.batch.Lines[:0]
	for range rows.Rows {
		r.line++
		lines = append(lines, r.line)
	}
	raw := func(row int) []byte { return r.raw(rows, failedCells, row) }
	r.batch = scan.Batch{Batch: rows, Lines: lines, Raw: raw}
	for _, f := range failedCells {
		r.batch.Problems = append(r.batch.Problems, scan.Problem{
			Rule: scan.CastMismatch, Row: f.Row, Line: lines[f.Row], Column: r.fields[f.column].Name,
			Value: f.Value, Raw: string(raw(f.Row)), Message: f.Reason,
		})
	}
}

func (r *Rows) convert(i int, sink *cast.Sink) (arrow.Array, []convert.Failure) {
	wire := sink.Array()
	if r.casters[i] == nil {
		return wire, sink.Failures
	}
	values, failures := r.casters[i].Cast(wire)
	// In a file NA spells NULL, but a database has a NULL of its own.
	if d := r.selected.columns[i]; !d.declared && values.NullN() > wire.NullN()+len(failures) {
		failures = slices.Clone(failures)
		for row := range values.Len() {
			if values.IsNull(row) && wire.IsValid(row) {
				failures = append(failures, convert.Failure{Row: row, Value: render.Text(d.wire, wire, row), Reason: "is not a " + d.Type.String()})
			}
		}
		slices.SortStableFunc(failures, func(x, y convert.Failure) int { return x.Row - y.Row })
		failures = slices.CompactFunc(failures, func(x, y convert.Failure) bool { return x.Row == y.Row })
	}
	return values, append(sink.Failures, failures...)
}

func (r *Rows) keepWanted(rows column.Batch, failedCells []failedCell) (column.Batch, []failedCell) {
	wanted := r.wanted.rowsIn(rows)
	if len(wanted) == rows.Rows {
		return rows, failedCells
	}
	ranges := make([]column.Range, len(wanted))
	for i, row := range wanted {
		ranges[i] = column.Range{From: row, To: row + 1}
	}
	kept := failedCells[:0]
	for _, f := range failedCells {
		var found bool
		if f.Row, found = slices.BinarySearch(wanted, f.Row); found {
			kept = append(kept, f)
		}
	}
	return r.kept.Take(rows, ranges), kept
}

// raw spells a row as a JSON object, with refused values as the database had them.
func (r *Rows) raw(rows column.Batch, failedCells []failedCell, row int) []byte {
	fields, one := slices.Clone(r.fields), slices.Clone(rows.Slice(row, row+1).Columns)
	first, _ := slices.BinarySearchFunc(failedCells, row, func(f failedCell, row int) int { return f.Row - row })
	for _, f := range failedCells[first:] {
		if f.Row != row {
			break
		}
		text := column.NewBuffer(column.Varchar.Type())
		text.AppendString(f.Value)
		fields[f.column].Type, one[f.column] = text.Type, text.Array()
	}
	return render.Record(nil, fields, one, 0)
}
