package lake

import (
	_ "embed"
	"fmt"
	"os"
	"time"

	"github.com/google/uuid"

	"landfall/lake/column"
	"landfall/record"
)

const catalogVersion = "1.0"

//go:embed catalog.sql
var catalogTables string

// setUp makes an empty catalog in a new record.
func (l *Lake) setUp(tx *record.Tx) error {
	if l.place.location != "" && !l.place.remote() {
		if err := os.MkdirAll(l.place.location, 0o777); err != nil {
			return err
		}
	}
	s := &snapshot{tx: tx, time: time.Now(), nextCatalogID: 1}
	s.do(func() error { return tx.Define(catalogTables) })
	s.insert("ducklake_metadata",
		record.Row{"version", catalogVersion, nil, nil},
		record.Row{"created_by", "Landfall", nil, nil},
		record.Row{"data_path", l.place.dataPath, nil, nil},
		record.Row{"encrypted", "false", nil, nil},
		record.Row{"data_inlining_row_limit", "0", nil, nil})
	s.insertSchema(0, "main")
	s.do(func() error { return tx.SaveSetting(idSetting, uuid.NewString()) })
	s.do(func() error { return l.savePlace(tx) })
	return s.save()
}

// CreateSchema creates a schema, unless one has that name.
func (l *Lake) CreateSchema(tx *record.Tx, name string) error {
	return l.change(tx, func(s *snapshot) { s.ensureSchema(name) })
}

// DropSchema drops a schema, if it exists. It must be empty.
func (l *Lake) DropSchema(tx *record.Tx, name string) error {
	return l.change(tx, func(s *snapshot) {
		found, exists := s.findSchema(name)
		if !exists {
			return
		}
		var table string
		s.scan(tx.Query("SELECT table_name FROM ducklake_table WHERE end_snapshot IS NULL AND schema_id = ? LIMIT 1", found.id), &table)
		if table != "" {
			s.err = fmt.Errorf("dataset %s still holds the table %s", name, table)
		}
		s.end("ducklake_schema", "schema_id = ?", found.id)
		s.redefine()
		s.note("dropped_schema", found.id)
	})
}

// DropTables drops tables, ignoring ids of 0. Their files go at a later Sweep.
func (l *Lake) DropTables(tx *record.Tx, ids ...int64) error {
	return l.change(tx, func(s *snapshot) {
		for _, id := range ids {
			if id == 0 {
				continue
			}
			for _, table := range []string{"ducklake_table", "ducklake_column", "ducklake_data_file", "ducklake_delete_file"} {
				s.end(table, "table_id = ?", id)
			}
			s.exec("DELETE FROM landfall_lake_table WHERE table_id = ?", id)
			s.redefine()
			s.note("dropped_table", id)
		}
	})
}

// named is a schema or a table.
type named struct {
	id   int64
	name string
}

// find looks for a name, ignoring case, among the ids and names that q returns.
func (s *snapshot) find(q record.Query, name string) (found named, exists bool) {
	var row named
	s.do(func() error {
		return q.Each(func() {
			if record.Fold(row.name) == record.Fold(name) {
				found, exists = row, true
			}
		}, &row.id, &row.name)
	})
	return found, exists
}

func (s *snapshot) findSchema(name string) (named, bool) {
	return s.find(s.tx.Query("SELECT schema_id, schema_name FROM ducklake_schema WHERE end_snapshot IS NULL"), name)
}

func (s *snapshot) ensureSchema(name string) named {
	if found, exists := s.findSchema(name); exists {
		return found
	}
	created := named{take(&s.nextCatalogID), name}
	s.redefine()
	s.insertSchema(created.id, name)
	return created
}

func (s *snapshot) insertSchema(id int64, name string) {
	s.insert("ducklake_schema", record.Row{id, uuid.NewString(), s.id, nil, name, schemaDir(name), true})
	s.note("created_schema", column.QuoteName(name))
}
