// Package incremental works out how a query's result changes when its tables do.
//
// The rows of every step fall into three parts: kept, removed and added. The old
// rows are kept + removed, and the new rows are kept + added. A rule for each kind
// of step gives its parts from those of its inputs, as SQL, and DuckDB does the
// rest. No rule subtracts, so a step only sees rows that one of the two versions
// really had. rules.go has the rules, and totals.go the one that needs stored state.
package incremental

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"landfall/import/analyze"
	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
)

// ErrCostly means that the changes touch so many rows that computing the whole query is cheaper.
var ErrCostly = errors.New("the changes touch too many rows")

// Change is how a landed table has changed. Its queries have the table's
// columns, and are "" where they would have no rows.
type Change struct {
	Kept, Removed, Added string
	Rows                 int64 // in the new version
	Changed              int64 // removed and added rows together
}

// Delta is how a query's result and its state have changed. Its queries are ""
// where they would have no rows, and work until the connection closes.
type Delta struct {
	Removed, Added string
	RemovedRows    int64
	StateAdded     string
	StateRemoved   string // gives the lake.FileColumn and lake.RowColumn of each row
}

// A Run builds or refreshes one plan. It makes temporary tables on its connection.
// After its first failure it runs nothing more.
type Run struct {
	ctx    context.Context
	conn   *engine.Conn
	plan   *analyze.Plan
	tables int // temporary ones so far
	err    error

	building bool
	changes  []Change
	state    string
	limit    int64
	parts    map[analyze.StepID]parts

	stateAdded, stateRemoved []string
}

// NewRun starts a run on a connection that sees the new version of each table.
func NewRun(ctx context.Context, conn *engine.Conn, plan *analyze.Plan) *Run {
	return &Run{ctx: ctx, conn: conn, plan: plan, parts: map[analyze.StepID]parts{}}
}

// Build returns queries for the whole result, and for the state that Refresh needs,
// which may be "". Of the changes it uses only the tables' sizes.
func (r *Run) Build(tables []Change) (result, state string, err error) {
	r.changes, r.building = tables, true
	result = r.named(r.step(r.plan.Root).current)
	return result, r.stateRows(), r.err
}

// Refresh follows the changes, which stand beside the query's tables. The state
// is a query for the stored rows, with their provenance, or "" if there are none. It fails with ErrCostly
// if some step would have to work on more than limit rows.
func (r *Run) Refresh(changes []Change, state string, limit int64) (Delta, error) {
	r.changes, r.state, r.limit = changes, state, limit
	root := r.step(r.plan.Root)
	delta := Delta{Added: r.named(root.added), StateAdded: r.stateRows(), StateRemoved: parser.UnionAll(r.stateRemoved...)}
	if root.removed != "" {
		net := r.net(r.plan.Columns, r.named(root.removed), delta.Added, false)
		delta.Added, delta.Removed, delta.RemovedRows = net.added(), net.removed(), net.removedRows
	}
	return delta, r.err
}

// named gives a query for rows of the result the names of the result's columns.
func (r *Run) named(query string) string {
	if query == "" {
		return ""
	}
	return fmt.Sprintf("FROM (%s) AS result(%s)", query, analyze.QuotedNames(r.plan.Columns))
}

// name returns an identifier that the query cannot have.
func (r *Run) name(words ...any) string {
	return column.QuoteName(r.plan.Prefix + " " + fmt.Sprint(words...))
}

// store runs a query once, and returns a table of its rows and their number.
func (r *Run) store(query string) (table string, rows int64) {
	r.tables++
	table = r.name("table", r.tables)
	return table, r.number(fmt.Sprintf("CREATE TEMP TABLE %s AS %s", table, query))
}

// number runs a statement whose result is one BIGINT.
func (r *Run) number(sql string) int64 { return r.numbers(sql)[0] }

// numbers runs a statement whose result is a row of one or two BIGINTs.
func (r *Run) numbers(sql string) (n [2]int64) {
	if r.err == nil {
		r.err = r.conn.Each(r.ctx, sql, func(batch column.Batch) error {
			for i, c := range batch.Columns {
				n[i] = column.Values[int64](c)[0]
			}
			return nil
		})
	}
	return n
}

// afford gives up if a step has to work on that many rows.
func (r *Run) afford(rows int64) {
	if rows > r.limit {
		r.err = cmp.Or(r.err, ErrCostly)
	}
}

// limited cuts a query short just past the limit.
func (r *Run) limited(query string) string {
	return query + " LIMIT " + strconv.FormatInt(r.limit+1, 10)
}

// matching returns the condition that expressions equal the columns of a stored table.
func (r *Run) matching(expressions []string, table string, columns []string) string {
	conditions, nullable := []string{"true"}, []string{"false"}
	for _, name := range columns {
		nullable = append(nullable, fmt.Sprintf("(%s = %[1]s) IS NOT TRUE", name))
	}
	// DuckDB skips row groups by their statistics only for a plain equality.
	operator := "="
	if r.number(fmt.Sprintf("SELECT count(*) FROM %s WHERE %s", table, strings.Join(nullable, " OR "))) > 0 {
		operator = "IS NOT DISTINCT FROM"
	}
	for i, name := range columns {
		conditions = append(conditions, fmt.Sprintf("(%s) %s %s.%s", expressions[i], operator, table, name))
	}
	return strings.Join(conditions, " AND ")
}

func mapped[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

func list(items []string) string { return strings.Join(items, ", ") }
