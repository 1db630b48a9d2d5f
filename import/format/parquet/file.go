// Package parquet reads parquet files, a row group to each worker and only the
// columns that are wanted.
//
// The schema and the codecs are arrow-go's. Pages are fetched, checked and decoded
// here, straight into reusable buffers: the library's readers are slow to start,
// ignore checksums and refuse some valid pages.
package parquet

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/parquet/schema"

	"landfall/import/format"
	"landfall/lake/column"
)

// Format is parquet.
var Format = format.Format{Family: format.Typed, Random: true, Open: func(in format.Input) (format.File, error) { return open(in, false) }}

// OpenStored opens one of the lake's own data files.
func OpenStored(at io.ReaderAt, size int64) (format.File, error) {
	return open(format.Input{At: at, Size: size}, true)
}

// RowsOf returns the position in its file of a part's first row, and the position after its last.
func RowsOf(part format.Part) (from, to int64) {
	g := part.(*group)
	return g.first, g.end
}

var contents = sync.Pool{New: func() any { return new([]byte) }}

type source struct {
	in       format.Input
	content  *[]byte // the whole file, if it is small
	footer   *footer
	fields   []column.Field
	nodes    []*node // beside fields
	refusals []error // beside fields: why one cannot be read, which matters only if it is wanted
	readable []int   // the fields with no refusal
	mapper   mapper  // with the calendars of the file
	next     int     // row group
	rows     int64   // in earlier row groups
}

func open(in format.Input, stored bool) (_ format.File, err error) {
	if in.Size == 0 {
		return nil, &format.Mismatch{Message: "the file is empty, so it has no columns"}
	}
	defer contain(&err)
	s := &source{in: in, mapper: mapper{stored: stored}}
	if in.Size <= int64(in.BlockSize) { // One read costs less than one for each column.
		s.content = contents.Get().(*[]byte)
		*s.content = slices.Grow((*s.content)[:0], int(in.Size))[:in.Size]
		if err := readAt(in.At, *s.content, 0); err != nil {
			return nil, err
		}
		s.in.At = bytes.NewReader(*s.content)
	}
	if s.footer, err = readFooter(s.in.At, in.Size); err != nil {
		return nil, err
	}
	if s.mapper.calendar, s.mapper.int96Calendar, err = format.SparkCalendars(s.footer.metadata); err != nil {
		return nil, err
	}
	root := s.footer.schema.Root()
	if root.NumFields() > column.MaxColumns {
		return nil, format.TooManyColumns()
	}
	for i, leaves := 0, 0; i < root.NumFields(); i++ {
		s.addColumn(root.Field(i), leaves)
		leaves += countLeaves(root.Field(i))
	}
	return s, nil
}

func (s *source) addColumn(stored schema.Node, firstLeaf int) {
	m := s.mapper
	m.nextLeaf, m.nanos = firstLeaf, s.in.WantsNanos(stored.Name(), len(s.fields))
	field := column.Field{Name: stored.Name()}
	n, err := m.field(stored, levels{}, 0)
	if _, alwaysNull := stored.LogicalType().(schema.NullLogicalType); err == nil && (!alwaysNull || n.Type.Kind.IsNested()) {
		field.Type = n.Type
	}
	if err == nil {
		s.readable = append(s.readable, len(s.fields))
	}
	s.fields, s.nodes, s.refusals = append(s.fields, field), append(s.nodes, n), append(s.refusals, err)
}

// isLike reports whether the readers of one file's columns can read another's.
func (s *source) isLike(other *source) bool {
	a, b := s.footer.schema, other.footer.schema
	return s.mapper == other.mapper && (a == b || a.Root().Equals(b.Root())) && column.EqualFields(s.fields, other.fields)
}

func damaged(err error) error {
	return fmt.Errorf("it is damaged, cut short or not parquet: %w", err)
}

// contain turns a panic into an error, since the library panics on some damaged files.
func contain(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(fmt.Errorf("%v", cause))
	}
}

func (s *source) Columns() []column.Field { return s.fields }

func (s *source) Close() error {
	if s.content != nil {
		contents.Put(s.content)
		s.content = nil
	}
	return nil
}

func (s *source) Next(spare format.Part) (format.Part, error) {
	if s.next == len(s.footer.groups) {
		return nil, io.EOF
	}
	g, ok := spare.(*group)
	if !ok {
		g = &group{}
	}
	rows := s.footer.groups[s.next].rows
	g.reset(s, s.next, s.rows, rows)
	s.next, s.rows = s.next+1, s.rows+rows
	return g, nil
}
