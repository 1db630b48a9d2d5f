package keys

import (
	"context"
	"errors"
	"slices"

	"landfall/import/rules"
	"landfall/lake"
	"landfall/lake/column"
)

// A Writer takes one worker's rows that have passed the rules for single rows. It
// sets aside those that match delete_when, leaves out those that are stored already,
// and gives the others the columns of history.
type Writer struct {
	schema           schema
	now              int64
	rows, tombstones *lake.Writer
	deleteWhen       *rules.Predicates // nil without that option
	finder           *finder           // nil without an index of the stored rows
	rejected         *rejectedKeys

	skip     []bool
	subsets  [3]subset
	validity column.Buffers
}

// Writer returns a writer for one goroutine. It must be closed before Resolve.
func (t *Table) Writer(ctx context.Context) (w *Writer, err error) {
	s, r := t.schema, t.in.Recipe
	w = &Writer{
		schema: s, now: t.in.Now.UnixMicro(), rows: t.rows.draft.Writer(), finder: t.index.newFinder(), rejected: &t.rejected,
		validity: column.NewBuffers(s.columns[len(s.values):]),
	}
	if r.DeleteWhen != "" {
		w.tombstones = t.rows.tombstones.Writer()
		w.deleteWhen, err = rules.NewPredicates(ctx, r.Table.Name, s.fields(s.values), t.env.Engines.Serial,
			rules.Predicate{Name: "delete_when", SQL: r.DeleteWhen, Is: true})
	}
	return w, err
}

// Write adds rows that came from one source.
func (w *Writer) Write(ctx context.Context, batch column.Batch, source int64, lines []int64) error {
	values := w.schema.columns[:len(w.schema.values)]
	if w.deleteWhen != nil {
		w.skip = append(w.skip[:0], make([]bool, batch.Rows)...)
		if err := w.deleteWhen.Each(ctx, batch, func(_, row int) { w.skip[row] = true }); err != nil {
			return err
		}
		deletes, theirLines := w.subsets[0].take(values, batch, lines, w.skip, true)
		if err := w.tombstones.Write(w.withValidity(deletes), source, theirLines); err != nil {
			return err
		}
		batch, lines = w.subsets[1].take(values, batch, lines, w.skip, false)
	}
	if w.finder != nil && batch.Rows > 0 {
		reused, err := w.finder.reuse(batch, source, lines)
		if err != nil {
			return err
		}
		batch, lines = w.subsets[2].take(values, batch, lines, reused, false)
	}
	return w.rows.Write(w.withValidity(batch), source, lines)
}

// NoteRejected takes the rows of a database that the rules for single rows have rejected, for Result.Twins.
func (w *Writer) NoteRejected(batch column.Batch, rows []int) {
	w.rejected.add(w.schema, batch, rows)
}

// Close hands the writer's last rows to the drafts.
func (w *Writer) Close() error {
	if w.deleteWhen == nil {
		return w.rows.Close()
	}
	w.deleteWhen.Close()
	return errors.Join(w.rows.Close(), w.tombstones.Close())
}

// withValidity adds the columns of history to rows, as if each were its key's current one.
func (w *Writer) withValidity(batch column.Batch) column.Batch {
	if !w.schema.history || batch.Rows == 0 {
		return batch
	}
	from, to := w.validity[0], w.validity[1]
	for to.Rows < batch.Rows {
		to.AppendNull()
	}
	from.Reset()
	starts := column.Extend[int64](from, to.Rows)
	if w.schema.dated {
		clock := w.schema.cursor[0]
		for row := range batch.Rows {
			_, starts[row] = momentAt(w.schema.columns[clock].Type, batch.Columns[clock], row)
		}
	} else {
		for row := range starts {
			starts[row] = w.now
		}
	}
	batch.Columns = slices.Concat(batch.Columns, w.validity.Batch(to.Rows).Slice(0, batch.Rows).Columns)
	return batch
}

// A subset holds some rows of a batch.
type subset struct {
	buffers column.Buffers
	ranges  []column.Range
	lines   []int64
}

// take returns the rows whose marks have the wanted value, and their lines. They are valid until the next call.
func (s *subset) take(fields []column.Field, batch column.Batch, lines []int64, marks []bool, wanted bool) (column.Batch, []int64) {
	s.ranges, s.lines = s.ranges[:0], s.lines[:0]
	for row, mark := range marks {
		if mark != wanted {
			continue
		}
		s.ranges = column.AppendRow(s.ranges, row)
		s.lines = append(s.lines, lines[row])
	}
	switch len(s.lines) {
	case 0:
		return column.Batch{}, nil
	case batch.Rows:
		return batch, lines
	}
	if s.buffers == nil {
		s.buffers = column.NewBuffers(fields)
	}
	return s.buffers.Take(batch, s.ranges), s.lines
}
