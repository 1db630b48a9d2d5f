package engine

import (
	"fmt"
	"strings"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"landfall/lake/column"
)

// A scalarType is a DuckDB type that has no parameters.
type scalarType struct {
	id   mapping.Type
	name string
	kind column.Kind // what a table stores it as; Invalid if none can
	cast string      // for those: a type to cast it to
}

// scalarTypes lists the type that carries a kind before others that it stores.
var scalarTypes = [...]scalarType{
	{id: mapping.TypeBoolean, name: "BOOLEAN", kind: column.Boolean},
	{id: mapping.TypeTinyInt, name: "TINYINT", kind: column.Int8},
	{id: mapping.TypeSmallInt, name: "SMALLINT", kind: column.Int16},
	{id: mapping.TypeInteger, name: "INTEGER", kind: column.Int32},
	{id: mapping.TypeBigInt, name: "BIGINT", kind: column.Int64},
	{id: mapping.TypeUTinyInt, name: "UTINYINT", kind: column.Uint8},
	{id: mapping.TypeUSmallInt, name: "USMALLINT", kind: column.Uint16},
	{id: mapping.TypeUInteger, name: "UINTEGER", kind: column.Uint32},
	{id: mapping.TypeUBigInt, name: "UBIGINT", kind: column.Uint64},
	{id: mapping.TypeFloat, name: "FLOAT", kind: column.Float},
	{id: mapping.TypeDouble, name: "DOUBLE", kind: column.Double},
	{id: mapping.TypeDate, name: "DATE", kind: column.Date},
	{id: mapping.TypeTime, name: "TIME", kind: column.Time},
	{id: mapping.TypeTimestamp, name: "TIMESTAMP", kind: column.Timestamp},
	{id: mapping.TypeTimestampTZ, name: "TIMESTAMPTZ", kind: column.TimestampTZ},
	{id: mapping.TypeTimestampNS, name: "TIMESTAMP_NS", kind: column.TimestampNS},
	{id: mapping.TypeInterval, name: "INTERVAL", kind: column.Interval},
	{id: mapping.TypeVarchar, name: "VARCHAR", kind: column.Varchar},
	{id: mapping.TypeBlob, name: "BLOB", kind: column.Blob},
	{id: mapping.TypeUUID, name: "UUID", kind: column.UUID},

	{id: mapping.TypeHugeInt, name: "HUGEINT", kind: column.Decimal},
	{id: mapping.TypeUHugeInt, name: "UHUGEINT", kind: column.Decimal},
	{id: mapping.TypeTimestampS, name: "TIMESTAMP_S", kind: column.Timestamp},
	{id: mapping.TypeTimestampMS, name: "TIMESTAMP_MS", kind: column.Timestamp},
	{id: mapping.TypeEnum, name: "ENUM", kind: column.Varchar},
	{id: mapping.TypeSQLNull, name: "NULL", kind: column.Int32},

	{id: mapping.TypeTimeTZ, name: "TIMETZ", cast: "TIME"},
	{id: mapping.TypeTimeNS, name: "TIME_NS", cast: "TIME"},
	{id: typeTimestampTZNS, name: "TIMESTAMPTZ_NS", cast: "TIMESTAMPTZ"},
	{id: mapping.TypeBit, name: "BIT", cast: "VARCHAR"},
	{id: mapping.TypeBigNum, name: "BIGNUM", cast: "VARCHAR"},
	{id: mapping.TypeGeometry, name: "GEOMETRY", cast: "VARCHAR"},
	{id: mapping.TypeUnion, name: "UNION", cast: "JSON"},
	{id: mapping.TypeVariant, name: "VARIANT", cast: "JSON"},
}

// typeTimestampTZNS is the one type that package mapping does not name.
const typeTimestampTZNS = mapping.TypeVariant + 1

// A vectorType describes the vectors of a result column, or of a part of one.
type vectorType struct {
	name             string // of the column or struct member
	id               mapping.Type
	json             bool
	precision, scale int          // of a decimal
	length           int          // of an array
	labels           []string     // of an enum
	children         []vectorType // as column.Type.Fields
}

