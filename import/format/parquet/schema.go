package parquet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/thrift/lib/go/thrift"

	"landfall/import/format"
	"landfall/lake/column"
)

// parsedSchema is a schema with the Thrift that it was read from.
type parsedSchema struct {
	elements []byte
	schema   *schema.Schema
}

// lastSchema spares the files of a table, which mostly have one schema, from parsing it each.
var lastSchema atomic.Pointer[parsedSchema]

// parseSchema reads a list of SchemaElements.
func parseSchema(elements []byte) (*schema.Schema, error) {
	if last := lastSchema.Load(); last != nil && bytes.Equal(last.elements, elements) {
		return last.schema, nil
	}
	stored := newLike(metadata.FileMetaData{}.FileMetaData)
	reader := thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(elements)}, nil)
	if err := stored.ReadField2(context.Background(), reader); err != nil {
		return nil, err
	}
	children := 0
	for _, element := range stored.Schema {
		// The library allocates for a count of children before it looks for them.
		if children += int(element.GetNumChildren()); children >= len(stored.Schema) {
			return nil, errors.New("its schema has fewer parts than it claims")
		}
		if element.LogicalType != nil && element.LogicalType.CountSetFieldsLogicalType() == 0 {
			element.LogicalType = nil // It is newer than the library. The format asks readers to fall back on the physical type.
		}
	}
	root, err := schema.FromParquet(stored.Schema)
	if err != nil {
		return nil, err
	}
	parsed := &parsedSchema{bytes.Clone(elements), schema.NewSchema(root.(*schema.GroupNode))}
	lastSchema.Store(parsed)
	return parsed.schema, nil
}

// newLike returns a new value of a type that its package does not export.
func newLike[T any](*T) *T { return new(T) }

// levels place a value among its leaf's definition and repetition levels.
type levels struct {
	present  int16 // from this definition level on, the value is not NULL
	exists   int16 // below this one, a list around it is empty or NULL, so it has no slot
	repeated int16 // above this repetition level, an entry continues the same value
}

// inList returns the levels of the entries of a repeated field that stands at l.
func (l levels) inList() levels {
	return levels{present: l.present + 1, exists: l.present + 1, repeated: l.repeated + 1}
}

// node is a column, or a part of a nested one.
type node struct {
	column.Field
	levels
	children []*node
	leaf     int      // position among the file's leaves
	width    int      // of a leaf's stored values, if they are bytes of one length
	decoding decoding // nil unless it is a leaf
}

// mapper turns parquet's schema into nodes.
type mapper struct {
	nextLeaf int
	nanos    bool // read timestamps finer than a microsecond as TIMESTAMP_NS
	stored   bool // the file is one of the lake's own

	calendar, int96Calendar *format.LegacyCalendar // nil for the usual one
}

// calendarOf returns the legacy calendar in which a leaf is stored, or nil.
func (m *mapper) calendarOf(n *schema.PrimitiveNode) *format.LegacyCalendar {
	switch logical := n.LogicalType().(type) {
	case schema.DateLogicalType:
		return m.calendar
	case schema.TimestampLogicalType:
		if logical.IsAdjustedToUTC() { // Spark 2 had no timestamp without a time zone.
			return m.calendar
		}
	}
	if n.PhysicalType() == pq.Types.Int96 {
		return m.int96Calendar
	}
	return nil
}

func countLeaves(n schema.Node) int {
	group, ok := n.(*schema.GroupNode)
	if !ok {
		return 1
	}
	count := 0
	for i := range group.NumFields() {
		count += countLeaves(group.Field(i))
	}
	return count
}

func (m *mapper) field(n schema.Node, at levels, depth int) (*node, error) {
	switch n.RepetitionType() {
	case pq.Repetitions.Repeated:
		element, err := m.value(n, at.inList(), depth+1)
		return nest(n.Name(), column.List, at, element), err
	case pq.Repetitions.Optional:
		at.present++
	}
	return m.value(n, at, depth)
}

