package scan

import (
	"context"
	"errors"
	"io"
	"slices"

	"landfall/import/convert/cast"
	"landfall/import/convert/cell"
	"landfall/import/format"
	"landfall/import/infer"
	"landfall/lake/column"
	"landfall/lake/parallel"
)

// inferOptions returns what inference needs to know of a column besides its values.
func (s *Scan) inferOptions(name string) infer.Options {
	return infer.Options{Locale: s.Call.locale, Key: s.IsKey != nil && s.IsKey(name), Loose: s.reader.name == "xml"}
}

// isProvisional reports whether a column has a type from an earlier import that may be inferred again.
func (s *Scan) isProvisional(c slot) bool {
	return s.Provisional != nil && !c.Declared && c.first.File < 0 && !s.Known.Columns[c.first.Position].Open && s.Provisional(c.Name)
}

func (s *Scan) keepsNanos(name string, position int) bool {
	var hasNanos func(f column.Field) bool
	hasNanos = func(f column.Field) bool {
		return f.Type.Kind == column.TimestampNS || slices.ContainsFunc(f.Type.Fields, hasNanos)
	}
	t, _ := s.declaredType(s.Call.options.Canonical(name), position)
	return hasNanos(column.Field{Type: t})
}

// findings is what one worker has learnt of the values.
type findings struct {
	*worker
	stats  []*infer.Stats // beside the projection; nil where a guess is only checked
	checks []check        // beside the projection
	added  *schema        // keys of documents that were not columns
	rows   int
	skims  bool // It looks at few values of a column that is LikelyUndecided.
}

// check tests a guess by converting, which is several times faster than gathering stats.
type check struct {
	guess  *infer.Guess // nil if stats are gathered instead
	buffer *column.Buffer
	failed bool
}

// newFindings gathers stats of the columns, except those whose guess is trusted enough to be checked.
func (sc *scheduler) newFindings(trusted func(slot) bool) *findings {
	f := &findings{worker: sc.newWorker(), added: &schema{byName: map[string]int{}}}
	f.stats, f.checks = make([]*infer.Stats, len(sc.projection)), make([]check, len(sc.projection))
	for at, i := range sc.projection {
		if c := sc.schema.slots[i]; trusted(c) {
			f.checks[at] = check{guess: c.stats.Guess(), buffer: column.NewBuffer(c.Type)}
		} else {
			f.stats[at] = c.stats.Empty()
		}
	}
	return f
}

func trustNone(slot) bool { return false }

// gather takes morsels until enough says so, and reports whether it saw all.
func (f *findings) gather(enough func(chunks int) bool) (all bool, err error) {
	for chunks := 0; !enough(chunks); chunks++ {
		p, err := f.next()
		switch {
		case errors.Is(err, io.EOF):
			return true, nil
		case err != nil:
			return false, err
		case p.problem != nil && !f.scheduler.scan.Lenient:
			return false, p.problem
		case f.scheduler.schema.mayRestOn(p):
			for i := range f.checks {
				f.checks[i].failed = true
			}
		case len(p.Lines) > 0:
			f.add(p)
		}
		if len(f.scheduler.schema.slots)+len(f.added.slots) > column.MaxColumns {
			return false, blame(f.scheduler.scan.Files[p.file], format.TooManyColumns())
		}
	}
	return false, nil
}

// mayRestOn reports whether a morsel is a rejected file whose values the guesses may have counted.
func (m *schema) mayRestOn(p morsel) bool { return p.problem != nil && p.file < m.sampled }

func (f *findings) add(p morsel) {
	f.rows += len(p.Lines)
	for _, at := range f.matchKeys(p) {
		cells := f.keyed(p)[at]
		first := infer.Place{File: p.file, Line: p.Lines[0], Position: at}
		if p.Unnamed != nil {
			first.Position += len(f.scheduler.schema.slots) // It lies past the types that go by position.
		}
		f.scheduler.scan.admit(f.added, keyName(cells.Name), first).stats.Add(cells, p.file, p.Lines)
	}
	for i, stats := range f.stats {
		cells := f.text(p, i)
		if o := p.sources[i]; cells == nil && o.own >= 0 && o.stored.Kind.IsNumber() {
			cells = cast.AsCells(o.stored, p.Arrays[o.own], new(cell.Cells))
		}
		switch c := &f.checks[i]; {
		case cells == nil:
		case stats != nil && f.skims && stats.LikelyUndecided() && len(cells.Forms) == 0:
			stats.Add(&cell.Cells{Data: cells.Data, Delimiter: cells.Delimiter, Spans: cells.Spans[:min(skimmedRows, cells.Len())]}, p.file, p.Lines)
		case stats != nil:
			stats.Add(cells, p.file, p.Lines)
		case !c.failed:
			c.buffer.Reset()
			c.guess.Convert(cells, c.buffer)
			c.failed = c.guess.Refuted()
		}
	}
}

