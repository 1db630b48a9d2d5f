package keys

import (
	"cmp"
	"context"
	"fmt"

	"landfall/import/keys/rowstore"
	"landfall/lake"
	"landfall/lake/bitset"
	"landfall/lake/column"
	"landfall/lake/parallel"
)

const keysPerFetch = 50_000

// Listing visits every row that a database has now, as its key's columns and then its cursor.
type Listing func(visit func(column.Batch) error) error

// Fetch writes to the draft the database's rows that have these keys.
type Fetch func(key []column.Field, values column.Batch) error

// EndDiffering ends the stored rows whose key and cursor the database does not have
// exactly once, and fetches the rows that the table lacks. Unless retainer is nil, the
// ended rows move to that source, where they stay until their key comes back.
func (t *Table) EndDiffering(ctx context.Context, listing Listing, retainer *Source, fetch Fetch) error {
	r := t.rows
	standing := func(id int64) bool { return id != Closed && !r.isRetained(id) }
	rows, err := r.stored(ctx, r.draft, standing)
	tombstones, tombstonesErr := r.stored(ctx, r.tombstones, standing)
	if err := cmp.Or(err, tombstonesErr); err != nil {
		return err
	}
	listed := r.newScratch(t.env.Lease, r.fields(r.key))
	ended, wanted, err := compareListing(ctx, r, rows.Or(tombstones), listing, listed)
	if err == nil && !wanted.Empty() {
		err = fetchEach(ctx, r, t.sql, r.Nth(listed.Table().Written(), wanted), fetch)
	}
	if err == nil && retainer != nil {
		retain := func(m *rowMeta) { m.source = retainer.ID }
		err = cmp.Or(r.copy(ctx, ended.And(rows), r.draft, retain), r.copy(ctx, ended.And(tombstones), r.tombstones, retain))
	}
	if err != nil {
		return err
	}
	return r.delete(ctx, ended)
}

// compareListing returns the stored rows, and the numbers of the listed ones, that have no
// one match on the other side. It writes the listed keys to a draft, to be found again by number.
func compareListing(ctx context.Context, r *draftRows, stored bitset.Set, listing Listing, keys *lake.Draft) (ended, wanted bitset.Set, err error) {
	versions := newPairer(r.space, r.fields(r.keyAndCursor()), 2*stored.Count())
	defer versions.Close()
	sides, sidesCtx := parallel.WithContext(ctx)
	sides.Go(func() error {
		return r.Scan(sidesCtx, rowstore.Scan{Rows: stored, Columns: r.keyAndCursor()}, func(worker int) func(*rowstore.Block) error {
			add := versions.adder(worker, ours)
			return func(b *rowstore.Block) error { return add(b.Batch, b.IDs) }
		})
	})
	sides.Go(func() error {
		w, add := keys.Writer(), versions.adder(r.space.Workers, theirs)
		var numbers []int64 // from 1
		var count int64
		err := listing(func(batch column.Batch) error {
			for numbers = numbers[:0]; len(numbers) < batch.Rows; numbers = append(numbers, count) {
				count++
			}
			return cmp.Or(add(batch, numbers), w.Write(column.Batch{Rows: batch.Rows, Columns: batch.Columns[:len(r.key)]}, 1, numbers))
		})
		return cmp.Or(err, w.Close(), keys.Flush())
	})
	if err := sides.Wait(); err != nil {
		return nil, nil, err
	}
	err = versions.eachUnpaired(ctx, func(s side, number int64) {
		if s == ours {
			ended.Add(number)
		} else {
			wanted.Add(number - 1)
		}
	})
	return ended, wanted, err
}

// fetchEach asks for each listed key once, and in order, which suits an index.
func fetchEach(ctx context.Context, r *draftRows, sql *sqlSession, listed bitset.Set, fetch Fetch) error {
	rows, err := sql.relation(ctx, listed)
	if err != nil {
		return err
	}
	key := r.fields(r.key)
	waiting := column.NewBuffers(key)
	flush := func(least int) error {
		if waiting[0].Rows < least {
			return nil
		}
		defer waiting.Reset()
		return fetch(key, waiting.Batch(waiting[0].Rows))
	}
	query := fmt.Sprintf("SELECT DISTINCT %s FROM %s ORDER BY ALL", list(positions(len(key)), "%s", ", "), rows)
	err = sql.conn.Each(ctx, query, func(batch column.Batch) error {
		for i, buffer := range waiting {
			buffer.AppendRanges(batch.Columns[i], column.Range{To: batch.Rows})
		}
		return flush(keysPerFetch)
	})
	if err != nil {
		return err
	}
	return flush(1)
}
