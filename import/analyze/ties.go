package analyze

import (
	"slices"
	"strconv"
	"strings"

	"landfall/parser"
)

var (
	// orderless aggregates give one answer for rows in any order.
	orderless = []string{
		"count", "count_star", "count_if", "countif", "regr_count", "approx_count_distinct", "min", "max", "bool_and", "bool_or",
		"bit_and", "bit_or", "bit_xor", "bitstring_agg", "histogram", "histogram_exact",
		"median", "mad", "quantile", "quantile_cont", "quantile_disc",
	}
	// statistics depend on the order only through rounding, so their own arguments can order them.
	statistics = []string{
		"sem", "skewness", "kurtosis", "kurtosis_pop",
		"corr", "covar_pop", "covar_samp", "product", "entropy", "approx_quantile",
		"regr_avgx", "regr_avgy", "regr_intercept", "regr_r2", "regr_slope", "regr_sxx", "regr_sxy", "regr_syy",
	}
	// concatenations follow the order of a window's rows.
	concatenations = []string{"list", "array_agg", "string_agg", "group_concat", "listagg"}
	// ranks give rows that tie the same value.
	ranks = []string{"rank", "dense_rank", "rank_dense", "percent_rank", "cume_dist"}
	// frameless window functions go by a row's place in its partition.
	frameless = []string{"row_number", "ntile", "lag", "lead", "fill"}

	minimizers = []string{"arg_min", "argmin", "min_by", "arg_min_null"}
	maximizers = []string{"arg_max", "argmax", "max_by", "arg_max_null"}
)

// inspectOrder notes what makes a result depend on the order in which rows arrive.
func (s *inspector) inspectOrder(n *node) {
	if s.isAggregate(n) || isWindow(n) {
		if s.usesMacros = s.usesMacros || s.functions[n.function()] != nil && s.functions[n.function()].macro; !slices.Contains(s.aggregates, n.function()) {
			s.aggregates = append(s.aggregates, n.function())
		}
	}
	if isWindow(n) || strings.HasPrefix(n.kind(), "LIMIT") || n.has("sample", "distinct_on_targets") || n.kind() == "SHOW_REF" ||
		n.kind() == "JOIN" && !includes([]string{"REGULAR", "NATURAL", "CROSS"}, n.text("ref_type")) ||
		s.isAggregate(n) && !includes(orderless, n.function()) && !isExact(n) {
		s.orderMatters = true
	}
}

// breakTies gives an order to each aggregate, window, DISTINCT ON and LIMIT of a
// SELECT that needs one. If sorted, the result needs one too.
func (o *orderer) breakTies(q *node, sorted bool) {
	for _, call := range q.expressions(o.isAggregate) {
		o.orderAggregate(q, call)
	}
	for _, window := range q.expressions(isWindow) {
		o.orderWindow(q, window)
	}
	distinct, written := q.modifier("DISTINCT"), q.modifier("ORDER").list("orders")
	distinctOn := distinct.has("distinct_on_targets")
	if !sorted && !distinctOn && q.modifier("LIMIT") == nil {
		return
	}
	var ties []sortKey
	if len(written) == 1 && isAll(written[0].get("expression")) {
		// ALL would take in any hidden columns.
		ties, written = o.byPosition(q, written[0]), nil
	} else if !o.sortsByValue(q) {
		ties = slices.Concat(o.fromOrder(q), o.elementOrder(q))
	} else {
		ties = o.byPosition(q, ascending(nil))
		for _, key := range written {
			if distinct != nil && !distinctOn && o.resultColumns(q, key.get("expression"), o.resultNames(q)) == nil {
				o.fail(unfamiliar) // DISTINCT then picks any row's value to sort by
			}
		}
	}
	if distinctOn && o.qualifyFirstRows(q, ties) {
		if distinct = nil; !sorted && q.modifier("LIMIT") == nil {
			ties = nil
		}
	}
	o.later(func() {
		var order *node
		if keys := slices.Concat(written, ties); len(keys) > 0 {
			order = objectNode("type", textNode("ORDER_MODIFIER")).with("orders", listNode(keys...))
		}
		q.fields["modifiers"] = listNode(slices.DeleteFunc([]*node{distinct, order, q.modifier("LIMIT")}, func(m *node) bool { return m == nil })...)
	})
}

