package scan

import (
	"context"
	"slices"

	"landfall/import/format"
	"landfall/import/infer"
	"landfall/lake/column"
)

// The first guess takes a few chunks, or more if they have few rows. A column
// that has had no value in them is searched further.
const (
	sampleChunks = 4
	sampleRows   = 256
	searchChunks = 64
	skimmedRows  = 8 // of each chunk
)

// guess infers types from the first rows, and from as many more as it takes to
// decide how each column writes its values.
func (s *Scan) guess(ctx context.Context) error {
	if s.reader.Family == format.Typed {
		s.inferPaths()
		return nil
	}
	open := s.schema.columnsWhere(func(c slot) bool { return c.Open || c.Type.Kind.IsNested() })
	err := s.sample(ctx, open, (*findings).isSample)
	if err == nil {
		err = s.sampleWide(ctx)
	}
	if err == nil {
		err = s.searchForPoints(ctx)
	}
	if err == nil {
		err = s.sampleUndecided(ctx)
	}
	if err == nil && s.weighPoints() {
		err = s.sampleUndecided(ctx)
	}
	return err
}

// isSample reports whether that many chunks are enough for a first guess.
func (f *findings) isSample(chunks int) bool {
	return chunks >= sampleChunks && f.rows >= sampleRows || chunks >= searchChunks && f.rows > 0
}

// sampleWide reads on while nested members are past the limit on columns. They
// stop counting if the object around them turns out to be JSON.
func (s *Scan) sampleWide(ctx context.Context) error {
	nested := s.schema.columnsWhere(func(c slot) bool { return c.stats.Members() > 0 && !c.stats.GaveUp() })
	tooMany := func(members func(at int) *infer.Stats) bool {
		count := len(s.schema.slots)
		for at := range nested {
			if stats := members(at); !stats.GaveUp() {
				count += stats.Members()
			}
		}
		return count > column.MaxColumns
	}
	if len(nested) == 0 || !tooMany(func(at int) *infer.Stats { return s.schema.slots[nested[at]].stats }) {
		return nil
	}
	return s.sample(ctx, nested, func(f *findings, chunks int) bool {
		return f.isSample(chunks) && !tooMany(func(at int) *infer.Stats { return f.stats[at] })
	})
}

// searchForPoints reads on if a column has only values like 1.234 between
// semicolons, until some number shows what the file's decimal mark is.
func (s *Scan) searchForPoints(ctx context.Context) error {
	if e := s.schema.pointEvidence(); !e.AtStake || e.Commas || !e.Ambiguous() {
		return nil
	}
	numbers := s.schema.columnsWhere(func(c slot) bool { return !c.FromPath && (c.Open || c.Type.Kind.IsNumber()) })
	return s.sample(ctx, numbers, func(f *findings, chunks int) bool {
		var e infer.PointEvidence
		for _, stats := range f.stats {
			e.Add(stats)
		}
		return f.isSample(chunks) && (e.Points || e.Commas)
	})
}

// sampleUndecided reads on while a column can be read in two ways. It skims
// first, since dates that are in order stay undecided until the 13th of a month.
func (s *Scan) sampleUndecided(ctx context.Context) error {
	for _, skim := range []bool{true, false} {
		undecided := s.schema.columnsWhere(func(c slot) bool { return c.stats.Undecided() || skim && (c.Open || c.stats.LikelyUndecided()) })
		if len(undecided) == 0 {
			break
		}
		err := s.sample(ctx, undecided, func(f *findings, chunks int) bool {
			f.skims = skim && chunks > sampleChunks
			return !slices.ContainsFunc(f.stats, func(stats *infer.Stats) bool {
				return stats.Undecided() || chunks < searchChunks && (stats.LikelyUndecided() || stats.Open())
			}) && chunks > sampleChunks
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *schema) pointEvidence() (e infer.PointEvidence) {
	for _, c := range m.slots {
		if c.stats != nil && !c.FromPath {
			e.Add(c.stats)
		}
	}
	return e
}

// weighPoints tells each column whether 1.234 is ambiguous, given all the
// others. It reports whether that made any of them a guess again.
func (s *Scan) weighPoints() (changed bool) {
	m := s.current().clone()
	evidence := m.pointEvidence()
	for i := range m.slots {
		if c := &m.slots[i]; c.stats != nil && !c.FromPath {
			if stats := c.stats.WithAmbiguousPoint(evidence.Ambiguous()); stats != nil {
				c.stats, c.Target, c.exact, changed = stats, stats.Target(), false, true
			}
		}
	}
	if changed {
		s.replace(m)
	}
	return changed
}

// sample gathers stats of columns from the first row on, in whichever files have them.
func (s *Scan) sample(ctx context.Context, columns []int, enough func(f *findings, chunks int) bool) error {
	if len(columns) == 0 && s.schema.complete {
		return nil
	}
	sc := s.newScheduler(ctx, s.schema, columns)
	defer sc.close()
	sc.required = nil
	f := sc.newFindings(trustNone)
	all, err := f.gather(func(chunks int) bool { return enough(f, chunks) })
	if err != nil {
		return err
	}
	s.schema = sc.conclude([]*findings{f}, all && !f.skims && !s.mayRejectSampled())
	s.schema.sampled = max(s.schema.sampled, sc.next)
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

// inferPaths infers the columns that come from the paths of typed files.
func (s *Scan) inferPaths() {
	m := s.schema
	for file := range s.Files {
		for _, k := range s.Call.constants(s.Files[file].Path) {
			if i, ok := m.find(k.name); ok && m.slots[i].stats != nil {
				m.slots[i].stats.Add(&k.cells, file, []int64{1})
			}
		}
	}
	for i, c := range m.slots {
		if c.stats != nil && !c.mixed {
			m.slots[i].Target, m.slots[i].exact = c.stats.Target(), true
		}
	}
}
