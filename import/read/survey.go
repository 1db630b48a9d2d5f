package read

import (
	"context"
	"errors"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"landfall/import/convert"
	"landfall/import/read/format"
	"landfall/lake/column"
)

// The first guess takes a few chunks, or more if they have few rows. A column
// that has had no value in them is searched further.
const (
	sampleChunks = 4
	sampleRows   = 256
	searchChunks = 64
)

// findings is what one worker has learnt.
type findings struct {
	*walker
	surveys []*convert.Survey // beside the projection; nil where a guess is only checked
	checks  []check           // beside the projection
	added   *schema           // keys of documents that were not columns
	rows    int
}

// check tests a guess by converting, which is several times faster than a survey.
type check struct {
	converter *convert.Converter // nil if the column is surveyed
	buffer    *column.Buffer
	failed    bool
}

// newFindings surveys the columns, except those whose guess is trusted enough to be checked.
func (w *walk) newFindings(trusted func(slot) bool) *findings {
	f := &findings{walker: w.walker(), added: &schema{byName: map[string]int{}}}
	f.surveys, f.checks = make([]*convert.Survey, len(w.projection)), make([]check, len(w.projection))
	for at, i := range w.projection {
		if c := w.schema.slots[i]; trusted(c) {
			f.checks[at] = check{converter: c.survey.Guess(), buffer: column.NewBuffer(c.Type)}
		} else {
			f.surveys[at] = c.survey.Fresh()
		}
	}
	return f
}

func trustNone(slot) bool { return false }

// gather surveys pieces until enough says so, and reports whether it saw all.
func (f *findings) gather(enough func(chunks int) bool) (all bool, err error) {
	for chunks := 0; !enough(chunks); chunks++ {
		p, err := f.next()
		switch {
		case errors.Is(err, io.EOF):
			return true, nil
		case err != nil:
			return false, err
		case p.problem != nil && !f.walk.scan.Lenient:
			return false, p.problem
		case f.walk.schema.mayRestOn(p):
			for i := range f.checks {
				f.checks[i].failed = true
			}
		case len(p.Lines) > 0:
			f.add(p)
		}
		if len(f.walk.schema.slots)+len(f.added.slots) > column.MaxColumns {
			return false, blame(f.walk.scan.Files[p.file], format.TooManyColumns())
		}
	}
	return false, nil
}

// mayRestOn reports whether a piece is a rejected file whose values the guesses may have counted.
func (m *schema) mayRestOn(p piece) bool { return p.problem != nil && p.file < m.sampled }

func (f *findings) add(p piece) {
	f.rows += len(p.Lines)
	for _, at := range f.sortKeys(p) {
		cells := p.Text[at]
		first := convert.Place{File: p.file, Line: p.Lines[0], Position: at}
		f.walk.scan.admit(f.added, keyName(cells.Name), first).survey.Add(cells, p.file, p.Lines)
	}
	for i, survey := range f.surveys {
		cells := f.text(p, i)
		if o := p.sources[i]; cells == nil && o.own >= 0 && o.stored.Kind.IsNumber() {
			cells = convert.Spelled(o.stored, p.Arrays[o.own], new(convert.Cells))
		}
		switch c := &f.checks[i]; {
		case cells == nil:
		case survey != nil:
			survey.Add(cells, p.file, p.Lines)
		case !c.failed:
			c.buffer.Reset()
			c.converter.Convert(cells, c.buffer)
			c.failed = c.converter.Surprised()
		}
	}
}

// admit returns the column for a key of documents, spelled as where it first appears.
func (s *Scan) admit(m *schema, name string, first convert.Place) *slot {
	i, ok := m.find(name)
	if !ok {
		return m.add(s.newSlot(Column{Name: name}, first))
	}
	if c := &m.slots[i]; first.Compare(c.first) < 0 {
		c.Name, c.first = name, first
	}
	return &m.slots[i]
}

// conclude returns the schema with what all workers found in place of its surveys.
func (w *walk) conclude(found []*findings, all bool) *schema {
	m := w.schema.clone()
	for at, i := range w.projection {
		c := &m.slots[i]
		if found[0].surveys[at] == nil {
			c.exact = !slices.ContainsFunc(found, func(f *findings) bool { return f.checks[at].failed })
			continue
		}
		c.survey = found[0].surveys[at]
		for _, f := range found[1:] {
			c.survey.Merge(f.surveys[at])
		}
		c.Target, c.exact = c.survey.Conclude(), all
	}
	for _, f := range found {
		for _, c := range f.added.slots {
			w.scan.admit(m, c.Name, c.first).survey.Merge(c.survey)
		}
	}
	for i := len(w.schema.slots); i < len(m.slots); i++ {
		m.slots[i].Target, m.slots[i].exact = m.slots[i].survey.Conclude(), all
	}
	m.complete = m.complete || all
	m.sort()
	return m
}

// columnsWhere returns the columns of text that are still guessed and pass a test.
func (m *schema) columnsWhere(test func(slot) bool) (columns []int) {
	for i, c := range m.slots {
		if c.survey != nil && !c.exact && !c.survey.Fixed() && test(c) {
			columns = append(columns, i)
		}
	}
	return columns
}

