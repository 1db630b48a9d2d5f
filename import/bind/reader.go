package bind

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"landfall/import/scan"
	"landfall/lake/column"
	"landfall/lake/engine"
)

// A strictReader shows files to a query that has no rejects: a bad row is an error.
type strictReader struct {
	scan     *scan.Scan
	named    []string // the query's identifiers in lower case; nil if it may use any column
	ordered  bool     // a pass has one cursor, which gives the rows in source order
	parallel bool     // workers may convert rows ahead of that one cursor
	guessed  bool     // the types come from a sample, and the query's own run checks them

	cursors atomic.Int64 // how many have started and not ended
	readAll atomic.Bool  // every row has been read, so the guessed types have held
}

func (r *strictReader) Columns() []column.Field { return r.scan.Columns() }

// used returns the positions of the columns that the query may use.
func (r *strictReader) used() (positions []int) {
	for at, f := range r.Columns() {
		if r.named == nil || slices.Contains(r.named, strings.ToLower(f.Name)) {
			positions = append(positions, at)
		}
	}
	return positions
}

// inferTypes reads every row, to give the used columns their final types.
func (r *strictReader) inferTypes(ctx context.Context) error {
	r.guessed = false
	return r.scan.InferTypes(ctx, r.used())
}

func (r *strictReader) Start(ctx context.Context, projection []int) (engine.Pass, error) {
	if r.guessed { // a type can matter, as to typeof, where the values do not
		others := slices.DeleteFunc(r.used(), func(at int) bool { return slices.Contains(projection, at) })
		projection = slices.Concat(projection, others)
	}
	pass, err := r.scan.Start(ctx, projection)
	return &strictPass{r, pass}, err
}

type strictPass struct {
	reader *strictReader
	pass   *scan.Pass // nil if it could not start
}

func (p *strictPass) Close() error {
	if p.pass == nil {
		return nil
	}
	return p.pass.Close()
}

func (p *strictPass) Cursor() engine.Cursor {
	p.reader.cursors.Add(1)
	return strictCursor{p.reader, p.pass.CursorIn(p.reader.ordered && p.reader.parallel)}
}

type strictCursor struct {
	reader *strictReader
	cursor scan.Cursor
}

func (c strictCursor) Next() (column.Batch, error) {
	batch, err := c.cursor.Next()
	if errors.Is(err, io.EOF) && c.reader.cursors.Add(-1) == 0 {
		c.reader.readAll.Store(true)
	}
	if err != nil {
		return column.Batch{}, err
	}
	return batch.Strictly(c.reader.scan.Files[batch.File].Path)
}
