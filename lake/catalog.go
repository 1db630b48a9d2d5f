package lake

import (
	_ "embed"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"landfall/lake/column"
	"landfall/record"
)

const catalogVersion = "1.0"

//go:embed catalog.sql
var catalogTables string

// timeLayout is how DuckLake spells a time in SQLite. In UTC it sorts as text.
const timeLayout = "2006-01-02 15:04:05.000000-07"

func timeText(t time.Time) string { return t.UTC().Format(timeLayout) }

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

// snapshot is the DuckLake snapshot that a transaction makes. After its first
// error it does nothing more, and save returns that error.
type snapshot struct {
	tx  *record.Tx
	err error

	id                                       int64
	time                                     time.Time
	schemaVersion, nextCatalogID, nextFileID int64
	redefined                                bool // schemaVersion has advanced
	changes                                  []string
}

// change runs fn on tx's snapshot, of which there is at most one.
func (l *Lake) change(tx *record.Tx, fn func(*snapshot)) error {
	s := l.writing.Load()
	if s == nil || s.tx != tx {
		if _, err := l.claim(tx); err != nil {
			return err
		}
		s = nextSnapshot(tx)
		s.do(func() error { return l.saveDataPath(tx) })
		l.writing.Store(s)
	}
	fn(s)
	return s.save()
}

func nextSnapshot(tx *record.Tx) *snapshot {
	s := &snapshot{tx: tx, time: time.Now()}
	var last string
	s.scan(tx.Query("SELECT * FROM ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1"),
		&s.id, &last, &s.schemaVersion, &s.nextCatalogID, &s.nextFileID)
	s.id++
	// Times must rise even if the clock does not. PostgreSQL's come in the second layout.
	for _, layout := range []string{timeLayout, time.RFC3339Nano} {
		if last, err := time.Parse(layout, last); err == nil && s.time.Sub(last) < time.Microsecond {
			s.time = last.Add(time.Microsecond)
		}
	}
	return s
}

func latestSnapshot(tx *record.Tx) (id int64, err error) {
	err = tx.Query("SELECT max(snapshot_id) FROM ducklake_snapshot").Scan(&id)
	return id, err
}

func (s *snapshot) do(step func() error) {
	if s.err == nil {
		s.err = step()
	}
}

func (s *snapshot) exec(statement string, args ...any) {
	s.do(func() error { return s.tx.Exec(statement, args...) })
}

func (s *snapshot) insert(table string, rows ...record.Row) {
	s.do(func() error { return s.tx.Insert(table, rows...) })
}

func (s *snapshot) scan(q record.Query, fields ...any) {
	s.do(func() error { return q.Scan(fields...) })
}

// end ends the live rows of a catalog table that meet a condition.
func (s *snapshot) end(table, condition string, args ...any) {
	s.exec("UPDATE "+table+" SET end_snapshot = ? WHERE end_snapshot IS NULL AND "+condition, append([]any{s.id}, args...)...)
}

// note lists a change, which must be of a kind that DuckLake knows.
func (s *snapshot) note(kind string, subject any) {
	if change := fmt.Sprint(kind, ":", subject); !slices.Contains(s.changes, change) {
		s.changes = append(s.changes, change)
	}
}

// redefine advances the version under which attached readers cache definitions.
func (s *snapshot) redefine() {
	if !s.redefined {
		s.schemaVersion++
		s.redefined = true
	}
}

func take(counter *int64) int64 {
	*counter++
	return *counter - 1
}

// save writes the snapshot's own rows as they stand, if anything has changed.
func (s *snapshot) save() error {
	if len(s.changes) == 0 {
		return s.err
	}
	s.exec(`INSERT INTO ducklake_snapshot VALUES (?, ?, ?, ?, ?) ON CONFLICT (snapshot_id) DO UPDATE
		SET schema_version = excluded.schema_version, next_catalog_id = excluded.next_catalog_id, next_file_id = excluded.next_file_id`,
		s.id, timeText(s.time), s.schemaVersion, s.nextCatalogID, s.nextFileID)
	s.exec(`INSERT INTO ducklake_snapshot_changes VALUES (?, ?, NULL, NULL, NULL) ON CONFLICT (snapshot_id) DO UPDATE
		SET changes_made = excluded.changes_made`, s.id, strings.Join(s.changes, ","))
	return s.err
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
			if strings.ToLower(row.name) == strings.ToLower(name) { //nolint:staticcheck // the record's rule, not EqualFold's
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
