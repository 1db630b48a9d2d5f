package importer

import (
	"context"
	"slices"
	"strings"

	"landfall/import/read"
	"landfall/import/shape"
	"landfall/import/source"
	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
)

// Bound is a statement whose readers are open, for as long as it is.
type Bound struct {
	SQL  string
	Conn *engine.Conn // to run a probe on; nil for a plain query

	original func(offset int) int
	undo     cleanups
}

// Original turns an offset in SQL into one in the user's text, or -1.
func (b *Bound) Original(offset int) int {
	if b.original == nil || offset < 0 {
		return offset
	}
	return b.original(offset)
}

// Close releases the readers.
func (b *Bound) Close() { b.undo.run() }

// Bind readies a plain query, whose readers see the current directory.
func (im *Importer) Bind(ctx context.Context, db *engine.DB, sql string) (*Bound, error) {
	b, q := &Bound{SQL: sql}, &query{text: sql}
	if err := q.findReaders(); err != nil || len(q.calls) == 0 {
		return b, err
	}
	q.files = source.Anywhere(im.Lake.Workspace())
	b.undo.add(q.closeFiles)
	// Not every statement has a shape. One that has none is taken to use every column.
	known := q.analyze(ctx, func() (*engine.DB, error) { return db, nil }) == nil
	if err := b.bindReaders(ctx, im.newJob(), db, q, known); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// bindReaders settles types before the query runs, since rows that have been
// shown cannot be taken back as an import's can.
func (b *Bound) bindReaders(ctx context.Context, j *job, db *engine.DB, q *query, shaped bool) error {
	if err := q.list(ctx, j); err != nil {
		return err
	}
	names := parser.Identifiers(q.text)
	from := make([]string, len(q.readers))
	for i := range q.readers {
		if len(q.listed[i]) == 0 {
			return q.noMatch(i)
		}
		request := q.request(j, i)
		request.NoDigests = true
		scan, err := q.openPruned(ctx, db, i, request)
		if err != nil {
			return err
		}
		r := &strictReader{scan: scan, files: scan.Files}
		var used []int
		for at, f := range scan.Columns() {
			if !shaped || q.shape.UsesUnnamed || slices.Contains(names, strings.ToLower(f.Name)) {
				used = append(used, at)
			}
		}
		if err := scan.Settle(ctx, used); err != nil {
			return err
		}
		var release func()
		from[i], release = db.Register(r, engine.Scan{Ordered: !shaped || q.shape.RowWise || q.source != nil && q.shape.OrderMatters})
		b.undo.add(release)
	}
	b.SQL, b.original = shape.Rewrite(q.text, q.calls, from)
	return nil
}

// A strictReader shows files to a query that has no rejects: a bad row is an error.
type strictReader struct {
	scan  *read.Scan
	files []source.File
}

func (r *strictReader) Columns() []column.Field { return r.scan.Columns() }

func (r *strictReader) Start(ctx context.Context, projection []int) (engine.Pass, error) {
	pass, err := r.scan.Start(ctx, projection)
	return &strictPass{pass, r.files}, err
}

type strictPass struct {
	pass  *read.Pass
	files []source.File
}

func (p *strictPass) Close() error {
	if p.pass != nil {
		p.pass.Close()
	}
	return nil
}

func (p *strictPass) Cursor() engine.Cursor {
	cursor := p.pass.Cursor()
	return nextFunc(func() (column.Batch, error) {
		batch, err := cursor.Next()
		if err != nil {
			return column.Batch{}, err
		}
		return strictly(batch, p.files[batch.File].Path)
	})
}

func strictly(batch *read.Batch, file string) (column.Batch, error) {
	if len(batch.Problems) > 0 {
		return column.Batch{}, &read.Error{File: file, Problem: batch.Problems[0]}
	}
	return batch.Batch, nil
}

// nextFunc is an engine.Cursor.
type nextFunc func() (column.Batch, error)

func (f nextFunc) Next() (column.Batch, error) { return f() }
