package publish

import (
	"fmt"
	"slices"

	"landfall/lake/column"
)

// substitutes holds, for each kind that some format lacks, a type that all have.
var substitutes = map[column.Kind]column.Type{
	column.Uint8:       column.Int16.Type(),
	column.Uint16:      column.Int32.Type(),
	column.Uint32:      column.Int64.Type(),
	column.Uint64:      column.DecimalOf(20, 0),
	column.TimestampNS: column.Timestamp.Type(),
	column.Time:        column.Varchar.Type(),
	column.Interval:    column.Varchar.Type(),
	column.UUID:        column.Varchar.Type(),
}

// Check refuses a column that one of the named formats cannot hold, and names
// the cast that mends it.
func Check(names []string, columns []column.Field) error {
	for _, f := range formats() {
		if !slices.Contains(names, f.name) {
			continue
		}
		for _, c := range columns {
			if held := f.nearest(c.Type); !held.Equal(c.Type) {
				name := column.QuoteName(c.Name)
				return fmt.Errorf("publish: %s cannot hold column %s of type %s; write CAST(%s AS %s)", f.title, name, c.Type, name, held)
			}
		}
	}
	return nil
}

// nearest returns t with a substitute for each part that the format lacks.
func (f format) nearest(t column.Type) column.Type {
	if substitute, ok := substitutes[t.Kind]; ok && !f.holds(t.Kind) {
		return substitute
	}
	t.Fields = slices.Clone(t.Fields)
	for i, part := range t.Fields {
		t.Fields[i].Type = f.nearest(part.Type)
	}
	return t
}
