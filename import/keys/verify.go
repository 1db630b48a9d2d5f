package keys

import (
	"context"
	"fmt"

	"landfall/lake"
	"landfall/lake/column"
)

// Compare counts the rows that the old table lacks, and has too many, beside the
// draft. Only rows of the sources that pass count, and history's columns do not.
func (t *Table) Compare(ctx context.Context, sources func(int64) bool) (missing, extra int64, err error) {
	err = t.session(ctx, func(ctx context.Context) error {
		want, err := t.rows(ctx, t.Draft.Table(), lake.Selection{Sources: sources})
		if err != nil {
			return err
		}
		have, err := t.rows(ctx, t.Base, lake.Selection{Sources: sources})
		if err != nil {
			return err
		}
		return t.conn.Each(ctx, fmt.Sprintf(`
			SELECT coalesce(sum(greatest(n, 0)), 0)::BIGINT, coalesce(sum(greatest(-n, 0)), 0)::BIGINT
			FROM (
				SELECT sum(n) AS n
				FROM (SELECT 1 AS n, lost, %[1]s FROM %[2]s UNION ALL SELECT -1, lost, %[1]s FROM %[3]s)
				GROUP BY lost, %[1]s)`, t.every("%s"), want, have),
			func(batch column.Batch) error {
				missing, extra = column.Values[int64](batch.Columns[0])[0], column.Values[int64](batch.Columns[1])[0]
				return nil
			})
	})
	return missing, extra, err
}
