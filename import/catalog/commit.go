package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"landfall/lake"
	"landfall/parser"
	"landfall/record"
)

// ErrSourceChanged means that another command redeclared a source that was read.
var ErrSourceChanged = errors.New("another command declared a source anew while it was being read; run the statement again")

// Commit writes all that is staged, in one transaction. After ErrCheckAgain it may be called again.
func (t *Transaction) Commit(ctx context.Context) (err error) {
	c := &t.staged
	if len(c.datasets)+len(c.sources)+len(c.checks)+len(c.tables) == 0 {
		return nil
	}
	if err := t.Lock(ctx); err != nil {
		return err
	}
	var drafts []*lake.Draft
	durable := len(c.datasets)+len(c.sources)+len(c.checks) > 0
	// New tables count down from -1, so they get their lasting IDs in the order of their declarations.
	tables := slices.SortedFunc(maps.Values(c.tables), func(a, b *stagedTable) int { return cmp.Compare(abs(a.ID), abs(b.ID)) })
	for _, s := range tables {
		durable = durable || s.rewritten || s.dropped
		for _, d := range []*lake.Draft{s.drafts.Rows, s.drafts.Rejects, s.drafts.Hidden} {
			if d != nil {
				drafts = append(drafts, d)
			}
		}
	}
	write := func(tx *record.Tx) error {
		return (&commit{lake: t.lake, tx: tx, staged: c, round: t.round, tables: tables, ids: map[int64]int64{}, overtaken: map[int64]bool{}}).write()
	}
	if durable {
		err = t.lake.Commit(ctx, drafts, write)
	} else { // A power cut may lose the note that nothing changed.
		err = t.lake.Record().UpdateNoSync(ctx, write)
	}
	if errors.Is(err, record.ErrConflict) || errors.Is(err, ErrSourceChanged) {
		err = parser.Errorf(parser.Conflict, "%w", err)
	}
	return err
}

// TouchesTables reports whether the transaction imports, changes or drops any table.
func (t *Transaction) TouchesTables() bool { return len(t.staged.tables) > 0 }

func abs(n int64) int64 { return max(n, -n) }

// A commit writes a transaction's changes to the record.
type commit struct {
	lake   *lake.Lake
	tx     *record.Tx
	staged *changes
	round  *checkRound
	tables []*stagedTable
	ids    map[int64]int64 // the lasting IDs of new tables and sources
	// overtaken is the tables that were imported unchanged, and that another command has changed since.
	overtaken map[int64]bool
}

func (c *commit) write() error {
	if err := c.checkReads(); err != nil {
		return err
	}
	if err := c.round.verify(c.tx); err != nil {
		return err
	}
	for _, step := range []func() error{c.dropTables, c.saveDatasets, c.saveSources, c.saveTables, c.saveChecks} {
		if err := step(); err != nil {
			return err
		}
	}
	return c.checkReferences()
}

// id returns the ID that a staged table or source has once it is committed.
func (c *commit) id(staged int64) int64 { return cmp.Or(c.ids[staged], staged) }

// checkReads fails if another command has changed what the transaction wrote or built on.
func (c *commit) checkReads() error {
	for _, s := range c.tables {
		if s.committed == nil {
			continue
		}
		now, err := c.tx.TableByID(s.committed.ID)
		if err != nil {
			return err
		}
		c.overtaken[s.ID] = now == nil || now.Revision != s.committed.Revision
		if c.overtaken[s.ID] && (s.rewritten || s.dropped) {
			return fmt.Errorf("%s: %w", NameOf(s.committed).Short(), record.ErrConflict)
		}
	}
	for id, version := range c.staged.builtOn {
		if now, err := c.tx.TableByID(id); now == nil {
			return cmp.Or(err, record.ErrConflict)
		} else if now.Version != version {
			return fmt.Errorf("%s: %w", NameOf(now).Short(), record.ErrConflict)
		}
	}
	sources, err := c.tx.Sources()
	for _, id := range c.staged.sourcesRead {
		if err == nil && !slices.ContainsFunc(sources, func(s record.Source) bool { return s.ID == id }) {
			return ErrSourceChanged
		}
	}
	return err
}

func (c *commit) dropTables() error {
	var lakeIDs []int64
	for _, s := range c.tables {
		if t := s.committed; s.dropped && t != nil {
			lakeIDs = append(lakeIDs, t.LakeID, t.RejectsID, t.HiddenID)
			if err := c.tx.DropTable(t.ID); err != nil {
				return err
			}
		}
	}
	if lakeIDs == nil {
		return nil
	}
	return c.lake.DropTables(c.tx, lakeIDs...)
}

