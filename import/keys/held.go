package keys

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"landfall/import/recipe"
	"landfall/lake"
	"landfall/lake/column"
	"landfall/record"
)

const howToLetGo = "keep the declaration as it was, or DROP TABLE … FORCE to give them up"

// keepHeld keeps the rows that only retain holds, less those whose key is back
// in the file that it had left. When the table's columns change it rewrites them.
func (t *Table) keepHeld(ctx context.Context) error {
	if t.Base == nil {
		return nil
	}
	returned, err := t.returned(ctx)
	if err != nil {
		return err
	}
	if t.Draft.Continues() {
		err = t.dropReturned(ctx, returned)
	} else {
		err = t.carry(ctx, t.isHeld, "NOT "+returned)
	}
	if err != nil || !t.Rekeyed || t.Recipe.Key == nil {
		return err
	}
	return t.refuseKeyless(ctx)
}

func (t *Table) isHeld(source int64) bool {
	s := t.Sources[source]
	return s != nil && s.Held()
}

func (t *Table) isRewritten(source int64) bool {
	s := t.Sources[source]
	return s != nil && s.File.State == record.Rewritten
}

// returned is a condition on a row named old: its file was rewritten, and the
// present content has its key.
func (t *Table) returned(ctx context.Context) (string, error) {
	var ids []string
	for id := range t.Sources {
		if t.isRewritten(id) {
			ids = append(ids, fmt.Sprint(id))
		}
	}
	if len(ids) == 0 || t.Rekeyed {
		return "false", nil
	}
	fresh, err := t.rows(ctx, t.Draft.Table().Written(), lake.Selection{Sources: func(id int64) bool { return t.Sources[id].Read }})
	return fmt.Sprintf(`EXISTS (
		FROM %s AS fresh JOIN sources AS here ON here.source = fresh.source JOIN sources AS there ON there.place = here.place
		WHERE there.source IN (%s) AND there.source = old.source AND %s)`,
		fresh, strings.Join(ids, ", "), t.list(t.Recipe.Key, "fresh.%[1]s = old.%[1]s", " AND ")), err
}

func (t *Table) dropReturned(ctx context.Context, returned string) error {
	if returned == "false" {
		return nil
	}
	table := t.Draft.Table()
	rows, err := t.rows(ctx, table, lake.Selection{Sources: t.isRewritten})
	if err != nil {
		return err
	}
	back := lake.RowSet{}
	err = t.each(ctx, table, "SELECT file, pos, source, line FROM "+rows+" AS old WHERE "+returned, func(r row) error {
		back.Add(r.file, r.pos)
		return nil
	})
	if err != nil {
		return err
	}
	return t.Draft.Delete(ctx, back)
}

func (t *Table) refuseKeyless(ctx context.Context) error {
	if err := t.Draft.Flush(); err != nil {
		return err
	}
	rows, err := t.rows(ctx, t.Draft.Table(), lake.Selection{Sources: t.isHeld})
	if err != nil {
		return err
	}
	query := "SELECT 1 FROM " + rows + " WHERE " + t.list(t.Recipe.Key, "%s IS NULL", " OR ") + " LIMIT 1"
	return t.conn.Each(ctx, query, func(column.Batch) error {
		return errors.New("some retained rows have no value for the new key, and they exist nowhere else; " + howToLetGo)
	})
}

// carry copies rows of the old table, named old in the condition, to the draft.
func (t *Table) carry(ctx context.Context, sources func(int64) bool, condition string) error {
	if !slices.ContainsFunc(slices.Collect(maps.Keys(t.Base.RowsBySource())), sources) {
		return nil
	}
	rows, err := t.rows(ctx, t.Base, lake.Selection{Sources: sources})
	if err != nil {
		return err
	}
	return t.write(ctx, "SELECT * EXCLUDE (file, pos) FROM "+rows+" AS old WHERE "+condition)
}

// write adds to the draft the result of a query for source, line, lost and the
// draft's columns.
func (t *Table) write(ctx context.Context, query string) error {
	w := t.Draft.Writer()
	err := t.conn.Each(ctx, "FROM ("+query+") ORDER BY source", func(batch column.Batch) error {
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
