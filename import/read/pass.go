package read

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"landfall/import/convert"
	"landfall/import/convert/cast"
	"landfall/import/read/format"
	"landfall/lake/column"
)

// Batch is some rows of one file. It is valid until its cursor's next call.
type Batch struct {
	column.Batch
	File     int       // in Request.Files
	Lines    []int64   // on which each row starts
	Problems []Problem // by line

	// RawOf returns a row as it stands in its source, without the line end.
	RawOf func(row int) []byte
}

// Raw returns a row as it stands in its source, without the line end.
func (b *Batch) Raw(row int) []byte { return b.RawOf(row) }

// FileResult is what was read of one file.
type FileResult struct {
	Digest      string
	Bytes, Rows int64 // Rows counts malformed records too
}

// Pass is one read of a scan's files.
type Pass struct {
	walk    *walk
	digests []string
	rows    []atomic.Int64
}

// Start begins a read of the projected columns. Passes are independent of each other.
func (s *Scan) Start(ctx context.Context, projection []int) (*Pass, error) {
	m := s.current()
	for i, h := range s.headers {
		if s.Lenient || s.unites() {
			break
		}
		if mismatch := s.bind(m, i, h.columns, projection).mismatch; mismatch != "" {
			return nil, &Error{File: s.Files[i].Path, Problem: mismatched(mismatch)}
		}
	}
	if err := s.review(m, projection); err != nil {
		return nil, err
	}
	p := &Pass{walk: s.newWalk(ctx, m, slices.Clone(projection))}
	p.digests, p.rows = make([]string, len(s.Files)), make([]atomic.Int64, len(s.Files))
	p.walk.notice, p.walk.progress, p.walk.finish = s.tellOfFile, s.Progress, p.finish
	return p, nil
}

func (p *Pass) finish(file int, in *input) (err error) {
	if in.count(in.size); !p.walk.scan.NoDigests {
		p.digests[file], err = in.digest()
	}
	return err
}

// Close releases the files that are still open, once no cursor is in use.
func (p *Pass) Close() error {
	p.walk.close()
	return nil
}

// Files returns what was read, beside Request.Files, once every cursor has ended.
func (p *Pass) Files() []FileResult {
	results := make([]FileResult, len(p.digests))
	for i := range results {
		results[i] = FileResult{Digest: p.digests[i], Bytes: p.walk.scan.Files[i].Size, Rows: p.rows[i].Load()}
	}
	return results
}

// Cursor is one worker's share of a pass.
type Cursor struct {
	*walker
	pass    *Pass
	outputs []output // beside the projection
	batch   Batch
	guessed bool // some column's type is a guess
}

// output makes one column of a cursor's batches.
type output struct {
	slot
	buffer    *column.Buffer
	converter *convert.Converter
	caster    *cast.Caster
	stored    column.Type // what caster takes
}

// Cursor returns a cursor for one goroutine.
func (p *Pass) Cursor() *Cursor {
	c := &Cursor{walker: p.walk.walker(), pass: p}
	for _, i := range p.walk.projection {
		out := output{slot: p.walk.schema.slots[i]}
		out.buffer = column.NewBuffer(out.Type)
		switch {
		case out.survey == nil:
			out.converter = convert.NewConverter(convert.Declared(out.Type))
		case out.exact || out.survey.Fixed():
			out.converter = convert.NewConverter(out.Target)
		default:
			out.converter, c.guessed = out.survey.Guess(), true
		}
		c.outputs = append(c.outputs, out)
	}
	c.batch.Columns = make([]arrow.Array, len(c.outputs))
	return c
}

// Next returns some rows, or io.EOF. A bad row is one of the batch's Problems, never an error.
func (c *Cursor) Next() (*Batch, error) {
	for {
		p, err := c.next()
		switch {
		case err != nil:
			return nil, err
		case p.problem != nil && !c.walk.scan.Lenient:
			return nil, p.problem
		case c.guessed && c.walk.schema.mayRestOn(p):
			return nil, ErrGuess
		case p.problem != nil || len(p.Lines)+len(p.Faults) > 0:
			return &c.batch, c.fill(p)
		}
	}
}

func (c *Cursor) fill(p piece) error {
	b := &c.batch
	b.Rows, b.File, b.Lines, b.RawOf, b.Problems = len(p.Lines), p.file, p.Lines, p.Raw, b.Problems[:0]
	c.pass.rows[p.file].Add(int64(len(p.Lines) + len(p.Faults)))
	if unknown := c.sortKeys(p); len(unknown) > 0 && c.walk.scan.Star && !c.walk.schema.complete {
		return ErrGuess
	}
	if p.problem != nil {
		b.Problems = append(b.Problems, p.problem.Problem)
	}
	for _, fault := range p.Faults {
		b.Problems = append(b.Problems, malformed(fault))
	}
	for i := range c.outputs {
		if err := c.fillColumn(p, i); err != nil {
			return err
		}
	}
	slices.SortStableFunc(b.Problems, func(x, y Problem) int { return cmp.Compare(x.Line, y.Line) })
	for i := range b.Problems {
		if problem := &b.Problems[i]; problem.Row >= 0 && i > 0 && b.Problems[i-1].Row == problem.Row {
			problem.Raw = b.Problems[i-1].Raw
		} else if problem.Row >= 0 {
			problem.Raw = string(p.Raw(problem.Row))
		}
	}
	return nil
}

func (c *Cursor) fillColumn(p piece, i int) error {
	out := &c.outputs[i]
	out.buffer.Reset()
	if len(p.Lines) == 0 {
		c.batch.Columns[i] = out.buffer.Array()
		return nil
	}
	if o := p.sources[i]; o.own >= 0 && p.Arrays != nil {
		return c.cast(p, i, o)
	}
	if cells := c.text(p, i); cells != nil {
		failures := out.converter.Convert(cells, out.buffer)
		if out.converter.Surprised() {
			c.walk.scan.noteSurprise(out.slot, cells, p)
			return ErrGuess
		}
		c.report(out.Name, failures)
	} else {
		for range p.Lines {
			out.buffer.AppendNull()
		}
		if s := c.walk.scan; s.reader.Family != format.Documents {
			s.tell("missing "+out.Name, fmt.Sprintf("%s: the column %s is missing, so it is NULL there", s.Files[p.file].Path, out.Name))
		}
	}
	c.batch.Columns[i] = out.buffer.Array()
	return nil
}

// cast fills a column from a typed file.
func (c *Cursor) cast(p piece, i int, o origin) (err error) {
	out, values := &c.outputs[i], p.Arrays[o.own]
	if o.own < len(p.Failures) {
		c.report(out.Name, p.Failures[o.own])
	}
	if !o.stored.Equal(out.Type) {
		if out.caster == nil || !out.stored.Equal(o.stored) {
			if out.caster, err = cast.New(o.stored, out.Type); err != nil {
				return fmt.Errorf("%s in %s, column %s: %w", CastMismatch, c.walk.scan.Files[p.file].Path, out.Name, err)
			}
			out.stored = o.stored
		}
		var failures []convert.Failure
		if values, failures = out.caster.Cast(values); len(failures) > 0 && out.survey != nil && !out.exact {
			return ErrGuess
		}
		c.report(out.Name, failures)
	}
	c.batch.Columns[i] = values
	return nil
}

func (c *Cursor) report(name string, failures []convert.Failure) {
	b := &c.batch
	for _, f := range failures {
		b.Problems = append(b.Problems, Problem{
			Rule: CastMismatch, Row: f.Row, Line: b.Lines[f.Row], Column: name, Value: f.Value, Message: f.Reason,
		})
	}
}
