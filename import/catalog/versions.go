package catalog

import (
	"errors"
	"time"

	"landfall/import/plan"
	"landfall/lake"
	"landfall/parser"
	"landfall/record"
)

// Versions returns the kept versions of all tables, oldest first. One that the
// transaction has staged has no time of commit and no import yet.
func (v *View) Versions() ([]record.Version, error) {
	versions, err := v.tx.AllVersions()
	for _, s := range v.staged.tables {
		if s.hasNewVersion() {
			versions = append(versions, record.Version{TableID: s.ID, Version: s.Version, Rows: s.Rows.Rows()})
		}
	}
	return versions, err
}

func (s *stagedTable) hasNewVersion() bool {
	return s != nil && !s.dropped && (s.committed == nil || s.Version != s.committed.Version)
}

// LoadVersion returns one version of a table. If that is not kept, the error has
// the code not_found and names the oldest.
func (v *View) LoadVersion(t *record.Table, version int64) (*Table, error) {
	if version == t.Version {
		return v.Load(t)
	}
	return v.loadKept(t, func(committed *record.Table) (*lake.Version, error) {
		return v.lake.LoadVersion(v.tx, committed, version)
	})
}

// LoadVersionAt returns the version of a table that was current at a time.
func (v *View) LoadVersionAt(t *record.Table, at time.Time) (*Table, error) {
	return v.loadKept(t, func(committed *record.Table) (*lake.Version, error) { return v.lake.LoadVersionAt(v.tx, committed, at) })
}

func (v *View) loadKept(t *record.Table, load func(committed *record.Table) (*lake.Version, error)) (*Table, error) {
	if t.ID < 0 {
		return nil, parser.Errorf(parser.NotFound, "%s is new in this transaction, so its only version is 1", NameOf(t).Short())
	}
	if s := v.staged.tables[t.ID]; s != nil {
		t = s.committed
	}
	kept, err := load(t)
	if _, gone := errors.AsType[*lake.NotKeptError](err); gone {
		return nil, parser.Errorf(parser.NotFound, "%w", err)
	} else if err != nil {
		return nil, err
	}
	return &Table{Table: kept.Record, Rows: kept.Table, Rejects: kept.Rejects, Hidden: kept.Hidden, Files: kept.Files}, nil
}

// RowsAt returns a table's rows at one version, or nil if that is not kept.
func (v *View) RowsAt(t *record.Table, version int64) (*lake.Table, error) {
	if version == t.Version {
		return v.Rows(t)
	}
	old, err := v.LoadVersion(t, version)
	if err != nil {
		if parser.CodeOf(err) == parser.NotFound {
			err = nil
		}
		return nil, err
	}
	return old.Rows, nil
}

// existedAt reports whether a table may have had a version at that time.
func (v *View) existedAt(t *record.Table, at time.Time) (bool, error) {
	versions, err := v.tx.Versions(t.ID)
	if len(versions) == 0 {
		return false, err
	}
	if oldest := versions[0]; oldest.Version == 1 || !oldest.CommittedAt.After(at) {
		return !oldest.CommittedAt.After(at), nil
	}
	// Its first version is forgotten, but the record still has the import that made it.
	// Earlier ones of that name made tables that have been dropped.
	var first record.Import
	err = v.tx.EachImport(func(im *record.Import) {
		if (first.ID == 0 || im.Reason == plan.FirstImport) && im.Status == record.StatusOK && NameOf(t).Equal(parser.TableName{Dataset: im.Dataset, Name: im.Table}) {
			first = *im
		}
	})
	return first.Version != 1 || !first.StartedAt.After(at), err
}
