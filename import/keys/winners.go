package keys

import (
	"context"
	"errors"
	"slices"

	"landfall/import/plan"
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
	if t.isSettled(table) {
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
	if err := t.scan(ctx, rivals, c.newEntrant); err != nil {
		return nil, err
	}
	if err := c.eachLoser(ctx, visit); err != nil {
		return nil, err
	}
	tied = lake.RowSet{}
	return tied, c.ties.find(ctx, tied)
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