// value maps a node whose own repetition is already counted in at.
func (m *mapper) value(n schema.Node, at levels, depth int) (*node, error) {
	if depth > column.MaxDepth {
		return nil, fmt.Errorf("it is nested past the limit of %d levels", column.MaxDepth)
	}
	group, ok := n.(*schema.GroupNode)
	if !ok {
		return m.leaf(n.(*schema.PrimitiveNode), at)
	}
	switch group.LogicalType().(type) {
	case schema.ListLogicalType, schema.MapLogicalType:
		if group.NumFields() == 1 && group.Field(0).RepetitionType() == pq.Repetitions.Repeated {
			return m.collection(group, at, depth+1)
		}
	case schema.VariantLogicalType:
		return nil, errors.New("a table cannot store parquet's VARIANT type")
	}
	members, err := m.members(group, at, depth+1)
	return nest(n.Name(), column.Struct, at, members...), err
}

func (m *mapper) leaf(n *schema.PrimitiveNode, at levels) (*node, error) {
	t, decoding, err := mapLeaf(n, m.nanos)
	if calendar, plain := m.calendarOf(n), decoding; calendar != nil {
		decoding = func(width int) values { return rebased{plain(width), calendar} }
	}
	leaf := &node{Field: column.Field{Name: n.Name(), Type: t}, levels: at, leaf: m.nextLeaf, decoding: decoding}
	switch m.nextLeaf++; n.PhysicalType() {
	case pq.Types.Int96:
		leaf.width = pq.Int96SizeBytes
	case pq.Types.FixedLenByteArray:
		leaf.width = n.TypeLength()
	}
	return leaf, err
}

// collection maps a list or a map, in today's layout or an older writer's.
func (m *mapper) collection(group *schema.GroupNode, at levels, depth int) (*node, error) {
	entries, _ := group.Field(0).(*schema.GroupNode)
	_, isMap := group.LogicalType().(schema.MapLogicalType)
	switch {
	case entries != nil && isMap && entries.NumFields() == 2:
		pair, err := m.members(entries, at.inList(), depth)
		return nest(group.Name(), column.Map, at, pair...), err
	case entries == nil || entries.NumFields() != 1 || entries.Name() == "array" || entries.Name() == group.Name()+"_tuple":
		element, err := m.value(group.Field(0), at.inList(), depth)
		return nest(group.Name(), column.List, at, element), err
	default:
		element, err := m.field(entries.Field(0), at.inList(), depth)
		return nest(group.Name(), column.List, at, element), err
	}
}

func (m *mapper) members(group *schema.GroupNode, at levels, depth int) ([]*node, error) {
	if group.NumFields() == 0 {
		return nil, errors.New("a table cannot store a group with no members")
	}
	members, fields := make([]*node, group.NumFields()), []column.Field{}
	for i := range members {
		member, err := m.field(group.Field(i), at, depth)
		if err != nil {
			return nil, err
		}
		// DuckDB tells é from É, so a table may have both. A source's members are matched without regard to case.
		if !m.stored && column.Index(fields, member.Name) >= 0 {
			return nil, fmt.Errorf("it has two members named %s", column.QuoteName(member.Name))
		}
		members[i], fields = member, append(fields, member.Field)
	}
	return members, nil
}

// nest returns a nested node, or nil if its children could not be mapped.
func nest(name string, kind column.Kind, at levels, children ...*node) *node {
	if len(children) == 0 || children[0] == nil {
		return nil
	}
	n := &node{Field: column.Field{Name: name}, levels: at, children: children}
	switch kind {
	case column.List:
		n.Type = column.ListOf(children[0].Type)
	case column.Map:
		n.Type = column.MapOf(children[0].Type, children[1].Type)
	default:
		n.Type.Kind = column.Struct
		for _, child := range children {
			n.Type.Fields = append(n.Type.Fields, child.Field)
		}
	}
	return n
}
