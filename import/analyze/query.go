package analyze

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
)

// Reader is a reader call.
type Reader struct {
	Columns []column.Field
	// From returns a table of its rows to place after FROM. With inOrder they come on
	// one thread, in source order. A provenance other than "" names a last BIGINT
	// column that tells where each row is from.
	From func(inOrder bool, provenance string) string
}

// Input is a landed table that a query reads.
type Input struct {
	Columns []column.Field
	Key     []string // columns in which no two rows agree, if any are known
}

// Binding is a query, and what it reads.
type Binding struct {
	Text    string
	Calls   []parser.ReaderCall
	Readers []Reader // beside Calls
	Tables  []Input  // beside Analysis.Tables

	Sorted     bool // the result must come in a defined order
	Provenance bool // the result should tell which source row each row is from
}

// Query is a recipe's query, rewritten to give the same rows however the engine
// divides the work. Floating-point sums are exact, and each step that depends on
// the order of its rows sorts them. docs/refresh.md defines that order.
type Query struct {
	SQL string
	// Serial means that the order could not be written out. The query must then run
	// on one thread, over tables that are sorted by their SortColumns.
	Serial bool
	// Provenance means that SQL has one more column, which is NULL for a row that comes from no one source row.
	Provenance bool

	binder  *binder
	written string // the query as the user wrote it, but for its readers
	tree    *node  // without the exact sums; nil if the query could not be edited
}

// A binder edits a query on a connection that sees the query's inputs.
type binder struct {
	editor
	Binding
	analysis  Analysis
	scans     []string            // by the number of their placeholder; the readers come first
	described map[string][]Column // by query
	prefix    string              // of hidden names
	names     int                 // how many hidden names there are
}

// Deterministic rewrites a query that is known to bind on conn.
func (s Analysis) Deterministic(ctx context.Context, conn *engine.Conn, binding Binding) (*Query, error) {
	b := s.newBinder(ctx, conn, binding)
	written, _ := Rewrite(b.Text, b.Calls, placeholders(len(b.Calls)))
	plain := &Query{SQL: b.withReaders(written), binder: b}
	plain.written = plain.SQL
	hasSums := slices.ContainsFunc(s.Aggregates, func(name string) bool {
		return includes(sums, name) || includes(averages, name) || moments[name] != ""
	})
	if !s.OrderMatters && !hasSums && !s.UsesMacros && !b.Sorted && !b.Provenance {
		b.attempt(func() { plain.tree = b.parseQuery(written) })
		return plain, ctx.Err()
	}

	for _, provenance := range slices.Compact([]bool{b.Provenance, false}) {
		q := &Query{binder: b, written: plain.SQL}
		ordered := b.attempt(func() {
			if q.tree = b.parseQuery(written); b.err != nil || !provenance && b.streams(q.tree) {
				b.fail(unfamiliar)
				return
			}
			q.Provenance = b.orderRows(q.tree, provenance)
			q.SQL = b.result(q.tree, plain.SQL, q.Provenance)
		})
		if ordered {
			return q, nil
		}
	}
	if !s.OrderMatters && !s.UsesMacros && !b.Sorted && b.attempt(func() { plain.SQL = b.withReaders(b.withSteadyPivots(written)) }) {
		return plain, nil
	}
	for i, r := range b.Readers {
		b.scans[i] = r.From(true, "")
	}
	q := &Query{Serial: true, binder: b}
	if !b.attempt(func() { q.SQL = b.result(b.parseQuery(written), plain.written, false) }) {
		q.SQL = b.withReaders(written)
	}
	return q, ctx.Err()
}

func (s Analysis) newBinder(ctx context.Context, conn *engine.Conn, binding Binding) *binder {
	b := &binder{Binding: binding, analysis: s, described: map[string][]Column{}}
	b.editor = editor{analyzer: &analyzer{ctx: ctx, conn: conn}, templates: map[string]*node{}}
	var columns [][]column.Field
	for _, r := range b.Readers {
		columns, b.scans = append(columns, r.Columns), append(b.scans, r.From(false, ""))
	}
	for _, t := range b.Tables {
		columns = append(columns, t.Columns)
	}
	b.prefix = HiddenName(b.Text, columns...)
	if !s.UsesMacros { // Listing DuckDB's functions is slow, and the analysis has done it once.
		b.functions, b.onlyAggregates = map[string]*function{}, true
		for _, name := range s.Aggregates {
			b.functions[name] = &function{aggregate: true}
		}
	}
	return b
}

// result prints an edited query, and checks that it still has the columns of the written one. It
// names them, since an edit changes the names that DuckDB makes up for expressions.
func (b *binder) result(tree *node, written string, provenance bool) string {
	columns := b.describe(written)
	sql := fmt.Sprintf("FROM (%s) AS result(%s)", b.exactSQL(tree), QuotedNames(columns))
	if provenance {
		columns = append(slices.Clip(columns), Column{Type: "BIGINT"})
	}
	if !slices.EqualFunc(b.describe(sql), columns, func(x, y Column) bool { return x.Type == y.Type }) {
		b.fail(unfamiliar)
	}
	return sql
}

// exactSQL prints a query to be run.
func (b *binder) exactSQL(q *node) string { return b.withReaders(b.sql(b.withExactSums(q))) }

