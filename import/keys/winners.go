package keys

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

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
	table, losers := t.Draft.Table(), lake.RowSet{}
	tied, err := t.eachLoser(ctx, table, func(loser place, winner *Source) error {
		losers.Add(loser.file, loser.pos)
		return t.supersede(loser, winner.ID)
	})
	if err == nil && len(tied) > 0 {
		err = t.rejectTies(ctx, table, tied)
	}
	if err != nil {
		return err
	}
	return t.Draft.Delete(ctx, losers)
}

// eachLoser visits, in no order, the rows that lose their key, each with the
// winner's source. It returns the rows that may share a key, a cursor and a source.
func (t *Table) eachLoser(ctx context.Context, table *lake.Table, visit func(loser place, winner *Source) error) (tied lake.RowSet, err error) {
	if t.settled(table) {
		return nil, nil
	}
	key := t.fields(t.Recipe.Key)
	rivals := scan{table: table, selection: current, columns: slices.Concat(key, t.fields(t.cursor())), lines: true}
	only, err := t.sieve(ctx, table, key)
	if err == nil && only == nil {
		rivals.selection = lake.Selection{Rows: lake.RowSet{}}
		err = t.findRepeats(ctx, table, key, nil, rivals.selection.Rows)
	}
	if err != nil {
		return nil, err
	}
	c := t.newContest(table, only)
	defer c.close()
	if err := t.run(ctx, rivals, c.newEntrant); err != nil {
		return nil, err
	}
	if err := c.eachLoser(ctx, visit); err != nil {
		return nil, err
	}
	tied = lake.RowSet{}
	return tied, c.ties.find(ctx, tied)
}

// cursor returns the cursor's column, if there is one.
func (t *Table) cursor() []string {
	if t.Recipe.Cursor == "" {
		return nil
	}
	return []string{t.Recipe.Cursor}
}

func (t *Table) supersede(r place, winner int64) error {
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
		slices.Sort(*beatenBy)
	}
	return nil
}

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