func (c *commit) saveDatasets() (err error) {
	for _, name := range slices.Sorted(maps.Keys(c.staged.datasets)) {
		if d := c.staged.datasets[name]; d == nil {
			err = cmp.Or(c.lake.DropSchema(c.tx, name), c.tx.DropDataset(name))
		} else {
			err = cmp.Or(c.lake.CreateSchema(c.tx, d.Name), c.tx.SaveDataset(*d))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *commit) saveSources() error {
	committed, err := c.tx.Sources()
	for name, staged := range c.staged.sources {
		if err != nil {
			break
		}
		if staged == nil {
			err = c.tx.DropSource(name)
			continue
		}
		// An overlapping run of the same script may have declared it first.
		s := *staged
		if i := slices.IndexFunc(committed, func(old record.Source) bool { return parser.Fold(old.Name) == name && sameSettings(&old, &s) }); i >= 0 {
			s.ID = committed[i].ID
		} else {
			err = c.tx.SaveSource(&s)
		}
		c.ids[staged.ID] = s.ID
	}
	return err
}

// saveTables writes the tables' rows of the record, their imports and files, and their versions.
func (c *commit) saveTables() (err error) {
	var saved []*record.Table
	for _, s := range c.tables {
		if s.rewritten && s.ID < 0 {
			if c.ids[s.ID], err = c.tx.NewTableID(); err != nil {
				return err
			}
		}
	}
	for _, s := range c.tables {
		if s.rewritten {
			saved = append(saved, c.row(s))
		}
	}
	if err := c.tx.SaveTables(saved...); err != nil {
		return err
	}
	versionedBy := map[int64]int64{}
	for _, im := range c.staged.imports {
		s, id := c.staged.tables[im.tableID], c.id(im.tableID)
		if !s.dropped {
			im.Dataset, im.Table = s.Dataset, s.Name // It may have been renamed since.
		}
		if err := c.tx.EndImport(&im.Import); err != nil {
			return err
		}
		if im.changed {
			versionedBy[id] = im.ID
		}
		if !s.dropped && !c.overtaken[id] {
			if err := c.tx.ChangeFiles(id, im.ID, im.files); err != nil {
				return err
			}
		}
	}
	for _, t := range saved {
		if err := c.lake.KeepVersion(c.tx, t, versionedBy[t.ID]); err != nil {
			return err
		}
	}
	return nil
}

// row returns a staged table's row of the record. The lake has given out its IDs by now.
func (c *commit) row(s *stagedTable) *record.Table {
	t := s.Table.Table
	t.ID, t.SourceID, t.Inputs = c.id(t.ID), c.id(t.SourceID), slices.Clone(t.Inputs)
	for i := range t.Inputs {
		t.Inputs[i].TableID = c.id(t.Inputs[i].TableID)
	}
	for id, draft := range map[*int64]*lake.Draft{&t.LakeID: s.drafts.Rows, &t.RejectsID: s.drafts.Rejects, &t.HiddenID: s.drafts.Hidden} {
		if draft != nil {
			*id = draft.Table().ID
		}
	}
	return &t
}

func (c *commit) saveChecks() (err error) {
	checks := maps.Clone(c.staged.checks)
	if c.round != nil {
		for _, result := range c.round.results {
			checks[CheckName(&result).Folded()] = &result
		}
	}
	for name, staged := range checks {
		if staged == nil {
			err = c.tx.DropCheck(name.Dataset, name.Name)
		} else {
			check := *staged
			check.Reads = slices.Clone(check.Reads)
			for i, id := range check.Reads {
				check.Reads[i] = c.id(id)
			}
			err = c.tx.SaveCheck(check)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkReferences fails if a changed table needs something that no longer exists, or
// if anything needs what was dropped. Another command may have declared or dropped
// something since the statements looked.
func (c *commit) checkReferences() error {
	v, err := newView(c.lake, c.tx, &changes{})
	var changed []*record.Table
	for _, s := range c.tables {
		if err == nil && s.dropped && s.committed != nil {
			err = v.refuseTableInUse(s.committed)
		} else if err == nil && s.rewritten {
			t := c.row(s)
			v.Assume(t)
			changed = append(changed, t)
			if _, err = v.Dataset(t.Dataset); err == nil && t.Source != "" {
				_, err = v.Source(t.Source)
			}
		}
	}
	for name, d := range c.staged.datasets {
		if err == nil && d == nil {
			err = v.refuseDatasetInUse(name)
		}
	}
	for name, s := range c.staged.sources {
		if err == nil && s == nil {
			err = v.refuseSourceInUse(name)
		}
	}
	if err == nil {
		_, err = v.Upstream(changed)
	}
	return err
}
