package analyze

import (
	"errors"
	"iter"
	"slices"

	"landfall/lake/engine"
	"landfall/parser"
)

const (
	whyPivots = "it uses PIVOT"
	// standInMark names the first column of a SELECT that stands in for a PIVOT.
	standInMark = engine.FunctionPrefix + "pivot"
)

// parsePivots parses a stand-in for a query with a PIVOT that does not list its
// values, for which DuckDB gives no tree. Each PIVOT t ON a USING b becomes
// FROM t SELECT a, b, which reads the same tables and calls the same functions.
// original maps an offset in the stand-in to one in sql.
func (a *analyzer) parsePivots(sql string) (_ *node, original func(offset int) int, _ error) {
	tokens := parser.Code(sql)
	var edits []parser.Replacement
	for i, t := range tokens {
		if t.Is("pivot", "pivot_wider") {
			edits = append(edits, pivotEdits(t, tokens[i+1:])...)
		}
	}
	standIn, original := parser.Replace(sql, edits)
	statement, err := a.parse(standIn)
	if _, unparsed := errors.AsType[*parser.Error](err); unparsed || errors.Is(err, errNotSerializable) {
		return nil, nil, errNotOneQuery()
	}
	return statement, original, err
}

// withSteadyPivots returns a query in which each sum and average calls its steadyFunction.
// A PIVOT takes only bare aggregates and may have no tree, so each call is renamed in the text.
func (b *binder) withSteadyPivots(sql string) string {
	statement, original, err := b.parsePivots(sql)
	if err == nil {
		err = (&inspector{analyzer: b.analyzer}).visit(statement.get("node"), nil)
	}
	b.fail(err)
	tokens := parser.Code(sql)
	var edits []parser.Replacement
	statement.walkScopes(nil, func(n *node, ctes scope) {
		from, items, calls := n.get("from_table"), n.list("select_list"), n.expressions
		if n.kind() == "PIVOT" {
			from, items, calls = n.get("source"), n.list("aggregates"), n.get("aggregates").expressions
		} else if !n.isQuery() {
			return
		}
		aggregates := calls(b.isAggregate)
		// A PIVOT with one aggregate names its columns by their values alone.
		byValues := len(aggregates) == 1 && (n.kind() == "PIVOT" || len(items) > 0 && items[0].text("alias") == standInMark)
		for _, call := range aggregates {
			name := b.steadyName(call, from, ctes)
			if name == call.function() {
				continue
			}
			start := original(offset(call.text("query_location")))
			at := slices.IndexFunc(tokens, func(t parser.Token) bool { return t.Start == start && t.Is(call.function()) })
			namesColumn := !byValues && slices.ContainsFunc(items, func(item *node) bool {
				return item.text("alias") == "" && item.contains(func(n *node) bool { return n == call })
			})
			if at < 0 || namesColumn || call.get("order_bys").has("orders") {
				b.fail(unfamiliar)
				return
			}
			edits = append(edits, replace(tokens[at], name))
		}
	})
	sql, _ = parser.Replace(sql, edits)
	return sql
}

// steadyName returns the function that an aggregate over a table should call.
func (b *binder) steadyName(call, from *node, ctes scope) string {
	if !isExact(call) {
		return call.function()
	}
	addends := b.columnsOf(b.subquery(b.selecting(from, call.arguments()[0]), ""), ctes)
	if !isSum(call) || len(addends) != 1 {
		b.fail(unfamiliar)
		return call.function()
	}
	return steadyFunction(call, includes(floatOnly, call.function()) || includes(floatAddends, addends[0].Type))
}

func pivotEdits(pivot parser.Token, rest []parser.Token) []parser.Replacement {
	if len(rest) > 0 && rest[0].Is("(") {
		for _, t := range sameDepth(rest[1:]) {
			if t.Is("for") {
				return nil // t PIVOT (… FOR … IN …) always lists its values
			}
		}
	}
	var edits []parser.Replacement
	for i, t := range sameDepth(rest) {
		switch {
		case t.Is("union", "except", "intersect"):
			return edits
		case t.Is("on"): // any earlier one belongs to a join
			edits = []parser.Replacement{replace(pivot, "FROM"), replace(t, "SELECT NULL AS "+standInMark+",")}
		case t.Is("using") && edits != nil:
			edits = append(edits, replace(t, ","))
		case t.Is("in") && edits != nil && i+2 < len(rest) && rest[i+1].Is("(") && !rest[i+2].Is("select", "from", "with", "("):
			edits = append(edits, dropAliases(rest[i+2:])...)
		}
	}
	return edits
}

// dropAliases removes each AS name from the values listed after IN.
func dropAliases(list []parser.Token) (edits []parser.Replacement) {
	for i, t := range sameDepth(list) {
		if t.Is("as") && i+1 < len(list) {
			edits = append(edits, replaceSpan(t.Start, list[i+1].End(), ""))
		}
	}
	return edits
}

func replace(t parser.Token, text string) parser.Replacement {
	return replaceSpan(t.Start, t.End(), text)
}

// sameDepth yields the tokens outside brackets, until the enclosing one closes.
func sameDepth(tokens []parser.Token) iter.Seq2[int, parser.Token] {
	return func(yield func(int, parser.Token) bool) {
		depth := 0
		for i, t := range tokens {
			switch {
			case t.Is("(", "[", "{"):
				depth++
			case t.Is(")", "]", "}"):
				depth--
			case depth == 0 && !yield(i, t):
				return
			}
			if depth < 0 {
				return
			}
		}
	}
}
