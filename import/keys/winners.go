package keys

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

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
	table, losers := t.Draft.Table(), lake.RowSet{}
	tied, err := t.eachLoser(ctx, table, func(loser place, winner int64) error {
		losers.Add(loser.file, loser.pos)
		return t.supersede(loser, winner)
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
func (t *Table) eachLoser(ctx context.Context, table *lake.Table, visit func(loser place, winner int64) error) (tied lake.RowSet, err error) {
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
	byKey, ties := newGroups(t.newSpool()), newRepeats(t.newSpool(), table.Files)
	defer byKey.close()
	defer ties.close()
	err = t.run(ctx, rivals, func(worker int) func(*block) error {
		c := claimer{Table: t, worker: worker, key: key, cursor: rivals.columns[len(key):], only: only, byKey: byKey, ties: ties}
		return c.claimAll
	})
	if err != nil {
		return nil, err
	}
	err = byKey.followers(ctx, func(order, first []byte) error {
		file, pos, source := claimant(order)
		_, _, winner := claimant(first)
		return visit(place{table.Files[file], pos, t.Sources[source]}, winner)
	})
	if err != nil {
		return nil, err
	}
	tied = lake.RowSet{}
	return tied, ties.find(ctx, tied)
}

// A claimer enters one worker's rows in the contest for their keys.
type claimer struct {
	*Table
	worker      int
	key, cursor []column.Field
	only        filter
	byKey       *groups
	ties        *repeats

	sifter
	source *Source // of the last row
	claim  []byte
}

// claimAll gives each row bytes that sort first for a key's winner: the one with
// the greatest cursor, from the latest file in source order, and there the earliest.
func (c *claimer) claimAll(b *block) error {
	key, cursor := joinedKey(c.key, b.columns, nullOutside), joinedKey(c.cursor, b.columns[len(c.key):], nullOutside)
	for _, row := range c.sift(b, c.key, c.only) {
		pos := b.first + int64(row)
		if id := b.file.Source(pos); c.source == nil || c.source.ID != id {
			c.source = c.Sources[id]
		}
		claim := key(c.claim[:0], row)
		split := len(claim)
		claim = appendInteger(cursor(claim, row), int64(c.source.Rank))
		for i := split; i < len(claim); i++ {
			claim[i] = ^claim[i]
		}
		tie := xxh3.Hash(claim)
		var line int64 // an old file has one row of a key and a source
		if b.lines != nil {
			line = b.lines[row]
		}
		for _, n := range [...]int64{line, int64(b.fileIndex), pos, c.source.ID} {
			claim = binary.BigEndian.AppendUint64(claim, uint64(n))
		}
		c.claim = claim
		if err := cmp.Or(c.byKey.add(c.worker, claim[:split], claim[split:]), c.ties.add(c.worker, tie, b.fileIndex, pos)); err != nil {
			return err
		}
	}
	return nil
}

// claimant returns the row whose claim this is.
func claimant(claim []byte) (file, pos, source int64) {
	fromEnd := func(words int) int64 { return int64(binary.BigEndian.Uint64(claim[len(claim)-8*words:])) }
	return fromEnd(3), fromEnd(2), fromEnd(1)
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
	query := fmt.Sprintf(`
		WITH tied AS NOT MATERIALIZED (SELECT *, %[2]s AS tie, (file << 40) + pos AS place FROM %[1]s),
		firsts AS (SELECT source, tie, min(line) AS first_line, arg_min(%[3]s, (line::HUGEINT << 64) + place) AS whole FROM tied GROUP BY ALL)
		SELECT file, pos, source, line, first_line, %[4]s, %[5]s
		FROM tied JOIN firsts USING (source, tie) JOIN %[6]s USING (source)
		WHERE %[3]s <> whole ORDER BY rank, line`,
		rows, t.equalKey(slices.Concat(t.Recipe.Key, t.cursor())...), t.wholeRow(), t.spelled(t.Recipe.Key), t.spelledRow(), t.ranks)
	log := t.Log.OrderedWriter(ctx)
	err = t.each(ctx, table, query, func(r *row) error {
		if r.fresh() {
			t.result.Superseded--
		}
		message := "line " + strconv.FormatInt(r.number(0), 10) + " has the same key and other values; " + advice
		if err := log.Add(t.broke(r, rules.DuplicateKey, t.Recipe.Key, r.text(1), r.text(2), message)); err != nil {
			return err
		}
		return t.reject(r)
	})
	return errors.Join(err, log.Close())
}
