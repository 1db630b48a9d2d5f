package importer

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"landfall/import/rules"
	"landfall/lake"
	"landfall/lake/column"
)

// A sink takes one worker's share of the query's result, applies the rules for
// single rows, and writes the rows that pass.
type sink struct {
	attempt  *attempt
	gate     *rules.Gate
	writer   *lake.Writer
	validity column.Buffers // history's columns
	numbered int64
	lines    []int64
}

func (a *attempt) newSink(ctx context.Context) (*sink, error) {
	gate, err := rules.NewGate(ctx, a.log, a.result, a.columns, a.workerEngine)
	if err != nil {
		return nil, err
	}
	validity := a.recipe.TableColumns(a.columns)[len(a.columns):]
	return &sink{attempt: a, gate: gate, writer: a.table.Writer(), validity: column.NewBuffers(validity)}, nil
}

func (s *sink) put(ctx context.Context, rows rules.Rows) error {
	given := rows.Rows
	rows, err := s.gate.Screen(ctx, rows)
	if err != nil {
		return err
	}
	s.attempt.turnedAway.Add(int64(given - rows.Rows))
	if rows.Rows == 0 {
		return nil
	}
	s.attempt.accepted.Add(int64(rows.Rows))
	s.attempt.progress.Rows.Add(int64(rows.Rows))
	if len(s.validity) > 0 {
		rows.Columns = slices.Concat(rows.Columns, s.validFromNow(rows.Rows).Columns)
	}
	return s.writer.Write(rows.Batch, rows.Origin.ID, rows.Lines)
}

// putResult takes rows that no one file accounts for. Their lines are their
// numbers in the result.
func (s *sink) putResult(ctx context.Context, rows rules.Rows) error {
	s.lines = s.lines[:0]
	for range rows.Rows {
		s.numbered++
		s.lines = append(s.lines, s.numbered)
	}
	for i, p := range rows.Problems {
		if p.Row >= 0 {
			rows.Problems[i].Line = s.lines[p.Row]
		}
	}
	rows.Origin, rows.Lines = &s.attempt.resultSource.Origin, s.lines
	s.attempt.resultSource.File.Rows = s.numbered
	return s.put(ctx, rows)
}

func (s *sink) validFromNow(rows int) column.Batch {
	from, to := s.validity[0], s.validity[1]
	for from.Rows < rows {
		column.Append(from, s.attempt.now.UnixMicro())
		to.AppendNull()
	}
	return s.validity.Batch(from.Rows).Slice(0, rows)
}

// close returns the first of the work's error and its own.
func (s *sink) close(err error) error {
	if closing := errors.Join(s.gate.Close(), s.writer.Close()); err == nil {
		return closing
	}
	return err
}

// workers runs n of work, each with its own sink.
func (a *attempt) workers(ctx context.Context, n int, work func(context.Context, *sink) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	for range n {
		workers.Go(func() error {
			s, err := a.newSink(ctx)
			if err != nil {
				return err
			}
			if err = work(ctx, s); errors.Is(err, rules.ErrAborted) {
				err = nil // the others go on, in case they have an earlier bad row
			}
			return s.close(err)
		})
	}
	return workers.Wait()
}
