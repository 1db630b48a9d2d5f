// Package column holds what every stage agrees on: the types that a table can
// store, batches of Arrow arrays, and reusable buffers to build them in.
package column

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds that a table can store. Times and timestamps count microseconds,
// except TimestampNS.
const (
	Invalid Kind = iota
	Boolean
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float
	Double
	Decimal
	Date
	Time
	Timestamp
	TimestampTZ
	TimestampNS
	Interval
	Varchar
	JSON
	Blob
	UUID
	List
	Struct
	Map
)

// MaxPrecision is the most digits that a Decimal holds.
const MaxPrecision = 38

var kinds = [...]struct {
	name  string
	width int // bytes per value in a Buffer; 0 when values vary or nest
	arrow arrow.DataType
}{
	Invalid:     {"INVALID", 0, arrow.Null},
	Boolean:     {"BOOLEAN", 1, arrow.FixedWidthTypes.Boolean},
	Int8:        {"TINYINT", 1, arrow.PrimitiveTypes.Int8},
	Int16:       {"SMALLINT", 2, arrow.PrimitiveTypes.Int16},
	Int32:       {"INTEGER", 4, arrow.PrimitiveTypes.Int32},
	Int64:       {"BIGINT", 8, arrow.PrimitiveTypes.Int64},
	Uint8:       {"UTINYINT", 1, arrow.PrimitiveTypes.Uint8},
	Uint16:      {"USMALLINT", 2, arrow.PrimitiveTypes.Uint16},
	Uint32:      {"UINTEGER", 4, arrow.PrimitiveTypes.Uint32},
	Uint64:      {"UBIGINT", 8, arrow.PrimitiveTypes.Uint64},
	Float:       {"FLOAT", 4, arrow.PrimitiveTypes.Float32},
	Double:      {"DOUBLE", 8, arrow.PrimitiveTypes.Float64},
	Decimal:     {"DECIMAL", 16, nil},
	Date:        {"DATE", 4, arrow.FixedWidthTypes.Date32},
	Time:        {"TIME", 8, arrow.FixedWidthTypes.Time64us},
	Timestamp:   {"TIMESTAMP", 8, &arrow.TimestampType{Unit: arrow.Microsecond}},
	TimestampTZ: {"TIMESTAMPTZ", 8, &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}},
	TimestampNS: {"TIMESTAMP_NS", 8, &arrow.TimestampType{Unit: arrow.Nanosecond}},
	Interval:    {"INTERVAL", 16, arrow.FixedWidthTypes.MonthDayNanoInterval},
	Varchar:     {"VARCHAR", 0, arrow.BinaryTypes.String},
	JSON:        {"JSON", 0, arrow.BinaryTypes.String},
	Blob:        {"BLOB", 0, arrow.BinaryTypes.Binary},
	UUID:        {"UUID", 16, &arrow.FixedSizeBinaryType{ByteWidth: 16}},
	List:        {"LIST", 0, nil},
	Struct:      {"STRUCT", 0, nil},
	Map:         {"MAP", 0, nil},
}

// String returns the kind's SQL name.
func (k Kind) String() string { return kinds[k].name }

// Type returns the type of a kind that has no parameters.
func (k Kind) Type() Type { return Type{Kind: k} }

// Width returns the bytes that one value takes in a Buffer, or 0 if that varies.
func (k Kind) Width() int { return kinds[k].width }

// IsInteger reports whether k is a whole number of any size or sign.
func (k Kind) IsInteger() bool { return Int8 <= k && k <= Uint64 }

// IsUnsigned reports whether k is a whole number that cannot be negative.
func (k Kind) IsUnsigned() bool { return Uint8 <= k && k <= Uint64 }

// IsFloat reports whether k is a floating-point number.
func (k Kind) IsFloat() bool { return k == Float || k == Double }

// IsNumber reports whether k is an integer, a float or a decimal.
func (k Kind) IsNumber() bool { return Int8 <= k && k <= Decimal }

// HasDate reports whether k is a date or a timestamp.
func (k Kind) HasDate() bool { return k == Date || Timestamp <= k && k <= TimestampNS }

