package record

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/mattn/go-sqlite3"

	"landfall/record/durable"
	"landfall/record/flock"
)

// FileName is the name of a SQLite record in its workspace.
const FileName = "record.sqlite"

const leasePrefix = "lease-"

// sqlite keeps the record in a file of the workspace, and its locks beside it.
type sqlite struct{ workspace string }

func (s sqlite) path() string { return filepath.Join(s.workspace, FileName) }

func (s sqlite) lockPath(name string) string { return filepath.Join(s.workspace, "locks", name) }

// exists ignores an empty file, which other SQLite programs leave when they look for one.
func (s sqlite) exists() (bool, error) {
	info, err := os.Stat(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("open the workspace: %w", err)
	}
	return info.Size() > 0, nil
}

func (s sqlite) open(context.Context) (*sql.DB, error) {
	if exists, err := s.exists(); !exists {
		return nil, err
	}
	return openSQLite(s.path(), "mode=rw")
}

// openSQLite sets a short busy timeout because SQLite's own wait cannot be
// cancelled; begin does the long waiting.
func openSQLite(path, parameters string) (*sql.DB, error) {
	name := url.URL{Scheme: "file", Path: path, RawQuery: "_busy_timeout=100&_stmt_cache_size=128&" + parameters}
	return sql.Open("sqlite3", name.String())
}

// create builds the database under another name and renames it, so that nobody
// sees it half made or has to switch it to WAL mode.
func (s sqlite) create(ctx context.Context, fill func(*sql.DB) error) error {
	release, err := flock.Acquire(ctx, s.lockPath("create"))
	if err != nil {
		return err
	}
	defer release()
	if exists, err := s.exists(); exists || err != nil {
		return err
	}
	unfinished := s.path() + ".new"
	removeSQLite(unfinished)
	defer removeSQLite(unfinished)
	pool, err := openSQLite(unfinished, "mode=rwc")
	if err != nil {
		return err
	}
	if err = fill(pool); err == nil {
		_, err = pool.ExecContext(ctx, "PRAGMA journal_mode = WAL")
	}
	if err := errors.Join(err, pool.Close()); err != nil {
		return err
	}
	removeSQLite(s.path()) // the log of a deleted record must not be replayed into this one
	return durable.Rename(unfinished, s.path())
}

// copySQLite copies one commit of a database to path, and opens the copy.
func copySQLite(ctx context.Context, pool *sql.DB, path string) (*sql.DB, error) {
	if _, err := pool.ExecContext(ctx, "VACUUM INTO ?", path); err != nil {
		return nil, err
	}
	return openSQLite(path, "mode=rw&_journal_mode=WAL")
}

func removeSQLite(path string) {
	for _, suffix := range []string{"", "-journal", "-wal", "-shm"} {
		os.Remove(path + suffix)
	}
}

func (sqlite) begin(ctx context.Context, pool *sql.DB, a access) (*sql.Conn, error) {
	// Each takes its lock at once, so that no later statement can find the database busy.
	statements := [...]string{
		read:        "BEGIN; PRAGMA schema_version",
		write:       "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; BEGIN IMMEDIATE",
		writeNoSync: "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
	}[a]
	for ctx.Err() == nil {
		conn, err := start(context.WithoutCancel(ctx), pool, statements)
		var failure sqlite3.Error
		if !errors.As(err, &failure) || failure.Code != sqlite3.ErrBusy && failure.Code != sqlite3.ErrProtocol {
			return conn, err
		}
		time.Sleep(time.Millisecond)
	}
	return nil, ctx.Err()
}

// adapt hides cancellation from the driver, which would start a goroutine for
// every row. Tx checks for it between rows.
func (sqlite) adapt(ctx context.Context, statement string) (context.Context, string) {
	return context.WithoutCancel(ctx), statement
}

func (sqlite) typeName(t columnType) string {
	return [...]string{intType: "BIGINT", textType: "VARCHAR", boolType: "BIGINT", uuidType: "VARCHAR", timeType: "VARCHAR", bytesType: "BLOB"}[t]
}

func (sqlite) format(tx *Tx) (format int, err error) {
	err = tx.Query("PRAGMA user_version").Scan(&format)
	return format, err
}

func (sqlite) saveFormat(tx *Tx, format int) error {
	return tx.Exec(fmt.Sprint("PRAGMA user_version = ", format))
}

// instance is the file's inode, which a move keeps and a copy does not.
func (s sqlite) instance(*Tx) (string, error) {
	var status syscall.Stat_t
	if err := syscall.Stat(s.path(), &status); err != nil {
		return "", &fs.PathError{Op: "stat", Path: s.path(), Err: err}
	}
	return fmt.Sprint("inode ", status.Ino), nil
}

func (s sqlite) lockTable(ctx context.Context, _ *sql.DB, key uint64) (func(), error) {
	return flock.Acquire(ctx, s.lockPath("table-"+keyText(key)))
}

func (s sqlite) tryLockTable(_ context.Context, _ *sql.DB, key uint64) (func(), error) {
	return flock.Try(s.lockPath("table-" + keyText(key)))
}

func (s sqlite) lease(ctx context.Context, _ *sql.DB, key uint64) (func(), error) {
	return flock.Acquire(ctx, s.lockPath(leasePrefix+keyText(key)))
}

func (s sqlite) leases(*Tx) ([]uint64, error) {
	entries, err := os.ReadDir(s.lockPath(""))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var keys []uint64
	for _, entry := range entries {
		// Asking about every lock also clears away those of killed commands.
		held, err := flock.Held(s.lockPath(entry.Name()))
		if err != nil {
			return nil, err
		}
		if key, err := strconv.ParseUint(strings.TrimPrefix(entry.Name(), leasePrefix), 16, 64); held && err == nil {
			keys = append(keys, key)
		}
	}
	return keys, nil
}
