package parser

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Error is a fault at a place in a statement.
type Error struct {
	Offset  int // in bytes into the text given, or -1 if unknown
	Message string
	Hint    string // the fix, if there is one
}

func (e *Error) Error() string {
	if e.Hint == "" {
		return e.Message
	}
	return e.Message + "; " + e.Hint
}

func errorAt(offset int, hint, format string, args ...any) *Error {
	return &Error{Offset: offset, Message: fmt.Sprintf(format, args...), Hint: hint}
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
