package record

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"landfall/parser"
)

// migrations[n] takes a record from format n to format n+1. A released one never changes.
var migrations = [...]func(*Tx) error{createTables, addFormat2}

// Format is the version of the stored format that this build reads and writes.
const Format = len(migrations)

// columnType is a type that each database spells in its own way.
type columnType int

// The portable column types.
const (
	intType columnType = iota
	textType
	boolType
	uuidType
	timeType
	bytesType
)

// Define runs CREATE statements in which {int}, {text}, {bool}, {uuid}, {time}
// and {bytes} stand for the portable column types.
func (tx *Tx) Define(statements string) error {
	var pairs []string
	for t, name := range []string{intType: "{int}", textType: "{text}", boolType: "{bool}", uuidType: "{uuid}", timeType: "{time}", bytesType: "{bytes}"} {
		pairs = append(pairs, name, tx.db.backend.typeName(columnType(t)))
	}
	return tx.Exec(strings.NewReplacer(pairs...).Replace(statements))
}

// A folded column holds a name in lower case, as the databases disagree on how to ignore case.
const tables = `
CREATE TABLE landfall_counter (name {text} PRIMARY KEY, value {int});
CREATE TABLE landfall_dataset (folded {text} PRIMARY KEY, name {text}, purpose {text}, statement {text});
CREATE TABLE landfall_source (folded {text} PRIMARY KEY, source_id {int}, name {text}, type {text}, location {text},
	via {text}, driver {text}, statement {text});
CREATE TABLE landfall_table (folded_dataset {text}, folded {text}, table_id {int} PRIMARY KEY, dataset {text}, name {text},
	source {text}, statement {text}, identity {text}, query {text}, settings {text}, version {int}, revision {int},
	lake_id {int}, rejects_id {int}, source_id {int}, inputs {text}, suspect {bool}, publish {text}, memo {bytes},
	UNIQUE (folded, folded_dataset));
CREATE INDEX landfall_table_published ON landfall_table (table_id) WHERE ` + isPublished + `;
CREATE TABLE landfall_import (import_id {int} PRIMARY KEY, dataset {text}, table_name {text}, status {text}, mode {text},
	reason {text}, error {text}, version {int}, started_at {int}, duration {int}, files_read {int}, bytes_read {int},
	source_rows {int}, landed_rows {int}, rejected_rows {int}, superseded_rows {int}, dropped_rows {int},
	removed_rows {int}, table_rows {int});
CREATE TABLE landfall_running (import_id {int} PRIMARY KEY, lease {text});
CREATE TABLE landfall_file_page (table_id {int}, page {int}, files {bytes}, PRIMARY KEY (table_id, page));
CREATE TABLE landfall_file_read (table_id {int}, file_id {int}, import_id {int}, path {text}, size {int}, modified {int},
	ended_by {int});
CREATE INDEX landfall_file_read_by_file ON landfall_file_read (table_id, file_id, ended_by)`

func createTables(tx *Tx) error {
	if err := tx.Define(tables); err != nil {
		return err
	}
	return tx.SaveDataset(mainDataset)
}

// format2 adds kept versions, checks, and the net row counts of an import.
const format2 = `
ALTER TABLE landfall_import ADD COLUMN inserted_rows {int};
ALTER TABLE landfall_import ADD COLUMN updated_rows {int};
ALTER TABLE landfall_import ADD COLUMN deleted_rows {int};
ALTER TABLE landfall_table ADD COLUMN hidden_id {int} DEFAULT 0;
ALTER TABLE landfall_table ADD COLUMN keep_versions {int} DEFAULT 5;
ALTER TABLE landfall_table ADD COLUMN keep_for {int} DEFAULT 0;
CREATE TABLE landfall_check (folded_dataset {text}, folded {text}, dataset {text}, name {text}, severity {text},
	statement {text}, identity {text}, query {text}, status {text}, failed_rows {int}, checked_at {int}, reads {text},
	volatile {bool}, PRIMARY KEY (folded_dataset, folded))`

