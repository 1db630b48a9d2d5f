package lake

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"landfall/lake/column"
	"landfall/lake/engine"
)

// SelectChanges returns a query for the net difference between two states of a
// table, which works on db until release is called. Its columns are change_type
// and then those of to. A nil from has no rows.
//
// The type is insert or delete, or update_preimage and update_postimage for rows
// with the same values in the key's columns. A column that from lacks is NULL there.
// One whose type changed has a type that holds the values of both.
func (lease *Lease) SelectChanges(ctx context.Context, db *engine.DB, from, to *Table, key []string) (query string, release func(), err error) {
	diff, err := lease.Diff(ctx, from, to)
	if err != nil {
		return "", nil, err
	}
	removed, releaseRemoved, err := lease.Select(ctx, db, diff.Removed, Selection{})
	if err != nil {
		return "", nil, err
	}
	added, releaseAdded, err := lease.Select(ctx, db, diff.Added, Selection{})
	if err != nil {
		releaseRemoved()
		return "", nil, err
	}
	return diff.changesSQL(removed, added, key), func() { releaseAdded(); releaseRemoved() }, nil
}

// changesSQL weighs each added row 1 and each removed row -1, so that equal rows cancel out.
func (d Diff) changesSQL(removed, added string, key []string) string {
	var before, after, inner, outer, keys []string
	for i, f := range d.Added.Columns {
		name := fmt.Sprint("c", i)
		was, is := comparableValues(d.formerColumn(f), f)
		before, after = append(before, was+" AS "+name), append(after, is+" AS "+name)
		inner, outer = append(inner, name), append(outer, name+" AS "+column.QuoteName(f.Name))
		if slices.ContainsFunc(key, func(k string) bool { return strings.EqualFold(k, f.Name) }) {
			keys = append(keys, name)
		}
	}
	rows := fmt.Sprintf("SELECT -1 AS weight, %s FROM (%s) UNION ALL SELECT 1, %s FROM (%s)",
		strings.Join(before, ", "), removed, strings.Join(after, ", "), added)
	kind := "CASE WHEN weight > 0 THEN 'insert' ELSE 'delete' END"
	if len(d.Removed.Files) > 0 && len(d.Added.Files) > 0 {
		rows = fmt.Sprintf(`SELECT *, unnest(range(abs(weight))) AS copy
			FROM (SELECT sum(weight)::BIGINT AS weight, %[1]s FROM (%[2]s) GROUP BY %[1]s) WHERE weight <> 0`, strings.Join(inner, ", "), rows)
		if len(keys) > 0 && len(keys) == len(key) {
			kind = fmt.Sprintf(`CASE WHEN min(weight) OVER (PARTITION BY %[1]s) > 0 THEN 'insert' WHEN max(weight) OVER (PARTITION BY %[1]s) < 0 THEN 'delete'
				WHEN weight > 0 THEN 'update_postimage' ELSE 'update_preimage' END`, strings.Join(keys, ", "))
		}
	}
	return fmt.Sprintf("SELECT %s AS change_type, %s FROM (%s)", kind, strings.Join(outer, ", "), rows)
}

// formerColumn returns the column of the removed rows that is now f, or nil. A renamed column keeps its id.
func (d Diff) formerColumn(f column.Field) *column.Field {
	columns := d.Removed.Columns
	i := slices.IndexFunc(columns, func(was column.Field) bool { return was.ID == f.ID })
	if i < 0 {
		i = column.Index(columns, f.Name)
	}
	if i < 0 {
		return nil
	}
	return &columns[i]
}

// comparableValues spells a column's old and new values so that a union can hold
// both. The engine widens types of one family by itself. Others meet as text.
func comparableValues(was *column.Field, is column.Field) (before, after string) {
	if after = column.QuoteName(is.Name); was == nil {
		return "NULL::" + is.Type.String(), after
	}
	if before = column.QuoteName(was.Name); sameFamily(was.Type, is.Type) {
		return before + "::" + unrounded(was.Type, is.Type).String(), after + "::" + unrounded(is.Type, was.Type).String()
	}
	return before + "::VARCHAR", after + "::VARCHAR"
}

// unrounded returns the type that t must have for a union with other to round neither.
// The engine would give up a DECIMAL's places to keep its whole digits, and put an INTEGER in a FLOAT.
func unrounded(t, other column.Type) column.Type {
	const maxPrecision = 38
	switch {
	case t.Equal(other):
		return t
	case t.Kind.IsFloat() || other.Kind.IsFloat():
		return column.Double.Type()
	case t.Kind == column.Decimal || other.Kind == column.Decimal:
		return column.DecimalOf(maxPrecision, max(t.Scale, other.Scale))
	}
	t.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		if at := column.Index(other.Fields, f.Name); at >= 0 {
			t.Fields[i].Type = unrounded(f.Type, other.Fields[at].Type)
		}
	}
	return t
}

func sameFamily(a, b column.Type) bool {
	if a.Kind != b.Kind {
		return a.Kind.IsNumber() && b.Kind.IsNumber() || a.Kind.HasDate() && b.Kind.HasDate()
	}
	return !slices.ContainsFunc(a.Fields, func(f column.Field) bool {
		i := column.Index(b.Fields, f.Name)
		return i >= 0 && !sameFamily(f.Type, b.Fields[i].Type)
	})
}
