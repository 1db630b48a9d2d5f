package scan

import (
	"slices"
	"strings"

	"landfall/import/format"
	"landfall/lake/column"
)

// binding is where one file has the columns that are wanted.
type binding struct {
	sources  []origin // one for each projected column
	want     format.Want
	mismatch string // why the file does not fit, if it does not
}

// origin is where a file has a column: in itself, in its path, or nowhere.
type origin struct {
	own      int         // a position in Want.Columns, or -1
	stored   column.Type // in a typed file
	constant *constant
}

// bind matches a file's columns with the projection.
func (s *Scan) bind(m *schema, file int, own []column.Field, projection []int) binding {
	b := binding{sources: make([]origin, 0, len(projection))}
	b.want.Columns, b.want.Verbatim = make([]int, 0, len(projection)), make([]bool, 0, len(projection))
	var missing, extra []string
	at := make([]origin, len(m.slots)) // Here own counts from 1, so that 0 means none.
	constants := s.Call.constants(s.Files[file].Path)
	for i, f := range own {
		slot, ok := i, i < len(m.slots) && m.slots[i].Name == f.Name
		if !ok {
			slot, ok = m.find(f.Name)
		}
		if ok && at[slot].own == 0 {
			at[slot].own, at[slot].stored = i+1, f.Type
		} else {
			extra = append(extra, f.Name)
		}
	}
	for i, k := range constants {
		if slot, ok := m.find(k.name); ok {
			at[slot].constant = &constants[i]
		} else {
			extra = append(extra, k.name)
		}
	}
	for _, slot := range projection {
		o := at[slot]
		if o.own--; o.own >= 0 {
			c := &m.slots[slot]
			b.want.Columns, b.want.Verbatim = append(b.want.Columns, o.own), append(b.want.Verbatim, c.Declared && c.Type.Kind == column.Varchar)
			o.own = len(b.want.Columns) - 1
		}
		b.sources = append(b.sources, o)
	}
	if !s.Star {
		extra = nil
	} else if len(extra) > 0 {
		projection = m.everyColumn() // The message then gives both names of a renamed column.
	}
	for _, slot := range projection {
		if at[slot].own == 0 && at[slot].constant == nil && !s.mayBeUnnamed(m.slots[slot].Name, own) {
			missing = append(missing, m.slots[slot].Name)
		}
	}
	if !s.unites() {
		b.mismatch = describeMismatch(missing, extra)
	}
	return b
}

// mayBeUnnamed reports whether a column is one that a file would have after its last name. Those may come and go.
func (s *Scan) mayBeUnnamed(name string, own []column.Field) bool {
	return s.reader.Family == format.Tables && isPositional(name) && name != format.PositionalName(0) &&
		slices.ContainsFunc(own[max(len(own)-1, 0):], func(f column.Field) bool { return !isPositional(f.Name) })
}

func describeMismatch(missing, extra []string) string {
	var faults []string
	describe := func(verb string, names []string) {
		if len(names) == 1 {
			faults = append(faults, verb+" column "+names[0])
		} else if len(names) > 1 {
			faults = append(faults, verb+" columns "+strings.Join(names, ", "))
		}
	}
	describe("lacks the", missing)
	describe("has the extra", extra)
	if faults == nil {
		return ""
	}
	message := "the file " + strings.Join(faults, " and ") + "; mend it, or set union_by_name = true"
	if len(missing) == 1 && len(extra) == 1 {
		message += "; if the column was renamed, set aliases = {" + column.QuoteText(missing[0]) + ": [" + column.QuoteText(extra[0]) + "]}"
	} else if len(missing) > 0 {
		message += "; if a column was renamed, set aliases"
	}
	return message
}
