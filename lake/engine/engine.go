// Package engine runs SQL. It is the only user of DuckDB.
//
// A DB is an empty in-memory database. Rows enter it from a registered Reader
// or from parquet files (TableSQL), and leave it as a stream of batches (Rows).
// Both directions copy straight between DuckDB's vectors and Arrow's layout, so
// neither side ever holds the other's memory. A result that is only to be shown
// leaves as text instead (TextRows), and may have any type.
package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"landfall/lake/column"
)

// Config is what a DB may use.
type Config struct {
	Memory     int64    // bytes, past which work spills; 0 for most of the machine's
	MostMemory int64    // bytes to which Memory is raised for work that cannot spill; 0 if it is not
	Threads    int      // 0 for one per core; with 1, each query runs on its caller's goroutine
	TempDir    string   // where to make a spill directory, should one be needed; the system's if this does not exist
	Confined   bool     // queries open no file outside Allowed, and change no setting
	Allowed    []string // directories that a confined DB may read
}

// DB is a database. It is safe for concurrent use.
type DB struct {
	handle   mapping.Database
	spillDir string
	threads  int
	limited  bool // it has a memory limit

	mostMemory int64       // as in its Config
	stretched  atomic.Bool // its limit has been raised to that

	conns    registry[*Conn] // by DuckDB's connection id
	readers  registry[*registeredReader]
	tables   registry[[]*tableFile]
	failures registry[error] // Go errors on their way through DuckDB
}

// Open starts a database. Its time zone is UTC, and it never installs or loads
// an extension by itself.
func Open(config Config) (*DB, error) {
	if _, err := os.Stat(config.TempDir); err != nil {
		config.TempDir = os.TempDir()
	}
	spillDir, err := filepath.Abs(filepath.Join(config.TempDir, "landfall-spill-"+rand.Text()))
	if err != nil {
		return nil, err
	}
	db := &DB{spillDir: spillDir, threads: cmp.Or(config.Threads, runtime.GOMAXPROCS(0)), limited: config.Memory > 0, mostMemory: config.MostMemory}
	if err := db.open(config); err != nil {
		return nil, fmt.Errorf("start the query engine: %w", err)
	}
	if err := db.setUp(config); err != nil {
		return nil, errors.Join(fmt.Errorf("set up the query engine: %w", err), db.Close())
	}
	return db, nil
}

func (db *DB) open(config Config) error {
	settings := map[string]string{
		"autoinstall_known_extensions": "false",
		"autoload_known_extensions":    "false",
		"allow_community_extensions":   "false",
		"allow_persistent_secrets":     "false",
		"temp_directory":               db.spillDir,
	}
	if config.Memory > 0 {
		settings[memorySetting] = strconv.FormatInt(config.Memory, 10) + "B"
	}
	if config.Threads > 0 {
		settings["threads"] = strconv.Itoa(config.Threads)
	}
	var options mapping.Config
	mapping.CreateConfig(&options)
	defer mapping.DestroyConfig(&options)
	for name, value := range settings {
		if mapping.SetConfig(options, name, value) == mapping.StateError {
			return fmt.Errorf("%s cannot be %s", name, value)
		}
	}
	var message string
	if mapping.OpenExt("", &db.handle, options, &message) == mapping.StateError {
		return errors.New(message)
	}
	return nil
}

func (db *DB) setUp(config Config) error {
	conn, err := db.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.registerFunctions(); err != nil {
		return err
	}
	statements := []string{"SET GLOBAL TimeZone = 'UTC'", "SET GLOBAL Calendar = 'gregorian'", "SET GLOBAL errors_as_json = true"}
	// DuckDB answers an unknown table name that looks like a file name by calling
	// one of these. Its readers follow other rules than ours, so shadow them.
	for _, name := range []string{"read_csv_auto", "read_json_auto", "parquet_scan", "read_duckdb"} {
		statements = append(statements, fmt.Sprintf("CREATE MACRO %s(path) AS TABLE FROM %s(path)", name, notTableFunction))
	}
	if config.Confined {
		allowed, err := allowedList(config.Allowed)
		if err != nil {
			return err
		}
		statements = append(statements,
			"SET GLOBAL parquet_metadata_cache = true", "SET allowed_directories = "+allowed, "SET enable_external_access = false",
			"SET allowed_configs = ['"+bufferSetting+"', '"+orderSetting+"', '"+denseSetting+"', '"+memorySetting+"', 'threads']", "SET lock_configuration = true")
	}
	return conn.Exec(context.Background(), strings.Join(statements, ";"))
}

func allowedList(dirs []string) (string, error) {
	var items []string
	for _, dir := range dirs {
		dir, err := filepath.Abs(dir)
		if err != nil {
			return "", err
		}
		items = append(items, column.QuoteText(dir), column.QuoteText(literalPath(dir)))
	}
	return "[" + strings.Join(items, ", ") + "]", nil
}

// Threads returns how many threads the database may use.
func (db *DB) Threads() int { return db.threads }

// setThreads changes the threads of a database that is idle.
func (db *DB) setThreads(threads int) error {
	db.threads = threads
	return db.set("threads", strconv.Itoa(threads))
}

// set gives a setting of the whole database a value, which is spelled in SQL.
func (db *DB) set(name, value string) error {
	conn, err := db.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Exec(context.Background(), "SET "+name+" = "+value)
}

// Close closes the connections that are still open, which must be idle, frees
// the database and removes what it spilled.
func (db *DB) Close() error {
	for _, conn := range db.conns.all() {
		conn.Close()
	}
	handle := db.handle
	db.handle = mapping.Database{}
	if _, err := os.Stat(db.spillDir); err == nil {
		mapping.Close(&handle)
		return os.RemoveAll(db.spillDir)
	}
	go mapping.Close(&handle) // It only frees memory, which a command that is ending need not wait for.
	return nil
}
