package lake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/lake/parquet"
	"landfall/lake/storage"
)

// The BIGINT columns that Selection.Provenance adds, in this order.
const (
	FileColumn   = "__landfall_file"   // the index in Table.Files
	RowColumn    = "__landfall_row"    // the position in that file
	SourceColumn = "__landfall_source" // the Span's Source
	LineColumn   = "__landfall_line"   // 0 unless the table is Traced
)

var provenanceColumns = []string{FileColumn, RowColumn, SourceColumn, LineColumn}

// transfers is how many files are fetched, synced or removed at a time.
const transfers = 8

// Selection chooses rows and extra columns.
type Selection struct {
	Sources func(source int64) bool // nil for all
	// Rows, unless nil, returns a set bit for each row of a file that is wanted, or nil for none.
	Rows       func(*DataFile) []uint64
	Provenance bool
}

// Select returns a query for t's live rows that works on db until release is called.
func (lease *Lease) Select(ctx context.Context, db *engine.DB, t *Table, s Selection) (query string, release func(), err error) {
	var chosen []*DataFile
	var hidden []bitmap
	var indexes []string
	for i, f := range t.Files {
		if rows, wanted := s.hide(f); wanted {
			chosen, hidden, indexes = append(chosen, f), append(hidden, rows), append(indexes, fmt.Sprint(i))
		}
	}
	local, releaseFiles, err := lease.lake.fetch(ctx, t, stored(chosen))
	if err != nil {
		return "", nil, err
	}
	table := engine.Table{Columns: t.Columns}
	for i, f := range chosen {
		table.Files = append(table.Files, f.forEngine(local, hidden[i]))
	}
	var extras engine.Extras
	if s.Provenance {
		extras = engine.Extras{File: FileColumn, Row: RowColumn, Label: SourceColumn}
		if t.Traced {
			table.Columns = withLines(t.Columns, LineColumn)
		}
	}
	query, releaseTable := db.TableSQL(table, extras)
	if s.Provenance {
		query = t.arrangeProvenance(query, indexes)
	}
	return query, sync.OnceFunc(releaser{releaseTable, releaseFiles}.release), nil
}

// arrangeProvenance puts the extra columns in order, and turns an index among the
// chosen files into one among all.
func (t *Table) arrangeProvenance(query string, indexes []string) string {
	var items []string
	for _, f := range t.Columns {
		items = append(items, column.QuoteName(f.Name))
	}
	file, line := FileColumn, LineColumn
	if len(indexes) < len(t.Files) {
		file = fmt.Sprintf("([%s]::BIGINT[])[%s + 1]", strings.Join(indexes, ", "), FileColumn)
	}
	if !t.Traced {
		line = "0::BIGINT"
	}
	items = append(items, file+" AS "+FileColumn, RowColumn, SourceColumn, line+" AS "+LineColumn)
	return fmt.Sprintf("SELECT %s FROM (%s)", strings.Join(items, ", "), query)
}

// hide returns the rows of f that s leaves out, or nil if none, and whether f is wanted at all.
func (s Selection) hide(f *DataFile) (hidden bitmap, wanted bool) {
	live := f.liveOf(s.Sources)
	if live == 0 {
		return nil, false
	}
	if s.Rows != nil {
		rows := s.Rows(f)
		if rows == nil {
			return nil, false
		}
		hidden = newBitmap(f.Rows())
		copy(hidden, rows)
		for i := range hidden {
			hidden[i] = ^hidden[i]
		}
	}
	if live < f.Live() {
		if hidden == nil {
			hidden = newBitmap(f.Rows())
		}
		hidden.setSpans(f.Spans, func(source int64) bool { return !s.Sources(source) })
	}
	return hidden, true
}

func (f *DataFile) forEngine(local localPaths, hidden bitmap) engine.File {
	ends := endsOf(f.Spans)
	file := engine.File{Path: local[f.Path], Label: func(row int64) (int64, int64) {
		span := ends.find(row)
		return f.Spans[span].Source, ends[span]
	}}
	file.Rows, file.Named = f.Rows(), f.Checksum != 0 // only our own writer gives a checksum
	if hidden != nil || f.hasDeletions() {
		file.Deleted = func() ([]uint64, error) {
			deleted, err := f.readDeleted(local)
			for i := range min(len(hidden), len(deleted)) {
				deleted[i] |= hidden[i]
			}
			return deleted, err
		}
	}
	return file
}

// loadDeleted is readDeleted for a file that has not been fetched.
func (l *Lake) loadDeleted(ctx context.Context, t *Table, f *DataFile) (bitmap, error) {
	local, release, err := l.fetch(ctx, t, stored([]*DataFile{f})[1:])
	if err != nil {
		return nil, err
	}
	defer release()
	return f.readDeleted(local)
}

// readDeleted returns a bitmap that the caller may change.
func (f *DataFile) readDeleted(local localPaths) (bitmap, error) {
	if f.deleted != nil {
		return slices.Clone(f.deleted), nil
	}
	if f.deletes == nil {
		return newBitmap(f.Rows()), nil
	}
	file, err := os.Open(local[f.deletes.Path])
	if err != nil {
		return nil, err
	}
	defer file.Close()
	deleted, err := parquet.ReadDeletes(file, f.deletes.Size, f.Rows())
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", file.Name(), err)
	}
	return deleted, nil
}

// localPaths says where files of the store can be read.
type localPaths map[string]string

// stored returns the files that reading these data files takes.
func stored(files []*DataFile) []storage.File {
	var all []storage.File
	for _, f := range files {
		all = append(all, f.File)
		if f.deletes != nil && f.deleted == nil {
			all = append(all, f.deletes.File)
		}
	}
	return all
}

func (l *Lake) fetch(ctx context.Context, t *Table, files []storage.File) (localPaths, func(), error) {
	var mu sync.Mutex
	var releases releaser
	paths := localPaths{}
	err := each(ctx, files, func(ctx context.Context, f storage.File) error {
		local, release, err := l.store.Fetch(ctx, f)
		if err != nil {
			return l.unusable(t, f, err)
		}
		mu.Lock()
		defer mu.Unlock()
		paths[f.Path], releases = local, append(releases, release)
		return nil
	})
	if err != nil {
		releases.release()
		return nil, nil, err
	}
	return paths, releases.release, nil
}

type releaser []func()

func (r releaser) release() {
	for _, release := range r {
		release()
	}
}

// Check reads all of t's files and compares their checksums, which finds even
// the damage that leaves no trace in a file's size or time.
func (lease *Lease) Check(ctx context.Context, t *Table) error {
	l := lease.lake
	return each(ctx, stored(t.Files), func(ctx context.Context, f storage.File) error {
		local, release, err := l.store.Fetch(ctx, f)
		if err == nil {
			defer release()
			err = storage.Verify(ctx, local, f)
		}
		return l.unusable(t, f, err)
	})
}

// ErrUnusable is the cause of any error about a lost or damaged file.
var ErrUnusable = errors.New("VERIFY the table and then IMPORT it, to land it afresh")

func (l *Lake) unusable(t *Table, f storage.File, err error) error {
	if errors.Is(err, storage.ErrLost) || errors.Is(err, storage.ErrDamaged) {
		return fmt.Errorf("the file %s%s of table %s %w; %w", l.place.dataPath, f.Path, t, err, ErrUnusable)
	}
	return err
}

// each calls fn on several items at a time, and stops at the first error.
func each[T any](ctx context.Context, items []T, fn func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	for _, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return fn(ctx, item)
		})
	}
	return group.Wait()
}