// guess surveys the first rows, and as many more as it takes to decide a reading.
func (s *Scan) guess(ctx context.Context) error {
	if s.reader.Family == format.Typed {
		s.surveyPaths()
		return nil
	}
	open := s.schema.columnsWhere(func(c slot) bool { return c.Open || c.Type.Kind.IsNested() })
	err := s.sample(ctx, open, func(f *findings, chunks int) bool {
		return chunks >= sampleChunks && f.rows >= sampleRows || chunks >= searchChunks && f.rows > 0
	})
	if err == nil {
		err = s.sampleDoubtful(ctx)
	}
	if err == nil && s.heedCommas() {
		err = s.sampleDoubtful(ctx)
	}
	return err
}

func (s *Scan) sampleDoubtful(ctx context.Context) error {
	doubtful := s.schema.columnsWhere(func(c slot) bool { return c.Open || c.survey.Undecided() })
	if len(doubtful) == 0 {
		return nil
	}
	return s.sample(ctx, doubtful, func(f *findings, chunks int) bool {
		return !slices.ContainsFunc(f.surveys, func(survey *convert.Survey) bool {
			return survey.Undecided() || chunks < searchChunks && survey.Conclude().Open
		}) && chunks > sampleChunks
	})
}

// heedCommas reopens the columns in which 1.234 would be a decimal, once another
// column has decimal commas. It reports whether there were any.
func (s *Scan) heedCommas() (reopened bool) {
	m := s.current()
	if !slices.ContainsFunc(m.slots, func(c slot) bool { return c.survey != nil && c.survey.ShowsCommas(s.semicolons.Load()) }) {
		return false
	}
	m = m.clone()
	for i := range m.slots {
		if c := &m.slots[i]; c.survey != nil && !c.FromPath {
			if wary := c.survey.AmongCommas(); wary != nil {
				c.survey, c.Target, c.exact, reopened = wary, wary.Conclude(), false, true
			}
		}
	}
	s.replace(m)
	return reopened
}

// sample surveys columns from the first row on, in whichever files have them.
func (s *Scan) sample(ctx context.Context, columns []int, enough func(f *findings, chunks int) bool) error {
	if len(columns) == 0 && s.schema.complete {
		return nil
	}
	w := s.newWalk(ctx, s.schema, columns)
	defer w.close()
	w.required = nil
	f := w.newFindings(trustNone)
	all, err := f.gather(func(chunks int) bool { return enough(f, chunks) })
	if err != nil {
		return err
	}
	s.schema = w.conclude([]*findings{f}, all && !s.mayRejectSampled())
	s.schema.sampled = max(s.schema.sampled, w.next)
	return nil
}

// mayRejectSampled reports whether a file that the guess rests on may turn out
// to lack a projected column, so that its values do not count.
func (s *Scan) mayRejectSampled() bool {
	if !s.Lenient || s.unites() {
		return false
	}
	all := s.schema.everyColumn()
	for i, h := range s.headers {
		if h.fault == nil && s.bind(s.schema, i, h.columns, all).mismatch != "" {
			return true
		}
	}
	return false
}

func (m *schema) everyColumn() []int {
	all := make([]int, len(m.slots))
	for i := range all {
		all[i] = i
	}
	return all
}

// surveyPaths settles the columns that come from the paths of typed files.
func (s *Scan) surveyPaths() {
	m := s.schema
	for file := range s.Files {
		for _, k := range s.Call.constants(s.Files[file].Path) {
			if i, ok := m.find(k.name); ok && m.slots[i].survey != nil {
				m.slots[i].survey.Add(&k.cells, file, []int64{1})
			}
		}
	}
	for i, c := range m.slots {
		if c.survey != nil && !c.mixed {
			m.slots[i].Target, m.slots[i].exact = c.survey.Conclude(), true
		}
	}
}

// Settle surveys every row, so that the projected columns have their final
// types and documents have all their columns, which may move the others.
// ErrGuess does not occur for those columns afterwards.
func (s *Scan) Settle(ctx context.Context, projection []int) error {
	names := map[string]bool{}
	for _, i := range projection {
		names[fold(s.current().slots[i].Name)] = true
	}
	standing := func(c slot) bool {
		_, overturned := s.overturned.Load(c.Name)
		return !overturned
	}
	if err := s.settle(ctx, names, standing); err != nil {
		return err
	}
	// This reads nothing, unless a guess failed its check.
	if err := s.settle(ctx, names, trustNone); err != nil {
		return err
	}
	if s.heedCommas() {
		if err := s.settle(ctx, names, trustNone); err != nil {
			return err
		}
	}
	for _, c := range s.current().slots {
		if names[fold(c.Name)] {
			s.remarkOn(c)
		}
	}
	return nil
}

func (s *Scan) settle(ctx context.Context, names map[string]bool, trusted func(slot) bool) error {
	m := s.current()
	columns := m.columnsWhere(func(c slot) bool { return names[fold(c.Name)] })
	if len(columns) == 0 && m.complete {
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	w := s.newWalk(ctx, m, columns)
	defer w.close()
	w.required = slices.DeleteFunc(m.everyColumn(), func(i int) bool { return !names[fold(m.slots[i].Name)] })
	found := make([]*findings, s.Threads)
	for i := range found {
		found[i] = w.newFindings(trusted)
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
	s.replace(w.conclude(found, true))
	return nil
}
