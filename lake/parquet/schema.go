package parquet

import (
	"fmt"

	format "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"landfall/lake/column"
)

const (
	noID   = -1
	maxDef = 255 // DuckDB keeps a definition level in a byte
)

// isMapKey reports whether field i of t is a key, which is never NULL.
func isMapKey(t column.Type, i int) bool { return t.Kind == column.Map && i == 0 }

// physicalType returns how a leaf is stored, and the size of a fixed-length one.
func physicalType(t column.Type) (physical format.Type, width int) {
	switch k := t.Kind; {
	case k == column.Boolean:
		return format.Types.Boolean, -1
	case k == column.Float:
		return format.Types.Float, -1
	case k == column.Double:
		return format.Types.Double, -1
	case k == column.Interval:
		return format.Types.FixedLenByteArray, 12
	case k == column.UUID, k == column.Decimal && t.Precision > 18:
		return format.Types.FixedLenByteArray, 16
	case k.IsBytes():
		return format.Types.ByteArray, -1
	case k.Width() <= 4, k == column.Decimal && t.Precision <= 9:
		return format.Types.Int32, -1
	default:
		return format.Types.Int64, -1
	}
}

func logicalType(t column.Type) schema.LogicalType {
	switch t.Kind {
	case column.Decimal:
		return schema.NewDecimalLogicalType(int32(t.Precision), int32(t.Scale))
	case column.Date:
		return schema.DateLogicalType{}
	case column.Time:
		return schema.NewTimeLogicalType(false, schema.TimeUnitMicros)
	case column.Timestamp, column.TimestampTZ:
		return schema.NewTimestampLogicalType(t.Kind == column.TimestampTZ, schema.TimeUnitMicros)
	case column.TimestampNS:
		return schema.NewTimestampLogicalType(false, schema.TimeUnitNanos)
	case column.Interval:
		return schema.IntervalLogicalType{}
	case column.Varchar:
		return schema.StringLogicalType{}
	case column.JSON:
		return schema.JSONLogicalType{}
	case column.UUID:
		return schema.UUIDLogicalType{}
	}
	if t.Kind.IsInteger() {
		return schema.NewIntLogicalType(int8(8*t.Kind.Width()), !t.Kind.IsUnsigned())
	}
	return nil
}

func newSchema(fields []column.Field, required bool) (*schema.Schema, error) {
	nodes := make(schema.FieldList, len(fields))
	for i, f := range fields {
		var err error
		if nodes[i], err = schemaNode(f, required); err != nil {
			return nil, fmt.Errorf("column %s: %w", column.QuoteName(f.Name), err)
		}
	}
	root, err := schema.NewGroupNode("schema", format.Repetitions.Required, nodes, noID)
	if err != nil {
		return nil, err
	}
	whole := schema.NewSchema(root)
	for i := range whole.NumColumns() {
		if whole.Column(i).MaxDefinitionLevel() > maxDef {
			return nil, fmt.Errorf("column %s nests too deeply to be read back: the limit is %d lists or maps; cast it to JSON",
				column.QuoteName(whole.ColumnRoot(i).Name()), maxDef/2)
		}
	}
	return whole, nil
}

func schemaNode(f column.Field, required bool) (schema.Node, error) {
	t, id, repetition := f.Type, f.ID, format.Repetitions.Optional
	if id == 0 {
		id = noID
	}
	if required {
		repetition = format.Repetitions.Required
	}
	if t.Kind == column.Invalid || t.Kind.IsNested() && len(t.Fields) == 0 {
		return nil, fmt.Errorf("parquet cannot store the type %s", t)
	}
	if !t.Kind.IsNested() {
		physical, width := physicalType(t)
		return schema.NewPrimitiveNodeLogical(f.Name, repetition, logicalType(t), physical, width, id)
	}
	children := make(schema.FieldList, len(t.Fields))
	for i, child := range t.Fields {
		var err error
		if children[i], err = schemaNode(child, isMapKey(t, i)); err != nil {
			return nil, err
		}
	}
	if t.Kind == column.Struct {
		return schema.NewGroupNode(f.Name, repetition, children, id)
	}
	wrapper, logical := "list", schema.NewListLogicalType()
	if t.Kind == column.Map {
		wrapper, logical = "key_value", schema.MapLogicalType{}
	}
	repeated, err := schema.NewGroupNode(wrapper, format.Repetitions.Repeated, children, noID)
	if err != nil {
		return nil, err
	}
	return schema.NewGroupNodeLogical(f.Name, repetition, schema.FieldList{repeated}, logical, id)
}