// IsBytes reports whether values of k are strings of bytes of any length.
func (k Kind) IsBytes() bool { return Varchar <= k && k <= Blob }

// IsNested reports whether values of k hold other values.
func (k Kind) IsNested() bool { return k >= List }

// Type is a storable SQL type. It marshals as its SQL spelling.
type Type struct {
	Kind             Kind
	Precision, Scale int     // of a Decimal
	Fields           []Field // a List's element, a Map's key and value, or a Struct's members
}

// Field is a column, or a part of a nested one.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	ID   int32  `json:"id,omitempty"` // parquet field id and DuckLake column id; 0 until the lake assigns it
}

// DecimalOf returns DECIMAL(precision, scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// ListOf returns element[].
func ListOf(element Type) Type {
	return Type{Kind: List, Fields: []Field{{Name: "element", Type: element}}}
}

// MapOf returns MAP(key, value).
func MapOf(key, value Type) Type {
	return Type{Kind: Map, Fields: []Field{{Name: "key", Type: key}, {Name: "value", Type: value}}}
}

// StructOf returns STRUCT(fields).
func StructOf(fields ...Field) Type { return Type{Kind: Struct, Fields: fields} }

// Members returns how many members the Structs in t have, at all depths.
func (t Type) Members() (count int) {
	for _, f := range t.Fields {
		count += f.Type.Members()
	}
	if t.Kind == Struct {
		count += len(t.Fields)
	}
	return count
}

// Equal reports whether t and u are the same type, field ids aside.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Precision == u.Precision && t.Scale == u.Scale && EqualFields(t.Fields, u.Fields)
}

// EqualFields reports whether a and b have the same names and types, in order.
func EqualFields(a, b []Field) bool {
	return slices.EqualFunc(a, b, func(x, y Field) bool { return x.Name == y.Name && x.Type.Equal(y.Type) })
}

// Index returns the position of the field with that name, ignoring case, or -1.
func Index(fields []Field, name string) int {
	return slices.IndexFunc(fields, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// Leaves returns the fields that are not nested, depth first, which is the order of a parquet file's columns.
func Leaves(fields []Field) (leaves []Field) {
	for _, f := range fields {
		if f.Type.Kind.IsNested() {
			leaves = append(leaves, Leaves(f.Type.Fields)...)
		} else {
			leaves = append(leaves, f)
		}
	}
	return leaves
}

// Names returns the fields' names.
func Names(fields []Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

// String returns the type as DuckDB spells it, safe to place in a query.
func (t Type) String() string {
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case List:
		return t.Fields[0].Type.String() + "[]"
	case Map:
		return fmt.Sprintf("MAP(%s, %s)", t.Fields[0].Type, t.Fields[1].Type)
	case Struct:
		members := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			members[i] = QuoteName(f.Name) + " " + f.Type.String()
		}
		return "STRUCT(" + strings.Join(members, ", ") + ")"
	default:
		return t.Kind.String()
	}
}

// MarshalText implements encoding.TextMarshaler.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Type) UnmarshalText(text []byte) (err error) {
	if string(text) == Invalid.String() {
		*t = Type{}
		return nil
	}
	*t, err = Parse(string(text))
	return err
}

// Arrow returns the one Arrow type that carries t in a Batch.
func (t Type) Arrow() arrow.DataType {
	switch t.Kind {
	case Decimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case List:
		return arrow.ListOf(t.Fields[0].Type.Arrow())
	case Map:
		return arrow.MapOf(t.Fields[0].Type.Arrow(), t.Fields[1].Type.Arrow())
	case Struct:
		members := make([]arrow.Field, len(t.Fields))
		for i, f := range t.Fields {
			members[i] = arrow.Field{Name: f.Name, Type: f.Type.Arrow(), Nullable: true}
		}
		return arrow.StructOf(members...)
	default:
		return kinds[t.Kind].arrow
	}
}

// QuoteName returns name as a SQL identifier.
func QuoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// QuoteText returns text as a SQL string literal.
func QuoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
