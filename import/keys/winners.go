package keys

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"landfall/import/plan"
	"landfall/import/rules"
	"landfall/lake"
	"landfall/lake/column"
)

// maxBeatenBy is how many winners a file lists before it says plan.Anyone.
const maxBeatenBy = 64

// pickWinners leaves one row per key.
func (t *Table) pickWinners(ctx context.Context) error {
	if t.Recipe.Key == nil {
		return nil
	}
	table := t.Draft.Table()
	rivals, err := t.suspects(ctx, table, !t.Rekeyed, t.Recipe.Key)
	if err != nil || rivals == "" {
		return err
	}
	// Sort keys are equal when their values are, and cost half of what a window does.
	var lastKey, lastCursor []byte
	var winner, last *Source
	losers, tied := lake.RowSet{}, false
	err = t.each(ctx, table, fmt.Sprintf(`
		SELECT file, pos, source, line, %s AS key, %s AS newness
		FROM %s ORDER BY key, newness, rank DESC, line, file, pos`, t.sortKey(t.Recipe.Key...), t.sortKey(t.Recipe.Cursor), rivals),
		func(r row) (err error) {
			if bytes.Equal(r.bytes(0), lastKey) {
				losers.Add(r.file, r.pos)
				tied = tied || r.source == last && bytes.Equal(r.bytes(1), lastCursor)
				err = t.supersede(r, winner.ID)
			} else {
				winner, lastKey = r.source, append(lastKey[:0], r.bytes(0)...)
			}
			last, lastCursor = r.source, append(lastCursor[:0], r.bytes(1)...)
			return err
		})
	if err == nil && tied {
		err = t.rejectTies(ctx, table, rivals)
	}
	if err != nil {
		return err
	}
	return t.Draft.Delete(ctx, losers)
}

// sortKey is SQL for bytes that sort as the columns do, greatest first and NULL
// last. A name of "" is left out.
func (t *Table) sortKey(names ...string) string {
	var parts string
	for _, name := range slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" }) {
		format := "%s"
		if t.Columns[column.Index(t.Columns, name)].Type.Kind == column.Interval {
			format = "normalized_interval(%s)"
		}
		parts += t.list([]string{name}, format, "") + ", 'DESC NULLS LAST', "
	}
	return "create_sort_key(" + parts + "'', 'ASC NULLS LAST')" // without text, a short key comes as a number
}

func (t *Table) supersede(r row, winner int64) error {
	if t.Reranked && r.source.Held() {
		return errors.New("under the new key or cursor some retained rows would be superseded, and they exist nowhere else; " + howToLetGo)
	}
	if r.fresh() {
		t.result.Superseded++
	}
	// The planner reads this file again when the winner's rows end.
	beatenBy := &r.source.File.BeatenBy
	switch {
	case winner == r.source.ID || slices.Contains(*beatenBy, winner) || slices.Contains(*beatenBy, plan.Anyone):
	case len(*beatenBy) == maxBeatenBy:
		*beatenBy = []int64{plan.Anyone}
	default:
		*beatenBy = append(slices.Clip(*beatenBy), winner)
	}
	return nil
}

// rejectTies finds, among the losers, those that differ from a row of the same
// file, key and cursor. Only this query reads the other columns.
func (t *Table) rejectTies(ctx context.Context, table *lake.Table, rivals string) error {
	advice := "add a column to the key, or a cursor that tells them apart"
	if t.Recipe.Cursor != "" {
		advice = "the cursor does not tell them apart"
	}
	log := t.Log.Writer()
	err := t.each(ctx, table, fmt.Sprintf(`
		SELECT file, pos, source, line, first_value(line) OVER tie, %[6]s, %[5]s
		FROM (SELECT *, row(%[4]s) AS whole FROM %[1]s)
		WINDOW tie AS (PARTITION BY %[2]s, %[3]s, source ORDER BY line, file, pos)
		QUALIFY whole IS DISTINCT FROM first_value(whole) OVER tie
		ORDER BY rank, line`, rivals, t.list(t.Recipe.Key, "%s", ", "), t.sortKey(t.Recipe.Cursor), t.every("%s"), t.spelledRow(), t.spelled(t.Recipe.Key)),
		func(r row) error {
			if r.fresh() {
				t.result.Superseded--
			}
			message := fmt.Sprintf("line %d has the same key and other values; %s", r.number(0), advice)
			if err := log.Add(t.broke(r, rules.DuplicateKey, t.Recipe.Key, r.text(1), r.text(2), message)); err != nil {
				return err
			}
			return t.reject(r)
		})
	return errors.Join(err, log.Close())
}
