// Package rowstore numbers the rows of lake files, and reads any set of them.
//
// A row's ID is fixed once a Store has seen its file, whichever table or draft
// the file belongs to, and even after the row is deleted. So every set of rows
// is a bitset.Set, and takes a bit for each row of the table.
package rowstore

import (
	"context"
	"maps"
	"slices"
	"sort"

	"landfall/lake"
	"landfall/lake/bitset"
)

// A Store knows some data files. Only Add, File, Nth and Rows change it, so the other methods may be called at once.
type Store struct {
	lease   *lake.Lease
	workers int
	files   []*File // by their first IDs
	byPath  map[string]*File
	spans   []span      // of all the files, by their IDs
	strides []int       // for each stride of IDs, the position in spans of the first that ends after its start
	deleted lake.RowSet // kept because a delete file is slow to read
}

// File is a data file whose rows have the IDs from First up to End.
type File struct {
	*lake.DataFile             // as if none of its rows were deleted
	Table          *lake.Table // has the file's columns
	First, End     int64
}

// A span is the rows of a file that came from one source, up to the ID end.
type span struct {
	end, source int64
	file        *File
}

// A stride is this many IDs. Most hold only one span, which is then found without a search.
const stride = 1024

// New returns a store that reads with that many workers.
func New(lease *lake.Lease, workers int) *Store {
	return &Store{lease: lease, workers: workers, byPath: map[string]*File{}, deleted: lake.RowSet{}}
}

// End returns a number above every ID. It is a multiple of 64, so that each file starts at a word of a set.
func (s *Store) End() int64 {
	if len(s.files) == 0 {
		return 64 // No row has the ID 0.
	}
	return (s.files[len(s.files)-1].End + 63) &^ 63
}

// File returns the store's entry for a file of a table, which it adds if the file is new to it.
func (s *Store) File(t *lake.Table, data *lake.DataFile) *File {
	f := s.byPath[data.Path]
	if f == nil {
		f = &File{DataFile: data.Undeleted(), Table: t, First: s.End(), End: s.End()}
		for _, next := range data.Spans {
			for f.End += next.Rows; int64(len(s.strides))*stride < f.End; {
				s.strides = append(s.strides, len(s.spans))
			}
			s.spans = append(s.spans, span{f.End, next.Source, f})
		}
		s.files, s.byPath[data.Path] = append(s.files, f), f
	}
	return f
}

// Add gives IDs to the rows of a table's files, unless they have them.
func (s *Store) Add(t *lake.Table) {
	for _, data := range t.Files {
		s.File(t, data)
	}
}

// Rows returns a table's live rows that came from the chosen sources, or from any
// if chosen is nil. A nil table has none.
func (s *Store) Rows(ctx context.Context, t *lake.Table, chosen func(source int64) bool) (rows bitset.Set, err error) {
	if t == nil {
		return nil, nil
	}
	s.Add(t)
	rows = make(bitset.Set, 0, s.End()/64)
	var thinned, unread []*lake.DataFile
	for _, data := range t.Files {
		f, found := s.File(t, data), false
		from := f.First
		for _, span := range data.Spans {
			if span.Live > 0 && (chosen == nil || chosen(span.Source)) {
				rows.AddRange(from, from+span.Rows)
				found = true
			}
			from += span.Rows
		}
		if found && data.Live() < data.Rows() {
			if thinned = append(thinned, data); s.deleted[data] == nil {
				unread = append(unread, data)
			}
		}
	}
	deleted, err := s.lease.Deleted(ctx, t.Only(unread...))
	if err != nil {
		return nil, err
	}
	maps.Copy(s.deleted, deleted)
	for _, data := range thinned {
		rows[s.File(t, data).First/64:].Remove(s.deleted[data])
	}
	return rows, nil
}

// Positions returns the positions in f of those rows that it holds.
func (f *File) Positions(rows bitset.Set) bitset.Set {
	positions := bitset.New(f.End - f.First)
	copy(positions, rows[min(int(f.First/64), len(rows)):])
	return positions
}

// In returns those of the rows that are in a table's files, as the lake names rows.
func (s *Store) In(t *lake.Table, rows bitset.Set) lake.RowSet {
	set := lake.RowSet{}
	for _, data := range t.Files {
		if f := s.byPath[data.Path]; f != nil && rows.CountRange(f.First, f.End) > 0 {
			set[data] = f.Positions(rows)
		}
	}
	return set
}

// FilesOf returns the files that hold some of the rows, in the order of their IDs.
func (s *Store) FilesOf(rows bitset.Set) []*File {
	return slices.DeleteFunc(slices.Clone(s.files), func(f *File) bool { return rows.CountRange(f.First, f.End) == 0 })
}

// FileOf returns the file that holds a row.
func (s *Store) FileOf(id int64) *File { return s.spanOf(id).file }

// Source returns the source that a row is stored under.
func (s *Store) Source(id int64) int64 { return s.spanOf(id).source }

func (s *Store) spanOf(id int64) *span {
	spans := s.spans[s.strides[id/stride]:]
	if spans[0].end > id {
		return &spans[0]
	}
	return &spans[sort.Search(min(len(spans), stride), func(i int) bool { return spans[i].end > id })]
}

// Spread estimates how many rows must be decoded to read these, since a row group is decoded whole.
func Spread(rows bitset.Set) (decoded int64) {
	const groupRows = 128 << 10
	for from := int64(0); from < 64*int64(len(rows)); from += groupRows {
		if rows.CountRange(from, from+groupRows) > 0 {
			decoded += groupRows
		}
	}
	return decoded
}

// Nth returns the rows of a table that have these numbers, counting from 0 in the order in which they were written.
func (s *Store) Nth(t *lake.Table, numbers bitset.Set) (rows bitset.Set) {
	var before int64
	for _, data := range t.Files {
		f := s.File(t, data)
		for n := range numbers.Range(before, before+data.Rows()) {
			rows.Add(f.First + n - before)
		}
		before += data.Rows()
	}
	return rows
}
