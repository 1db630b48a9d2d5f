package lake

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"

	"landfall/lake/column"
	"landfall/lake/engine"
)

const (
	smallFileBytes = 8 << 20
	maxSmallFiles  = 24

	// Delete files are cheap to write and slow every scan. They are left until one
	// row in wasteShare of the table is deleted, so rewriting costs a bounded
	// multiple of what was deleted. Less waste than minWasteBytes is not worth
	// starting the engine for.
	wasteShare    = 6
	minWasteBytes = 64 << 10

	maxRewriters = 4 // bounds the memory of a rewrite
)

// Compact returns a finished draft of t without deleted rows, and with at most
// one small file. If t is published, all its files are then portable.
func (lease *Lease) Compact(ctx context.Context, t *Table, published bool, open func() (*engine.DB, error)) (*Draft, error) {
	d := lease.Draft(t, Definition{Columns: t.Columns, HasLineNumbers: t.HasLineNumbers, Published: published})
	return d, d.finish(ctx, open, func(files []*DataFile) []*DataFile {
		needed := (*DataFile).hasDeletions
		if published {
			needed = (*DataFile).unpublishable
		}
		due := filter(files, func(f *DataFile) bool { return needed(f) || f.small() })
		if len(due) == 1 && !needed(due[0]) {
			return nil
		}
		return due
	})
}

func (f *DataFile) liveShare() float64 { return float64(f.Live()) / float64(f.Rows()) }

func (f *DataFile) liveBytes() int64 { return int64(float64(f.Size) * f.liveShare()) }

func (f *DataFile) wastedBytes() int64 { return f.Size - f.liveBytes() }

func (f *DataFile) small() bool { return f.Size < smallFileBytes }

// weight is the work of rewriting f. Rows count too, since they may pack to almost nothing.
func (f *DataFile) weight() int64 { return f.Size + 8*f.Live() }

// wasteful returns the files whose deleted rows are worth a rewrite: the worst
// ones, until the table's waste is half of what is allowed.
func wasteful(files []*DataFile) []*DataFile {
	var size, waste int64
	for _, f := range files {
		size, waste = size+f.Size, waste+f.wastedBytes()
	}
	allowed := size / wasteShare
	if waste <= max(allowed, minWasteBytes) {
		return nil
	}
	worst := filter(files, (*DataFile).hasDeletions)
	slices.SortStableFunc(worst, func(a, b *DataFile) int { return cmp.Compare(a.liveShare(), b.liveShare()) })
	n := 0
	for ; waste > allowed/2; n++ {
		waste -= worst[n].wastedBytes()
	}
	return worst[:n]
}

// withSmall adds small files to those due for a rewrite, once there are too many.
// Going from the smallest up, it takes them as far as the last one that is no larger
// than those before it together. So a row is rewritten only when its file at least
// doubles. Each file that stays outweighs all smaller ones, so few stay.
func withSmall(files, due []*DataFile) []*DataFile {
	small := filter(files, func(f *DataFile) bool { return f.small() && !slices.Contains(due, f) })
	if len(small)+min(len(due), 1) <= maxSmallFiles {
		return due
	}
	slices.SortStableFunc(small, func(a, b *DataFile) int { return cmp.Compare(a.weight(), b.weight()) })
	var n int
	var sum int64
	for i, f := range small {
		if f.weight() <= sum {
			n = i + 1
		}
		sum += f.weight()
	}
	return append(due, small[:n]...)
}

// Beside rewriting this many rows, a garbage collection costs nothing.
const manyRewrittenRows = 1 << 20

// rewrite replaces files with new ones that hold their live rows.
func (d *Draft) rewrite(ctx context.Context, files []*DataFile, open func() (*engine.DB, error)) error {
	if len(files) == 0 {
		return nil
	}
	if d.table.Only(files...).Rows() > manyRewrittenRows {
		debug.FreeOSMemory() // DuckDB cannot use what the import's earlier stages left in Go's heap.
	}
	db, err := open()
	if err != nil {
		return err
	}
	// Rows that arrived together pack better, and are skipped together by filters.
	slices.SortStableFunc(files, func(a, b *DataFile) int { return cmp.Compare(a.Spans[0].Source, b.Spans[0].Source) })
	if err := each(ctx, divide(files, db.Threads()), func(ctx context.Context, part []*DataFile) error { return d.copyRows(ctx, db, part) }); err != nil {
		return err
	}
	d.table.Files = filter(d.table.Files, func(f *DataFile) bool { return !slices.Contains(files, f) })
	return d.Flush()
}

// divide shares files evenly among as many workers as they are worth.
func divide(files []*DataFile, threads int) [][]*DataFile {
	var total int64
	for _, f := range files {
		total += f.liveBytes()
	}
	workers := min(len(files), threads, maxRewriters, int(1+total/smallFileBytes))
	parts, loads := make([][]*DataFile, workers), make([]int64, workers)
	for _, f := range files {
		idlest := slices.Index(loads, slices.Min(loads))
		parts[idlest], loads[idlest] = append(parts[idlest], f), loads[idlest]+f.liveBytes()+1
	}
	return parts
}

// copyRows writes the live rows of files to the draft, each with its source and line.
func (d *Draft) copyRows(ctx context.Context, db *engine.DB, files []*DataFile) error {
	part := d.table.Only(files...)
	if d.renamesColumn {
		part.Columns = d.base.Columns // The engine finds them by the names that the files have.
	}
	query, release, err := d.lease.Select(ctx, db, part, Selection{Provenance: true})
	if err != nil {
		return err
	}
	defer release()
	w, own, left := d.Writer(), len(part.Columns), part.Rows()
	err = db.Each(ctx, query, func(batch column.Batch) error {
		provenance := func(name string) []int64 {
			return column.Values[int64](batch.Columns[own+slices.Index(provenanceColumns, name)])
		}
		left -= int64(batch.Rows)
		indexes, rows := provenance(FileColumn), provenance(RowColumn)
		for from, to := 0, 1; from < batch.Rows; to++ {
			if to == batch.Rows || indexes[to] != indexes[from] || rows[to] != rows[to-1]+1 {
				w.origins = appendOrigin(w.origins, origin{files[indexes[from]].Path, rows[from], int64(to - from)})
				from = to
			}
		}
		return w.WriteMixed(column.Batch{Rows: batch.Rows, Columns: batch.Columns[:own]}, provenance(SourceColumn), provenance(LineColumn))
	})
	if err != nil {
		return err
	}
	if left != 0 {
		return fmt.Errorf("the files of table %s do not hold the rows that the catalog counts; %w", part, ErrUnusable)
	}
	return w.Close()
}
