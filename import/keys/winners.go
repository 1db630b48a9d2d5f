package keys

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"landfall/import/plan"
	"landfall/import/rules"
	"landfall/lake"
)

// maxBeatenBy is how many winners a file lists before it says plan.Anyone.
const maxBeatenBy = 64

// pickWinners leaves one row per key.
func (t *Table) pickWinners(ctx context.Context) error {
	if t.Recipe.Key == nil {
		return nil
	}
	table, suspects := t.Draft.Table(), positions{}
	if some, err := t.repeats(ctx, table, t.Recipe.Key, !t.Rekeyed, suspects); err != nil || !some {
		return err
	}
	rivals, err := t.ranked(ctx, table, suspects)
	if err != nil {
		return err
	}
	key, cursor := t.list(t.Recipe.Key, "%s", ", "), "0::INTEGER"
	if t.Recipe.Cursor != "" {
		cursor = t.list([]string{t.Recipe.Cursor}, "%s", "")
	}

	losers, tied := positions{}, false
	err = t.each(ctx, table, fmt.Sprintf(`
		SELECT file, pos, source, line, first_value(source) OVER best,
			(lag(source) OVER best = source AND lag(%[3]s) OVER best IS NOT DISTINCT FROM %[3]s)::BIGINT
		FROM %[1]s
		WINDOW best AS (PARTITION BY %[2]s ORDER BY %[3]s DESC NULLS LAST, rank DESC, line, file, pos)
		QUALIFY row_number() OVER best > 1`, rivals, key, cursor),
		func(r row) error {
			losers.add(r.file, r.pos)
			tied = tied || r.number(1) == 1
			return t.supersede(r, r.number(0))
		})
	if err == nil && tied {
		err = t.rejectTies(ctx, table, rivals, key, cursor)
	}
	if err != nil {
		return err
	}
	return losers.deleteFrom(ctx, t.Draft)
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
func (t *Table) rejectTies(ctx context.Context, table *lake.Table, rivals, key, cursor string) error {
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
		ORDER BY rank, line`, rivals, key, cursor, t.every("%s", ", "), t.spelledRow(), t.spelled(t.Recipe.Key)),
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
