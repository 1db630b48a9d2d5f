package analyze

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"landfall/lake/column"
)

// A sortKey is an entry of an ORDER BY.
type sortKey = *node

func ascending(expression *node) sortKey {
	return objectNode("type", textNode("ORDER_DEFAULT")).with("null_order", textNode("ORDER_DEFAULT")).with("expression", expression)
}

// An orderer works out the order of the rows that each step of a query sees. A
// subquery hands its order on in hidden columns, where its own do not tell it.
// The edits wait until all is worked out, so that the query binds meanwhile.
type orderer struct {
	*binder
	scopes  map[*node]scope     // of each query, with its own WITH entries
	queries []*node             // the keys of scopes
	orders  map[*node][]sortKey // by query or table, over the names of its columns
	places  map[*node]string    // by query or table, the hidden column of provenance
	hidden  map[*node][]string  // by query or table

	edits     []func()
	additions []func()          // of hidden columns, which copy expressions and so follow the edits
	extras    map[*node][]*node // by branch of a union, the hidden columns to select from it
}

// orderRows edits a query so that no step of it depends on the order in which rows
// arrive. If asked to, it adds a last column of provenance, and reports whether it could.
func (b *binder) orderRows(root *node, provenance bool) bool {
	o := &orderer{
		binder: b, scopes: map[*node]scope{}, orders: map[*node][]sortKey{}, places: map[*node]string{},
		hidden: map[*node][]string{}, extras: map[*node][]*node{},
	}
	if (b.Sorted || provenance) && root.kind() != "SELECT_NODE" {
		o.wrap(root)
	}
	root.walkScopes(nil, o.findQuery)
	for _, q := range o.queries {
		if q.kind() == "SELECT_NODE" {
			o.breakTies(q, b.Sorted && q == root)
		}
	}
	provenance = provenance && o.queryPlace(root) != ""
	for _, q := range o.queries {
		o.hideFromStars(q)
	}
	for _, edit := range slices.Concat(o.edits, o.additions) {
		if o.err == nil {
			edit()
		}
	}
	return provenance
}

func (o *orderer) later(edit func()) { o.edits = append(o.edits, edit) }

// wrap moves the ORDER BY and LIMIT of a set operation to a SELECT around it.
func (o *orderer) wrap(q *node) {
	inner := o.subquery(q.with("modifiers", listNode()).with("cte_map", objectNode("map", listNode())), "")
	*q = *o.query("FROM t").with("from_table", inner).with("modifiers", q.get("modifiers")).with("cte_map", q.get("cte_map"))
}

func (o *orderer) findQuery(n *node, ctes scope) {
	if n.isQuery() && n.kind() != "SELECT_NODE" && n.has("modifiers") {
		o.wrap(n)
	}
	if n.has("sample") || n.kind() == "SHOW_REF" || n.kind() == "JOIN" && !includes([]string{"REGULAR", "NATURAL", "CROSS"}, n.text("ref_type")) ||
		n.kind() == "PIVOT" && n.get("aggregates").contains(func(n *node) bool { return o.isAggregate(n) && !includes(orderless, n.function()) }) {
		o.fail(unfamiliar)
	}
	if n.isQuery() {
		o.scopes[n], o.queries = ctes, append(o.queries, n)
	}
}

// queryOf returns the query behind a table, if it is a subquery or a WITH entry.
func queryOf(table *node) *node {
	if table.cte != nil {
		return table.cte.get("value", "query_node")
	}
	return table.get("subquery", "node")
}

func (o *orderer) resultNames(q *node) []string {
	return namesOf(o.columnsOf(o.subquery(q.with("cte_map", objectNode("map", listNode())), ""), o.scopes[q]))
}

// fromOrder returns the order of the rows of a SELECT's FROM clause.
func (o *orderer) fromOrder(q *node) (order []sortKey) {
	for _, table := range leaves(q.get("from_table")) {
		if _, known := o.orders[table]; !known && o.err == nil {
			o.giveName(table)
			o.orders[table] = o.tableOrder(table, o.scopes[q])
		}
		for _, key := range o.orders[table] {
			order = append(order, key.with("expression", reference(table.name(), bareName(key.get("expression")))))
		}
	}
	return order
}

func byNames(names []string) (order []sortKey) {
	for _, name := range names {
		order = append(order, ascending(reference(name)))
	}
	return order
}

func (o *orderer) tableOrder(table *node, ctes scope) []sortKey {
	if q := queryOf(table); q != nil {
		order := slices.Clone(o.queryOrder(q))
		if !table.has("column_name_alias") && !table.cte.get("value").has("aliases") {
			return order
		}
		inner, outer := o.resultNames(q), namesOf(o.columnsOf(table, ctes))
		for i, key := range order {
			if at := slices.Index(inner, bareName(key.get("expression"))); at >= 0 && at < len(outer) {
				order[i] = key.with("expression", reference(outer[at]))
			}
		}
		return order
	}
	if table.kind() == "BASE_TABLE" && table.cte == nil {
		return o.landedOrder(table)
	}

	_, isReader := table.reader()
	switch aliases := table.texts("column_name_alias"); {
	case table.kind() != "TABLE_FUNCTION" && table.kind() != "EXPRESSION_LIST":
		o.fail(unfamiliar)
	case table.text("with_ordinality") != "WITH_ORDINALITY":
		return byNames([]string{o.addToTable(table)})
	case isReader || len(aliases) > 2 || len(aliases) == 2 && table.get("function").function() == "json_each":
		o.fail(unfamiliar)
	case len(aliases) == 2:
		return byNames(aliases[1:])
	}
	return byNames([]string{"ordinality"})
}