// format2Versions makes each table's present state its one kept version. It comes
// last, since landfall_version_table has the same columns as landfall_table.
const format2Versions = `
CREATE TABLE landfall_version_table AS SELECT * FROM landfall_table;
CREATE INDEX landfall_version_table_by_id ON landfall_version_table (table_id, version);
CREATE TABLE landfall_version_page (table_id {int}, page {int}, since {int}, until {int}, files {bytes});
CREATE INDEX landfall_version_page_by_end ON landfall_version_page (table_id, until, page);
CREATE TABLE landfall_changed_page (table_id {int}, page {int}, PRIMARY KEY (table_id, page));
INSERT INTO landfall_version_page SELECT table_id, page, version, NULL, files FROM landfall_file_page JOIN landfall_table USING (table_id);
CREATE TABLE landfall_version (table_id {int}, version {int}, committed_at {int}, import_id {int}, row_count {int},
	PRIMARY KEY (table_id, version));
INSERT INTO landfall_version
SELECT table_id, t.version, coalesce(started_at + duration / 1000, 0), coalesce(i.import_id, 0), coalesce(table_rows, 0)
FROM landfall_table t
LEFT JOIN (SELECT lower(dataset) AS dataset, lower(table_name) AS name, version, max(import_id) AS import_id FROM landfall_import
	WHERE status = 'ok' AND mode <> 'unchanged' GROUP BY 1, 2, 3) made
	ON made.dataset = lower(t.dataset) AND made.name = lower(t.name) AND made.version = t.version
LEFT JOIN landfall_import i ON i.import_id = made.import_id`

func addFormat2(tx *Tx) error { return tx.Define(format2 + ";" + format2Versions) }

// upgrade migrates a record of an older format. It returns the pool to use or to close
// from now on, which in a dry run may be that of a copy.
func (db *DB) upgrade(ctx context.Context, pool *sql.DB) (*sql.DB, error) {
	var format int
	err := db.transact(ctx, pool, read, func(tx *Tx) (err error) {
		format, err = tx.format()
		return err
	})
	switch {
	case err != nil || format == Format:
		return pool, err
	case format == 0:
		return pool, fmt.Errorf("%s is not a workspace: its record was not made by Landfall", db.options.Workspace)
	case db.options.DryRun && db.Shared():
		return pool, parser.Errorf(parser.Refused, "the record in PostgreSQL has format %d, and a dry run does not migrate it", format).
			WithHint("migrate it by running any statement without --dry-run; older releases then refuse it")
	case db.options.DryRun:
		if db.copyDir, err = os.MkdirTemp("", "landfall-dry-run-"); err != nil {
			return pool, err
		}
		copied, err := copySQLite(ctx, pool, filepath.Join(db.copyDir, FileName))
		if err != nil {
			return pool, fmt.Errorf("copy the record for a dry run: %w", err)
		}
		pool.Close()
		pool = copied
	}
	return pool, db.transact(ctx, pool, write, (*Tx).migrate)
}

// migrate brings a database, which may be empty, to the current format.
func (tx *Tx) migrate() error {
	if err := tx.Define("CREATE TABLE IF NOT EXISTS landfall_setting (name {text} PRIMARY KEY, value {text})"); err != nil {
		return err
	}
	format, err := tx.format()
	if err != nil {
		return err
	}
	for ; format < Format; format++ {
		err := migrations[format](tx)
		if also := tx.db.options.Migrate; err == nil && also != nil {
			err = also(tx, format+1)
		}
		if err != nil {
			return err
		}
	}
	return tx.db.backend.saveFormat(tx, Format)
}

// format returns the record's format, and refuses a newer one.
func (tx *Tx) format() (int, error) {
	format, err := tx.db.backend.format(tx)
	if err == nil && (format < 0 || format > Format) {
		err = fmt.Errorf("the workspace %s has format %d, and this Landfall knows formats up to %d; use a newer Landfall",
			tx.db.options.Workspace, format, Format)
	}
	return format, err
}

// next returns a number from 1 up that the counter has never given before.
func (tx *Tx) next(counter string) (id int64, err error) {
	err = tx.Query(`INSERT INTO landfall_counter VALUES (?, 1)
		ON CONFLICT (name) DO UPDATE SET value = landfall_counter.value + 1 RETURNING value`, counter).Scan(&id)
	return id, err
}
