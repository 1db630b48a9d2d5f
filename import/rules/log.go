// Package rules splits rows into accepted and rejected as they stream past.
// A Validator judges the batches of one worker, and a Log takes the violations of all.
package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"landfall/import/recipe"
	"landfall/import/scan"
	"landfall/import/spill"
	"landfall/lake"
	"landfall/lake/bitset"
)

// These are the rules that a reader does not apply itself.
const (
	NotNull      = "not_null"
	Check        = "check"
	Unique       = "unique"
	DuplicateKey = "duplicate_key"
)

// Origin is where rows come from: a source file, or a whole result.
type Origin struct {
	ID       int64  // the source of the lake's spans
	Path     string // "" for a whole result
	Rank     int    // in source order
	Rejected atomic.Int64

	// Unnumbered means that the lines are only those of one run of a query, so a reject shows none.
	Unnumbered bool
	// Trace, if set, returns the source row that a row of a whole result came from, or nil.
	Trace func(line int64) (*Origin, int64, error)

	mu    sync.Mutex
	lines bitset.Set // of the rows that came through a query
}

// Pass notes the lines of rows that a row-wise query did not drop. Under warn,
// only those can be kept.
func (o *Origin) Pass(lines []int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, line := range lines {
		o.lines.Add(line)
	}
}

func (o *Origin) passed(line int64) bool { return o.lines.Has(line) }

// Violation is one rule that one row breaks.
type Violation struct {
	Origin         *Origin
	Line           int64
	Rule, Column   string
	Value, Message string
	Raw            []byte
	Null           bool // The value is NULL.
	Kept           bool // The row lands anyway.
	BeforeQuery    bool // It is about the source's line, and so about every row that the query makes of it.
	ProvisionalRaw bool // The raw text is to be read from the file, if that is still there.

	FileRows int64 // how many rows are lost if it is a whole file that is rejected, and else 0
	// Row is a hash of the row's values by the zero rowhash.Hasher, which tells apart the rows
	// that a query makes of one line. It is 0 before the query, and unless Log.JudgesTwice.
	Row uint64
}

func (v *Violation) asError() *scan.Error {
	problem := scan.Problem{Rule: v.Rule, Line: v.Line, Column: v.Column, Value: v.Value, Raw: string(v.Raw), Message: v.Message}
	return &scan.Error{File: v.Origin.Path, Problem: problem}
}

// clone returns a copy that outlives the batch.
func (v Violation) clone() *Violation {
	v.Raw, v.Value = slices.Clone(v.Raw), strings.Clone(v.Value)
	return &v
}

// Count is how often a rule was broken in a column.
type Count struct {
	Rule, Column string
	Rows         int64
	first        *Violation // in source order
}

// plus adds up two counts of one rule and column. The first may be zero.
func (c Count) plus(other Count) Count {
	if other.Rows += c.Rows; c.first.precedes(other.first.Origin, other.first.Line) {
		other.first = c.first
	}
	return other
}

// Example returns the rule, and where and how it was first broken.
func (c Count) Example() string { return c.first.asError().Error() }

func (c Count) String() string {
	if c.Column == "" {
		return c.Rule
	}
	return c.Rule + " in column " + c.Column
}

type ruleAndColumn struct{ rule, column string }

// Log records the broken rules of one attempt to land a table.
type Log struct {
	recipe   *recipe.Recipe
	files    Files
	rejects  *lake.Draft
	deferred *spill.Sorter
	kinds    kindTable
	progress *atomic.Int64
	rejected atomic.Int64
	first    atomic.Pointer[Violation] // under abort, the earliest in source order so far

	mu     sync.Mutex
	counts map[ruleAndColumn]Count
}

// NewLog returns a log that writes to rejects, and counts rejected rows in progress. It must be closed.
func NewLog(r *recipe.Recipe, files Files, rejects *lake.Draft, space spill.Space, progress *atomic.Int64) *Log {
	space.Workers *= 4 // Each has a writer before the query and one after it, and DuckDB needs room beside them.
	return &Log{
		recipe: r, files: files, rejects: rejects, deferred: spill.NewSorter(space), kinds: kindTable{numbers: map[kind]int{}},
		progress: progress, counts: map[ruleAndColumn]Count{},
	}
}

// Close removes the log's temporary file. Its counts can still be read.
func (l *Log) Close() { l.deferred.Close() }

// JudgesTwice reports whether a row that is kept with a warning may break duplicate_key later.
func (l *Log) JudgesTwice() bool { return l.recipe.OnError == recipe.Warn && l.recipe.Key != nil }

// Counts returns the broken rules, the most often broken first.
func (l *Log) Counts() []Count {
	counts := slices.DeleteFunc(slices.Collect(maps.Values(l.counts)), func(c Count) bool { return c.Rows <= 0 })
	slices.SortFunc(counts, func(a, b Count) int {
		return cmp.Or(cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Rule, b.Rule))
	})
	return counts
}

// Abort returns the error for the earliest broken rule, under on_error: abort.
func (l *Log) Abort() error {
	v := l.first.Load()
	if v == nil {
		return nil
	}
	return fmt.Errorf("%w; mend the source, or set such rows aside with on_error: reject", v.asError())
}

// abortsBy reports whether the import will abort at this line or an earlier one. Workers go on
// until it does, so that the error is the same on any number of threads.
func (l *Log) abortsBy(origin *Origin, line int64) bool { return l.first.Load().precedes(origin, line) }

func (v *Violation) precedes(origin *Origin, line int64) bool {
	return v != nil && cmp.Or(cmp.Compare(v.Origin.Rank, origin.Rank), cmp.Compare(v.Line, line)) <= 0
}

func (l *Log) abortAt(v Violation) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.abortsBy(v.Origin, v.Line) {
		l.first.Store(v.clone())
	}
}

// CountRejected notes rows that are kept out of the table, each counted once
// however many rules it broke.
func (l *Log) CountRejected(origin *Origin, rows int64) error {
	if rows == 0 || l.recipe.OnError == recipe.Abort {
		return nil
	}
	origin.Rejected.Add(rows)
	l.progress.Add(rows)
	if limit := l.recipe.MaxRejects; limit.Hopeless(l.rejected.Add(rows)) {
		return &LimitError{Limit: limit}
	}
	return nil
}
