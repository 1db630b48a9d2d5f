package lake

import (
	"context"
	"slices"
	"sync"

	"landfall/lake/bitset"
)

// Reuse makes some rows of one of the base's files live again, if the draft has
// deleted them, and gives the file other spans. So a stored row can stand for an
// equal one from another source. The spans' counts of live rows are filled in here.
func (d *Draft) Reuse(ctx context.Context, file *DataFile, rows bitset.Set, spans []Span) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := d.table.index(file)
	if i < 0 {
		i, d.table.Files = len(d.table.Files), append(d.table.Files, &DataFile{File: file.File})
	}
	f, deleted := *file, bitset.Set(nil)
	if now := d.table.Files[i]; now.Live() == 0 {
		deleted.AddRange(0, file.Rows())
	} else if deleted, err = d.lease.lake.loadDeleted(ctx, &d.table, now); err != nil {
		return err
	}
	f.Spans, f.deletes, f.deleted, f.New = spans, nil, deleted.AndNot(rows), false
	countLive(f.Spans, f.deleted)
	switch {
	case slices.Equal(f.Spans, file.Spans):
		f.deletes, f.deleted = file.deletes, file.deleted
	case !f.hasDeletions() && f.listing == listed:
		// The catalog keeps a file's later spans with its delete file. Without one, it must list the file again.
		f.listing = restored
	}
	d.table.Files[i] = &f
	delete(d.editable, f.Path)
	return nil
}

// Deleted returns the deleted rows of t's files.
func (lease *Lease) Deleted(ctx context.Context, t *Table) (RowSet, error) {
	var mu sync.Mutex
	all := RowSet{}
	return all, each(ctx, t.Files, func(ctx context.Context, f *DataFile) error {
		deleted, err := lease.lake.loadDeleted(ctx, t, f)
		mu.Lock()
		defer mu.Unlock()
		all[f] = deleted
		return err
	})
}

// Undeleted returns the file with all the rows that were written to it, for reading only.
func (f *DataFile) Undeleted() *DataFile {
	whole := &DataFile{File: f.File, Spans: slices.Clone(f.Spans), New: f.New}
	for i, span := range f.Spans {
		whole.Spans[i].Live = span.Rows
	}
	return whole
}
