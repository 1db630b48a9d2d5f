// Package keys applies what compares rows with each other: key, UNIQUE, retain,
// history and delete_when.
//
// Rows are written first and judged afterwards, from the draft's own files, and the
// losers are deleted by position. No set of keys is kept in memory: they are
// partitioned on disk by their hashes, so that equal ones meet. A load with no
// duplicates therefore pays only for one look at its key columns.
//
// An import calls these in turn:
//
//	t := keys.Open(input, env)
//	t.IndexStoredRows  so that a row which is already stored is not written again (reuse.go)
//	t.Writer           for each worker (writer.go)
//	t.Resolve          retained rows, one winner for each key, then UNIQUE
//	t.Finish           net counts and history (changes.go)
package keys

import (
	"context"
	"errors"
	"slices"
	"time"

	"landfall/import/recipe"
	"landfall/import/rules"
	"landfall/lake"
	"landfall/lake/engine"
	"landfall/record"
)

// Closed is the source of the rows that only history keeps. No file has this id.
const Closed int64 = 0

// Source is a file, or a whole result, that may have rows in the table.
type Source struct {
	rules.Origin
	File record.File // This package keeps its marks as the record will have them.
	Read bool        // This import reads it.
}

// Retained reports whether the source's rows exist only in the table.
func (s *Source) Retained() bool { return s.File.State != record.Standing }

// Part is a lake table as it stood, which is nil if there was none, and its next version.
type Part struct {
	Base  *lake.Table
	Draft *lake.Draft
}

// Input describes one attempt to import a table.
type Input struct {
	Recipe     *recipe.Recipe
	Previous   *recipe.Recipe // landed Rows.Base; nil on a first import
	Redeclared bool

	Rows       Part
	Tombstones Part // the winning rows that match delete_when; zero without that option

	Sources map[int64]*Source
	Known   []record.File // the sources as the last import left them
	Ending  []int64       // the sources whose stored rows end with this import

	Distrusted   bool // The stored rows may be wrong or unreadable, so none is reused.
	FromDatabase bool // A reject's raw text is then JSON.
	Log          *rules.Log
	Now          time.Time
}

// Env is what an import may use.
type Env struct {
	Lease   *lake.Lease
	Budget  engine.Budget
	Engines *engine.Engines
}

// A Table takes one attempt's rows through the steps of this package.
type Table struct {
	in     Input
	env    Env
	schema schema
	rows   *draftRows
	sql    *sqlSession

	index    *storedIndex // nil unless IndexStoredRows found that it pays
	rejected rejectedKeys
	previous previousRows // set by Resolve
	pairs    pairs        // what Resolve learned that Finish needs
}

// Open starts on drafts that have no new rows yet. The table must be closed.
func Open(in Input, env Env) *Table {
	s := newSchema(in.Recipe, in.Rows.Draft.Table().Columns)
	rows := newDraftRows(in, env, s)
	return &Table{in: in, env: env, schema: s, rows: rows, sql: &sqlSession{env: env, rows: rows, fromDatabase: in.FromDatabase}}
}

// Close frees what the table holds. It does not discard the drafts.
func (t *Table) Close() {
	t.index.close()
	t.sql.close()
	t.rows.close()
}

// Result is what Resolve found.
type Result struct {
	Superseded, Rejected int64 // rows that this import read, and that then lost
	Tombstones           int64 // those among the superseded that match delete_when and won their key

	Conflicts bool // Some row broke UNIQUE.
	Ties      bool // Some row broke duplicate_key.
	Forfeits  bool // A retained row broke UNIQUE, so rows that it had superseded may now land.
	// Twins says that a row which was rejected on its own has the key and cursor of
	// one that landed. If one of them goes, an increment cannot tell which.
	Twins bool
}

// RowsCompeted reports whether some rows shared a key or broke UNIQUE.
func (r Result) RowsCompeted() bool { return r.Superseded > 0 || r.Ties || r.Conflicts }

// ErrLinesMoved says that a stored row breaks a rule, and that its file must be read again to find the row's line.
var ErrLinesMoved = errors.New("the line of a stored row is not known")

// Resolve leaves the drafts with the rows that a first import would keep, and those
// that retain keeps besides. All writers must be closed. Under on_error: abort it
// stops at a broken rule.
func (t *Table) Resolve(ctx context.Context) (Result, error) {
	in, r := t.in, t.in.Recipe
	t.index.stop(in.Ending)
	v := &verdicts{log: in.Log, rows: t.rows}
	err := t.rows.endSources(ctx, in.Ending)
	if err == nil {
		t.previous, err = keepPrevious(ctx, t.rows, t.sql, in)
	}
	if err == nil && r.Key != nil && r.Rules.Uniques != nil && r.OnError == recipe.Reject {
		err = forfeitRetained(ctx, t.rows, t.sql, v, in)
	}
	if err == nil && r.Key != nil {
		t.pairs, err = pickWinners(ctx, t.rows, t.sql, v, in)
	}
	if err == nil && r.ValidFrom != "" {
		err = dateVersions(ctx, t.rows, t.previous, in)
	}
	if err == nil && r.Rules.Uniques != nil {
		err = enforceUnique(ctx, t.rows, t.sql, v, in)
	}
	if err == nil {
		v.Twins, err = t.rejected.haveTwins(ctx, t.rows)
	}
	return v.Result, err
}

// newKey reports whether rows are told apart by other columns than before.
func (in Input) newKey() bool {
	return in.Recipe.NewKey(in.Previous) || in.Recipe.NewClock(in.Previous)
}

func (in Input) hadHistory() bool { return in.Previous != nil && in.Previous.History }

// comparable reports whether the stored rows can be compared with the new ones, key by key.
func (in Input) comparable() bool {
	return in.Recipe.Key != nil && in.Rows.Draft.Continues() && !in.Distrusted && !in.newKey() && in.hadHistory() == in.Recipe.History
}

// linesMustHold reports whether a stored row is reused only for a row on the same line. That is so
// if it may break UNIQUE later, when its file may be gone or the row may have been copied.
func (in Input) linesMustHold() bool {
	r := in.Recipe
	return r.Rules.Uniques != nil && (r.Retain && !in.FromDatabase || r.ValidFrom != "")
}

// among returns a test for whether a number is one of these.
func among[T int | int64](ids []T) func(T) bool {
	sorted := slices.Sorted(slices.Values(ids))
	return func(id T) bool {
		_, found := slices.BinarySearch(sorted, id)
		return found
	}
}
