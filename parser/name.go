package parser

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Fold returns the form in which two names are equal if they differ only in case. The
// record stores it, so it must never change.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if capital := unicode.ToUpper(r); strings.EqualFold(string(capital), string(r)) {
			r = capital // some letters, such as sigma, have two lower-case forms
		}
		return unicode.ToLower(r)
	}, name)
}

// FoldASCII folds a name as DuckDB does, for which É and é are different letters.
func FoldASCII(name string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToLower(r)
		}
		return r
	}, name)
}

// DidYouMean returns the hint for a misspelt name, or "" if no known name is near it.
func DidYouMean(name string, known []string) string {
	if nearest := Nearest(name, known); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	return ""
}

// Nearest returns the known name that name most likely misspells, or "" if
// none is near.
func Nearest(name string, known []string) string {
	const longest = 256 // bytes; the comparison is quadratic
	if len(name) > longest {
		return ""
	}
	nearest, least := "", min(1+utf8.RuneCountInString(name)/4, 3)+1
	for _, candidate := range known {
		if len(candidate) > longest {
			continue
		}
		a, b := []rune(strings.ToLower(name)), []rune(strings.ToLower(candidate))
		if edits := distance(a, b); edits < least && edits < max(len(a), len(b)) {
			nearest, least = candidate, edits
		}
	}
	return nearest
}

// distance counts the insertions, deletions, changes and swaps that make a into b.
func distance(a, b []rune) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, above, row = above, row, older
		row[0] = i + 1
		for j := range b {
			change := above[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, above[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

// Short returns a table's name for a message, without the dataset if that is main.
func (t TableName) Short() string { return t.Within("main") }

// Within returns a table's name as it is written while a dataset is in use.
func (t TableName) Within(dataset string) string {
	if strings.EqualFold(t.Dataset, dataset) {
		t.Dataset = ""
	}
	return t.String()
}

// Folded returns the form in which two tables' names are equal if they differ only in case.
func (t TableName) Folded() TableName { return TableName{Fold(t.Dataset), Fold(t.Name)} }

// Equal reports whether both are names of one table.
func (t TableName) Equal(other TableName) bool {
	return strings.EqualFold(t.Name, other.Name) && strings.EqualFold(t.Dataset, other.Dataset)
}
