package keys

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"landfall/import/recipe"
	"landfall/lake"
	"landfall/lake/column"
)

const howToLetGo = "keep the declaration as it was, or DROP TABLE … FORCE to give them up"

// carry copies rows of the old table, named old in the condition, to the draft.
func (t *Table) carry(ctx context.Context, sources func(int64) bool, condition string) error {
	if !hasRows(t.Base, sources) {
		return nil
	}
	rows, err := t.rows(ctx, t.Base, lake.Selection{Sources: sources})
	if err != nil {
		return err
	}
	return t.write(ctx, bySource(t.Base, "SELECT * EXCLUDE (file, pos) FROM "+rows+" AS old WHERE "+condition))
}

// bySource keeps together the rows that a query takes from each of a table's
// sources, since the lake lists every run of them.
func bySource(table *lake.Table, query string) string {
	if len(table.RowsBySource()) == 1 {
		return query
	}
	return "FROM (" + query + ") ORDER BY source"
}

// write adds to the draft the result of a query for source, line, lost and the
// draft's columns.
func (t *Table) write(ctx context.Context, query string) error {
	w := t.Draft.Writer()
	err := t.conn.Each(ctx, query, func(batch column.Batch) error {
		if lost := batch.Columns[2].(*array.String); lost.NullN() < batch.Rows {
			for row := 0; ; row++ {
				if lost.IsValid(row) {
					return t.lossIn(lost.Value(row))
				}
			}
		}
		sources, lines := column.Values[int64](batch.Columns[0]), column.Values[int64](batch.Columns[1])
		return w.WriteMixed(column.Batch{Rows: batch.Rows, Columns: batch.Columns[3:]}, sources, lines)
	})
	return errors.Join(err, w.Close())
}

func (t *Table) lossIn(name string) error {
	const loss = "rows that only retain or history holds would lose their values in column"
	was, now := column.Index(t.Base.Columns, name), column.Index(t.Columns, name)
	if now < 0 {
		return fmt.Errorf("%s %s, which the query no longer returns; %s", loss, name, howToLetGo)
	}
	return fmt.Errorf("%s %s, which was %s and would be %s; give it a type that holds them in the list of rules",
		loss, name, t.Base.Columns[was].Type, t.Columns[now].Type)
}

// project returns SQL that makes the draft's columns out of others by name, and
// SQL for the name of a column whose value that would lose.
func (t *Table) project(from []column.Field) (values, lost string) {
	to := t.Recipe.TableColumns(t.Columns)
	same := column.EqualFields(from, to)
	used := make([]bool, len(from))
	list := make([]string, len(to))
	var losses strings.Builder
	for i, c := range to {
		at := i
		if !same {
			at = column.Index(from, c.Name)
		}
		value := column.QuoteName(c.Name)
		switch {
		case at < 0 && i == len(t.Columns):
			value = t.now()
		case at < 0:
			value = "NULL::" + c.Type.String()
		case !from[at].Type.Equal(c.Type):
			cast := fmt.Sprintf("TRY_CAST(%s AS %s)", value, c.Type)
			fmt.Fprintf(&losses, " WHEN TRY_CAST(%s AS %s) IS DISTINCT FROM %s THEN %s", cast, from[at].Type, value, column.QuoteText(c.Name))
			value = cast
		}
		if at >= 0 {
			used[at] = true
		}
		list[i] = fmt.Sprintf("%s AS c%d", value, i)
	}
	for at, c := range from {
		ofHistory := t.HadHistory && (c.Name == recipe.ValidFrom || c.Name == recipe.ValidTo)
		if !used[at] && !ofHistory {
			fmt.Fprintf(&losses, " WHEN %s IS NOT NULL THEN %s", column.QuoteName(c.Name), column.QuoteText(c.Name))
		}
	}
	if losses.Len() == 0 {
		return strings.Join(list, ", "), "NULL::VARCHAR"
	}
	return strings.Join(list, ", "), "CASE" + losses.String() + " END"
}
