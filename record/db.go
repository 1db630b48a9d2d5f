// Package record is a workspace's database: what was declared, which imports
// ran and which files they read. Package lake keeps its DuckLake catalog in the
// same database, so that one transaction commits a table and its history.
//
// The database is a SQLite file or, for a shared workspace, PostgreSQL. It comes
// into being at the first [DB.Update]; until then [DB.View] finds it empty.
package record

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"sync"
)

// ErrConflict means that another command changed what a write relied on.
var ErrConflict = errors.New("another command changed or dropped the table meanwhile; run the statement again")

// ErrInDoubt means that a commit failed so late that it may have taken effect.
var ErrInDoubt = errors.New("the commit to the record was not confirmed")

// Options says where a record is.
type Options struct {
	Workspace string // the directory, as an absolute path
	URL       string // of a PostgreSQL database; empty for the one that the workspace remembers, or else SQLite

	// DryRun keeps the workspace from remembering URL, and leaves a record of an older
	// format as it is. The DB then works on a migrated copy, which Close removes.
	DryRun bool
	// Migrate, if set, brings the caller's own tables to a format, in the transaction
	// that does so for the record's. A new record passes through each format from 1.
	Migrate func(tx *Tx, format int) error
	// Intercept, if set, is told each statement and each step of a commit, and
	// fails it by returning an error. Fault tests use it.
	Intercept func(operation string) error
}

// The steps of a commit, as Options.Intercept is told them.
const (
	Committing      = "committing"
	Committed       = "committed"
	CommittedNoSync = "committed without a sync"
)

// DB is an open record. It is safe for concurrent use.
type DB struct {
	options Options
	backend backend

	mu      sync.Mutex
	pool    *sql.DB  // nil until the record exists
	copyDir string   // holds the copy that a dry run works on, if any
	waiting []*Lease // the leases that were taken before the record existed
}

// Open opens the record if it exists, and refuses one of a newer format.
func Open(ctx context.Context, options Options) (*DB, error) {
	backend, err := chooseBackend(options)
	if err != nil {
		return nil, err
	}
	db := &DB{options: options, backend: backend}
	if _, err := db.connect(ctx, read); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// Shared reports whether the record is in PostgreSQL, and so does not move with the workspace.
func (db *DB) Shared() bool {
	_, shared := db.backend.(*postgres)
	return shared
}

// Exists reports whether the record had been created when db last looked.
func (db *DB) Exists() bool {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.pool != nil
}

// Close closes the database.
func (db *DB) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	var err error
	if db.pool != nil {
		err = db.pool.Close()
	}
	return errors.Join(err, os.RemoveAll(db.copyDir))
}

// View runs fn on one commit of the record, without waiting for any writer.
func (db *DB) View(ctx context.Context, fn func(*Tx) error) error { return db.run(ctx, read, fn) }

// Update runs fn in a transaction that is on disk when Update returns. Only one
// update runs at a time, so fn should be short.
func (db *DB) Update(ctx context.Context, fn func(*Tx) error) error { return db.run(ctx, write, fn) }

// UpdateNoSync is Update without the wait for the disk: a power cut may undo
// the whole transaction, unless an Update has followed it.
func (db *DB) UpdateNoSync(ctx context.Context, fn func(*Tx) error) error {
	return db.run(ctx, writeNoSync, fn)
}

func (db *DB) run(ctx context.Context, a access, fn func(*Tx) error) error {
	pool, err := db.connect(ctx, a)
	if err != nil {
		return err
	}
	if pool == nil {
		return fn(&Tx{ctx: ctx, db: db})
	}
	return db.transact(ctx, pool, a, func(tx *Tx) error {
		// A newer release may have migrated the record since it was opened.
		if _, err := tx.format(); err != nil {
			return err
		}
		return fn(tx)
	})
}

// connect returns the pool, creating the record for a writer. For a reader of a
// record that does not exist it returns nil.
func (db *DB) connect(ctx context.Context, a access) (*sql.DB, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.pool != nil {
		return db.pool, nil
	}
	pool, err := db.backend.open(ctx)
	if pool == nil && err == nil && a != read {
		fill := func(pool *sql.DB) error { return db.transact(ctx, pool, write, (*Tx).migrate) }
		if err := db.backend.create(ctx, fill); err != nil {
			return nil, fmt.Errorf("create the workspace %s: %w", db.options.Workspace, err)
		}
		pool, err = db.backend.open(ctx)
	}
	if pool == nil {
		return nil, err
	}
	pool, err = db.upgrade(ctx, pool)
	if err := errors.Join(err, db.holdWaiting(ctx, pool)); err != nil {
		pool.Close()
		return nil, err
	}
	db.pool = pool
	return pool, nil
}

func (db *DB) transact(ctx context.Context, pool *sql.DB, a access, fn func(*Tx) error) error {
	conn, err := db.backend.begin(ctx, pool, a)
	if err != nil {
		return fmt.Errorf("open the record of %s: %w", db.options.Workspace, err)
	}
	tx := &Tx{ctx: ctx, db: db, conn: conn}
	defer tx.end()
	if err := fn(tx); err != nil || a == read {
		return err
	}
	return tx.commit(a)
}

func (db *DB) intercept(operation string) error {
	if db.options.Intercept == nil {
		return nil
	}
	return db.options.Intercept(operation)
}

// Instance returns text that is the same after the record has moved, and differs in a copy of it.
func (tx *Tx) Instance() (string, error) { return tx.db.backend.instance(tx) }
