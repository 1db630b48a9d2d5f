package keys

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"landfall/lake"
	"landfall/lake/column"
)

// maxFilterBits bounds the filter of new rows' hashes, at 32 MB.
const maxFilterBits = 1 << 28

// repeats adds to found every current row that shares its values in these columns
// with another, and now and then one that does not. Comparing hashes is far
// cheaper than sorting rows, and usually leaves few or none to sort. With onlyNew,
// the old rows are known to differ from each other.
func (t *Table) repeats(ctx context.Context, table *lake.Table, columns []string, onlyNew bool, found positions) (some bool, err error) {
	wanted := func(uint64) bool { return true }
	if added := written(table); onlyNew && added.Rows() < table.Rows()/8 {
		if wanted, err = t.filterOf(ctx, added, columns); err != nil || wanted == nil {
			return false, err
		}
	}
	numbers := numberRows(table)
	spool := newSpool(t.TempDir, numbers.total(), t.Threads)
	defer spool.close()
	err = t.hashes(ctx, table, columns, func(worker, file int, rows []int64, hashes []uint64) error {
		for i, hash := range hashes {
			if wanted(hash) {
				if err := spool.add(worker, hash, numbers[file]+rows[i]); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	err = spool.repeated(ctx, func(row int64) {
		file := numbers.file(row)
		found.add(table.Files[file], row-numbers[file])
		some = true
	})
	return some, err
}

// filterOf returns a test that the hashes of a table's rows pass, and few others
// do. It is nil if the table has no rows.
func (t *Table) filterOf(ctx context.Context, table *lake.Table, columns []string) (func(hash uint64) bool, error) {
	if table.Rows() == 0 {
		return nil, nil
	}
	size := uint64(1) << bits.Len64(uint64(min(64*table.Rows(), maxFilterBits-1)))
	filter := make([]uint64, size/64)
	err := t.hashes(ctx, table, columns, func(_, _ int, _ []int64, hashes []uint64) error {
		for _, hash := range hashes {
			atomic.OrUint64(&filter[hash&(size-1)/64], 1<<(hash%64))
		}
		return nil
	})
	return func(hash uint64) bool { return filter[hash&(size-1)/64]>>(hash%64)&1 != 0 }, err
}

// hashes visits the current rows that have no NULL in these columns. Each worker
// takes a file at a time, and runs its query itself.
func (t *Table) hashes(ctx context.Context, table *lake.Table, columns []string, visit func(worker, file int, rows []int64, hashes []uint64) error) error {
	var taken atomic.Int64
	workers, ctx := errgroup.WithContext(ctx)
	for worker := range min(t.Threads, len(table.Files)) {
		workers.Go(func() error {
			for {
				file := int(taken.Add(1)) - 1
				if file >= len(table.Files) {
					return nil
				}
				rows, release, err := t.rowsOn(ctx, t.WorkerDB, table.Only(table.Files[file]), lake.Selection{Sources: isCurrent})
				if err != nil {
					return err
				}
				query := fmt.Sprintf("SELECT pos, hash(%s) FROM %s WHERE %s",
					t.list(columns, "%s", ", "), rows, t.list(columns, "%s IS NOT NULL", " AND "))
				err = t.WorkerDB.Each(ctx, query, func(batch column.Batch) error {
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
