package record

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// access is what a transaction may do.
type access int

const (
	read access = iota
	write
	writeNoSync
)

// backend is what differs between SQLite and PostgreSQL.
type backend interface {
	// open returns nil if the record does not exist.
	open(ctx context.Context) (*sql.DB, error)
	// create runs fill on a database that others see only once fill has committed.
	create(ctx context.Context, fill func(*sql.DB) error) error
	// begin starts a transaction. Writers wait for each other; readers for nobody.
	begin(ctx context.Context, pool *sql.DB, a access) (*sql.Conn, error)
	// adapt readies a statement, written with ? for parameters, for the driver.
	adapt(ctx context.Context, statement string) (context.Context, string)
	// typeName spells a portable type.
	typeName(t columnType) string
	// format returns the stored format's version, or 0 for an empty database.
	format(tx *Tx) (int, error)
	saveFormat(tx *Tx, format int) error
	// instance tells this database from copies of it.
	instance(tx *Tx) (string, error)

	lockTable(ctx context.Context, pool *sql.DB, key uint64) (release func(), err error)
	// tryLockTable returns a nil release if another command has the lock.
	tryLockTable(ctx context.Context, pool *sql.DB, key uint64) (release func(), err error)
	lease(ctx context.Context, pool *sql.DB, key uint64) (release func(), err error)
	leases(tx *Tx) ([]uint64, error)
}

// chooseBackend reconciles the URL asked for with what the workspace remembers.
func chooseBackend(o Options) (backend, error) {
	local := sqlite{o.Workspace}
	path := filepath.Join(o.Workspace, urlFile)
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("open the workspace: %w", err)
	}
	remembered := strings.TrimSpace(string(content))
	if o.URL == "" {
		o.URL = remembered
	}
	if o.URL == "" {
		return local, nil
	}
	config, err := parsePostgresURL(o.URL)
	if err != nil {
		return nil, err
	}
	if remembered != "" && remembered != o.URL {
		return nil, fmt.Errorf("the workspace already has another record, named in %s; leave out --record, or use a new workspace", path)
	}
	if exists, _ := local.exists(); exists {
		return nil, fmt.Errorf("the workspace already has its record in %s; leave out --record, or use a new workspace", local.path())
	}
	return &postgres{workspace: o.Workspace, url: o.URL, saveURL: remembered == "" && !o.DryRun, config: config}, nil
}
