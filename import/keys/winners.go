package keys

import (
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

// suspects returns a condition that every row passes which shares its values in
// these columns with another, or "" if there is no such row. Comparing hashes
// is far cheaper than sorting rows, and the few false alarms do no harm.
func (t *Table) suspects(ctx context.Context, name string, columns []string, table *lake.Table, rows string, onlyNew bool) (string, error) {
	hash, present := "hash("+t.list(columns, "%s", ", ")+")", t.list(columns, "%s IS NOT NULL", " AND ")
	query := fmt.Sprintf("SELECT %s AS h FROM %s WHERE %s GROUP BY h HAVING count(*) > 1", hash, rows, present)
	if added := written(table); onlyNew && added.Rows() < table.Rows()/8 {
		addedRows, err := t.rows(ctx, added, lake.Selection{Sources: isCurrent})
		if err != nil {
			return "", err
		}
		query = fmt.Sprintf("SELECT %s AS h FROM %s WHERE %s", hash, addedRows, present)
	}
	if err := t.conn.Exec(ctx, "CREATE TEMP TABLE "+name+" AS "+query); err != nil {
		return "", err
	}
	var condition string
	err := t.conn.Each(ctx, "FROM "+name+" LIMIT 1", func(column.Batch) error {
		condition = hash + " IN (FROM " + name + ")"
		return nil
	})
	return condition, err
}

// pickWinners leaves one row per key.
func (t *Table) pickWinners(ctx context.Context) error {
	if t.Recipe.Key == nil {
		return nil
	}
	table, rows, err := t.current(ctx)
	if err != nil {
		return err
	}
	repeated, err := t.suspects(ctx, "repeated_keys", t.Recipe.Key, table, rows, !t.Rekeyed)
	if err != nil || repeated == "" {
		return err
	}
	rivals := fmt.Sprintf("(FROM %s WHERE %s) JOIN sources USING (source)", rows, repeated)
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
