package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/import/analyze"
	"landfall/lake"
	"landfall/lake/cleanup"
	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
)

// A transform is one run of a recipe's query, on an engine that sees its readers and tables.
type transform struct {
	ctx      context.Context
	job      Job
	calls    []parser.ReaderCall
	scans    []*auditedScan // beside calls
	out      *Output
	releases *cleanup.Stack

	db     *engine.DB
	conn   *engine.Conn
	tracer *resultTracer // nil unless the result has a last column of provenance
}

// connect moves the transform to an engine, and returns the columns of the query's result.
func (t *transform) connect(open func() (*engine.DB, error)) (result []column.Field, err error) {
	if t.db, err = open(); err != nil {
		return nil, err
	}
	if err := AttachInputs(t.ctx, t.job, t.db, t.releases); err != nil {
		return nil, err
	}
	if t.conn, err = Connect(t.ctx, t.db, t.job.Name.Dataset); err != nil {
		return nil, err
	}
	t.releases.Add(t.conn.Close)
	from := make([]string, len(t.scans))
	for i, s := range t.scans {
		from[i] = t.register(engineReader{scan: s})
	}
	sql, original := analyze.Rewrite(t.job.Recipe.Query, t.calls, from)
	result, err = t.conn.Describe(t.ctx, sql)
	if refusal, ok := errors.AsType[*engine.Error](err); ok && refusal.Offset >= 0 {
		offset := original(refusal.Offset)
		err = parser.Errorf(parser.Invalid, "%w", refusal).At(offset).WithHint(valuelessHint(t.job.Recipe.Query, t.scans, refusal.Message, offset))
	}
	return result, err
}

func (t *transform) register(r engineReader) string {
	from, release := t.db.Register(r, engine.Scan{Ordered: r.ordered || r.shared})
	t.releases.Add(release)
	return from
}

// selectIfAny returns a query for a table's rows, or "" if it has none.
func (t *transform) selectIfAny(table *lake.Table, s lake.Selection) (string, error) {
	if table.Rows() == 0 {
		return "", nil
	}
	return t.selectRows(table, s)
}

func (t *transform) selectRows(table *lake.Table, s lake.Selection) (string, error) {
	query, release, err := t.job.Env.Lease.Select(t.ctx, t.db, table, s)
	if err == nil {
		t.releases.Add(release)
	}
	return query, err
}

// Deterministic rewrites a query so that its result depends only on the rows that
// it reads. The connection must see the job's inputs. If the query is Serial, it
// must run on that connection, which must belong to an engine with one thread.
func Deterministic(ctx context.Context, job Job, conn *engine.Conn, binding analyze.Binding) (*analyze.Query, error) {
	for _, in := range job.Inputs {
		binding.Tables = append(binding.Tables, analyze.Input{Columns: in.Rows.Columns, Key: in.Key})
	}
	return job.Analysis.Deterministic(ctx, conn, binding)
}

// SortInputs replaces the views of AttachInputs by sorted copies, which only conn
// sees. Neither their order nor their statistics depend on how a table is stored.
func SortInputs(ctx context.Context, job Job, conn *engine.Conn, query string) error {
	var copies, views []string
	for i, in := range job.Inputs {
		view := column.QuoteName(in.As.Dataset) + "." + column.QuoteName(in.As.Name)
		sorted := column.QuoteName(fmt.Sprint(analyze.HiddenName(query), " sorted ", i))
		var names []string
		for _, f := range job.Analysis.SortColumns(query, in.Rows.Columns) {
			names = append(names, column.QuoteName(f.Name))
		}
		copies = append(copies, fmt.Sprintf("CREATE OR REPLACE TEMP TABLE %s AS SELECT %s FROM %s ORDER BY ALL;", sorted, strings.Join(names, ", "), view))
		views = append(views, fmt.Sprintf("CREATE OR REPLACE VIEW %s AS FROM temp.main.%s;", view, sorted))
	}
	if len(copies) == 0 {
		return nil
	}
	return conn.Exec(ctx, strings.Join(slices.Concat(copies, views), ""))
}

// valuelessHint explains a refusal of text at an offset in the query, by the nearest
// column that is text only for lack of values.
func valuelessHint(query string, scans []*auditedScan, refusal string, offset int) (hint string) {
	distance := func(t parser.Token) int { return max(t.Start-offset, offset-t.End()) }
	tokens := parser.Code(query)
	slices.SortStableFunc(tokens, func(x, y parser.Token) int { return distance(x) - distance(y) })
	var open []column.Field
	for _, s := range scans {
		for _, c := range s.reader.Scan.Layout().Columns {
			if c.Open && !c.Declared && strings.Contains(refusal, "VARCHAR") {
				open = append(open, column.Field{Name: c.Name})
			}
		}
	}
	for _, t := range tokens {
		if at := column.Index(open, t.Value()); at >= 0 && t.IsName() {
			return fmt.Sprintf("the column %s has no values yet, so it is text; give it a type, as in types = {%s: 'BIGINT'}", open[at].Name, column.QuoteText(open[at].Name))
		}
	}
	return ""
}
