package analyze

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"landfall/lake/column"
	"landfall/lake/engine"
)

// A splitter divides a grouping SELECT into Totals, and a SELECT over those.
type splitter struct {
	resolver
	totals   *Totals
	keys     []string // the identity of each of totals.Keys
	measures []string // the identity of each of totals.Measures
	input    []*node  // the select list of totals.Input
}

// splitTotals returns a query over a new Totals step that is equal to q, or nil
// if q does not group, or has an aggregate whose values do not add up.
func (d *decomposer) splitTotals(q *node) (rest *node) {
	if !d.isGrouped(q) || len(q.list("group_sets")) > 1 || !d.varies(q.get("from_table")) {
		return nil
	}
	var s splitter
	var input *node
	alias := d.hiddenName()
	ok := d.attempt(func() {
		s = splitter{resolver: d.resolver(q, nil), totals: &Totals{}}
		s.measure(CountRows, nil, "BIGINT")
		for _, key := range s.groupKeys() {
			s.addKey(key)
		}
		columns := d.columnsOf(d.subquery(q, ""), nil)
		rest = s.rest(namesOf(columns))
		if len(s.input) == 0 {
			s.input = []*node{d.expression("1")}
		}
		input = s.over(s.input)
		rest = rest.with("from_table", s.standIn(input, alias))
		if !slices.Equal(d.columnsOf(d.subquery(rest, ""), nil), columns) {
			d.fail(unfamiliar)
		}
	})
	if !ok {
		return nil
	}
	s.totals.Input = d.step(input)
	if d.totals[alias] = d.plan.add(Step{Totals: s.totals}); len(d.totals) == 1 && d.scansReaderOnce {
		d.traceInput(d.totals[alias], input)
	}
	return rest
}

// traceInput notes totals whose input is row-wise over the reader, so that they can be kept by file.
func (d *decomposer) traceInput(totals StepID, input *node) {
	var byRow Analysis
	if d.fail(d.trace(statementOf(d.withExactSums(input)), &byRow)); byRow.Why == "" {
		d.plan.OverReader, d.plan.ByRow = totals, byRow
	}
}

func (s *splitter) addKey(key *node) {
	if key.contains(func(n *node) bool { return isUnnest(n) || isStar(n) }) {
		s.fail(unfamiliar)
	}
	if identity := s.identity(key); !slices.Contains(s.keys, identity) {
		name := s.hiddenName()
		s.keys, s.totals.Keys = append(s.keys, identity), append(s.totals.Keys, Column{Name: name})
		s.input = append(s.input, key.aliased(name))
	}
}

// standIn returns a table with the columns of the totals, having checked that the lake can store them.
func (s *splitter) standIn(input *node, alias string) *node {
	for _, c := range s.columnsOf(s.subquery(input, ""), nil) {
		if at := slices.IndexFunc(s.totals.Keys, func(key Column) bool { return key.Name == c.Name }); at >= 0 {
			s.totals.Keys[at] = c
		}
	}
	var items []string
	for _, c := range slices.Concat(s.totals.Keys, mapped(s.totals.Measures, func(m Measure) Column { return m.Column })) {
		if items = append(items, fmt.Sprintf("NULL::%s AS %s", c.Type, column.QuoteName(c.Name))); strings.Contains(c.Type, "INTERVAL") {
			s.fail(unfamiliar) // the lake cannot store every interval
		}
	}
	sql := "SELECT " + strings.Join(items, ", ")
	if s.err == nil {
		_, err := s.conn.Describe(s.ctx, sql)
		s.fail(err)
	}
	return s.subquery(s.query(sql), alias)
}

// rest returns the SELECT with its keys and aggregates replaced by columns of the totals.
func (s *splitter) rest(names []string) *node {
	rest := s.q.with("select_list", listNode(s.items()...)).with("from_table", nil).with("where_clause", nil).
		with("group_expressions", listNode()).with("group_sets", listNode()).with("aggregate_handling", textNode("STANDARD_HANDLING")).clone()
	items := rest.list("select_list")
	if len(items) != len(names) {
		s.fail(unfamiliar)
		return rest
	}
	// A bare name in ORDER BY or DISTINCT ON means a result column first.
	targets := slices.Concat(rest.modifier("DISTINCT").list("distinct_on_targets"),
		mapped(rest.modifier("ORDER").list("orders"), expressionOf))
	rest.walk(func(n *node) bool {
		if slices.Contains(targets, n) && (includes(names, bareName(n)) || isAll(n)) {
			return false
		}
		return n == rest || s.replace(n)
	})
	for i, item := range items {
		item.fields["alias"] = textNode(names[i])
	}
	return rest.with("where_clause", rest.get("having")).with("having", nil)
}