// admit returns the column for a key of documents, spelled as where it first appears.
func (s *Scan) admit(m *schema, name string, first infer.Place) *slot {
	i, ok := m.find(name)
	if !ok {
		return m.add(s.newSlot(Column{Name: name}, first))
	}
	if c := &m.slots[i]; first.Compare(c.first) < 0 {
		c.Name, c.first = name, first
	}
	return &m.slots[i]
}

// conclude returns the schema with what all workers found in place of its stats.
func (sc *scheduler) conclude(found []*findings, all bool) *schema {
	m := sc.schema.clone()
	for at, i := range sc.projection {
		c := &m.slots[i]
		if found[0].stats[at] == nil {
			c.exact = !slices.ContainsFunc(found, func(f *findings) bool { return f.checks[at].failed })
			continue
		}
		c.stats = found[0].stats[at]
		for _, f := range found[1:] {
			c.stats.Merge(f.stats[at])
		}
		c.Target, c.exact = c.stats.Target(), all
	}
	for _, f := range found {
		for _, c := range f.added.slots {
			sc.scan.admit(m, c.Name, c.first).stats.Merge(c.stats)
		}
	}
	for i := len(sc.schema.slots); i < len(m.slots); i++ {
		m.slots[i].Target, m.slots[i].exact = m.slots[i].stats.Target(), all
	}
	m.complete = m.complete || all
	m.sort()
	return m
}

// columnsWhere returns the columns of text that are still guessed and pass a test.
func (m *schema) columnsWhere(test func(slot) bool) (columns []int) {
	for i, c := range m.slots {
		if c.stats != nil && !c.exact && !c.stats.Fixed() && test(c) {
			columns = append(columns, i)
		}
	}
	return columns
}

// InferTypes looks at every row, so that the projected columns have their final
// types and documents have all their columns, which may move the others.
// ErrGuess does not occur for those columns afterwards.
func (s *Scan) InferTypes(ctx context.Context, projection []int) error {
	names := map[string]bool{}
	for _, i := range projection {
		names[fold(s.current().slots[i].Name)] = true
	}
	standing := func(c slot) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		_, refuted := s.conflicts[c.Name]
		return !refuted
	}
	if err := s.inferAll(ctx, names, standing); err != nil {
		return err
	}
	// This reads nothing, unless a guess failed its check.
	if err := s.inferAll(ctx, names, trustNone); err != nil {
		return err
	}
	if s.weighPoints() {
		if err := s.inferAll(ctx, names, trustNone); err != nil {
			return err
		}
	}
	s.mu.Lock()
	clear(s.conflicts)
	s.mu.Unlock()
	final := slices.DeleteFunc(slices.Clone(s.current().slots), func(c slot) bool { return !names[fold(c.Name)] })
	for _, c := range final {
		s.tellWhyText(c)
	}
	s.tellOfCommas(final)
	return nil
}

// inferAll reads every row of the named columns, on all threads. Where a guess is trusted, it only checks that.
func (s *Scan) inferAll(ctx context.Context, names map[string]bool, trusted func(slot) bool) error {
	m := s.current()
	columns := m.columnsWhere(func(c slot) bool { return names[fold(c.Name)] })
	if len(columns) == 0 && m.complete {
		return nil
	}
	group, ctx := parallel.WithContext(ctx)
	sc := s.newScheduler(ctx, m, columns)
	defer sc.close()
	sc.required = slices.DeleteFunc(m.everyColumn(), func(i int) bool { return !names[fold(m.slots[i].Name)] })
	found := make([]*findings, s.Threads)
	for i := range found {
		found[i] = sc.newFindings(trusted)
	}
	for _, f := range found {
		group.Go(func() error {
			_, err := f.gather(func(int) bool { return false })
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	s.replace(sc.conclude(found, true))
	return nil
}

// Guesses reports whether later rows could still change the type of a projected
// column, or add a column.
func (s *Scan) Guesses(projection []int) bool {
	m := s.current()
	guessed := m.columnsWhere(func(slot) bool { return true })
	return !m.complete || slices.ContainsFunc(guessed, func(i int) bool { return slices.Contains(projection, i) })
}
