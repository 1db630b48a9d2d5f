package recipe

import (
	"slices"
	"strings"

	"landfall/parser"
)

// The methods in this file compare a recipe with the one that landed the table's
// present rows. That is nil before the first import.

// SameQuery reports whether both run one query at one source.
func (r *Recipe) SameQuery(was *Recipe) bool {
	return was != nil && strings.EqualFold(was.Source, r.Source) && slices.Equal(strings.Fields(was.Query), strings.Fields(r.Query))
}

// Retains reports whether the present rows are kept if the source has lost them.
// The recipe that landed them decides, so that a new one cannot lose them by
// accident. A new one that adds retain to the same query keeps them too.
func (r *Recipe) Retains(was *Recipe) bool {
	return was != nil && was.Retain || r.Retain && r.SameQuery(was)
}

// NewKey reports whether the key has other columns than before.
func (r *Recipe) NewKey(was *Recipe) bool {
	return was != nil && (len(was.Key) != len(r.Key) || slices.ContainsFunc(was.Key, func(name string) bool { return !r.InKey(name) }))
}

// NewCursor reports whether another column picks among the rows of one key.
func (r *Recipe) NewCursor(was *Recipe) bool {
	return was != nil && !sameName(was.Cursor, r.Cursor)
}

// NewClock reports whether history is dated by another column than before.
func (r *Recipe) NewClock(was *Recipe) bool {
	return was != nil && !sameName(was.ValidFrom, r.ValidFrom)
}

// RenameColumns gives the key, the cursor and valid_from their columns' new names, so that a rename is not taken for another choice.
func (r *Recipe) RenameColumns(renames []parser.RenameColumn) {
	names := []*string{&r.Cursor, &r.ValidFrom}
	for i := range r.Key {
		names = append(names, &r.Key[i])
	}
	for _, rename := range renames {
		for _, name := range names {
			if sameName(*name, rename.From) {
				*name = rename.To
			}
		}
	}
}

// sameName compares names as column.Index does.
func sameName(a, b string) bool { return strings.EqualFold(a, b) }

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return sameName(other, name) })
}
