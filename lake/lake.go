// Package lake keeps tables as parquet files under a DuckLake 1.0 catalog.
//
// A command takes a [Lease], which keeps the files that it can see from being
// deleted, and reads a [Table] through [Lease.Select]. To change one it calls
// [Lake.LockTable], writes and deletes rows in a [Draft], finishes the draft
// and passes it to [Lake.Commit]. Until then nobody else sees any of it.
//
// The table of a finished draft can be the base of another draft. Such a chain
// holds a transaction's changes to one table, and committing its last draft commits
// them all. [Lease.Restore], [Lease.Rename] and [Lease.RenameColumn] make drafts too.
//
// [Lake.KeepVersion] keeps what a commit made as a version, which [Lake.LoadVersion]
// reads back. [Lease.Diff] and [Lease.SelectChanges] compare any two states of a table.
//
// SPEC.md states the invariants, and docs/storage.md the order of writes.
package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"landfall/lake/storage"
	"landfall/record"
)

// Options says where a workspace is.
type Options struct {
	Workspace string // its directory
	RecordURL string // a PostgreSQL database for the record; remembered
	LakeURL   string // an object store's URL, or a directory, for the data; remembered
	DryRun    bool   // nothing will be committed, so an older format is not migrated in place
	StandsFor string // the workspace that the user named, if this one is a scratch directory in its place

	// Fault tests watch and fail the store's operations and the record's statements through these.
	WrapStore       func(storage.Store) storage.Store
	InterceptRecord func(operation string) error
}

// Check refuses URLs that no workspace could have. It opens nothing.
func (o Options) Check() error {
	if err := checkLocation(o.LakeURL); err != nil || o.RecordURL == "" {
		return err
	}
	return record.CheckURL(o.RecordURL)
}

// Lake is an open workspace. It is safe for concurrent use.
type Lake struct {
	workspace string
	name      string
	record    *record.DB
	store     storage.Store
	place     place
	scratch   scratch

	id      atomic.Pointer[string]   // of the record, once it has claimed the store
	writing atomic.Pointer[snapshot] // that the latest write transaction is making
}

// Open opens a workspace, which need not exist: it is created at the first write.
func Open(ctx context.Context, o Options) (*Lake, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	workspace, err := realPath(o.Workspace)
	if err != nil {
		return nil, fmt.Errorf("open the workspace %s: %w", o.Workspace, err)
	}
	l := &Lake{workspace: workspace, name: cmp.Or(o.StandsFor, workspace), scratch: scratch{root: filepath.Join(workspace, "tmp")}}
	l.record, err = record.Open(ctx, record.Options{Workspace: workspace, URL: o.RecordURL, DryRun: o.DryRun, Migrate: l.migrate, Intercept: o.InterceptRecord})
	if err != nil {
		return nil, err
	}
	if err := l.openStore(ctx, o.LakeURL); err != nil {
		l.record.Close()
		return nil, err
	}
	if o.WrapStore != nil {
		l.store = o.WrapStore(l.store)
	}
	return l, nil
}

// realPath returns an absolute path without links, of which the end need not exist.
func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, os.ErrNotExist) {
		return resolved, err
	}
	parent, err := realPath(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// Close closes the workspace, after its leases.
func (l *Lake) Close() error {
	return errors.Join(l.scratch.close(), l.store.Close(), l.record.Close())
}

// Record returns the workspace's database.
func (l *Lake) Record() *record.DB { return l.record }

// Store returns the lake's files, for keeping other formats' metadata beside them.
func (l *Lake) Store() storage.Store { return l.store }

// Workspace returns the workspace's directory, as an absolute path.
func (l *Lake) Workspace() string { return l.workspace }

// Name returns the directory by which messages name the workspace.
func (l *Lake) Name() string { return l.name }

// DataPath returns the directory or URL that files' paths are relative to. It ends in a slash.
func (l *Lake) DataPath() string { return l.place.dataPath }

// TempDir returns a directory in which to make temporary files under unique
// names. It is this process's own, and goes when the process does, unless the
// workspace does not exist or is read-only: then it is the system's.
func (l *Lake) TempDir() string {
	if l.record.Exists() {
		if dir, err := l.scratch.dir(); err == nil {
			return dir
		}
	}
	return os.TempDir()
}

// ReadDirs returns the directories that the queries of Lease.Select read.
func (l *Lake) ReadDirs() []string {
	if l.place.remote() {
		return []string{l.scratch.root}
	}
	return []string{filepath.Clean(l.place.dataPath)}
}

// LockTable waits until no other command has locked the table, and locks it. It
// creates the workspace, and fails in one that may only be read.
func (l *Lake) LockTable(ctx context.Context, dataset, table string) (release func(), err error) {
	if _, err := l.claimed(ctx); err != nil {
		return nil, err
	}
	return l.record.LockTable(ctx, dataset, table)
}

// TryLockTable is LockTable without the wait. It returns a nil release if another command has the lock.
func (l *Lake) TryLockTable(ctx context.Context, dataset, table string) (release func(), err error) {
	if _, err := l.claimed(ctx); err != nil {
		return nil, err
	}
	return l.record.TryLockTable(ctx, dataset, table)
}