// qualifyFirstRows does the work of a DISTINCT ON with a QUALIFY, and reports whether it
// could. DISTINCT ON holds all the sort keys once for each column of each row that it keeps.
func (o *orderer) qualifyFirstRows(q *node, ties []sortKey) bool {
	written, targets := q.modifier("ORDER").list("orders"), q.modifier("DISTINCT").list("distinct_on_targets")
	isComplex := func(n *node) bool { return isStar(n) || isUnnest(n) || isWindow(n) || isPositional(n) || n.isQuery() }
	if o.isGrouped(q) || o.collates() || o.analysis.Volatile || len(q.expressions(isWindow))+len(q.expressions(isUnnest)) > 0 {
		return false
	}
	return o.attempt(func() {
		r := o.resolver(q, o.scopes[q])
		keys := mapped(slices.Concat(targets, mapped(written, expressionOf)), r.resolveTarget)
		o.columnsOf(o.subquery(o.selecting(q.get("from_table"), keys...), ""), o.scopes[q])
		if listNode(keys...).contains(isComplex) || len(ties) == 0 {
			o.fail(unfamiliar)
		}
		if o.err != nil {
			return
		}
		order := slices.Concat(written, ties)
		for i := range written {
			order[i] = order[i].with("expression", keys[len(targets)+i])
		}
		o.later(func() {
			place := o.expression("row_number() OVER (ORDER BY _0)", o.packed(order)).with("partitions", listNode(keys[:len(targets)]...))
			q.fields["qualify"] = o.expression("_0 = 1", place)
		})
	})
}

// collates reports whether the query may compare text in another order than a packed sort key does.
func (b *binder) collates() bool { return strings.Contains(parser.FoldASCII(b.Text), "collate") }

func (o *orderer) byPosition(q *node, direction sortKey) (order []sortKey) {
	for i := range o.resultNames(q) {
		order = append(order, direction.with("expression", o.expression(strconv.Itoa(i+1))))
	}
	return order
}

// byArguments orders the rows of an aggregate by the values that it is given.
func byArguments(call *node) (order []sortKey) {
	for _, argument := range call.arguments() {
		if argument.contains(func(n *node) bool { return isColumn(n) || isStar(n) || n.class() == "POSITIONAL_REFERENCE" }) {
			order = append(order, ascending(argument))
		}
	}
	return order
}

func (o *orderer) orderAggregate(q, call *node) {
	if includes(orderless, call.function()) || isExact(call) {
		return
	}
	if q.get("from_table").kind() == "EMPTY" && call.contains(isColumn) {
		o.fail(unfamiliar) // It aggregates the rows of an outer query.
	}
	order := call.list("order_bys", "orders")
	if call.flag("distinct") || includes(statistics, call.function()) {
		order = slices.Concat(order, byArguments(call))
	} else {
		order = slices.Concat(order, o.fromOrder(q))
		if o.packTies(call, "order_bys", call.get("order_bys").with("orders", listNode()), order) {
			return
		}
	}
	o.later(func() { call.get("order_bys").fields["orders"] = listNode(order...) })
}

