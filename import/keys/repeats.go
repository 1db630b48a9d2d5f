package keys

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"landfall/lake"
	"landfall/lake/column"
	"landfall/lake/engine"
)

// suspects returns a subquery, with the rank of their sources, of every current row
// that shares its values in one of these sets of columns with another, and of a
// few that do not. It is "" if there is none. Comparing hashes is far cheaper than
// sorting rows, and usually leaves few to sort. With onlyNew, only the values of
// this import's rows are in doubt.
func (t *Table) suspects(ctx context.Context, table *lake.Table, onlyNew bool, sets ...[]string) (rows string, err error) {
	switch added := table.Written(); {
	case onlyNew && added.Rows() == 0:
		return "", nil
	case onlyNew && added.Rows() < table.Rows()/8:
		rows, err = t.sharingWith(ctx, table, added, sets)
	default:
		found := lake.RowSet{}
		for _, columns := range sets {
			if err := t.findRepeats(ctx, table, columns, found); err != nil {
				return "", err
			}
		}
		if len(found) == 0 {
			return "", nil
		}
		rows, err = t.rows(ctx, table, lake.Selection{Rows: found})
	}
	return rows + " JOIN sources USING (source)", err
}

func (t *Table) hashOf(columns []string) (hash, present string) {
	return "hash(" + t.list(columns, "%s", ", ") + ")", t.list(columns, "%s IS NOT NULL", " AND ")
}

// sharingWith looks for the values of a few rows among many, in one scan. A Bloom
// filter of their hashes costs a quarter of a join, and has a bound on its memory.
func (t *Table) sharingWith(ctx context.Context, table, few *lake.Table, sets [][]string) (string, error) {
	conditions := make([]string, len(sets))
	for i, columns := range sets {
		filter := engine.NewHashFilter(few.Rows())
		err := t.hashes(ctx, t.DB, few, columns, func(_, _ int, _ []int64, hashes []uint64) error {
			filter.Add(hashes)
			return nil
		})
		if err != nil {
			return "", err
		}
		hash, _ := t.hashOf(columns)
		var release func()
		conditions[i], release = t.DB.Passes(filter, hash)
		t.releases = append(t.releases, release)
	}
	rows, err := t.rows(ctx, table, lake.Selection{Sources: isCurrent})
	return fmt.Sprintf("(FROM %s WHERE %s)", rows, strings.Join(conditions, " OR ")), err
}

// findRepeats adds to found the rows whose hash of these columns another has too.
func (t *Table) findRepeats(ctx context.Context, table *lake.Table, columns []string, found lake.RowSet) error {
	db, err := t.WorkerEngine()
	if err != nil {
		return err
	}
	numbers := numberRows(table)
	spool := newSpool(t.TempDir, numbers.total(), t.Threads)
	defer spool.close()
	err = t.hashes(ctx, db, table, columns, func(worker, file int, rows []int64, hashes []uint64) error {
		for i, hash := range hashes {
			if err := spool.add(worker, hash, numbers[file]+rows[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return spool.repeated(ctx, func(row int64) {
		file := numbers.file(row)
		found.Add(table.Files[file], row-numbers[file])
	})
}

// hashes visits the current rows that have no NULL in these columns. Each worker
// takes a file at a time.
func (t *Table) hashes(ctx context.Context, db *engine.DB, table *lake.Table, columns []string, visit func(worker, file int, rows []int64, hashes []uint64) error) error {
	hash, present := t.hashOf(columns)
	var taken atomic.Int64
	workers, ctx := errgroup.WithContext(ctx)
	for worker := range min(t.Threads, len(table.Files)) {
		workers.Go(func() error {
			for {
				file := int(taken.Add(1)) - 1
				if file >= len(table.Files) {
					return nil
				}
				rows, release, err := t.rowsOn(ctx, db, table.Only(table.Files[file]), lake.Selection{Sources: isCurrent})
				if err != nil {
					return err
				}
				query := fmt.Sprintf("SELECT pos, %s FROM %s WHERE %s", hash, rows, present)
				err = db.Each(ctx, query, func(batch column.Batch) error {
					return visit(worker, file, column.Values[int64](batch.Columns[0]), column.Values[uint64](batch.Columns[1]))
				})
				if release(); err != nil {
					return err
				}
			}
		})
	}
	return workers.Wait()
}

// rowNumbers numbers a table's rows across its files: file i starts at number i.
type rowNumbers []int64

func numberRows(table *lake.Table) rowNumbers {
	numbers := rowNumbers{0}
	for _, f := range table.Files {
		numbers = append(numbers, numbers.total()+f.Rows())
	}
	return numbers
}

func (n rowNumbers) total() int64 { return n[len(n)-1] }

func (n rowNumbers) file(row int64) int {
	after, _ := slices.BinarySearch(n, row+1)
	return after - 1
}
