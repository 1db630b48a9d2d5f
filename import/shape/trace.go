package shape

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
)

// An obstacle is why a query is not row-wise, as a clause such as "it uses LIMIT".
type obstacle string

func (o obstacle) Error() string { return string(o) }

const (
	aggregating obstacle = "it aggregates"
	unfamiliar  obstacle = "it uses SQL that is not known to work row by row"
	picking     obstacle = "it picks columns by a computed list or a very wide pattern"
)

// rowExpressions are the classes of expression that see only the current row.
var rowExpressions = []string{
	"", "BETWEEN", "CASE", "CAST", "COLLATE", "COLUMN_REF", "COMPARISON", "CONJUNCTION", "CONSTANT",
	"FUNCTION", "LAMBDA", "OPERATOR", "POSITIONAL_REFERENCE", "STAR", "SUBQUERY", "TYPE",
}

// A tracer follows the path from a query's result down to its one reader. It
// checks that each step works row by row, and makes it pass Origin on.
type tracer struct {
	*analysis
	uses   map[*node]int // by WITH entry
	origin *node         // a reference to Origin
}

// trace edits statement, and returns it as text around its reader, or else why
// it is not row-wise.
func (a *analysis) trace(statement *node) (parts [2]string, why string, err error) {
	t := &tracer{analysis: a, uses: map[*node]int{}}
	parts, err = t.statement(statement)
	if o, ok := errors.AsType[obstacle](err); ok {
		return parts, string(o), nil
	}
	return parts, "", err
}

func (t *tracer) statement(statement *node) (parts [2]string, err error) {
	if uses := t.readerUses(statement); uses == 0 {
		return parts, obstacle("it does not use its reader")
	} else if uses > 1 {
		return parts, obstacle("it reads its files more than once")
	}
	if t.origin, err = t.expression(column.QuoteName(Origin)); err != nil {
		return parts, err
	}
	if err := t.query(statement.get("node")); err != nil {
		return parts, err
	}
	sql, err := t.print(statement)
	if err != nil {
		return parts, err
	}
	tokens := parser.Code(sql)
	for i, token := range tokens {
		if token.Is(placeholder) && i+3 < len(tokens) && tokens[i+1].Is("(") {
			return [2]string{sql[:token.Start], sql[tokens[i+3].End():]}, nil
		}
	}
	return parts, unfamiliar
}

func (t *tracer) expression(sql string) (*node, error) {
	statement, err := t.parse("SELECT " + sql)
	if err != nil {
		return nil, err
	}
	return statement.list("node", "select_list")[0], nil
}

// print returns statement as SQL, having checked that this parses back to it.
func (t *tracer) print(statement *node) (string, error) {
	tree := `{"statements":[` + string(statement.appendJSON(nil)) + `]}`
	answer, err := t.ask("SELECT system.main.json_deserialize_sql(" + column.QuoteText(tree) + ")")
	if _, refused := errors.AsType[*engine.Error](err); refused {
		return "", unfamiliar
	} else if err != nil {
		return "", err
	}
	again, err := t.parse(answer[0][0])
	if err != nil {
		return "", cmp.Or(t.ctx.Err(), error(unfamiliar))
	}
	statement.normalize()
	again.normalize()
	if !bytes.Equal(again.appendJSON(nil), statement.appendJSON(nil)) {
		return "", unfamiliar
	}
	return answer[0][0], nil
}

// readerUses counts, up to 2, how often n scans a reader.
func (t *tracer) readerUses(n *node) int {
	if _, ok := n.reader(); ok {
		return 1
	}
	if n != nil && n.cte != nil {
		if _, known := t.uses[n.cte]; !known {
			t.uses[n.cte] = t.readerUses(n.cte)
		}
		return t.uses[n.cte]
	}
	uses := 0
	for child := range n.children("cte_map") {
		uses += t.readerUses(child)
	}
	return min(uses, 2)
}

func (t *tracer) query(q *node) error {
	switch {
	case q.kind() == "SET_OPERATION_NODE":
		return obstacle("it uses " + strings.TrimSuffix(q.text("setop_type"), "_BY_NAME"))
	case q.kind() != "SELECT_NODE":
		return obstacle("it is recursive")
	case q.has("group_expressions", "group_sets", "having") || q.text("aggregate_handling") != "STANDARD_HANDLING":
		return aggregating
	case t.readerUses(q.get("from_table")) == 0:
		return obstacle("it reads its files in a subquery")
	}
	for _, modifier := range q.list("modifiers") {
		if kind := modifier.kind(); kind != "ORDER_MODIFIER" {
			return obstacle("it uses " + strings.Split(kind, "_")[0])
		}
	}
	if err := t.clauses(q, "from_table"); err != nil {
		return err
	}
	q.fields["modifiers"].items = []*node{}
	selected := q.get("select_list")
	selected.items = append(selected.items, t.origin)
	return nil
}

// clauses traces the FROM clause at n's field from, and then the expressions
// that see its columns.
func (t *tracer) clauses(n *node, from string) error {
	f := frame{tracer: t, joined: n.get(from).kind() == "JOIN"}
	expressions := slices.Collect(n.children("cte_map", from))
	if err := f.table(n.get(from), &expressions); err != nil {
		return err
	}
	for _, e := range expressions {
		if err := f.expressions(e); err != nil {
			return err
		}
	}
	return nil
}

// A frame is one FROM clause on the path.
type frame struct {
	*tracer
	joined  bool
	carrier string // the name of its table that has Origin
}