// packTies makes arg_min, arg_max or any_value compare one value that no two rows
// share, and reports whether call is one of these. With an ORDER BY, they would
// hold every row of a group. The field that had their ORDER BY becomes unsorted.
func (o *orderer) packTies(call *node, field string, unsorted *node, order []sortKey) bool {
	name, arguments := call.function(), call.arguments()
	switch {
	case len(order) == 0 || call.flag("distinct") || o.collates():
		return false
	case name == "any_value" && isWindow(call):
		o.later(func() { *call = *call.calling("arg_min", arguments[0], o.packed(order)).with(field, unsorted) })
		return true
	case !includes(minimizers, name) && !includes(maximizers, name):
		return false
	}
	by, packedName := ascending(arguments[1]), "arg_min"
	if includes(maximizers, name) {
		by = by.with("type", textNode("DESCENDING"))
	}
	if strings.HasSuffix(name, "_null") {
		packedName += "_null"
	}
	o.later(func() {
		arguments[1] = o.expression("CASE WHEN _0 IS NOT NULL THEN _1 END", arguments[1], o.packed(slices.Concat([]sortKey{by}, order)))
		*call = *call.calling(packedName, arguments...).with(field, unsorted)
	})
	return true
}

// windowInputOrder returns the order of the rows that a SELECT's windows see.
func (o *orderer) windowInputOrder(q *node) (order []sortKey) {
	if !o.isGrouped(q) {
		return o.fromOrder(q)
	}
	for _, key := range o.resolver(q, o.scopes[q]).groupKeys() {
		if order = append(order, ascending(key)); len(q.list("group_sets")) > 1 {
			grouping := o.expression("GROUPING(x)").with("children", listNode(key))
			order = append(order, ascending(grouping))
		}
	}
	return order
}

func expressionOf(key sortKey) *node { return key.get("expression") }

// newKeys leaves out the sort keys that are among some columns of a SELECT's FROM clause,
// in which the rows to be sorted already agree. Each key that DuckDB is spared makes a sort faster.
func (o *orderer) newKeys(q *node, order []sortKey, agreed []*node) []sortKey {
	r := resolver{binder: o.binder, q: q}
	return slices.DeleteFunc(order, func(key sortKey) bool {
		return slices.ContainsFunc(agreed, func(e *node) bool { return isColumn(e) && r.identity(e) == r.identity(expressionOf(key)) })
	})
}

func (o *orderer) orderWindow(q, w *node) {
	name, start, end := w.function(), w.text("start"), w.text("end")
	if includes(ranks, name) && !w.has("arg_orders") {
		return
	}
	set := func(field string, parts ...[]sortKey) {
		o.later(func() { w.fields[field] = listNode(slices.Concat(parts...)...) })
	}
	over, within := w.list("orders"), w.list("arg_orders")
	countsRows := strings.HasSuffix(start, "_ROWS") || strings.HasSuffix(end, "_ROWS")
	if countsRows && includes([]string{"GROUP", "TIES"}, w.text("exclude_clause")) {
		o.fail(unfamiliar) // it needs both an order among ties, and the ties
	}
	if countsRows || includes(frameless, name) && len(within) == 0 {
		over = slices.Concat(over, o.newKeys(q, o.windowInputOrder(q), slices.Concat(w.list("partitions"), mapped(over, expressionOf))))
		set("orders", over)
		if len(within) == 0 && !w.flag("distinct") && (w.text("type") != "WINDOW_AGGREGATE" || includes(concatenations, name)) {
			return
		}
	} else if includes(frameless, name) {
		o.fail(unfamiliar)
	}
	if includes(orderless, name) || includes(ranks, name) || isExact(w) {
		return
	}

	// What is left depends on the order within a frame.
	byValue := w.flag("distinct") || includes(statistics, name)
	order := slices.Concat(within, byArguments(w))
	if !byValue {
		order = slices.Concat(within, over, o.windowInputOrder(q))
		if o.packTies(w, "arg_orders", listNode(), order) {
			return
		}
	}
	whole := w.text("exclude_clause") == "NO_OTHER" && start == "UNBOUNDED_PRECEDING" &&
		(end == "UNBOUNDED_FOLLOWING" || end == "CURRENT_ROW_RANGE" && len(over) == 0)
	if whole {
		set("orders")
	} else if (start == "UNBOUNDED_PRECEDING" || end == "UNBOUNDED_FOLLOWING") && w.text("type") == "WINDOW_AGGREGATE" && !includes(concatenations, name) {
		o.fail(unfamiliar) // sorting each frame would take quadratic time
	}
	set("arg_orders", order)
}
