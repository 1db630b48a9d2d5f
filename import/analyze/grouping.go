package analyze

import (
	"slices"
	"strconv"
	"strings"

	"landfall/lake/column"
	"landfall/parser"
)

// groups reports whether a SELECT has a GROUP BY or a HAVING.
func groups(q *node) bool {
	return q.has("group_expressions", "group_sets", "having") || q.text("aggregate_handling") != "STANDARD_HANDLING"
}

func isWindow(n *node) bool { return n.class() == "WINDOW" }

func isColumn(n *node) bool { return n.class() == "COLUMN_REF" }

func (a *analyzer) isAggregate(n *node) bool { return a.called(n).aggregate }

// isGrouped reports whether a SELECT turns groups of rows into single rows.
func (a *analyzer) isGrouped(q *node) bool { return groups(q) || len(q.expressions(a.isAggregate)) > 0 }

// modifier returns a query's DISTINCT, ORDER BY or LIMIT, or nil.
func (n *node) modifier(kind string) *node {
	for _, m := range n.list("modifiers") {
		if strings.HasPrefix(m.kind(), kind) {
			return m
		}
	}
	return nil
}

// position returns which item of a select list an integer stands for, from 0.
func position(n *node) (int, bool) {
	number := n.text("index")
	if n.class() == "CONSTANT" && n.text("literal", "kind") == "INTEGER" {
		number = n.text("literal", "text")
	}
	at, err := strconv.Atoi(number)
	return at - 1, err == nil
}

// bareName returns the name that n is, or "" if it is anything more.
func bareName(n *node) string {
	if names := n.texts("column_names"); len(names) == 1 {
		return names[0]
	}
	return ""
}

// A resolver rewrites the expressions of one SELECT so that they name only
// columns of its FROM clause, and can be moved to another query over it.
type resolver struct {
	*binder
	q       *node
	columns []string // of the FROM clause
}

func (b *binder) resolver(q *node, ctes scope) resolver {
	r := resolver{binder: b, q: q}
	if from := q.get("from_table"); from.kind() != "EMPTY" {
		r.columns = namesOf(b.columnsOf(from, ctes))
	}
	return r
}

// resolve replaces the select list's aliases in an expression by what they stand for.
func (r resolver) resolve(expression *node) *node {
	return r.resolveAmong(expression, r.q.list("select_list"))
}

func (r resolver) resolveAmong(expression *node, items []*node) *node {
	expression = expression.clone().aliased("")
	expression.walk(func(n *node) bool {
		name := bareName(n)
		for i, item := range slices.Backward(items) {
			if name != "" && !includes(r.columns, name) && same(item.text("alias"), name) {
				*n = *r.resolveAmong(item, items[:i])
				return false
			}
		}
		return !n.isQuery() && n.text("syntax_type") != "LAMBDA_KEYWORD"
	})
	return expression
}

// resolveTarget is resolve for an entry of DISTINCT ON or ORDER BY, where an alias comes before a column.
func (r resolver) resolveTarget(target *node) *node {
	items, name := r.items(), bareName(target)
	at, ok := position(target)
	for i, item := range items {
		switch {
		case name == "" || isBareStar(item):
		case same(item.text("alias"), name):
			at, ok = i, true
		case expands(item), same(itemName(item), name) && r.identity(item) != r.identity(target):
			r.fail(unfamiliar) // The item may give that name to another value.
		}
	}
	if ok {
		return r.item(items, at)
	}
	return r.resolve(target)
}

// isBareStar reports whether n is a * whose results are the columns that their names mean in the FROM clause.
func isBareStar(n *node) bool {
	return isStar(n) && n.text("alias")+n.text("relation_name") == "" && !n.has("expr", "replace_list", "rename_list", "qualified_exclude_list")
}

func (r resolver) item(items []*node, at int) *node {
	if at < 0 || at >= len(items) || slices.ContainsFunc(items[:at+1], expands) {
		r.fail(unfamiliar)
		return reference("")
	}
	return r.resolveAmong(items[at], items[:at])
}

