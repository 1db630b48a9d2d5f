package rules

import (
	"slices"
	"strings"

	"landfall/lake/column"
	"landfall/lake/column/render"
	"landfall/parser"
)

// A check is what is needed to report that a row breaks one CHECK rule.
type check struct {
	column  string
	message string
	uses    []int // the positions of the columns that it names
}

func newCheck(rule parser.Check, columns []column.Field) check {
	c := check{message: "CHECK (" + rule.SQL + ") is false"}
	names := parser.Identifiers(rule.SQL)
	for i, f := range columns {
		if slices.Contains(names, strings.ToLower(f.Name)) {
			c.uses = append(c.uses, i)
		}
	}
	if at := column.Index(columns, rule.Column); rule.Column != "" && at >= 0 {
		c.column = columns[at].Name
	} else if len(c.uses) == 1 {
		c.column = columns[c.uses[0]].Name
	}
	return c
}

// describe shows the checked column's value, or else each value that was used.
func (c *check) describe(columns []column.Field, batch column.Batch, row int) Violation {
	v := Violation{Rule: Check, Column: c.column, Message: c.message}
	text := func(i int) string {
		if batch.Columns[i].IsNull(row) {
			return "NULL"
		}
		return render.Text(columns[i].Type, batch.Columns[i], row)
	}
	if c.column != "" {
		i := column.Index(columns, c.column)
		v.Value, v.Null = text(i), batch.Columns[i].IsNull(row)
		return v
	}
	values := make([]string, len(c.uses))
	for at, i := range c.uses {
		values[at] = columns[i].Name + " = " + text(i)
	}
	v.Value = strings.Join(values, ", ")
	return v
}
