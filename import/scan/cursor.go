package scan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"landfall/import/convert"
	"landfall/import/convert/cast"
	"landfall/import/format"
	"landfall/import/infer"
	"landfall/lake/column"
)

// Cursor is one goroutine's share of a pass.
type Cursor interface {
	// Next returns some rows, or io.EOF. A bad row is one of the batch's Problems, never an error.
	Next() (*Batch, error)
}

// cursor turns a worker's morsels into batches.
type cursor struct {
	*worker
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
	guess     *infer.Guess // nil unless the type is one; it then owns converter
	caster    *cast.Caster
	stored    column.Type // what caster takes
}

// Cursor returns one of any number of cursors, which between them give each row once.
func (p *Pass) Cursor() Cursor { return p.newCursor() }

func (p *Pass) newCursor() *cursor {
	c := &cursor{worker: p.scheduler.newWorker(), pass: p}
	for _, i := range p.scheduler.projection {
		out := output{slot: p.scheduler.schema.slots[i]}
		out.buffer = column.NewBuffer(out.Type)
		switch {
		case out.stats == nil:
			out.converter = convert.NewConverter(convert.Declared(out.Type))
		case out.exact || out.stats.Fixed():
			out.converter = convert.NewConverter(out.Target)
		default:
			out.guess = out.stats.Guess()
			out.converter, c.guessed = out.guess.Converter, true
		}
		c.outputs = append(c.outputs, out)
	}
	c.batch.Columns = make([]arrow.Array, len(c.outputs))
	return c
}

func (c *cursor) Next() (*Batch, error) { return c.batchFrom(c.next) }

func (c *cursor) batchFrom(next func() (morsel, error)) (*Batch, error) {
	for {
		p, err := next()
		switch {
		case err != nil:
			return nil, err
		case p.problem != nil && !c.scheduler.scan.Lenient:
			return nil, p.problem
		case c.guessed && c.scheduler.schema.mayRestOn(p):
			return nil, ErrGuess
		case p.problem != nil || len(p.Lines)+len(p.Faults) > 0:
			return &c.batch, c.fill(p)
		}
	}
}

func (c *cursor) fill(p morsel) error {
	b := &c.batch
	b.Rows, b.File, b.Lines, b.Raw, b.Problems = len(p.Lines), p.file, p.Lines, p.Raw, b.Problems[:0]
	c.pass.rows[p.file].Add(int64(len(p.Lines) + len(p.Faults)))
	if unknown := c.matchKeys(p); len(unknown) > 0 && c.scheduler.scan.Star && !c.scheduler.schema.complete {
		return ErrGuess
	}
	if p.problem != nil {
		s, problem := c.scheduler.scan, p.problem.Problem
		problem.FileRows = s.countRows(c.scheduler.ctx, s.Files[p.file])
		c.pass.rows[p.file].Add(problem.FileRows)
		b.Problems = append(b.Problems, problem)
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
		if p.Locate != nil {
			b.Problems[i].Message += " (" + p.Locate(b.Problems[i].Line) + ")"
		}
		if problem := &b.Problems[i]; problem.Row >= 0 && i > 0 && b.Problems[i-1].Row == problem.Row {
			problem.Raw = b.Problems[i-1].Raw
		} else if problem.Row >= 0 {
			problem.Raw = string(p.Raw(problem.Row))
		}
	}
	return nil
}

func (c *cursor) fillColumn(p morsel, i int) error {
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
		if out.guess != nil && out.guess.Refuted() {
			c.scheduler.scan.noteConflict(out.slot, cells, p)
			return ErrGuess
		}
		if len(failures) > 0 && c.scheduler.scan.isProvisional(out.slot) {
			return ErrProvisional
		}
		c.report(out.Name, failures)
	} else {
		for range p.Lines {
			out.buffer.AppendNull()
		}
		if s := c.scheduler.scan; s.reader.Family != format.Documents && !isPositional(out.Name) {
			s.tell("missing "+out.Name, fmt.Sprintf("%s: the column %s is missing, so it is NULL there", s.Files[p.file].Path, out.Name))
		}
	}
	c.batch.Columns[i] = out.buffer.Array()
	return nil
}

// cast fills a column from a typed file.
func (c *cursor) cast(p morsel, i int, o origin) (err error) {
	out, values := &c.outputs[i], p.Arrays[o.own]
	if o.own < len(p.Failures) {
		c.report(out.Name, p.Failures[o.own])
	}
	if !o.stored.Equal(out.Type) {
		if out.caster == nil || !out.stored.Equal(o.stored) {
			if out.caster, err = cast.New(o.stored, out.Type); err != nil {
				return fmt.Errorf("%s in %s, column %s: %w", CastMismatch, c.scheduler.scan.Files[p.file].Path, out.Name, err)
			}
			out.stored = o.stored
			out.caster.ShareCurrency(out.currency)
		}
		var failures []convert.Failure
		if values, failures = out.caster.Cast(values); len(failures) > 0 && out.stats != nil && !out.exact {
			return ErrGuess
		} else if len(failures) > 0 && c.scheduler.scan.isProvisional(out.slot) {
			return ErrProvisional
		}
		c.report(out.Name, failures)
	}
	c.batch.Columns[i] = values
	return nil
}

func (c *cursor) report(name string, failures []convert.Failure) {
	b := &c.batch
	for _, f := range failures {
		b.Problems = append(b.Problems, Problem{
			Rule: CastMismatch, Row: f.Row, Line: b.Lines[f.Row], Column: name, Value: f.Value, Message: f.Reason,
		})
	}
}