// landedOrder sorts a landed table by its values. Columns after its key cannot matter.
func (o *orderer) landedOrder(table *node) []sortKey {
	input, aliases := o.Tables[table.table], table.texts("column_name_alias")
	var names, seen []string
	for i, f := range o.analysis.SortColumns(o.Text, input.Columns) {
		if names, seen = append(names, f.Name), append(seen, f.Name); i < len(aliases) {
			names[i] = aliases[i] // with aliases, every column is a sort column
		}
		if len(input.Key) > 0 && !slices.ContainsFunc(input.Key, func(name string) bool { return !includes(seen, name) }) {
			break
		}
	}
	return byNames(names)
}

// queryOrder returns the order of a subquery's result.
func (o *orderer) queryOrder(q *node) []sortKey {
	if _, known := o.orders[q]; known || o.err != nil {
		return o.orders[q]
	}
	switch {
	case q.kind() == "SELECT_NODE":
		o.orders[q] = o.selectOrder(q)
	case isUnionAll(q):
		o.orders[q] = o.unionOrder(q)
	default:
		o.orders[q] = byNames(o.resultNames(q))
	}
	return o.orders[q]
}

func (o *orderer) selectOrder(q *node) (order []sortKey) {
	hide := func(key sortKey) {
		order = append(order, key.with("expression", reference(o.addToSelect(q, key.get("expression")))))
	}
	byValue := o.sortsByValue(q)
	var names []string
	if byValue || q.modifier("ORDER") != nil {
		names = o.resultNames(q)
	}
	for _, key := range q.modifier("ORDER").list("orders") {
		if visible := o.resultColumns(q, key.get("expression"), names); visible != nil {
			for _, name := range visible {
				order = append(order, key.with("expression", reference(name)))
			}
		} else if distinct := q.modifier("DISTINCT"); distinct != nil && !distinct.has("distinct_on_targets") {
			o.fail(unfamiliar)
		} else {
			hide(key)
		}
	}
	if byValue {
		return append(order, byNames(names)...)
	}
	for _, key := range slices.Concat(o.fromOrder(q), o.elementOrder(q)) {
		hide(key)
	}
	return order
}

// sortsByValue reports whether a SELECT merges rows, and so loses their order.
func (o *orderer) sortsByValue(q *node) bool {
	distinct := q.modifier("DISTINCT")
	return o.isGrouped(q) || distinct != nil && !distinct.has("distinct_on_targets")
}

// resultColumns returns the result columns that an entry of ORDER BY stands for, or nil.
func (o *orderer) resultColumns(q, expression *node, names []string) []string {
	items := q.list("select_list")
	at, found := position(expression)
	switch name := bareName(expression); {
	case isAll(expression):
		return names
	case expression.contains(isStar):
		o.fail(unfamiliar)
	case name != "" && includes(names, name):
		at, found = slices.IndexFunc(names, func(other string) bool { return same(other, name) }), true
	case !found && len(items) == len(names):
		at = slices.IndexFunc(items, func(item *node) bool { return item.aliased("").canonical() == expression.canonical() })
		found = at >= 0
	}
	if !found || at < 0 || at >= len(names) {
		return nil
	}
	return names[at : at+1]
}

// isAll reports whether an entry of ORDER BY is the word ALL.
func isAll(n *node) bool {
	return isStar(n) && n.flag("columns") && !n.has("expr", "exclude_list", "replace_list", "qualified_exclude_list")
}

// elementOrder orders the rows that a SELECT's unnest calls make of one row.
func (o *orderer) elementOrder(q *node) (order []sortKey) {
	for _, call := range q.get("select_list").expressions(isUnnest) {
		list := call.arguments()[0]
		if list.contains(isUnnest) || list.contains(isStar) || o.analysis.Volatile {
			o.fail(unfamiliar)
		}
		types := o.columnsOf(o.subquery(o.selecting(q.get("from_table"), list.aliased("")), ""), o.scopes[q])
		switch {
		case o.err != nil || !isList.MatchString(types[0].Type):
		case len(call.arguments()) > 1 && isListOfLists.MatchString(types[0].Type):
			o.fail(unfamiliar)
		default:
			order = append(order, ascending(o.expression("unnest(range(len(_0)))", list)))
		}
	}
	return order
}

var isList, isListOfLists = regexp.MustCompile(`]$`), regexp.MustCompile(`]\[\d*]$`)

func isUnnest(n *node) bool { return n.function() == "unnest" || n.function() == "unlist" }

// unionOrder puts the rows of each branch of a UNION ALL after those of the one before.
func (o *orderer) unionOrder(q *node) []sortKey {
	return byNames([]string{o.addToUnion(q, func(i int, branch *node) *node {
		// The number is text because DuckDB packs short keys into another type than long ones.
		return o.packed(slices.Concat([]sortKey{ascending(o.expression(fmt.Sprintf("'%06d'", i)))}, o.queryOrder(branch)))
	})})
}

func isUnionAll(q *node) bool {
	return q.flag("setop_all") && strings.HasPrefix(q.text("setop_type"), "UNION")
}

// packed returns one value that sorts as the keys do.
func (e *editor) packed(order []sortKey) *node {
	var arguments []*node
	for _, key := range order {
		direction, nulls := "ASC", "LAST"
		if key.text("type") == "DESCENDING" {
			direction = "DESC"
		}
		if key.text("null_order") == "NULLS_FIRST" || key.text("null_order") == "NULLS FIRST" {
			nulls = "FIRST"
		}
		arguments = append(arguments, key.get("expression"), e.expression(column.QuoteText(direction+" NULLS "+nulls)))
	}
	return e.expression("f()").calling("create_sort_key", arguments...)
}
