package rules

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/array"

	"landfall/import/read"
	"landfall/lake"
	"landfall/lake/column"
	"landfall/lake/engine"
)

// Reopen returns an origin and a reader of its records. The reader is nil if
// the file is no longer there.
type Reopen func(ctx context.Context, source int64) (*Origin, *read.Raws, error)

// FillRaws completes the rejects that were found after their text had gone by.
// It reads their files a second time, which spares every good row the cost of
// carrying its text along.
func (l *Log) FillRaws(ctx context.Context, lease *lake.Lease, open func() (*engine.DB, error), reopen Reopen) error {
	if err := l.waiting.Flush(); err != nil || l.waiting.Table().Rows() == 0 {
		return err
	}
	db, err := open()
	if err != nil {
		return err
	}
	waiting, release, err := lease.Select(ctx, db, l.waiting.Table(), lake.Selection{Provenance: true})
	if err != nil {
		return err
	}
	defer release()

	out := rejectBatch{draft: l.rejects}
	f := filler{reopen: reopen, add: out.add}
	defer f.closeFile()
	query := fmt.Sprintf("SELECT %s, line, column_name, rule, value, raw, message, kept FROM (%s) ORDER BY 1, 2",
		column.QuoteName(lake.SourceColumn), waiting)
	err = db.Each(ctx, query, func(batch column.Batch) error { return f.fill(ctx, batch) })
	return errors.Join(err, out.close())
}

type filler struct {
	reopen Reopen
	add    func(Break) error
	origin *Origin
	raws   *read.Raws
	line   int64
	raw    []byte
}

// fill takes rejects that have their source in place of their file.
func (f *filler) fill(ctx context.Context, batch column.Batch) (err error) {
	text := func(i, row int) string { return batch.Columns[i].(*array.String).Value(row) }
	lines := column.Values[int64](batch.Columns[lineColumn])
	for row, source := range column.Values[int64](batch.Columns[fileColumn]) {
		if f.origin == nil || f.origin.ID != source {
			f.closeFile()
			if f.origin, f.raws, err = f.reopen(ctx, source); err != nil {
				return err
			}
		}
		switch {
		case f.raws == nil:
			f.raw = []byte(text(rawColumn, row))
		case lines[row] != f.line:
			if f.raw, err = f.raws.At(lines[row]); err != nil {
				return err
			}
			f.line = lines[row]
		}
		err = f.add(Break{
			Origin: f.origin, Line: lines[row], Raw: f.raw,
			Column: text(nameColumn, row), Rule: text(ruleColumn, row), Message: text(messageColumn, row),
			Value: text(valueColumn, row), Null: batch.Columns[valueColumn].IsNull(row),
			Kept: batch.Columns[keptColumn].(*array.Boolean).Value(row),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *filler) closeFile() {
	if f.raws != nil {
		f.raws.Close()
	}
	f.raws, f.line = nil, 0
}
