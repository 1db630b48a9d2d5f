package keys

import (
	"context"
	"fmt"
	"slices"
	"strings"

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

func (t *Table) now() string {
	return fmt.Sprintf("make_timestamp(%d::BIGINT)::TIMESTAMPTZ", t.Now.UnixMicro())
}

func (t *Table) closeEnded(ctx context.Context) error {
	endedTable, err := t.Draft.Ended(ctx)
	if err != nil || endedTable.Rows() == endedTable.RowsBySource()[Closed] {
		return err
	}
	endedTable.Files = slices.DeleteFunc(slices.Clone(endedTable.Files), func(f *lake.DataFile) bool {
		return !slices.ContainsFunc(t.Base.Files, func(readable *lake.DataFile) bool { return readable.Path == f.Path })
	})
	ended, err := t.rows(ctx, endedTable, lake.Selection{Sources: isCurrent})
	if err != nil {
		return err
	}
	addedTable := written(t.Draft.Table())
	added, err := t.rows(ctx, addedTable, lake.Selection{})
	if err != nil {
		return err
	}
	equal := t.every("added.%[1]s IS NOT DISTINCT FROM ended.%[1]s", " AND ")
	validFrom := fmt.Sprint("c", len(t.Columns))

	err = t.write(ctx, fmt.Sprintf(`
		SELECT source, line, lost, %[1]s, least(ended.since, added.%[2]s), NULL::TIMESTAMPTZ
		FROM %[3]s AS added
		LEFT JOIN (SELECT %[4]s, min(%[2]s) AS since FROM %[5]s GROUP BY ALL) AS ended ON %[6]s`,
		t.every("added.%s", ", "), validFrom, added, t.every("%s", ", "), ended, equal))
	if err != nil {
		return err
	}
	// A row that closes along with a change of columns was not held before, so it
	// may lose a column that the declaration drops.
	err = t.write(ctx, fmt.Sprintf(`
		SELECT %[1]d::BIGINT AS source, line, CASE WHEN lost IN (%[8]s) THEN lost END, %[2]s, %[3]s, greatest(%[3]s, %[4]s)
		FROM %[5]s AS ended WHERE NOT EXISTS (FROM %[6]s AS added WHERE %[7]s)`,
		Closed, t.every("%s", ", "), validFrom, t.now(), ended, added, equal, t.quotedNames()))
	if err != nil {
		return err
	}
	t.Draft.DropFiles(addedTable.Files...)
	return nil
}

func (t *Table) quotedNames() string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = column.QuoteText(c.Name)
	}
	return strings.Join(names, ", ")
}

func (t *Table) carryClosed(ctx context.Context) error {
	if t.Draft.Continues() {
		return nil
	}
	return t.carry(ctx, func(source int64) bool { return source == Closed }, "true")
}
