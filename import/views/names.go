package views

import (
	"slices"
	"strings"

	"landfall/parser"
)

// Names is what a statement may refer to. It errs toward too much, which costs only time.
type Names struct {
	spellings map[string][]string // of its identifiers, by their folded case

	anyTable    bool // it computes the name of a table to read
	listsTables bool // of the dataset in use, or of one that it names
	listsAll    bool // it asks the engine about every dataset
}

// NamesIn returns the names among a statement's tokens, which are without comments.
func NamesIn(code []parser.Token) *Names {
	at := func(i int) parser.Token {
		if i < len(code) {
			return code[i]
		}
		return parser.Token{}
	}
	found := &Names{spellings: map[string][]string{}}
	for i, t := range code {
		if t.IsName() {
			found.Add(t.Value())
		}
		switch next := at(i + 1); {
		case t.Is("query", "query_table") && next.Is("("),
			t.Is("histogram", "histogram_values") && at(i+2).Kind == parser.StringToken:
			found.anyTable = true
		case t.Is("show", "describe") && next.Is("tables"):
			found.listsTables = true
		case listsCatalog(t, next):
			found.listsAll = true
		}
	}
	return found
}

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

// Add adds a name.
func (n *Names) Add(spelling string) {
	folded := parser.Fold(spelling)
	n.spellings[folded] = addSpelling(n.spellings[folded], spelling)
}

// Include adds all that other refers to.
func (n *Names) Include(other *Names) {
	for _, spellings := range other.spellings {
		for _, spelling := range spellings {
			n.Add(spelling)
		}
	}
	n.anyTable, n.listsTables, n.listsAll = n.anyTable || other.anyTable, n.listsTables || other.listsTables, n.listsAll || other.listsAll
}

// Spells reports whether the statement has this very name.
func (n *Names) Spells(name string) bool { return n.spellings[parser.Fold(name)] != nil }

// NamesItsTables reports whether the statement reads only landed tables that it names, and lists none.
func (n *Names) NamesItsTables() bool {
	return !n.anyTable && !n.listsTables && !n.listsAll && !n.Spells(RecordSchema)
}

// Has reports whether the statement may refer to this name.
func (n *Names) Has(name string) bool { return n.anyTable || n.Spells(name) }

// aliases returns name, and the statement's spellings of it that the engine
// takes for other names, since it ignores the case of ASCII letters only.
func (n *Names) aliases(name string) []string {
	aliases := []string{name}
	for _, spelling := range n.spellings[parser.Fold(name)] {
		aliases = addSpelling(aliases, spelling)
	}
	return aliases
}

func addSpelling(known []string, spelling string) []string {
	if slices.ContainsFunc(known, func(other string) bool { return parser.FoldASCII(other) == parser.FoldASCII(spelling) }) {
		return known
	}
	return append(known, spelling)
}
