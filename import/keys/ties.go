package keys

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"landfall/import/rules"
	"landfall/lake"
)

// rejectTies finds, among the losers, those that differ from the first row of
// their file, key and cursor. Only this query reads the other columns.
func (t *Table) rejectTies(ctx context.Context, table *lake.Table, tied lake.RowSet) error {
	advice := "add a column to the key, or a cursor that tells them apart"
	if t.Recipe.Cursor != "" {
		advice = "the cursor does not tell them apart"
	}
	rows, err := t.rows(ctx, table, lake.Selection{Rows: tied})
	if err != nil {
		return err
	}
	tie := slices.Concat(t.Recipe.Key, t.cursor())
	query := fmt.Sprintf(`
		WITH tied AS NOT MATERIALIZED (SELECT *, %[2]s AS whole FROM %[1]s JOIN %[3]s USING (source)),
		firsts AS (
			SELECT source, %[4]s, min(line) AS line, arg_min(whole, (line::HUGEINT << 64) + (file << %[5]d) + pos) AS whole
			FROM tied GROUP BY source, %[4]s),
		differing AS (
			SELECT tied.*, firsts.line AS first_line FROM tied JOIN firsts ON tied.source = firsts.source AND %[6]s
			WHERE tied.whole <> firsts.whole)
		SELECT file, pos, source, line, first_line, %[7]s, %[8]s FROM differing ORDER BY rank, line`,
		rows, t.wholeRow(), t.ranks, t.list(tie, "%s", ", "), posBits,
		t.list(tie, "tied.%[1]s IS NOT DISTINCT FROM firsts.%[1]s", " AND "), t.spelled(t.Recipe.Key), t.spelledRow())
	log, label := t.Log.OrderedWriter(ctx), t.label(t.Recipe.Key)
	err = t.each(ctx, table, query, func(r *row) error {
		t.result.Ties = true
		if r.fresh() {
			t.result.Superseded--
		}
		message := "line " + strconv.FormatInt(r.number(0), 10) + " has the same key and other values; " + advice
		if err := log.Add(r.broke(rules.DuplicateKey, label, r.text(1), r.text(2), message)); err != nil {
			return err
		}
		return t.reject(r)
	})
	return errors.Join(err, log.Close())
}
