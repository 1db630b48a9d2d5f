package session

import "landfall/parser"

// words is a statement's tokens, without comments. It can be read past its end.
type words []parser.Token

func (w words) at(i int) parser.Token {
	if i < 0 || i >= len(w) {
		return parser.Token{Start: -1}
	}
	return w[i]
}

func (w words) from(i int) words { return w[min(i, len(w)):] }

// skip drops each of these optional words, in this order, from the start.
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
