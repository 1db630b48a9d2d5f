// Package keys applies what compares rows with each other: key, UNIQUE, retain
// and history.
//
// Rows are written first and judged afterwards, from the draft's own files, and the
// losers are deleted by position. No set of keys is kept in memory: a scan (scan.go)
// deals them into buckets on disk (spool.go), where equal ones meet. So a load with
// no repeats pays only for one look at its key columns. Work that needs whole rows
// is SQL (sql.go), which spills.
package keys

import (
	"context"
	"slices"
	"time"

	"landfall/import/recipe"
	"landfall/import/rules"
	"landfall/lake"
	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/record"
)

// Closed is the source of the rows that history has closed. No file has this id.
const Closed int64 = 0

// Source is a file, or a whole result, that may have rows in the table.
type Source struct {
	rules.Origin
	File record.File // as the record will have it; this package keeps its marks
	Read bool        // by this import
}

// Held reports whether the source's rows exist only in the table.
func (s *Source) Held() bool { return s.File.State != record.Standing }

// Table is a draft that has had this import's rows written to it.
type Table struct {
	Recipe  *recipe.Recipe
	Columns []column.Field // the query's, without those that history adds
	Sources map[int64]*Source
	Base    *lake.Table // nil on a first import
	Draft   *lake.Draft
	Lease   *lake.Lease
	Log     *rules.Log
	Now     time.Time

	Engine  func() (*engine.DB, error)
	Threads int
	TempDir func() string

	FromDatabase bool // so a reject's raw text is JSON
	Redeclared   bool // held rows may not break a new UNIQUE
	Reranked     bool // nor lose their keys under a new key or cursor
	Rekeyed      bool
	HadHistory   bool // Base ends with the columns of history

	// Set by connect.
	db    *engine.DB
	conn  *engine.Conn
	ranks string // a relation of each source, its rank in source order, and a place shared by those with one path

	releases []func()
	result   Result
}

// Result counts the rows of this import that were written and then lost.
type Result struct {
	Superseded, Rejected int64
	Conflicts            bool // some row broke UNIQUE
	Ties                 bool // some row broke duplicate_key
	Forfeits             bool // some retained row broke UNIQUE, so rows that it had superseded may now land
}

// Settle leaves the draft with the rows that a first import would keep, and those
// that retain holds. Under on_error: abort it stops at a broken rule, which is
// then in the log.
func (t *Table) Settle(ctx context.Context) (Result, error) {
	err := t.session(ctx, t.keepHeld, t.forfeitHeld, t.pickWinners, t.enforceUnique)
	return t.result, err
}

// session runs steps, each on all that those before it have written.
func (t *Table) session(ctx context.Context, steps ...func(context.Context) error) error {
	defer func() {
		for _, release := range slices.Backward(t.releases) {
			release()
		}
		t.conn, t.releases = nil, nil
	}()
	for _, step := range steps {
		if err := t.Draft.Flush(); err != nil {
			return err
		}
		if err := step(ctx); err != nil {
			return err
		}
		if err := t.Log.Abort(); err != nil {
			return err
		}
	}
	return t.Draft.Flush()
}

// connect opens the session's connection, unless it has one. Most merges need none.
func (t *Table) connect() (err error) {
	if t.conn != nil {
		return nil
	}
	if t.db, err = t.Engine(); err != nil {
		return err
	}
	if t.conn, err = t.db.Connect(); err != nil {
		return err
	}
	t.releases = append(t.releases, t.conn.Close)
	t.registerRanks()
	return nil
}

func (t *Table) registerRanks() {
	bigint := column.Int64.Type()
	fields := []column.Field{{Name: "source", Type: bigint}, {Name: "rank", Type: bigint}, {Name: "place", Type: bigint}}
	buffers, places := column.NewBuffers(fields), map[string]int64{}
	for id, s := range t.Sources {
		if _, seen := places[s.Path]; !seen {
			places[s.Path] = id
		}
		for i, value := range []int64{id, int64(s.Rank), places[s.Path]} {
			column.Append(buffers[i], value)
		}
	}
	from, release := t.db.RegisterBatch(&engine.BatchReader{Fields: fields, Batch: buffers.Batch(len(t.Sources))})
	t.ranks, t.releases = from, append(t.releases, release)
}

// isSettled reports whether all of table's rows were judged by an earlier import.
func (t *Table) isSettled(table *lake.Table) bool {
	return !t.Redeclared && table.Written().Rows() == 0
}

// fields returns the query's columns of these names.
func (t *Table) fields(names []string) []column.Field {
	fields := make([]column.Field, len(names))
	for i, name := range names {
		fields[i] = t.Columns[column.Index(t.Columns, name)]
	}
	return fields
}

// cursor returns the cursor's column, if there is one.
func (t *Table) cursor() []string {
	if t.Recipe.Cursor == "" {
		return nil
	}
	return []string{t.Recipe.Cursor}
}