// takeType describes logical, and destroys it.
func takeType(name string, logical mapping.LogicalType) vectorType {
	defer mapping.DestroyLogicalType(&logical)
	t := vectorType{name: name, id: mapping.GetTypeId(logical)}
	switch t.id {
	case mapping.TypeVarchar:
		t.json = mapping.LogicalTypeGetAlias(logical) == "JSON"
	case mapping.TypeDecimal:
		t.precision, t.scale = int(mapping.DecimalWidth(logical)), int(mapping.DecimalScale(logical))
	case mapping.TypeEnum:
		for i := range mapping.IdxT(mapping.EnumDictionarySize(logical)) {
			t.labels = append(t.labels, mapping.EnumDictionaryValue(logical, i))
		}
	case mapping.TypeList:
		t.children = []vectorType{takeType("element", mapping.ListTypeChildType(logical))}
	case mapping.TypeArray:
		t.length = int(mapping.ArrayTypeArraySize(logical))
		t.children = []vectorType{takeType("element", mapping.ArrayTypeChildType(logical))}
	case mapping.TypeMap:
		t.children = []vectorType{takeType("key", mapping.MapTypeKeyType(logical)), takeType("value", mapping.MapTypeValueType(logical))}
	case mapping.TypeStruct:
		for i := range mapping.StructTypeChildCount(logical) {
			t.children = append(t.children, takeType(mapping.StructTypeChildName(logical, i), mapping.StructTypeChildType(logical, i)))
		}
	}
	return t
}

func (t vectorType) scalar() scalarType {
	if t.json {
		return scalarType{id: t.id, name: "JSON", kind: column.JSON}
	}
	for _, scalar := range scalarTypes {
		if scalar.id == t.id {
			return scalar
		}
	}
	return scalarType{id: t.id, name: "UNKNOWN", cast: "VARCHAR"}
}

func (t vectorType) String() string {
	switch t.id {
	case mapping.TypeDecimal:
		return column.DecimalOf(t.precision, t.scale).String()
	case mapping.TypeList:
		return t.children[0].String() + "[]"
	case mapping.TypeArray:
		return fmt.Sprintf("%s[%d]", t.children[0], t.length)
	case mapping.TypeMap:
		return fmt.Sprintf("MAP(%s, %s)", t.children[0], t.children[1])
	case mapping.TypeStruct:
		members := make([]string, len(t.children))
		for i, member := range t.children {
			members[i] = column.QuoteName(member.name) + " " + member.String()
		}
		return "STRUCT(" + strings.Join(members, ", ") + ")"
	default:
		return t.scalar().name
	}
}

func storedFields(types []vectorType) ([]column.Field, error) {
	fields := make([]column.Field, len(types))
	for i, t := range types {
		var problem string
		if fields[i], problem = t.stored(); problem != "" {
			return nil, &Error{Message: fmt.Sprintf("column %s holds %s", column.QuoteName(t.name), problem), Offset: -1}
		}
	}
	return fields, nil
}

// stored returns the field that stores t, or else what prevents that.
func (t vectorType) stored() (field column.Field, problem string) {
	field.Name = t.name
	for _, child := range t.children {
		part, problem := child.stored()
		if problem != "" {
			return field, problem
		}
		field.Type.Fields = append(field.Type.Fields, part)
	}
	switch t.id {
	case mapping.TypeDecimal:
		field.Type = column.DecimalOf(t.precision, t.scale)
	case mapping.TypeHugeInt, mapping.TypeUHugeInt:
		field.Type = column.DecimalOf(column.MaxPrecision, 0)
	case mapping.TypeList, mapping.TypeArray:
		field.Type.Kind = column.List
	case mapping.TypeMap:
		field.Type.Kind = column.Map
	case mapping.TypeStruct:
		field.Type.Kind = column.Struct
		if len(t.children) == 0 || t.children[0].name == "" {
			problem = "a struct without named members, which a table cannot store; cast it, as in ::STRUCT(a INTEGER, b VARCHAR)"
		}
	default:
		scalar := t.scalar()
		if field.Type.Kind = scalar.kind; scalar.kind == column.Invalid {
			problem = fmt.Sprintf("%s, which a table cannot store; cast that with ::%s", scalar.name, scalar.cast)
		}
	}
	return field, problem
}

// logicalType returns DuckDB's form of t, for the caller to destroy.
func logicalType(t column.Type) mapping.LogicalType {
	children, names := make([]mapping.LogicalType, len(t.Fields)), make([]string, len(t.Fields))
	for i, f := range t.Fields {
		children[i], names[i] = logicalType(f.Type), f.Name
		defer mapping.DestroyLogicalType(&children[i])
	}
	switch t.Kind {
	case column.Decimal:
		return mapping.CreateDecimalType(uint8(t.Precision), uint8(t.Scale))
	case column.JSON:
		json := mapping.CreateLogicalType(mapping.TypeVarchar)
		mapping.LogicalTypeSetAlias(json, "JSON")
		return json
	case column.List:
		return mapping.CreateListType(children[0])
	case column.Map:
		return mapping.CreateMapType(children[0], children[1])
	case column.Struct:
		return mapping.CreateStructType(children, names)
	}
	for _, scalar := range scalarTypes {
		if scalar.kind == t.Kind && t.Kind != column.Invalid {
			return mapping.CreateLogicalType(scalar.id)
		}
	}
	panic("a column has no type")
}
