package keys

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"landfall/import/keys/rowhash"
	"landfall/import/plan"
	"landfall/import/rules"
	"landfall/lake/bitset"
)

// maxSupersededBy is how many winners a file lists before it says plan.Anyone.
const maxSupersededBy = 64

// pickWinners leaves one row for each key, or under valid_from for each key and time.
// It returns the stored rows that lost to new ones, paired with those.
func pickWinners(ctx context.Context, r *draftRows, sql *sqlSession, v *verdicts, in Input) (p pairs, err error) {
	roomy := func() bitset.Set { return make(bitset.Set, 0, r.End()/64) }
	losers := roomy()
	p = pairs{rowPairs{roomy(), roomy()}, rowPairs{roomy(), roomy()}}
	reranked := in.newKey() || in.Recipe.NewCursor(in.Previous)
	tied, err := deduplicate(ctx, r, r.identity(), in.Redeclared, func(d defeat) error {
		source := r.source(d.loser)
		if reranked && source.Retained() {
			return errors.New("under the new key or cursor some retained rows would be superseded, and they exist nowhere else; " + howToLetGo)
		}
		if losers.Add(d.loser); r.isFresh(d.loser) {
			v.Superseded++
		}
		if !r.dated && r.reused.InBase(d.loser) {
			p.add(d.loser, d.winner, !d.sameCursor || r.changed.Has(d.loser))
		}
		source.markSupersededBy(r.sourceID(d.winner))
		return nil
	})
	if err == nil && !tied.Empty() {
		err = rejectTies(ctx, r, sql, v, tied)
	}
	if err == nil {
		err = r.delete(ctx, losers)
	}
	if err != nil {
		return p, err
	}
	// A tombstone that wins does not land either.
	tombstones, err := r.stored(ctx, r.tombstones, func(source int64) bool { return r.sources[source].Read })
	v.Tombstones = r.written(tombstones).Count()
	v.Superseded += v.Tombstones
	return p, err
}

// markSupersededBy has the planner read this source again when the winner's rows end.
func (s *Source) markSupersededBy(winner int64) {
	winners := &s.File.SupersededBy
	switch {
	case winner == s.ID || slices.Contains(*winners, winner) || slices.Contains(*winners, plan.Anyone):
	case len(*winners) == maxSupersededBy:
		*winners = []int64{plan.Anyone}
	default:
		*winners = append(slices.Clip(*winners), winner)
		slices.Sort(*winners)
	}
}

// rejectTies rejects the rows that differ from the first row with their source, key and cursor.
func rejectTies(ctx context.Context, r *draftRows, sql *sqlSession, v *verdicts, tied bitset.Set) error {
	for id := range tied.All() {
		if err := r.checkLine(id); err != nil {
			return err
		}
	}
	advice := "add a column to the key, or a cursor that tells them apart"
	if r.cursor != nil {
		advice = "the cursor does not tell them apart"
	}
	rows, err := sql.relation(ctx, tied)
	if err != nil {
		return err
	}
	var hashed []int // the columns that match a reject with its row's warnings
	if v.log.JudgesTwice() {
		hashed = r.values
	}
	// Rows are compared by a digest, because DuckDB cannot spill the long values that an aggregate holds.
	query := fmt.Sprintf(`
		WITH tied AS NOT MATERIALIZED (SELECT *, md5_number(create_sort_key(%[2]s)) AS whole FROM %[1]s JOIN %[3]s USING (source)),
		firsts AS (
			SELECT source, %[4]s, min(line) AS line, arg_min(whole, (line::HUGEINT << 64) + in_line) AS whole
			FROM tied GROUP BY source, %[4]s),
		differing AS (
			SELECT tied.*, firsts.line AS first_line FROM tied JOIN firsts ON tied.source = firsts.source AND %[5]s
			WHERE tied.whole <> firsts.whole)
		SELECT id, line, first_line, %[6]s, %[7]s %[8]s FROM differing ORDER BY rank, line`,
		rows, list(r.values, "%s, 'ASC NULLS LAST'", ", "), sql.ranks, list(r.keyAndCursor(), "%s", ", "),
		list(r.keyAndCursor(), "tied.%[1]s IS NOT DISTINCT FROM firsts.%[1]s", " AND "), valueText(r.key), sql.rawText(), list(hashed, ", %s", ""))
	log, label := v.log.Writer(), r.label(r.key)
	var hasher rowhash.Hasher
	var hashes []uint64
	err = sql.each(ctx, query, func(row *resultRow) error {
		if v.Ties = true; r.isFresh(row.id) {
			v.Superseded--
		}
		message := fmt.Sprintf("line %d has the same key and other values; %s", row.number(0), advice)
		violation := v.violation(row, rules.DuplicateKey, label, row.text(1), row.text(2), message)
		if hashed != nil {
			if row.at == 0 {
				hashes = hasher.Hash(r.fields(hashed), row.rest[3:], row.rest[0].Len())
			}
			violation.Row = hashes[row.at]
		}
		if err := log.Add(violation); err != nil {
			return err
		}
		return v.reject(row.id)
	})
	return cmp.Or(err, log.Close())
}
