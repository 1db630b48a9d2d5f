package keys

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"landfall/lake"
	"landfall/lake/column"
)

const keysPerFetch = 50_000

// Listing visits every row that a database has now, as its key's columns and then its cursor.
type Listing func(visit func(column.Batch) error) error

// Fetch writes to the draft the database's rows that have these keys.
type Fetch func(key []column.Field, values column.Batch) error

// EndDiffering ends the old rows whose key and cursor the database does not have
// once, and fetches the rows that the table lacks.
// With retain, ended rows move to the source held, until their key comes back.
func (t *Table) EndDiffering(ctx context.Context, list Listing, held *Source, fetch Fetch) error {
	return t.session(ctx, func(ctx context.Context) error {
		table, key := t.Draft.Table(), t.fields(t.Recipe.Key)
		listed := t.Lease.Draft(table, lake.Definition{Columns: key, Scratch: true})
		defer listed.Discard()

		// The listing takes one more place in the spool than the table's workers.
		versions := newPairs(newSpool(t.TempDir, t.Threads+1), slices.Concat(key, t.fields(t.cursor())))
		defer versions.close()
		sides, sidesCtx := errgroup.WithContext(ctx)
		sides.Go(func() error { return t.addStanding(sidesCtx, table, versions) })
		sides.Go(func() error { return t.addListed(list, listed, versions) })
		if err := sides.Wait(); err != nil {
			return err
		}

		keys, ended, wanted := listed.Table(), lake.RowSet{}, lake.RowSet{}
		numbers := [...]numbering{ours: number(table.Files), theirs: number(keys.Files)}
		err := versions.eachUnpaired(ctx, func(s side, row uint64) {
			[...]lake.RowSet{ours: ended, theirs: wanted}[s].Add(numbers[s].find(row))
		})
		if err == nil && len(wanted) > 0 {
			err = t.fetchEach(ctx, keys, wanted, fetch)
		}
		if err == nil && held != nil && len(ended) > 0 {
			err = t.hold(ctx, table, ended, held)
		}
		if err != nil {
			return err
		}
		return t.Draft.Delete(ctx, ended)
	})
}

func (t *Table) addStanding(ctx context.Context, table *lake.Table, versions *pairs) error {
	standing := lake.Selection{Sources: func(id int64) bool { return id != Closed && !t.isHeld(id) }}
	numbers := number(table.Files)
	return t.scan(ctx, scan{table: table, selection: standing, columns: versions.columns}, func(worker int) func(*block) error {
		add := versions.adder(worker, ours)
		return func(b *block) error {
			wanted := func(row int) bool { return b.file.Wanted(b.first + int64(row)) }
			return add(column.Batch{Rows: b.rows, Columns: b.columns}, numbers.of(b.fileIndex, b.first), wanted)
		}
	})
}

// addListed also writes the keys to a draft, in order, to be found again by their numbers.
func (t *Table) addListed(list Listing, keys *lake.Draft, versions *pairs) error {
	w, add, next := keys.Writer(), versions.adder(t.Threads, theirs), uint64(firstNumber)
	err := list(func(batch column.Batch) error {
		first := next
		next += uint64(batch.Rows)
		return cmp.Or(add(batch, first, func(int) bool { return true }),
			w.Write(column.Batch{Rows: batch.Rows, Columns: batch.Columns[:len(t.Recipe.Key)]}, 1, nil))
	})
	return cmp.Or(err, w.Close(), keys.Flush())
}

// fetchEach asks for each key once, and in order, which suits an index.
func (t *Table) fetchEach(ctx context.Context, keys *lake.Table, wanted lake.RowSet, fetch Fetch) error {
	rows, err := t.rows(ctx, keys, lake.Selection{Rows: wanted})
	if err != nil {
		return err
	}
	key := t.fields(t.Recipe.Key)
	waiting := column.NewBuffers(key)
	flush := func(least int) error {
		if waiting[0].Rows < least {
			return nil
		}
		defer waiting.Reset()
		return fetch(key, waiting.Batch(waiting[0].Rows))
	}
	query := fmt.Sprintf("SELECT DISTINCT %s FROM %s ORDER BY ALL", t.list(t.Recipe.Key, "%s", ", "), rows)
	err = t.conn.Each(ctx, query, func(batch column.Batch) error {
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

func (t *Table) hold(ctx context.Context, table *lake.Table, ended lake.RowSet, held *Source) error {
	rows, err := t.rows(ctx, table, lake.Selection{Rows: ended})
	if err != nil {
		return err
	}
	return t.write(ctx, fmt.Sprintf("SELECT %d::BIGINT AS source, * EXCLUDE (file, pos, source) FROM %s", held.ID, rows))
}