// table traces the part of n that leads to the reader. It adds the other parts,
// which may refer to that one, to rest.
func (f *frame) table(n *node, rest *[]*node) error {
	if n.kind() == "JOIN" {
		side := "left"
		if f.readerUses(n.get(side)) == 0 {
			side = "right"
		}
		if f.readerUses(n.get(side)) == 0 {
			return obstacle("it reads its files in a subquery")
		}
		if !keepsRowsApart(n, side) {
			return obstacle("it has a join that depends on all of its files' rows")
		}
		*rest = slices.AppendSeq(*rest, n.children(side))
		return f.table(n.get(side), rest)
	}
	if f.carrier = n.name(); f.carrier == "" {
		f.carrier = "unnamed_" // DuckDB numbers these
	}
	_, isReader := n.reader()
	switch {
	case isReader && n.text("with_ordinality") == "WITHOUT_ORDINALITY":
		return nil
	case n.cte != nil:
		return f.query(n.cte.get("value", "query_node"))
	case n.kind() == "SUBQUERY":
		return f.query(n.get("subquery", "node"))
	case n.kind() == "PIVOT" && !n.has("unpivot_names"):
		return obstacle(whyPivots)
	case n.kind() == "PIVOT" && !n.has("column_name_alias"):
		return f.clauses(n, "source") // UNPIVOT passes on the columns that it does not name
	default:
		return unfamiliar
	}
}

// keepsRowsApart reports whether each row of a join comes from one row of that
// side, whatever other rows the side has.
func keepsRowsApart(join *node, side string) bool {
	methods, types := []string{"REGULAR", "NATURAL", "CROSS"}, []string{"INNER", "RIGHT"}
	if side == "left" {
		methods, types = append(methods, "ASOF"), []string{"INNER", "LEFT", "SEMI", "ANTI"}
	}
	return slices.Contains(methods, join.text("ref_type")) && slices.Contains(types, join.text("join_type"))
}

// expressions checks what lies under n, and hides Origin from it.
func (f *frame) expressions(n *node) error {
	if n.isQuery() {
		return f.subquery(n)
	}
	switch called := f.called(n); {
	case n.class() == "WINDOW":
		return obstacle("it uses a window function")
	case called.aggregate:
		return aggregating
	case called.unknown || !slices.Contains(rowExpressions, n.class()):
		return unfamiliar
	case n.class() == "POSITIONAL_REFERENCE" && f.joined:
		return obstacle("it refers to a joined column by position")
	case f.isWholeRow(n):
		return wholeRow(f.carrier)
	}
	for child := range n.children() {
		if err := f.expressions(child); err != nil {
			return err
		}
	}
	if n.class() == "STAR" {
		return f.hideOrigin(n)
	}
	return nil
}

func wholeRow(table string) obstacle {
	return obstacle("it may use the whole row of " + table + " as a value")
}

// subquery checks a query that has no reader, but may refer to the frame's row.
func (f *frame) subquery(q *node) error {
	switch {
	case q.contains(f.isWholeRow):
		return wholeRow(f.carrier)
	case q.contains(f.aggregatesOutward):
		return aggregating
	}
	return nil
}

func (f *frame) isWholeRow(n *node) bool {
	names := n.texts("column_names")
	if path := n.texts("qualified_name", "path"); n.class() == "FUNCTION" && len(path) > 1 {
		names = path[:len(path)-1] // t.f() is f(t)
	}
	if len(names) == 0 || n.class() == "" {
		return false
	}
	last := names[len(names)-1]
	return same(last, f.carrier) || f.carrier == "unnamed_" && strings.HasPrefix(fold(last), f.carrier)
}

// aggregatesOutward reports whether q has an aggregate over nothing but columns
// of an outer query, which SQL computes over that query's rows.
func (f *frame) aggregatesOutward(q *node) bool {
	if q.kind() != "SELECT_NODE" {
		return false
	}
	from := q.get("from_table")
	isColumn := func(n *node) bool { return n.class() == "COLUMN_REF" }
	mayBeInner := func(n *node) bool {
		names := n.texts("column_names")
		return isColumn(n) && from.kind() != "EMPTY" && (len(names) == 1 || !same(names[0], f.carrier))
	}
	return q.get("select_list").contains(func(n *node) bool {
		return f.called(n).aggregate && n.contains(isColumn) && !n.contains(mayBeInner)
	})
}

// hideOrigin keeps a star from expanding to Origin.
func (f *frame) hideOrigin(star *node) error {
	picker := star.get("expr")
	switch relation := star.text("relation_name"); {
	case strings.HasPrefix(fold(relation), "unnamed_"):
		return unfamiliar
	case relation != "" && !same(relation, f.carrier):
	case picker == nil:
		excluded := star.get("exclude_list")
		excluded.items = append(excluded.items, &node{scalar: Origin})
	case picker.class() == "CONSTANT":
		if pattern, err := regexp.Compile(picker.text("literal", "text")); err != nil || pattern.MatchString(Origin) {
			return picking
		}
	case picker.class() == "LAMBDA":
		return f.guardLambda(picker)
	case picker.contains(func(n *node) bool { return n.class() == "STAR" && len(n.list("exclude_list")) == 0 }):
		return picking
	case picker.text("function_name") != "list_value" && picker.text("type") != "ARRAY_CONSTRUCTOR" && !picker.contains(isStar):
		return picking
	}
	return nil
}

func isStar(n *node) bool { return n.class() == "STAR" }

// guardLambda makes the lambda of COLUMNS(lambda c: …) refuse Origin.
func (f *frame) guardLambda(lambda *node) error {
	parameter := lambda.texts("lhs", "column_names")
	if len(parameter) != 1 {
		return picking
	}
	guard, err := f.expression("CASE WHEN " + column.QuoteName(parameter[0]) + " = " + column.QuoteText(Origin) + " THEN false END")
	if err != nil {
		return err
	}
	guard.fields["else_expr"], lambda.fields["expr"] = lambda.get("expr"), guard
	return nil
}
