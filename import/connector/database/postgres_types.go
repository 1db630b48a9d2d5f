package database

import (
	"fmt"
	"strings"

	"landfall/import/convert/cast"
	"landfall/lake/column"
)

const (
	oidMoney   = 790
	oidNumeric = 1700
)

// scalar is a PostgreSQL type with a binary form that is decoded here.
type scalar struct {
	kind   column.Kind
	decode func(*cast.Sink, []byte)
}

func postgresScalar(oid uint32) (scalar, bool) {
	switch oid {
	case 16:
		return scalar{column.Boolean, decodeBoolean}, true
	case 17:
		return scalar{column.Blob, decodeBytes}, true
	case 19, 25, 1042, 1043: // name, text, char(n), varchar
		return scalar{column.Varchar, decodeBytes}, true
	case 20:
		return scalar{column.Int64, decode64}, true
	case 21:
		return scalar{column.Int16, decode16}, true
	case 23:
		return scalar{column.Int32, decode32}, true
	case 26: // oid
		return scalar{column.Uint32, decode32}, true
	case 114:
		return scalar{column.JSON, decodeBytes}, true
	case 700:
		return scalar{column.Float, decode32}, true
	case 701:
		return scalar{column.Double, decode64}, true
	case 1082:
		return scalar{column.Date, decodeDate}, true
	case 1083:
		return scalar{column.Time, decode64}, true
	case 1114:
		return scalar{column.Timestamp, decodeTimestamp}, true
	case 1184:
		return scalar{column.TimestampTZ, decodeTimestamp}, true
	case 1186:
		return scalar{column.Interval, decodeInterval}, true
	case 2950:
		return scalar{column.UUID, decodeUUID}, true
	case 3802:
		return scalar{column.JSON, decodeJSONB}, true
	default:
		return scalar{}, false
	}
}

// postgresColumn is a column of a type, or of arrays of it.
type postgresColumn struct {
	label    string
	oid      uint32
	modifier int32
	isArray  bool
	isFlat   bool // its table declares one dimension, though PostgreSQL does not enforce that
	isRecord bool
}

func (c postgresColumn) name() string { return c.label }

func (c postgresColumn) isNumeric() bool { return c.oid == oidNumeric || c.oid == oidMoney }

// numericType returns the DECIMAL that a numeric's modifier or its declaration
// fixes. Any other declared type is converted from text, which loses nothing.
func (c postgresColumn) numericType(at columnRef) (column.Type, bool) {
	declared, _ := innermost(at.declared)
	precision, scale := int(c.modifier-4)>>16, int(int16(c.modifier-4)<<5>>5)
	precision, scale = max(precision-min(scale, 0), scale), max(scale, 0)
	switch {
	case declared.Kind == column.Decimal:
		return declared, true
	case at.isDeclared():
		return column.Varchar.Type(), true
	default:
		return column.DecimalOf(precision, scale), c.modifier >= 4 && precision <= column.MaxPrecision
	}
}

// innermost returns the type inside some lists, and how many there are.
func innermost(t column.Type) (column.Type, int) {
	depth := 0
	for ; t.Kind == column.List; depth++ {
		t = t.Fields[0].Type
	}
	return t, depth
}

func (c postgresColumn) needsDepth(at columnRef) bool {
	return c.isArray && !c.isFlat && !c.isRecord && at.declared.Kind != column.List
}