// replace replaces a key or an aggregate, and reports whether to look below n instead.
func (s *splitter) replace(n *node) bool {
	if n.class() == "" || n.class() == "CONSTANT" || n.class() == "TYPE" {
		return n.class() == ""
	}
	switch key := s.keyOf(n); {
	case key >= 0:
		*n = *reference(s.totals.Keys[key].Name).aliased(n.text("alias"))
	case s.isAggregate(n):
		*n = *s.finished(n).aliased(n.text("alias"))
	case n.class() == "SUBQUERY":
		s.columnsOf(s.subquery(n.get("subquery", "node"), ""), nil) // it must not refer to the groups
		if n.has("child") {
			n.get("child").walk(s.replace)
		}
	case isColumn(n) && slices.ContainsFunc(s.input[:len(s.keys)], func(key *node) bool { return key.contains(n.isNamesake) }):
		s.fail(unfamiliar) // it may be part of a key that is spelled otherwise
	case n.class() == "LAMBDA" || n.class() == "POSITIONAL_REFERENCE" || isStar(n):
		s.fail(unfamiliar)
	default:
		return true
	}
	return false
}

// keyOf returns which key an expression is, or -1.
func (s *splitter) keyOf(n *node) int {
	if at := slices.Index(s.keys, s.identity(s.resolve(n))); at >= 0 {
		return at
	}
	// In a valid query, a and t.a are one column.
	isOfTable := func(n *node) bool {
		table, _, ok := columnReference(n)
		return ok && slices.ContainsFunc(leaves(s.q.get("from_table")), func(t *node) bool { return table != "" && same(t.name(), table) })
	}
	return slices.IndexFunc(s.input[:len(s.keys)], func(key *node) bool {
		return n.isNamesake(key) && (bareName(n) != "" && isOfTable(key) || bareName(key) != "" && isOfTable(n))
	})
}

// isNamesake reports whether two expressions are columns of one name, whatever their tables.
func (n *node) isNamesake(other *node) bool {
	return isColumn(n) && isColumn(other) && same(itemName(n.aliased("")), itemName(other.aliased("")))
}

// finished returns an aggregate's value, as an expression over measures.
func (s *splitter) finished(call *node) *node {
	name, arguments := call.function(), mapped(call.arguments(), s.resolve)
	if len(arguments) == 0 && !call.has("filter") && (name == "count_star" || name == "count") {
		return reference(s.totals.Measures[0].Name)
	} else if len(arguments) == 0 {
		arguments = []*node{s.expression("1")}
	}
	x := arguments[0]
	if len(arguments) > 1 || call.flag("distinct") || call.flag("export_state") || call.contains(isStar) {
		s.fail(unfamiliar)
	}
	switch {
	case includes([]string{"bool_and", "bool_or", "count_if", "countif"}, name):
		x = s.expression("CAST(_0 AS BOOLEAN)", x)
	case includes(floatOnly, name):
		x = s.expression("CAST(_0 AS DOUBLE)", x)
	}
	if filter := call.get("filter"); filter != nil {
		x = s.expression("CASE WHEN _0 THEN _1 END", s.resolve(filter), x)
	}
	switch {
	case name == "count" || name == "count_star":
		return s.measure(Count, x, "BIGINT")
	case name == "min" || name == "bool_and":
		return s.measure(Min, x, s.typeOf(x))
	case name == "max" || name == "bool_or":
		return s.measure(Max, x, s.typeOf(x))
	case !isSum(call) && name != "count_if" && name != "countif":
		s.fail(unfamiliar)
		return call
	}
	kind, sumType := Sum, s.typeOf(s.expression("sum(_0)", x))
	if sumType == "DOUBLE" {
		kind = FloatSum
	}
	sum, count := s.measure(kind, x, sumType), s.measure(Count, x, "BIGINT")
	value := "_0"
	if includes(averages, name) {
		value = s.average(kind, x)
	}
	return s.expression("CASE WHEN _1 > 0 THEN "+value+" END", sum, count)
}

// average returns the quotient of the sum _0 and the count _1 of x, rounded as the aggregate would.
func (s *splitter) average(kind MeasureKind, x *node) string {
	if kind == FloatSum {
		return "_0 / _1"
	}
	switch argument := s.typeOf(x); {
	case includes([]string{"TINYINT", "UTINYINT", "SMALLINT"}, argument):
		return "_0 / _1"
	case narrowDecimal.MatchString(argument):
		s.fail(unfamiliar)
	}
	return engine.Mean + "(_0, _1)"
}

// narrowDecimal matches the decimals of 16 bits, whose averages DuckDB rounds in a way of their own.
var narrowDecimal = regexp.MustCompile(`^DECIMAL\([1-4],`)

func (s *splitter) typeOf(expression *node) string {
	if columns := s.columnsOf(s.subquery(s.selecting(s.q.get("from_table"), expression), ""), nil); len(columns) == 1 {
		return columns[0].Type
	}
	s.fail(unfamiliar)
	return ""
}

// measure returns the column of a measure, which it adds if it is new.
func (s *splitter) measure(kind MeasureKind, x *node, resultType string) *node {
	identity := fmt.Sprint(kind, s.identity(x))
	at := slices.Index(s.measures, identity)
	if at < 0 {
		m := Measure{Column{s.hiddenName(), resultType}, kind}
		at, s.measures, s.totals.Measures = len(s.measures), append(s.measures, identity), append(s.totals.Measures, m)
		if x != nil {
			s.input = append(s.input, x.aliased(m.Name))
		}
	}
	return reference(s.totals.Measures[at].Name)
}
