package session

import (
	"strings"

	"landfall/parser"
)

// words is a statement's tokens, without comments. It can be read past its end.
type words []parser.Token

func (w words) at(i int) parser.Token {
	if i < 0 || i >= len(w) {
		return parser.Token{Start: -1}
	}
	return w[i]
}

func (w words) from(i int) words { return w[min(i, len(w)):] }

// skip drops each of these words in turn, where it comes next.
func (w words) skip(optional ...string) words {
	for _, word := range optional {
		if w.at(0).Is(word) {
			w = w[1:]
		}
	}
	return w
}

// after returns what follows the first of these words outside parentheses.
func (w words) after(texts ...string) (found parser.Token, rest words) {
	depth := 0
	for i, t := range w {
		switch {
		case t.Is("("):
			depth++
		case t.Is(")") && depth == 0:
			return w.at(-1), nil
		case t.Is(")"):
			depth--
		}
		if depth == 0 && t.Is(texts...) {
			return t, w[i+1:]
		}
	}
	return w.at(-1), nil
}

// name reads the dotted name that comes first. Of three parts it keeps the
// first, the database, as the dataset.
func (w words) name() parser.TableName {
	name := parser.TableName{Name: w.at(0).Value()}
	for i := 1; w.at(i).Is("."); i += 2 {
		name = parser.TableName{Dataset: w.at(0).Value(), Name: w.at(i + 1).Value()}
	}
	return name
}

// names is a set of identifiers, in lower case.
type names map[string]bool

func namesIn(code words) names {
	found := names{}
	for i, t := range code {
		if t.IsName() {
			found[strings.ToLower(t.Value())] = true
		}
		if t.Is("query", "query_table", "json_execute_serialized_sql") && code.at(i+1).Is("(") {
			found[anyTable] = true
		}
		if t.Is("histogram", "histogram_values") && code.at(i+2).Kind == parser.StringToken {
			found[anyTable] = true
		}
		if t.Is("show", "describe") && code.at(i+1).Is("tables") {
			found[everyTable] = true
		}
		if listsCatalog(t, code.at(i+1)) {
			found[everyName] = true
		}
	}
	return found
}

// These members of a set of names, which no identifier can equal, stand for more.
const (
	anyTable   = "\x00any"    // the statement computes the name of a table to read
	everyTable = "\x00tables" // it lists the tables of the dataset in use, or of one that it names
	everyName  = "\x00every"  // it asks the engine about every dataset
)

func (n names) has(name string) bool { return n[anyTable] || n[strings.ToLower(name)] }

func listsCatalog(t, next parser.Token) bool {
	if t.Is("show", "describe") {
		return next.Kind == parser.EndToken || next.Is("all", "schemas", ";")
	}
	if !t.IsName() {
		return false
	}
	prefix, _, _ := strings.Cut(strings.ToLower(t.Value()), "_")
	return prefix == "duckdb" || prefix == "pragma" || prefix == "sqlite" || prefix == "pg" || strings.EqualFold(t.Value(), "information_schema")
}
