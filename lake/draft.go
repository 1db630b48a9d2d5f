package lake

import (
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
	editable  map[string]*DataFile // by path: files that no Table refers to, and so may change
	delivered bool                 // another engine wrote its files
	finished  bool
	offered   bool // to a commit that may have succeeded, so only a sweep may remove its files
}

// Draft starts a version of base, or with nil a new table. It has base's rows if
// the columns and Traced are the same, and otherwise none.
func (lease *Lease) Draft(base *Table, def Definition) *Draft {
	d := &Draft{lease: lease, base: base, noDeleteFiles: def.NoDeleteFiles, scratch: def.Scratch, editable: map[string]*DataFile{}}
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

// Discard removes the draft's files, unless it was committed.
func (d *Draft) Discard() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.offered {
		d.out.discard()
		d.finished = false
	}
}
