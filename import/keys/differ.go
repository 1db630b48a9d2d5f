package keys

import (
	"context"
	"fmt"
	"strings"

	"landfall/lake"
	"landfall/lake/column"
)

// Listing is every key and cursor that a database has now.
type Listing struct {
	From string         // a relation of the key's columns, then the cursor in the table's type
	Key  []column.Field // in the database's types
}

// EndDiffering ends the old rows whose key and cursor the database does not have
// exactly once, and passes to fetch the keys of the rows that the table lacks.
// With retain, ended rows move to the source held, until their key comes back.
func (t *Table) EndDiffering(ctx context.Context, listing Listing, held *Source, fetch func(keys column.Batch, wanted []column.Range) error) error {
	return t.session(ctx, func(ctx context.Context) error {
		table := t.Draft.Table()
		rows, err := t.rows(ctx, table, lake.Selection{Sources: func(id int64) bool { return isCurrent(id) && !t.isHeld(id) }})
		if err != nil {
			return err
		}
		ended := positions{}
		err = t.conn.Each(ctx, t.differing(listing, rows), func(batch column.Batch) error {
			places, listed := column.Values[int64](batch.Columns[0]), column.Values[int64](batch.Columns[1])
			var wanted []column.Range
			for row, place := range places {
				if batch.Columns[0].IsValid(row) {
					ended.add(table.Files[place>>40], place&(1<<40-1))
				}
				if listed[row] > 0 {
					wanted = append(wanted, column.Range{From: row, To: row + 1})
				}
			}
			return fetch(column.Batch{Rows: batch.Rows, Columns: batch.Columns[2:]}, wanted)
		})
		if err == nil && held != nil && len(ended) > 0 {
			err = t.hold(ctx, table, ended, held)
		}
		if err != nil {
			return err
		}
		return ended.deleteFrom(ctx, t.Draft)
	})
}

// differing compares keys in the database's types, so that they can be asked for.
// A key that comes back spelled otherwise is ended and fetched, which is safe.
func (t *Table) differing(listing Listing, rows string) string {
	var names, casts []string
	for i, key := range listing.Key {
		names = append(names, fmt.Sprint("k", i))
		casts = append(casts, t.list([]string{key.Name}, "CAST(%s AS ", "")+key.Type.String()+")")
	}
	return fmt.Sprintf(`
		SELECT max(place), count(*) - count(place), %[1]s
		FROM (
			SELECT *, NULL::BIGINT AS place FROM %[2]s AS listed(%[1]s, version)
			UNION ALL SELECT %[3]s, %[4]s, (file << 40) + pos FROM %[5]s)
		GROUP BY %[1]s
		HAVING NOT (count(*) = 2 AND count(place) = 1 AND count(version) = 2 AND min(version) = max(version))`,
		strings.Join(names, ", "), listing.From, strings.Join(casts, ", "), t.list([]string{t.Recipe.Cursor}, "%s", ""), rows)
}

func (t *Table) hold(ctx context.Context, table *lake.Table, ended positions, held *Source) error {
	rows, err := t.rows(ctx, table, lake.Selection{Rows: func(f *lake.DataFile) []uint64 { return ended[f] }})
	if err != nil {
		return err
	}
	return t.write(ctx, fmt.Sprintf("SELECT %d::BIGINT AS source, * EXCLUDE (file, pos, source) FROM %s", held.ID, rows))
}
