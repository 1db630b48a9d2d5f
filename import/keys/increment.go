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
	Rows func() int64   // that the last scan of From gave
}

// EndDiffering ends the old rows whose key and cursor the database does not have
// once, and passes to fetch the keys of the rows that the table lacks.
// With retain, ended rows move to the source held, until their key comes back.
func (t *Table) EndDiffering(ctx context.Context, listing Listing, held *Source, fetch func(keys column.Batch, wanted []column.Range) error) error {
	return t.session(ctx, func(ctx context.Context) error {
		table := t.Draft.Table()
		keys, err := t.findDiffering(ctx, listing, table)
		if err != nil {
			return err
		}
		ended := lake.RowSet{}
		query := fmt.Sprintf("SELECT max(place), count(listed), %[1]s FROM differing GROUP BY %[1]s ORDER BY %[1]s", keys)
		err = t.conn.Each(ctx, query, func(batch column.Batch) error {
			places, listed := column.Values[int64](batch.Columns[0]), column.Values[int64](batch.Columns[1])
			var wanted []column.Range
			for row, place := range places {
				if batch.Columns[0].IsValid(row) {
					ended.Add(table.Files[place>>40], place&(1<<40-1))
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
		return t.Draft.Delete(ctx, ended)
	})
}

// findDiffering fills the table differing with the rows of either side that have
// no equal on the other, and returns the names of its key columns. Keys are in the
// database's types, so that they can be asked for. One that comes back spelled
// otherwise is ended and fetched, which is safe.
func (t *Table) findDiffering(ctx context.Context, listing Listing, table *lake.Table) (keys string, err error) {
	standing := func(id int64) bool { return id != Closed && !t.isHeld(id) }
	rows, err := t.rows(ctx, table, lake.Selection{Sources: standing})
	if err != nil {
		return "", err
	}
	var names, casts []string
	for i, key := range listing.Key {
		names = append(names, fmt.Sprint("k", i))
		casts = append(casts, fmt.Sprintf("CAST(%s AS %s) AS k%d", t.list([]string{key.Name}, "%s", ""), key.Type, i))
	}
	keys = strings.Join(names, ", ")
	theirs := fmt.Sprintf("(SELECT *, true AS listed FROM %s AS listing(%s, version)) AS theirs", listing.From, keys)
	ours := fmt.Sprintf("(SELECT %s, %s AS version, (file << 40) + pos AS place FROM %s) AS ours",
		strings.Join(casts, ", "), t.list([]string{t.Recipe.Cursor}, "%s", ""), rows)
	err = t.conn.Exec(ctx, fmt.Sprintf(`
		CREATE TEMP TABLE differing AS SELECT place, listed, %[1]s
		FROM %[2]s FULL JOIN %[3]s USING (%[1]s, version) WHERE place IS NULL OR listed IS NULL`, keys, theirs, ours))
	if err != nil {
		return "", err
	}

	// The join does not notice a key and cursor that are listed twice, but the counts do.
	surplus := listing.Rows()
	for id, live := range table.RowsBySource() {
		if standing(id) {
			surplus -= live
		}
	}
	var repeats bool
	query := fmt.Sprint("SELECT 1 FROM differing HAVING count(listed) - count(place) <> ", surplus)
	err = t.conn.Each(ctx, query, func(column.Batch) error {
		repeats = true
		return nil
	})
	if err != nil || !repeats {
		return keys, err
	}
	return keys, t.conn.Exec(ctx, fmt.Sprintf(`
		INSERT INTO differing SELECT place, true, %[1]s
		FROM (SELECT %[1]s FROM %[2]s GROUP BY %[1]s HAVING count(*) > 1) JOIN %[3]s USING (%[1]s)`, keys, theirs, ours))
}

func (t *Table) hold(ctx context.Context, table *lake.Table, ended lake.RowSet, held *Source) error {
	rows, err := t.rows(ctx, table, lake.Selection{Rows: ended})
	if err != nil {
		return err
	}
	return t.write(ctx, fmt.Sprintf("SELECT %d::BIGINT AS source, * EXCLUDE (file, pos, source) FROM %s", held.ID, rows))
}