// parseQuery returns a tree in which every aggregate is a plain call.
func (b *binder) parseQuery(sql string) *node {
	statement, err := b.parse(sql)
	if err == nil {
		err = (&inspector{analyzer: b.analyzer}).visit(statement.get("node"), nil)
	}
	if err != nil {
		b.fail(err)
		return nil
	}
	statement.walk(func(n *node) bool {
		if n != statement.get("node") {
			b.keepNames(n.list("select_list"))
		}
		b.simplifyCall(n)
		return true
	})
	return statement.get("node")
}

// keepNames makes an alias of the name that DuckDB makes up for each item that may be
// edited, since an outer query can turn names into values, as UNPIVOT does.
func (b *binder) keepNames(items []*node) {
	for _, item := range items {
		if item.text("alias") == "" && !item.contains(isStar) && item.contains(b.combinesRows) {
			item.fields["alias"] = textNode(b.fragment(item))
		}
	}
}

// simplifyCall expands an aggregate macro, and respells x.f() and mode() WITHIN GROUP.
func (b *binder) simplifyCall(n *node) {
	f := b.called(n)
	if !f.aggregate {
		return
	}
	arguments := n.arguments()
	if path := n.texts("qualified_name", "path"); len(path) > 1 && !includes([]string{"main", "system", "pg_catalog"}, path[0]) {
		arguments = slices.Insert(arguments, 0, reference(path[:len(path)-1]...))
		*n = *n.calling(n.function(), arguments...)
	}
	if orders := n.list("order_bys", "orders"); n.function() == "mode" && len(arguments) == 0 && len(orders) == 1 {
		*n = *n.calling("mode", orders[0].get("expression").clone())
	}
	if !f.macro {
		return
	}
	body := b.expression(f.definition)
	body.walk(func(e *node) bool {
		at := slices.Index(f.parameters, strings.Join(e.texts("column_names"), "."))
		if at >= 0 && at < len(arguments) {
			*e = *arguments[at].clone()
		}
		return at < 0
	})
	if slices.ContainsFunc(n.list("arguments"), func(argument *node) bool { return argument.text("name") != "" }) {
		b.fail(unfamiliar)
	}
	*n = *body.aliased(n.text("alias"))
	b.simplifyCall(n)
}

// streams reports whether a query passes its one reader's rows along one by one.
// On one thread they then keep their order without being sorted.
func (b *binder) streams(q *node) bool {
	return len(b.Calls) == 1 && len(b.analysis.Tables) == 0 && !q.contains(func(n *node) bool {
		if n.class() == "WINDOW" {
			return n.function() != "row_number" || n.has("partitions", "orders", "arg_orders")
		}
		return b.called(n).aggregate || n.class() == "SUBQUERY" || n.isQuery() && (n.kind() != "SELECT_NODE" || groups(n)) ||
			includes([]string{"JOIN", "PIVOT", "DISTINCT_MODIFIER"}, n.kind()) || n.kind() == "ORDER_MODIFIER" && n.has("orders")
	})
}

// withReaders replaces the placeholders in sql.
func (b *binder) withReaders(sql string) string {
	if len(b.scans) == 0 {
		return sql
	}
	var edits []parser.Replacement
	tokens := parser.Code(sql)
	for i, t := range tokens {
		if t.Is(placeholder) && i+3 < len(tokens) && tokens[i+1].Is("(") {
			number, _ := strconv.Atoi(tokens[i+2].Text)
			edits = append(edits, replaceSpan(t.Start, tokens[i+3].End(), b.scans[number]))
		}
	}
	sql, _ = parser.Replace(sql, edits)
	return sql
}

// Column is a column of a query's result, with its type as DuckDB spells it.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func (b *binder) describe(sql string) (columns []Column) {
	if b.err != nil {
		return nil
	}
	if known, ok := b.described[sql]; ok {
		return known
	}
	rows, err := b.ask("SELECT column_name, column_type FROM (DESCRIBE FROM (" + strings.TrimRight(sql, "; \t\r\n") + "\n))")
	b.fail(err)
	for _, row := range rows {
		columns = append(columns, Column{row[0], row[1]})
	}
	if err == nil {
		b.described[sql] = columns
	}
	return columns
}

// columnsOf returns the columns of a table or join, which may use these WITH entries.
func (b *binder) columnsOf(table *node, ctes scope) []Column {
	if table.kind() == "BASE_TABLE" && table.cte == nil && !table.has("column_name_alias") {
		return describeFields(b.Tables[table.table].Columns)
	}
	q := b.query("FROM _0", table).with("cte_map", objectNode("map", listNode(ctes...)))
	if b.err != nil {
		return nil
	}
	sql, err := b.printUnchecked(statementOf(q)) // It is only described, never run.
	b.fail(err)
	return b.describe(b.withReaders(sql))
}

func describeFields(fields []column.Field) []Column {
	return mapped(fields, func(f column.Field) Column { return Column{f.Name, f.Type.String()} })
}

// attempt runs f and reports whether it succeeded. Its failure is then forgotten.
func (b *binder) attempt(f func()) bool {
	if b.err != nil {
		return false
	}
	f()
	ok := b.err == nil
	if b.ctx.Err() == nil {
		b.err = nil
	}
	return ok
}

func namesOf(columns []Column) []string {
	return mapped(columns, func(c Column) string { return c.Name })
}

// QuotedNames returns the names of columns as a list in SQL.
func QuotedNames(columns []Column) string {
	return strings.Join(mapped(namesOf(columns), column.QuoteName), ", ")
}

// obstacleOf returns why a rewrite gave up, as a clause.
func obstacleOf(err error) string {
	if o, ok := errors.AsType[obstacle](err); ok && o != unfamiliar {
		return string(o)
	}
	return "it uses SQL that Landfall cannot take apart"
}
