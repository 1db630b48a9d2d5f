package incremental

import (
	"fmt"
	"strings"

	"landfall/import/analyze"
	"landfall/lake/column"
	"landfall/parser"
)

// A net is a stored table that has distinct rows of two queries once each, with
// how often each query gave them.
type net struct {
	table                  string
	columns                []analyze.Column
	before, after          string // the columns of the counts
	removedRows, addedRows int64
}

// identity returns expressions that are equal only for values that nothing can
// tell apart. SQL takes -0.0 for 0.0, and 1 month for 30 days.
func identity(value, sqlType string) []string {
	switch {
	case sqlType == "DOUBLE" || sqlType == "FLOAT":
		return []string{value, fmt.Sprintf("(%s = 0 AND signbit(%[1]s))", value)}
	case strings.Contains(sqlType, "DOUBLE") || strings.Contains(sqlType, "FLOAT") || strings.Contains(sqlType, "INTERVAL"):
		return []string{value, value + "::VARCHAR"}
	default:
		return []string{value}
	}
}

// oneOf returns an aggregate that gives one of a group's values exactly. Within a nested value, any_value turns -0.0 into 0.0.
func oneOf(value, sqlType string) string {
	if strings.ContainsAny(sqlType, "([") {
		return "list(" + value + ")[1]"
	}
	return "any_value(" + value + ")"
}

// net leaves out the rows that both queries give equally often, unless it is asked to keep those.
func (r *Run) net(columns []analyze.Column, removed, added string, keepEqual bool) net {
	n := net{columns: columns, before: r.name("before"), after: r.name("after")}
	var items, keys []string
	for _, c := range columns {
		name := column.QuoteName(c.Name)
		values := identity("changed."+name, c.Type)
		if keys = append(keys, values...); len(values) > 1 {
			name = oneOf("changed."+name, c.Type) + " AS " + name
		}
		items = append(items, name)
	}
	if added != "" {
		added = "SELECT *, 1 FROM (" + added + ")"
	}
	counted := fmt.Sprintf("SELECT %s, count(*) - count(%s) AS %s, count(%[2]s) AS %[4]s FROM (%s) AS changed(%s, %[2]s) GROUP BY %[7]s",
		list(items), r.name("is added"), n.before, n.after, parser.UnionAll("SELECT *, NULL FROM ("+removed+")", added), analyze.QuotedNames(columns), list(keys))
	n.table, _ = r.store(fmt.Sprintf("FROM (%s) WHERE %t OR %s <> %s", counted, keepEqual, n.before, n.after))
	totals := r.numbers(fmt.Sprintf("SELECT coalesce(sum(greatest(%s - %s, 0)), 0)::BIGINT, coalesce(sum(greatest(%[2]s - %[1]s, 0)), 0)::BIGINT FROM %[3]s",
		n.before, n.after, n.table))
	n.removedRows, n.addedRows = totals[0], totals[1]
	return n
}

// repeated gives each row as often as an expression says.
func (n net) repeated(times string) string {
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s = 1 UNION ALL SELECT %[1]s FROM (SELECT *, unnest(range(%[3]s)) FROM %[2]s WHERE %[3]s > 1)",
		analyze.QuotedNames(n.columns), n.table, times)
}

func (n net) common() string { return n.repeated(fmt.Sprintf("least(%s, %s)", n.before, n.after)) }

func (n net) removed() string {
	if n.removedRows == 0 {
		return ""
	}
	return n.repeated(n.before + " - " + n.after)
}

func (n net) added() string {
	if n.addedRows == 0 {
		return ""
	}
	return n.repeated(n.after + " - " + n.before)
}
