package keys

import (
	"context"
	"fmt"
	"strings"

	"landfall/lake"
	"landfall/lake/column"
)

// rows returns a subquery over some rows of a table, with the columns file, pos,
// source, line and lost, then c0, c1… for the draft's columns, so that no name
// of the user's can collide. Where the table has other columns than the draft,
// lost names one whose value does not survive.
func (t *Table) rows(ctx context.Context, from *lake.Table, s lake.Selection) (string, error) {
	if err := t.connect(); err != nil {
		return "", err
	}
	s.Provenance = true
	query, release, err := t.Lease.Select(ctx, t.db, from, s)
	if err != nil {
		return "", err
	}
	t.releases = append(t.releases, release)
	values, lost := t.project(from.Columns)
	return fmt.Sprintf("(SELECT %s AS file, %s AS pos, %s AS source, %s AS line, %s AS lost, %s FROM (%s))",
		column.QuoteName(lake.FileColumn), column.QuoteName(lake.RowColumn), column.QuoteName(lake.SourceColumn),
		column.QuoteName(lake.LineColumn), lost, values, query), nil
}

// current leaves out the rows that history has closed.
var current = lake.Selection{Sources: func(source int64) bool { return source != Closed }}

// list spells columns for the subqueries of rows, each by a format with one or
// more %[1]s, and joins them.
func (t *Table) list(names []string, format, separator string) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = fmt.Sprintf(format, fmt.Sprint("c", column.Index(t.Columns, name)))
	}
	return strings.Join(parts, separator)
}

// every is list for all of the query's columns, with commas.
func (t *Table) every(format string) string {
	parts := make([]string, len(t.Columns))
	for i := range parts {
		parts[i] = fmt.Sprintf(format, fmt.Sprint("c", i))
	}
	return strings.Join(parts, ", ")
}

// spelled is SQL for a reject's value in these columns.
func (t *Table) spelled(names []string) string {
	return "concat_ws(', ', " + t.list(names, "%s::VARCHAR", ", ") + ")"
}

// spelledRow is SQL for a reject's raw text, where no file can give it.
func (t *Table) spelledRow() string {
	if t.FromDatabase {
		members := make([]string, len(t.Columns))
		for i, c := range t.Columns {
			members[i] = fmt.Sprintf("%s: c%d", column.QuoteText(c.Name), i)
		}
		return "to_json({" + strings.Join(members, ", ") + "})::VARCHAR"
	}
	for _, s := range t.Sources {
		if s.Path == "" || s.Held() {
			return "concat_ws(',', " + t.every("coalesce(%[1]s::VARCHAR, '')") + ")"
		}
	}
	return "''"
}

// wholeRow is SQL for bytes that are equal when all of a row's values are.
func (t *Table) wholeRow() string {
	return "create_sort_key(lost, 'ASC NULLS LAST', " + t.every("%s, 'ASC NULLS LAST'") + ")"
}

func (t *Table) now() string {
	return fmt.Sprintf("make_timestamp(%d::BIGINT)::TIMESTAMPTZ", t.Now.UnixMicro())
}
