package lake

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"landfall/lake/column"
)

// Definition is what a table is to be.
type Definition struct {
	Schema, Name  string
	Columns       []column.Field // their ids are ignored
	Traced        bool           // keep each row's source line, in a column that the catalog does not list
	NoDeleteFiles bool           // rewrite a file to delete rows from it, for readers that know no other way
	Scratch       bool           // only to be read back and discarded, so never synced or uploaded
}

// Draft is the next version of a table. It is safe for concurrent use until Finish.
type Draft struct {
	lease         *Lease
	base          *Table // nil for a new table
	continues     bool
	noDeleteFiles bool
	scratch       bool

	mu        sync.Mutex
	table     Table // its Files may include some with no live rows
	out       *output
	editable  map[string]*editedFile // by path: files that no Table refers to, and so may change
	delivered bool                   // another engine wrote its files
	finished  bool
	offered   bool // to a commit that may have succeeded, so only a sweep may remove its files
}

type editedFile struct {
	*DataFile
	ends spanEnds
}

// Draft starts a version of base, or with nil a new table. It has base's rows if
// the columns and Traced are the same, and otherwise none.
func (lease *Lease) Draft(base *Table, def Definition) *Draft {
	d := &Draft{lease: lease, base: base, noDeleteFiles: def.NoDeleteFiles, scratch: def.Scratch, editable: map[string]*editedFile{}}
	if base == nil {
		d.table = Table{Schema: def.Schema, Name: def.Name, Dir: newTableDir(def.Schema, def.Name)}
	} else {
		d.table = *base
		d.table.Files = slices.Clone(base.Files)
		d.continues = base.Traced == def.Traced && column.EqualFields(base.Columns, def.Columns)
	}
	if !d.continues {
		d.table.Columns, d.table.Traced, d.table.Files = number(def.Columns, &d.table.lastColumn), def.Traced, nil
	}
	d.out = newOutput(d)
	for _, name := range provenanceColumns {
		if column.Index(def.Columns, name) >= 0 {
			d.out.fail(fmt.Errorf("the column name %s is reserved; rename it with AS", name))
		}
	}
	lease.mu.Lock()
	defer lease.mu.Unlock()
	lease.drafts = append(lease.drafts, d)
	return d
}

// Continues reports whether the draft started with its base's rows.
func (d *Draft) Continues() bool { return d.continues }

// Writer returns a writer for one worker. It must be closed before Finish.
func (d *Draft) Writer() *Writer { return &Writer{out: d.output(), traced: d.table.Traced} }

func (d *Draft) output() *output {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.out
}

// Flush closes the open data file, so that Table has the rows of every closed
// writer. Writing may go on afterwards.
func (d *Draft) Flush() error {
	out := d.output()
	return out.step(out.closeFile)
}

// Table returns the table as the draft stands. It can be read until the next
// Finish or Discard.
func (d *Draft) Table() *Table {
	d.mu.Lock()
	defer d.mu.Unlock()
	clear(d.editable)
	d.table.Files = slices.DeleteFunc(append(d.table.Files, d.out.take()...), func(f *DataFile) bool { return f.Live() == 0 })
	t := d.table
	t.Files = slices.Clone(t.Files)
	return &t
}

// Changed reports whether committing the draft would change the catalog.
func (d *Draft) Changed() bool { return !d.continues || !slices.Equal(d.Table().Files, d.base.Files) }

// EndSources deletes the base's rows that came from the chosen source files, and
// returns how many there were. It opens no file that ends whole.
func (d *Draft) EndSources(ctx context.Context, chosen func(source int64) bool) (rows int64, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for i, f := range d.table.Files {
		ending := f.liveOf(chosen)
		if f.New || ending == 0 {
			continue
		}
		rows += ending
		if ending == f.Live() {
			d.drop(i)
			continue
		}
		edited, err := d.edit(ctx, i)
		if err != nil {
			return 0, err
		}
		edited.deleted.setSpans(edited.Spans, chosen)
		for i, span := range edited.Spans {
			if chosen(span.Source) {
				edited.Spans[i].Live = 0
			}
		}
	}
	return rows, nil
}

// Delete deletes rows, by position and in any order, from a file of any Table of
// this draft or its base. Rows that are deleted already stay so.
func (d *Draft) Delete(ctx context.Context, file *DataFile, rows []int64) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	edited := d.editable[file.Path]
	if edited == nil {
		i := d.table.index(file)
		if i < 0 || len(rows) == 0 || d.table.Files[i].Live() == 0 {
			return nil
		}
		if edited, err = d.edit(ctx, i); err != nil {
			return err
		}
	}
	for _, row := range rows {
		span := edited.ends.find(row)
		if row < 0 || span == len(edited.Spans) {
			return fmt.Errorf("%s has no row %d", file.Path, row)
		}
		if edited.deleted.set(row) {
			edited.Spans[span].Live--
		}
	}
	return nil
}

// edit replaces the i-th file with a copy that has its deletions in memory.
func (d *Draft) edit(ctx context.Context, i int) (_ *editedFile, err error) {
	f := *d.table.Files[i]
	if edited := d.editable[f.Path]; edited != nil {
		return edited, nil
	}
	if f.deleted, err = d.lease.lake.loadDeleted(ctx, &d.table, &f); err != nil {
		return nil, err
	}
	f.Spans, f.deletes = slices.Clone(f.Spans), nil
	d.table.Files[i], d.editable[f.Path] = &f, &editedFile{&f, endsOf(f.Spans)}
	return d.editable[f.Path], nil
}

// DropFiles deletes all rows of files, which it does not open.
func (d *Draft) DropFiles(files ...*DataFile) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, file := range files {
		if i := d.table.index(file); i >= 0 {
			d.drop(i)
		}
	}
}

func (d *Draft) drop(i int) {
	file := d.table.Files[i].File
	d.table.Files[i] = &DataFile{File: file}
	delete(d.editable, file.Path)
}

// Ended returns, for use before Finish, a table of the base's rows that the draft no longer has.
func (d *Draft) Ended(ctx context.Context) (*Table, error) {
	now := d.Table()
	if d.base == nil {
		now.Files = nil
		return now, nil
	}
	ended := *d.base
	ended.Files = nil
	for _, f := range d.base.Files {
		if i := now.index(f); i < 0 {
			ended.Files = append(ended.Files, f)
		} else if left := now.Files[i]; left.Live() < f.Live() {
			deleted, err := d.lease.lake.loadDeleted(ctx, d.base, f)
			if err != nil {
				return nil, err
			}
			part := &DataFile{File: f.File, Spans: slices.Clone(f.Spans), deleted: deleted}
			for i := range deleted {
				deleted[i] |= ^left.deleted[i]
			}
			for i := range part.Spans {
				part.Spans[i].Live -= left.Spans[i].Live
			}
			ended.Files = append(ended.Files, part)
		}
	}
	return &ended, nil
}

// Discard removes the draft's files, unless it was committed.
func (d *Draft) Discard() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.offered {
		d.out.discard()
		d.finished = false
	}
}
