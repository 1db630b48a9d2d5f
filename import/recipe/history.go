package recipe

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/lake/column"
	"landfall/parser"
)

// This file has the options that say how a key's rows follow each other:
// delete_when, valid_from and history_ignores.

// condition accepts SQL between quotes or dollar signs.
func condition(into *string) Setter {
	return func(v parser.Value) error {
		if v.Kind != parser.Text || strings.TrimSpace(v.Text) == "" {
			return errors.New("takes a condition between dollar signs, such as $$ op = 'D' $$")
		}
		*into = v.Text
		return nil
	}
}

// checkChanges refuses the combinations of these options that have no meaning. It makes valid_from the cursor.
func (r *Recipe) checkChanges() error {
	switch {
	case r.DeleteWhen != "" && r.Key == nil:
		return errors.New("delete_when needs a key, to tell which row is deleted; add key: column")
	case r.ValidFrom != "" && !r.History:
		return errors.New("valid_from dates the versions that history keeps; add history: true")
	case r.HistoryIgnores != nil && !r.History:
		return errors.New("history_ignores says which changes make no new version; add history: true")
	case r.ValidFrom != "" && r.Cursor != "" && !sameName(r.Cursor, r.ValidFrom):
		return fmt.Errorf("valid_from makes %s the cursor, so the cursor cannot be %s; leave cursor out", r.ValidFrom, r.Cursor)
	case r.ValidFrom != "" && r.InKey(r.ValidFrom):
		return fmt.Errorf("valid_from tells the versions of one key apart, so %s cannot be in the key", r.ValidFrom)
	}
	if i := slices.IndexFunc(r.HistoryIgnores, r.Identifies); i >= 0 {
		return fmt.Errorf("history_ignores cannot name %s, since the key and valid_from tell which version a row is", r.HistoryIgnores[i])
	}
	if r.ValidFrom != "" {
		r.Cursor = r.ValidFrom
	}
	return nil
}

// checkClock refuses a valid_from whose column is not a date or a timestamp.
func (r *Recipe) checkClock(columns []column.Field) error {
	if r.ValidFrom == "" {
		return nil
	}
	if t := columns[column.Index(columns, r.ValidFrom)].Type; !t.Kind.HasDate() {
		return fmt.Errorf("valid_from needs a DATE or a timestamp, and %s is %s; give it such a type in the list of rules, or convert it in the query", r.ValidFrom, t)
	}
	return nil
}

// IdentityColumns returns the columns that tell the table's rows apart, none of which may be NULL: the key, and any valid_from.
func (r *Recipe) IdentityColumns() []string {
	if r.ValidFrom == "" {
		return slices.Clone(r.Key)
	}
	return append(slices.Clone(r.Key), r.ValidFrom)
}

// Identifies reports whether a column is one of the IdentityColumns.
func (r *Recipe) Identifies(name string) bool {
	return r.InKey(name) || r.ValidFrom != "" && sameName(name, r.ValidFrom)
}