// items returns the select list, in which each * that only lists columns is spelled out.
func (r resolver) items() (items []*node) {
	for _, item := range r.q.list("select_list") {
		if !isStar(item) || r.q.get("from_table").kind() == "JOIN" || item.text("alias") != "" ||
			item.text("relation_name") != "" && !same(item.text("relation_name"), r.q.get("from_table").name()) ||
			item.has("expr", "replace_list", "rename_list", "qualified_exclude_list") {
			items = append(items, item)
			continue
		}
		for _, name := range r.columns {
			if !includes(item.texts("exclude_list"), name) {
				items = append(items, reference(name))
			}
		}
	}
	return items
}

// groupKeys returns the expressions that the SELECT groups by.
func (r resolver) groupKeys() (keys []*node) {
	items := r.items()
	for _, key := range r.q.list("group_expressions") {
		if at, ok := position(key); ok && key.class() == "CONSTANT" {
			keys = append(keys, r.item(items, at))
		} else {
			keys = append(keys, r.resolve(key))
		}
	}
	if r.q.text("aggregate_handling") == "STANDARD_HANDLING" {
		return keys
	}
	for i, item := range items {
		item = r.resolveAmong(item, items[:i])
		aggregates, bare := len(item.expressions(r.isAggregate)) > 0, len(r.looseColumns(item)) > 0
		switch {
		case aggregates && bare, item.contains(isWindow), item.contains((*node).isQuery), !aggregates && expands(item):
			r.fail(unfamiliar)
		case bare:
			keys = append(keys, item)
		}
	}
	if len(keys)+len(r.q.expressions(r.isAggregate)) == 0 {
		r.fail(unfamiliar) // With nothing to group by or add up, GROUP BY ALL does not group.
	}
	// GROUP BY ALL also groups by any column that HAVING uses, and there an alias comes before a column.
	for _, name := range r.looseColumns(r.q.get("having")) {
		meant := r.resolveTarget(name)
		isKey := slices.Contains(mapped(keys, r.identity), r.identity(r.resolve(name)))
		if isKey && (!isColumn(meant) || r.identity(meant) != r.identity(r.resolve(name))) || !isKey && len(r.looseColumns(meant)) > 0 {
			r.fail(unfamiliar)
		}
	}
	return keys
}

// looseColumns returns the columns that an expression uses outside its aggregates and subqueries.
func (a *analyzer) looseColumns(expression *node) (columns []*node) {
	expression.walk(func(n *node) bool {
		if isColumn(n) {
			columns = append(columns, n)
		}
		return !a.isAggregate(n) && !n.isQuery()
	})
	return columns
}

// identity returns a text that is equal for two expressions only if their values are.
func (r resolver) identity(expression *node) string {
	expression = expression.clone().aliased("")
	tables := leaves(r.q.get("from_table"))
	expression.walk(func(n *node) bool {
		if names := n.texts("column_names"); len(names) > 0 {
			if len(tables) == 1 && len(names) > 1 && same(names[0], tables[0].name()) {
				names = names[1:]
			}
			*n = *reference(parser.FoldASCII(strings.Join(names, "\x00")))
		}
		return !n.isQuery()
	})
	return expression.canonical()
}

// leaves returns the tables of a FROM clause whose columns a query can see.
func leaves(from *node) []*node {
	switch {
	case from.kind() == "EMPTY":
		return nil
	case from.kind() != "JOIN":
		return []*node{from}
	case from.text("join_type") == "SEMI" || from.text("join_type") == "ANTI":
		return leaves(from.get("left"))
	default:
		return slices.Concat(leaves(from.get("left")), leaves(from.get("right")))
	}
}

func textList(texts []string) string {
	return "[" + strings.Join(mapped(texts, column.QuoteText), ", ") + "]"
}
