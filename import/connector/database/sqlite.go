package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-sqlite3"
)

type sqlite struct {
	conn  *sqlite3.SQLiteConn
	guard *walGuard // nil unless the database is another user's
}

func sqlitePath(location string) string {
	return strings.TrimPrefix(strings.TrimPrefix(location, sqliteScheme), "//")
}

func openSQLite(ctx context.Context, location, _ string) (backend, error) {
	path, err := filepath.Abs(sqlitePath(location))
	if err != nil {
		return nil, err
	}
	// SQLite's own wait for a lock cannot be interrupted, so it is kept short and repeated.
	for deadline := time.Now().Add(connectTimeout); err == nil; err = ctx.Err() {
		db := &sqlite{}
		if err = db.begin(path); err == nil {
			return db, nil
		}
		_ = db.close() // nothing was written
		if failed, _ := errors.AsType[sqlite3.Error](err); failed.Code != sqlite3.ErrBusy || time.Now().After(deadline) {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return nil, fmt.Errorf("cannot open the SQLite database %s: %w", path, err)
}

func (db *sqlite) begin(path string) error {
	path, err := filepath.EvalSymlinks(path) // the -wal file is beside the link's target
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	if !isOwn(info) {
		if db.guard, err = newWALGuard(path, info); err != nil {
			return err
		}
		if err := db.guard.inspect(); err != nil {
			return err
		}
	}
	file := url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&_query_only=true&_busy_timeout=200&_mutex=no"}
	if db.guard != nil && db.guard.idle {
		file.RawQuery += "&immutable=1"
	}
	conn, err := new(sqlite3.SQLiteDriver).Open(file.String())
	if err != nil {
		return err
	}
	db.conn = conn.(*sqlite3.SQLiteConn)
	// The snapshot starts at the first read.
	_, err = db.conn.Exec("BEGIN; SELECT count(*) FROM sqlite_master", nil)
	return err
}

func (db *sqlite) describe(ctx context.Context, sql string) ([]resultColumn, error) {
	// Preparing runs nothing, and gives errors in the terms of the user's own text.
	statement, err := db.conn.PrepareContext(ctx, sql)
	if err != nil {
		return nil, fmt.Errorf("SQLite: %w", err)
	}
	statement.Close()
	// Only a single query makes a subquery.
	rows, err := db.conn.QueryContext(ctx, asSubquery(sql)+" LIMIT 0", nil)
	if err != nil {
		return nil, errNotAQuery
	}
	defer rows.Close()
	names := rows.Columns()
	described := make([]resultColumn, len(names))
	for i, name := range names {
		// A subquery renames a repeat to name:1.
		if first, ok := strings.CutSuffix(strings.TrimRight(name, "0123456789"), ":"); ok && slices.Contains(names[:i], first) {
			name = first
		}
		described[i] = newSQLiteColumn(name, rows.(*sqlite3.SQLiteRows).DeclTypes()[i])
	}
	return described, nil
}

func (db *sqlite) read(ctx context.Context, s selection, to *blockWriter) error {
	// A unary plus hides a column's declared type, from which the driver would guess times and booleans.
	s.columns = slices.Clone(s.columns)
	for i := range s.columns {
		s.columns[i].expr = "+" + s.columns[i].expr
	}
	rows, err := db.conn.QueryContext(ctx, s.wrapped(), nil)
	if err != nil {
		return fmt.Errorf("SQLite: %w", err)
	}
	defer rows.Close()
	err = fillFrom(rows, to)
	return cmp.Or(db.guard.checkUnchanged(), err) // A change would be the cause of any other error.
}

func (db *sqlite) close() (err error) {
	if db.conn != nil {
		err = db.conn.Close()
	}
	return errors.Join(err, db.guard.close())
}
