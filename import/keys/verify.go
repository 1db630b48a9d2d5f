package keys

import (
	"context"
	"fmt"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"landfall/lake"
	"landfall/lake/column"
)

// Compare counts the rows that the old table lacks, and has too many, beside the
// draft. Only rows of the sources that pass count, and history's columns do not.
func (t *Table) Compare(ctx context.Context, sources func(int64) bool) (missing, extra int64, err error) {
	err = t.session(ctx, func(ctx context.Context) error {
		want, err := t.asBytes(ctx, t.Draft.Table(), sources)
		if err != nil {
			return err
		}
		have, err := t.asBytes(ctx, t.Base, sources)
		if err != nil {
			return err
		}
		var sums [2]xxh3.Uint128
		var sides errgroup.Group
		sides.Go(func() error { return t.db.Each(ctx, want, addHashes(&sums[0])) })
		sides.Go(func() error { return t.db.Each(ctx, have, addHashes(&sums[1])) })
		if err := sides.Wait(); err != nil || sums[0] == sums[1] {
			return err
		}
		return t.conn.Each(ctx, fmt.Sprintf(`
			SELECT coalesce(sum(greatest(n, 0)), 0)::BIGINT, coalesce(sum(greatest(-n, 0)), 0)::BIGINT
			FROM (SELECT sum(n) AS n FROM (SELECT 1 AS n, * FROM (%s) UNION ALL SELECT -1, * FROM (%s)) GROUP BY whole)`, want, have),
			func(batch column.Batch) error {
				missing, extra = column.Values[int64](batch.Columns[0])[0], column.Values[int64](batch.Columns[1])[0]
				return nil
			})
	})
	return missing, extra, err
}

// asBytes returns a query for each row as bytes.
func (t *Table) asBytes(ctx context.Context, table *lake.Table, sources func(int64) bool) (string, error) {
	rows, err := t.rows(ctx, table, lake.Selection{Sources: sources})
	return "SELECT " + t.wholeRow() + " AS whole FROM " + rows, err
}

// addHashes sums 128-bit hashes, which tells equal tables in one pass, whatever
// the order of their rows.
func addHashes(sum *xxh3.Uint128) func(column.Batch) error {
	return func(batch column.Batch) error {
		offsets, data := column.Bytes(batch.Columns[0])
		for row := range batch.Rows {
			hash := xxh3.Hash128(data[offsets[row]:offsets[row+1]])
			sum.Hi, sum.Lo = sum.Hi+hash.Hi, sum.Lo+hash.Lo
		}
		return nil
	}
}
