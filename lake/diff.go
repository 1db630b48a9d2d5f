package lake

import (
	"cmp"
	"context"
	"slices"

	"landfall/lake/bitset"
	"landfall/record"
)

// Diff is what turns one state of a table into another. Removed holds rows of the
// first, under its columns, and Added rows of the second. A row that compaction
// only moved is in neither. A row that an import wrote again unchanged is in both.
type Diff struct{ Removed, Added *Table }

// Diff compares two states of a table: kept versions, the present one, or drafts'
// tables. A nil from has no rows. Diff reads no data file, and only the delete files
// that differ, so the result's row counts are a cheap estimate of a refresh's work.
func (lease *Lease) Diff(ctx context.Context, from, to *Table) (Diff, error) {
	if from == nil {
		return Diff{to.Only(), to}, nil
	}
	before, after := lease.newDiffSide(ctx, from), lease.newDiffSide(ctx, to)
	if err := matchShared(before, after); err != nil {
		return Diff{}, err
	}
	if len(before.unmatched) > 0 && len(after.unmatched) > 0 {
		err := lease.lake.record.View(ctx, func(tx *record.Tx) error {
			m := &moveMatcher{tx: tx, tables: []*Table{from, to}, known: map[string]*lineage{}}
			if err := m.match(after, before); err != nil {
				return err
			}
			return m.match(before, after) // a restore brings back the files that were compacted
		})
		if err != nil {
			return Diff{}, err
		}
	}
	return Diff{before.rest(), after.rest()}, nil
}

// diffSide is one of the two tables, from which the rows that both have are struck out.
type diffSide struct {
	table       *Table
	unmatched   map[string]*DataFile  // by path: the files that the other side does not have
	struck      map[string]bitset.Set // by path: the rows that are deleted or struck out; nil for all
	loadDeleted func(*DataFile) (bitset.Set, error)
}

func (lease *Lease) newDiffSide(ctx context.Context, t *Table) *diffSide {
	return &diffSide{t, t.byPath(), map[string]bitset.Set{}, func(f *DataFile) (bitset.Set, error) { return lease.lake.loadDeleted(ctx, t, f) }}
}

func (s *diffSide) struckRows(f *DataFile) (rows bitset.Set, err error) {
	if rows = s.struck[f.Path]; rows == nil {
		rows, err = s.loadDeleted(f)
		s.struck[f.Path] = rows
	}
	return rows, err
}

// maxNarrowScans bounds the files of a difference that get a scan of their own, since each takes time to plan.
const maxNarrowScans = 32

// rest returns a table of the rows that are not struck out.
func (s *diffSide) rest() *Table {
	var files []*DataFile
	var narrowed int
	for _, f := range s.table.Files {
		if struck, touched := s.struck[f.Path]; touched && struck == nil {
			continue
		} else if touched {
			f = &DataFile{File: f.File, Spans: slices.Clone(f.Spans), deleted: struck}
			if countLive(f.Spans, struck); narrowed < maxNarrowScans && f.Live() > 0 {
				f.liveRanges = clearRanges(struck, f.Rows())
				narrowed++
			}
		}
		if f.Live() > 0 {
			files = append(files, f)
		}
	}
	return s.table.Only(files...)
}

// matchShared strikes out the rows that are live in the same file on both sides.
func matchShared(a, b *diffSide) error {
	for path, inA := range a.unmatched {
		inB := b.unmatched[path]
		if inB == nil {
			continue
		}
		delete(a.unmatched, path)
		delete(b.unmatched, path)
		if inA.same(inB) {
			a.struck[path], b.struck[path] = nil, nil
			continue
		}
		x, errA := a.struckRows(inA)
		y, errB := b.struckRows(inB)
		if err := cmp.Or(errA, errB); err != nil {
			return err
		}
		for i := range x {
			x[i], y[i] = x[i]|^y[i], y[i]|^x[i]
		}
	}
	return nil
}

// moveMatcher follows rows back through the compactions between two states of a table.
type moveMatcher struct {
	tx     *record.Tx
	tables []*Table
	known  map[string]*lineage // by path
}

// match strikes out the rows of later's files that were copied from live rows of earlier's.
func (m *moveMatcher) match(later, earlier *diffSide) error {
	for _, f := range later.unmatched {
		if later.struck[f.Path] != nil {
			continue // The other side was copied from it, so it cannot be a copy of that side.
		}
		var source *DataFile
		var copies, originals bitset.Set
		err := m.trace(origin{f.Path, 0, f.Rows()}, 0, earlier.unmatched, func(target *DataFile, o origin, at int64) error {
			if target != source {
				var errCopies, errOriginals error
				copies, errCopies = later.struckRows(f)
				originals, errOriginals = earlier.struckRows(target)
				if source = target; errCopies != nil || errOriginals != nil {
					return cmp.Or(errCopies, errOriginals)
				}
			}
			if o.from < 0 || o.from+o.rows > 64*int64(len(originals)) {
				return errDamagedOrigins
			}
			for i := range o.rows {
				if !copies.Has(at+i) && !originals.Has(o.from+i) {
					copies.Add(at + i)
					originals.Add(o.from + i)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// trace visits the parts of a run that came from one of the targets, through any number
// of compactions. The run ended up at position at, and visit is told where each part did.
func (m *moveMatcher) trace(run origin, at int64, targets map[string]*DataFile, visit func(target *DataFile, o origin, at int64) error) error {
	l, err := m.lineageOf(run.path)
	if err != nil || run.from < 0 {
		return cmp.Or(err, errDamagedOrigins)
	}
	var path string
	var target *DataFile
	return l.each(run.from, run.rows, func(o origin, offset int64) error {
		if o.path != path {
			path, target = o.path, targets[o.path]
		}
		if target != nil {
			return visit(target, o, at+offset)
		}
		return m.trace(o, at+offset, targets, visit)
	})
}

// lineageOf returns an empty lineage for a file that no compaction wrote.
func (m *moveMatcher) lineageOf(path string) (_ *lineage, err error) {
	if l := m.known[path]; l != nil {
		return l, nil
	}
	var packed []byte
	for _, t := range m.tables {
		for d := range t.draft.chain() {
			if origins := d.out.originsOf(path); origins != nil {
				packed = origins
			}
		}
	}
	if packed == nil {
		err = m.tx.Query("SELECT origins FROM landfall_lake_rewrite WHERE table_id = ? AND path = ?", m.tables[0].ID, path).Scan(&packed)
	}
	m.known[path] = newLineage(packed)
	return m.known[path], err
}
