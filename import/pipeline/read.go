package pipeline

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"landfall/import/plan"
	"landfall/import/rules"
	"landfall/import/scan"
	"landfall/lake"
	"landfall/lake/cleanup"
	"landfall/lake/column"
)

// A Reader is one reader call of a query, opened on the files that a plan reads.
// It outlives an attempt, so that the next one knows the types and the columns used.
type Reader struct {
	Scan *scan.Scan
	Used []int // the positions in Scan.Columns that the query reads, ascending
	// TableName returns what the table, and so its rules, call a column of the reader.
	TableName func(name string) string
}

// UsedColumns returns the columns that the query reads, under the table's names.
func (r *Reader) UsedColumns() []column.Field {
	columns := r.Scan.Columns()
	fields := make([]column.Field, len(r.Used))
	for i, at := range r.Used {
		fields[i] = columns[at]
		fields[i].Name = r.TableName(fields[i].Name)
	}
	return fields
}

// An auditedScan is a Reader within one attempt. A query may pass over it many
// times. The first pass is audited: it logs bad rows, and is read to the end even
// if the query stops early. The others drop the same rows in silence.
type auditedScan struct {
	reader    *Reader
	ctx       context.Context
	log       *rules.Log
	origins   []*rules.Origin // beside the scan's files
	firstFile int             // how many files the query's earlier readers have
	shared    bool            // the query has other readers, which may read the same files
	// expected is the columns that a cheap plan relies on. It is nil in a replace.
	expected *[]column.Field
	// startCopy, if set, is given the columns of the audited pass, and returns a draft for its rows or nil.
	startCopy func([]column.Field) *lake.Draft
	// keptRows is a query for the rows of the files that are not read, to give with the others, or "".
	keptRows string

	mu      sync.Mutex
	audited *scan.Pass
	copy    *lake.Draft
	cursors []*scanCursor // of the audited pass
	passes  cleanup.Stack
}

func auditScans(ctx context.Context, job Job, readers []*Reader, out *Output) []*auditedScan {
	origins := make(map[string]*rules.Origin, len(job.Plan.Read))
	for _, f := range job.Plan.Read {
		origins[f.Path] = out.Origin(f.ID)
	}
	scans := make([]*auditedScan, len(readers))
	for i, r := range readers {
		scans[i] = &auditedScan{reader: r, ctx: ctx, log: out.Log, shared: len(readers) > 1}
		if i > 0 {
			scans[i].firstFile = scans[i-1].firstFile + len(scans[i-1].origins)
		}
		if job.Plan.Mode != plan.Replace {
			scans[i].expected = &job.Previous.State.Used
		}
		for _, file := range r.Scan.Files {
			scans[i].origins = append(scans[i].origins, origins[file.Path])
		}
	}
	return scans
}

// start returns a pass that has the projected columns. It is the audited one the
// first time, and after that if the caller is another worker that shares the pass.
func (s *auditedScan) start(projection []int, share bool) (*scan.Pass, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	used := slices.Concat(s.reader.Used, projection)
	slices.Sort(used)
	used = slices.Compact(used)
	grew := len(used) > len(s.reader.Used)
	s.reader.Used = used
	switch {
	case s.audited != nil && grew: // All passes must drop the same bad rows.
		return nil, &plan.Restart{Cause: plan.MoreColumns}
	case s.audited != nil && share:
		return s.audited, nil
	case s.expected != nil && !column.EqualFields(s.reader.UsedColumns(), *s.expected):
		return nil, &plan.Restart{Cause: plan.SourceColumns}
	}
	pass, err := s.reader.Scan.Start(s.ctx, used)
	if err != nil {
		return nil, err
	}
	s.passes.Add(func() { pass.Close() })
	if s.audited == nil {
		if s.audited = pass; s.startCopy != nil {
			s.copy = s.startCopy(s.usedColumns())
		}
	}
	return pass, nil
}

// usedColumns returns the columns that the query reads, under the reader's names.
func (s *auditedScan) usedColumns() (used []column.Field) {
	for _, at := range s.reader.Used {
		used = append(used, s.reader.Scan.Columns()[at])
	}
	return used
}

// drain reads what the query left unread, so that rejects, counts and digests do
// not depend on where it stopped. It then notes what was read of each file.
func (s *auditedScan) drain(out *Output) error {
	pass, err := s.start(nil, true)
	if err != nil {
		return err
	}
	if len(s.cursors) == 0 {
		s.newCursor(pass, pass.Cursor(), nil)
	}
	for _, c := range s.cursors {
		for err = nil; err == nil; {
			_, err = c.Next()
		}
		if !errors.Is(err, io.EOF) && !errors.Is(err, rules.ErrAborted) {
			return err
		}
	}
	for i, result := range pass.Files() {
		file := &out.Sources[s.origins[i].ID].File
		file.Digest, file.LastLine = result.Digest, result.LastLine
		file.Rows += result.Rows
	}
	return nil
}

// flush writes the last rejects and copied rows of the audited pass.
func (s *auditedScan) flush() (err error) {
	for _, c := range s.cursors {
		if err = errors.Join(err, c.validator.Close()); c.copy != nil {
			err = errors.Join(err, c.copy.Close())
		}
	}
	return err
}
