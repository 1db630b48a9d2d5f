package keys

import (
	"slices"
	"strings"

	"landfall/import/recipe"
	"landfall/lake/column"
)

// A schema is a table's columns, and the positions of those that its recipe names.
type schema struct {
	columns     []column.Field // the query's, then those that history adds
	values      []int          // the query's columns
	key, cursor []int
	history     bool
	dated       bool // The cursor is valid_from, so a key has a row for each of its values.
}

func newSchema(r *recipe.Recipe, columns []column.Field) schema {
	s := schema{columns: columns, values: positions(len(columns) - len(r.TableColumns(nil))), history: r.History, dated: r.ValidFrom != ""}
	if s.key = s.find(r.Key); r.Cursor != "" {
		s.cursor = s.find([]string{r.Cursor})
	}
	return s
}

// positions returns the first n positions.
func positions(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func (s schema) validFrom() int { return len(s.values) }

func (s schema) validTo() int { return len(s.values) + 1 }

func (s schema) keyAndCursor() []int { return slices.Concat(s.key, s.cursor) }

// identity returns the columns in which no two of the source's rows in the table agree.
func (s schema) identity() []int {
	if s.dated {
		return s.keyAndCursor()
	}
	return s.key
}

func (s schema) find(names []string) (found []int) {
	for _, name := range names {
		found = append(found, column.Index(s.columns, name))
	}
	return found
}

func (s schema) fields(at []int) []column.Field { return pick(s.columns, at) }

// label names some columns in a reject, as the table spells them.
func (s schema) label(at []int) string { return strings.Join(column.Names(s.fields(at)), ", ") }

func pick[T any](all []T, at []int) []T {
	picked := make([]T, len(at))
	for i, position := range at {
		picked[i] = all[position]
	}
	return picked
}
