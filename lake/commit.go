package lake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"landfall/lake/column"
	"landfall/record"
)

// Commit makes finished drafts the tables' current versions and runs also, all in
// one durable transaction with at most one snapshot. A new table has its ID by
// the time also runs. Commit fails with record.ErrConflict if a draft's base is
// no longer current.
func (l *Lake) Commit(ctx context.Context, drafts []*Draft, also func(*record.Tx) error) error {
	changed := slices.DeleteFunc(slices.Clone(drafts), func(d *Draft) bool { return !d.Changed() })
	if slices.ContainsFunc(drafts, func(d *Draft) bool { return !d.finished || d.offered }) {
		return errors.New("only a finished draft can be committed, and only once")
	}
	err := l.record.Update(ctx, func(tx *record.Tx) error {
		if err := l.applyAll(tx, changed); err != nil || also == nil {
			return err
		}
		return also(tx)
	})
	for _, d := range drafts {
		d.offered = err == nil || errors.Is(err, record.ErrInDoubt)
	}
	return err
}

func (l *Lake) applyAll(tx *record.Tx, drafts []*Draft) error {
	if len(drafts) == 0 {
		return nil
	}
	// A sweep picks orphans in a write transaction too, so if the lease still
	// lives now, none has taken the drafts' files.
	leases, err := tx.Leases()
	if err != nil {
		return err
	}
	for _, d := range drafts {
		if _, alive := leases[d.lease.ID()]; !alive {
			return errors.New("the command lost its lease on the workspace, so its files may be gone; run the statement again")
		}
	}
	return l.change(tx, func(s *snapshot) {
		for _, d := range drafts {
			s.apply(d)
		}
	})
}

func (s *snapshot) apply(d *Draft) {
	t := &d.table
	if d.base == nil {
		s.createTable(t)
	} else {
		var changedAt int64
		s.scan(s.tx.Query("DELETE FROM landfall_lake_table WHERE table_id = ? RETURNING changed_at", t.ID), &changedAt)
		s.conflictIf(changedAt != d.base.changedAt, t)
		s.endFiles(d.base, t)
	}
	s.insert("landfall_lake_table", record.Row{t.ID, t.Traced, s.id})
	if !d.continues {
		s.setColumns(t, d.base != nil)
	}
	s.addFiles(t)
}

func (s *snapshot) conflictIf(conflict bool, t *Table) {
	if conflict && s.err == nil {
		s.err = fmt.Errorf("%s: %w", t, record.ErrConflict)
	}
}

func (s *snapshot) createTable(t *Table) {
	schema := s.ensureSchema(t.Schema)
	// The databases fold only ASCII alike. For all else, dirName has LIKE's wildcard.
	_, taken := s.find(s.tx.Query(`SELECT table_id, table_name FROM ducklake_table
		WHERE end_snapshot IS NULL AND schema_id = ? AND lower(table_name) LIKE ?`, schema.id, dirName(t.Name)+"%"), t.Name)
	s.conflictIf(taken, t)
	t.ID = take(&s.nextCatalogID)
	s.insert("ducklake_table", record.Row{t.ID, uuid.NewString(), s.id, nil, schema.id, t.Name, strings.TrimPrefix(t.Dir, schemaDir(t.Schema)), true})
	s.note("created_table", column.QuoteName(schema.name)+"."+column.QuoteName(t.Name))
}

func (s *snapshot) setColumns(t *Table, altered bool) {
	if altered {
		s.end("ducklake_column", "table_id = ?", t.ID)
		s.note("altered_table", t.ID)
	}
	s.redefine()
	s.insert("ducklake_column", s.columnRows(t.ID, t.Columns, nil)...)
	s.insert("ducklake_schema_versions", record.Row{s.id, s.schemaVersion, t.ID})
}

// endFiles ends the data files and delete files that base has and t does not.
func (s *snapshot) endFiles(base, t *Table) {
	kept := make(map[string]*DataFile, len(t.Files))
	for _, f := range t.Files {
		kept[f.Path] = f
	}
	var gone, edited []int64
	for _, f := range base.Files {
		if now := kept[f.Path]; now == nil {
			gone = append(gone, f.id)
		} else if now != f {
			edited = append(edited, f.id)
			s.exec("UPDATE landfall_lake_file SET spans = ? WHERE file_id = ?", packSpans(now.Spans), f.id)
		}
	}
	if len(gone) > 0 {
		s.end("ducklake_data_file", "data_file_id IN "+record.List(gone))
	}
	if ids := slices.Concat(gone, edited); len(ids) > 0 {
		s.end("ducklake_delete_file", "data_file_id IN "+record.List(ids))
		s.note("deleted_from_table", t.ID)
	}
}

// addFiles adds t's new data files and delete files.
func (s *snapshot) addFiles(t *Table) {
	added := t.Written().Files
	nextRowID := s.growStatistics(t, added)
	var data, deletes, details, statistics []record.Row
	for _, f := range t.Files {
		id := f.id
		if f.New {
			id = take(&s.nextFileID)
			data = append(data, record.Row{id, t.ID, s.id, nil, nil, strings.TrimPrefix(f.Path, t.Dir), true, "parquet",
				f.Rows(), f.Size, f.summary.FooterSize, nextRowID, nil, nil, nil, nil})
			details = append(details, record.Row{id, f.Checksum, packSpans(f.Spans)})
			for i, leaf := range leaves(t.Columns) {
				c := f.summary.Leaves[i]
				statistics = append(statistics, record.Row{id, t.ID, leaf.ID, c.Size, c.Values, c.Nulls, c.Min, c.Max, hasNaN(leaf, c), nil})
			}
			nextRowID += f.Rows()
			s.note("inserted_into_table", t.ID)
		}
		if f.deleted != nil && f.deletes != nil {
			deleteID := take(&s.nextFileID)
			deletes = append(deletes, record.Row{deleteID, t.ID, s.id, nil, id, strings.TrimPrefix(f.deletes.Path, t.Dir), true, "parquet",
				f.Rows() - f.Live(), f.deletes.Size, f.deletes.footerSize, nil, nil})
			details = append(details, record.Row{deleteID, f.deletes.Checksum, nil})
			s.note("deleted_from_table", t.ID)
		}
	}
	s.insert("ducklake_data_file", data...)
	s.insert("ducklake_delete_file", deletes...)
	s.insert("landfall_lake_file", details...)
	s.insert("ducklake_file_column_stats", statistics...)
}