func (c postgresColumn) typeAggregates(at columnRef) (aggregates []decoder) {
	add := func(aggregate string) {
		t := column.Int64.Type()
		aggregates = append(aggregates, decoder{Field: column.Field{Type: t}, wire: t, expr: "(" + aggregate + ")::int8", fromBinary: decode64})
	}
	if c.needsDepth(at) {
		add("max(array_ndims(" + at.ref + "))")
	}
	if _, fixed := c.numericType(at); c.isNumeric() && !fixed {
		// greatest applies a format to each number. NaN, infinity and what no DECIMAL holds do not affect the type.
		greatest := func(format string) string {
			if c.isArray {
				return fmt.Sprintf("max((SELECT max(%s) FROM unnest(%s::numeric[]) n WHERE abs(n) < 1e38))", fmt.Sprintf(format, "n"), at.ref)
			}
			return fmt.Sprintf("max(%s) FILTER (WHERE abs(%s::numeric) < 1e38)", fmt.Sprintf(format, at.ref+"::numeric"), at.ref)
		}
		// Division pads its result with zeros, as in 0.25000000000000000000. Counting them
		// as places would leave no room to multiply. min_scale would need PostgreSQL 13.
		places := "length(rtrim(split_part(%s::text, '.', 2), '0'))"
		if c.oid == oidMoney {
			places = "scale(%s)"
		}
		add("length(nullif(trunc(" + greatest("abs(%s)") + "), 0)::text)")
		add(greatest(places))
	}
	return aggregates
}

func (c postgresColumn) decoder(at columnRef, measured []int64) decoder {
	_, depth := innermost(at.declared)
	if c.needsDepth(at) {
		_, known := innermost(at.known)
		depth, measured = max(int(measured[0]), known), measured[1:]
	}
	d, arrayCast := c.element(at, measured)
	switch {
	case c.isRecord:
		d = decoder{expr: "to_jsonb(" + at.ref + ")", wire: column.JSON.Type(), fromBinary: decodeJSONB}
	case c.isArray:
		d = decoder{expr: at.ref + arrayCast, wire: d.wire, fromBinary: arrayDecoder(d.fromBinary)}
		for range max(depth, 1) {
			d.wire = column.ListOf(d.wire)
		}
	}
	d.Type = d.wire
	return d
}

// element returns how to read one value, and the cast that an array of such values needs.
func (c postgresColumn) element(at columnRef, measured []int64) (d decoder, arrayCast string) {
	if c.isNumeric() {
		t, fixed := c.numericType(at)
		if !fixed {
			known, _ := innermost(at.known)
			t = fitDecimal(int(measured[0]), int(measured[1]), known)
		}
		if t.Kind == column.Decimal {
			return decoder{expr: at.ref + "::numeric", wire: t, fromBinary: decodeNumeric, literal: numberLiteral}, "::numeric[]"
		}
		return decoder{expr: at.ref + "::numeric::text", wire: t, fromBinary: decodeBytes}, "::numeric[]::text[]"
	}
	// As text, a date or an interval keeps the values that its own type would refuse.
	s, ok := postgresScalar(c.oid)
	if asText := at.declared.Kind == column.Varchar && column.Date <= s.kind && s.kind <= column.Interval; ok && !asText {
		return decoder{expr: at.ref, wire: s.kind.Type(), fromBinary: s.decode, literal: postgresLiteral(s.kind)}, ""
	}
	// Enums, ranges, addresses and the like arrive as psql shows them. A cast to text may differ from that.
	expr := fmt.Sprintf("(CASE WHEN %[1]s IS NOT NULL THEN concat(%[1]s) END)", at.ref)
	return decoder{expr: expr, wire: column.Varchar.Type(), fromBinary: decodeBytes, literal: postgresText}, "::text[]"
}

func postgresLiteral(kind column.Kind) func(string) (string, bool) {
	switch kind {
	case column.Int16, column.Int32, column.Int64:
		return numberLiteral
	case column.Varchar, column.UUID, column.Boolean, column.Time:
		return postgresText
	case column.Date, column.Timestamp, column.TimestampTZ:
		return timestampLiteral
	case column.Blob:
		return func(blob string) (string, bool) { return postgresText(fmt.Sprintf(`\x%x`, blob)) }
	default:
		return nil
	}
}

// postgresText writes an E string, whose meaning no setting changes.
func postgresText(text string) (string, bool) {
	return "E" + column.QuoteText(strings.ReplaceAll(text, `\`, `\\`)), !strings.Contains(text, "\x00")
}
