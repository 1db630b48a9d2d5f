package keys

import (
	"context"
	"fmt"
	"slices"

	"landfall/lake"
	"landfall/lake/column"
)

// CloseHistory follows Settle for a recipe with history. This import's rows were
// written as valid from Now. Those that equal a row which it ended take that
// row's start instead, and the other ended rows are written back, closed.
func (t *Table) CloseHistory(ctx context.Context) error {
	if !t.HadHistory {
		return nil
	}
	return t.session(ctx, t.closeEnded, t.carryClosed)
}

func (t *Table) closeEnded(ctx context.Context) error {
	endedTable, err := t.Draft.Ended(ctx)
	if err != nil || endedTable.Rows() == endedTable.RowsBySource()[Closed] {
		return err
	}
	endedTable.Files = slices.DeleteFunc(slices.Clone(endedTable.Files), func(f *lake.DataFile) bool {
		return !slices.ContainsFunc(t.Base.Files, func(readable *lake.DataFile) bool { return readable.Path == f.Path })
	})
	ended, err := t.rows(ctx, endedTable, current)
	if err != nil {
		return err
	}
	addedTable := t.Draft.Table().Written()
	added, err := t.rows(ctx, addedTable, lake.Selection{})
	if err != nil {
		return err
	}
	compared := t.compared()
	equal := t.list(compared, "added.%[1]s IS NOT DISTINCT FROM ended.%[1]s", " AND ")
	validFrom := fmt.Sprint("c", len(t.Columns))

	earlier := ended
	if t.Rekeyed { // rows that had different keys may now be equal
		earlier = fmt.Sprintf("(SELECT %s, min(%s) AS %[2]s FROM %s GROUP BY ALL)", t.list(compared, "%s", ", "), validFrom, ended)
	}
	err = t.write(ctx, bySource(addedTable, fmt.Sprintf(`
		SELECT added.source, added.line, added.lost, %[1]s, least(ended.%[2]s, added.%[2]s), NULL::TIMESTAMPTZ
		FROM %[3]s AS added LEFT JOIN %[4]s AS ended ON %[5]s`,
		t.every("added.%s"), validFrom, added, earlier, equal)))
	if err != nil {
		return err
	}
	err = t.write(ctx, fmt.Sprintf(`
		SELECT %[1]d::BIGINT AS source, line, lost, %[2]s, %[3]s, greatest(%[3]s, %[4]s)
		FROM %[5]s AS ended WHERE NOT EXISTS (FROM %[6]s AS added WHERE %[7]s)`,
		Closed, t.every("%s"), validFrom, t.now(), ended, added, equal))
	if err != nil {
		return err
	}
	t.Draft.DropFiles(addedTable.Files...)
	return nil
}

// compared returns the columns in which a row must differ to close. When one
// leaves the table, any that arrives may be the same under a new name. Comparing
// that would close every row, and without the value that it had.
func (t *Table) compared() (names []string) {
	before := t.Base.Columns[:len(t.Base.Columns)-len(t.Recipe.TableColumns(nil))]
	leaves := slices.ContainsFunc(before, func(c column.Field) bool { return column.Index(t.Columns, c.Name) < 0 })
	for _, c := range t.Columns {
		if !leaves || t.Recipe.InKey(c.Name) || column.Index(before, c.Name) >= 0 {
			names = append(names, c.Name)
		}
	}
	return names
}

func (t *Table) carryClosed(ctx context.Context) error {
	if t.Draft.Continues() {
		return nil
	}
	return t.carry(ctx, func(source int64) bool { return source == Closed }, "true")
}
