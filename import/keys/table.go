// Package keys applies what compares rows with each other: key, UNIQUE, retain
// and history. Rows are written first and judged afterwards, by queries over the
// draft's own files, and the losers are deleted by position. So the engine can
// spill, no set of keys is kept on the Go heap, and a first load with no repeats
// pays only for one look at its key columns.
package keys

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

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

	DB           *engine.DB
	WorkerEngine func() (*engine.DB, error) // runs a query on its caller's goroutine
	Threads      int
	TempDir      func() string

	Redeclared bool // held rows may not break a new UNIQUE
	Reranked   bool // nor lose their keys under a new key or cursor
	Rekeyed    bool
	HadHistory bool // Base ends with the columns of history

	conn     *engine.Conn
	releases []func()
	result   Result
}

// Result counts the rows of this import that were written and then lost.
type Result struct {
	Superseded, Rejected int64
	Conflicts            bool // some row broke UNIQUE
}

// Settle leaves the draft with the rows that a first import would keep, and those
// that retain holds. Under on_error: abort it stops at a broken rule, which is
// then in the log.
func (t *Table) Settle(ctx context.Context) (Result, error) {
	err := t.session(ctx, t.keepHeld, t.pickWinners, t.enforceUnique)
	return t.result, err
}

// session runs steps on one connection, where the table `sources` gives each
// source's rank in source order and a place shared by those with one path.
func (t *Table) session(ctx context.Context, steps ...func(context.Context) error) (err error) {
	if t.conn, err = t.DB.Connect(); err != nil {
		return err
	}
	defer func() {
		t.conn.Close()
		for _, release := range t.releases {
			release()
		}
		t.releases = nil
	}()
	if err := t.createSources(ctx); err != nil {
		return err
	}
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

func (t *Table) createSources(ctx context.Context) error {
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
	from, release := t.DB.Register(&engine.BatchReader{Fields: fields, Batch: buffers.Batch(len(t.Sources))})
	defer release()
	return t.conn.Exec(ctx, "CREATE TEMP TABLE sources AS FROM "+from)
}

// rows returns a subquery over some rows of a table, with the columns file, pos,
// source, line and lost, then c0, c1… for the draft's columns, so that no name
// of the user's can collide. Where the table has other columns than the draft,
// lost names one whose value does not survive.
func (t *Table) rows(ctx context.Context, from *lake.Table, s lake.Selection) (string, error) {
	rows, release, err := t.rowsOn(ctx, t.DB, from, s)
	if err == nil {
		t.releases = append(t.releases, release)
	}
	return rows, err
}

func (t *Table) rowsOn(ctx context.Context, db *engine.DB, from *lake.Table, s lake.Selection) (string, func(), error) {
	s.Provenance = true
	query, release, err := t.Lease.Select(ctx, db, from, s)
	if err != nil {
		return "", nil, err
	}
	values, lost := t.project(from.Columns)
	return fmt.Sprintf("(SELECT %s AS file, %s AS pos, %s AS source, %s AS line, %s AS lost, %s FROM (%s))",
		column.QuoteName(lake.FileColumn), column.QuoteName(lake.RowColumn), column.QuoteName(lake.SourceColumn),
		column.QuoteName(lake.LineColumn), lost, values, query), release, nil
}

func isCurrent(source int64) bool { return source != Closed }

// list spells columns for the subqueries of rows, each by a format with one or
// more %[1]s, and joins them.
func (t *Table) list(names []string, format, separator string) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = fmt.Sprintf(format, fmt.Sprint("c", column.Index(t.Columns, name)))
	}
	return strings.Join(parts, separator)
}

// every is list for all of the query's columns, with commas.
func (t *Table) every(format string) string {
	parts := make([]string, len(t.Columns))
	for i := range parts {
		parts[i] = fmt.Sprintf(format, fmt.Sprint("c", i))
	}
	return strings.Join(parts, ", ")
}

// spelled is SQL for a reject's value in these columns.
func (t *Table) spelled(names []string) string {
	return "concat_ws(', ', " + t.list(names, "%s::VARCHAR", ", ") + ")"
}

// spelledRow is SQL for a reject's raw text, where no file can give it.
func (t *Table) spelledRow() string {
	for _, s := range t.Sources {
		if s.Path == "" || s.Held() {
			return "concat_ws(',', " + t.every("coalesce(%[1]s::VARCHAR, '')") + ")"
		}
	}
	return "''"
}

// row is one result row of a query that begins with file, pos, source and line.
type row struct {
	file      *lake.DataFile
	pos, line int64
	source    *Source

	batch column.Batch
	at    int
}

// fresh reports whether this import read the row from the source.
func (r row) fresh() bool { return r.file.New && r.source.Read }

// The accessors count from the column after line.
func (r row) number(i int) int64 { return r.batch.Columns[4+i].(*array.Int64).Value(r.at) }
func (r row) text(i int) string {
	return strings.Clone(r.batch.Columns[4+i].(*array.String).Value(r.at))
}
func (r row) bytes(i int) []byte { return r.batch.Columns[4+i].(*array.Binary).Value(r.at) }
func (r row) null(i int) bool    { return r.batch.Columns[4+i].IsNull(r.at) }

func (t *Table) each(ctx context.Context, table *lake.Table, query string, visit func(row) error) error {
	return t.conn.Each(ctx, query, func(batch column.Batch) error {
		var place [4][]int64
		for i := range place {
			place[i] = column.Values[int64](batch.Columns[i])
		}
		for at := range batch.Rows {
			r := row{file: table.Files[place[0][at]], pos: place[1][at], source: t.Sources[place[2][at]], line: place[3][at], batch: batch, at: at}
			if err := visit(r); err != nil {
				return err
			}
		}
		return nil
	})
}

// reject takes a row that was written out of the count of those that land.
func (t *Table) reject(r row) error {
	if r.fresh() {
		t.result.Rejected++
	}
	return t.Log.CountRejected(&r.source.Origin, 1)
}

func (t *Table) broke(r row, rule string, names []string, value, raw, message string) rules.Break {
	columns := make([]string, len(names))
	for i, name := range names {
		columns[i] = t.Columns[column.Index(t.Columns, name)].Name // as the table spells it
	}
	return rules.Break{
		Origin: &r.source.Origin, Line: r.line, Rule: rule, Column: strings.Join(columns, ", "),
		Value: value, Raw: []byte(raw), ProvisionalRaw: r.source.Path != "", Message: message,
	}
}
