package database

import (
	"database/sql/driver"
	"strings"

	"landfall/import/convert/cast"
	"landfall/lake/column"
)

// sqliteColumn is a column whose table may name a type, which SQLite does not enforce.
type sqliteColumn struct {
	label string
	named column.Type // Invalid for an expression; a Decimal may have no precision
}

func newSQLiteColumn(name, declared string) sqliteColumn {
	declared = strings.ToUpper(declared)
	starts := func(prefix string) bool { return strings.HasPrefix(declared, prefix) }
	has := func(word string) bool { return strings.Contains(declared, word) }
	c := sqliteColumn{label: name}
	switch {
	case starts("INTERVAL"), has("POINT"):
	case has("INT"):
		c.named.Kind = column.Int64
	case has("CHAR"), has("CLOB"), has("TEXT"):
		c.named.Kind = column.Varchar
	case has("BLOB"), has("BINARY"):
		c.named.Kind = column.Blob
	case has("REAL"), has("FLOAT"), has("DOUBLE"):
		c.named.Kind = column.Double
	case starts("BOOL"):
		c.named.Kind = column.Boolean
	case declared == "JSON":
		c.named.Kind = column.JSON
	case starts("DATETIME"), starts("TIMESTAMP"):
		c.named.Kind = column.Timestamp
	case declared == "DATE":
		c.named.Kind = column.Date
	case declared == "TIME":
		c.named.Kind = column.Time
	case starts("DEC"), starts("NUMERIC"):
		if c.named.Kind = column.Decimal; has("(") {
			if t, err := column.Parse(declared); err == nil {
				c.named = t
			}
		}
	}
	return c
}

func (c sqliteColumn) name() string { return c.label }

func (c sqliteColumn) isTemporal() bool {
	return c.named.Kind == column.Date || c.named.Kind == column.Timestamp
}

// isInferred reports whether the column's type must be inferred from its values.
func (c sqliteColumn) isInferred() bool {
	return c.named.Kind == column.Invalid || c.named.Kind == column.Decimal && c.named.Precision == 0 || c.isTemporal()
}

const (
	maxPlaces    = 4  // that a column is inferred to have, as for a text file
	doubleDigits = 15 // that a DOUBLE always holds
)

// These are the positions of an inferred column's aggregates.
const (
	anyInteger = iota
	anyReal
	anyText
	anyBlob
	mostWhole  // digits
	mostPlaces // past maxPlaces if some value is no plain decimal
	anyClock   // only for a date or timestamp: a time of day other than midnight
	anyOffset
)

var sqliteAggregates = [...]string{
	anyInteger: "max(typeof(%s) = 'integer')",
	anyReal:    "max(typeof(%s) = 'real')",
	anyText:    "max(typeof(%s) = 'text')",
	anyBlob:    "max(typeof(%s) = 'blob')",
	mostWhole:  "max(iif(typeof(%s) IN ('integer', 'real'), length(ltrim(CAST(%[1]s AS INTEGER), '-')), 0))",
	mostPlaces: `max(CASE WHEN typeof(%s) <> 'real' THEN 0 WHEN abs(%[1]s) >= 1e11 OR round(%[1]s, 4) <> %[1]s THEN 5
		WHEN round(%[1]s, 1) = %[1]s THEN 1 WHEN round(%[1]s, 2) = %[1]s THEN 2 WHEN round(%[1]s, 3) = %[1]s THEN 3 ELSE 4 END)`,
	anyClock:  "max(%s GLOB '????-??-?????:*' AND substr(%[1]s, 12) GLOB '*[1-9]*')",
	anyOffset: "max(%s GLOB '????-??-?????:*[Z+-]*')",
}

func (c sqliteColumn) typeAggregates(at columnRef) (aggregates []decoder) {
	if !c.isInferred() || at.isDeclared() {
		return nil
	}
	for i, format := range sqliteAggregates {
		if i < anyClock || c.isTemporal() {
			aggregates = append(aggregates, valueAggregate(format, at.ref))
		}
	}
	return aggregates
}

// infer returns the narrowest type that holds a column's values. A column that
// an earlier import found numeric stays so, and its other values are mismatches.
func (c sqliteColumn) infer(known column.Type, found []int64) column.Type {
	has := func(what int) bool { return found[what] > 0 }
	hasNumber, isFree := has(anyInteger) || has(anyReal), c.named.Kind == column.Invalid && !known.Kind.IsNumber()
	isDecimal := c.named.Kind == column.Decimal || known.Kind == column.Decimal || has(anyReal) && found[mostWhole] > doubleDigits
	switch {
	case known.Kind != column.Invalid && !hasNumber && !has(anyText) && !has(anyBlob):
		return known
	case c.isTemporal() && !known.Kind.IsNumber() && (has(anyText) || !hasNumber):
		return c.inferTemporal(known.Kind, has(anyClock), has(anyOffset)).Type()
	case isFree && (has(anyBlob) || known.Kind == column.Blob):
		return column.Blob.Type()
	case isFree && (has(anyText) || !hasNumber):
		return column.Varchar.Type()
	case isDecimal && found[mostPlaces] <= maxPlaces && known.Kind != column.Double:
		return fitDecimal(int(found[mostWhole]), int(found[mostPlaces]), known)
	case has(anyReal) || known.Kind == column.Double:
		return column.Double.Type()
	default:
		return column.Int64.Type()
	}
}

func (c sqliteColumn) inferTemporal(known column.Kind, hasClock, hasOffset bool) column.Kind {
	switch {
	case hasOffset || known == column.TimestampTZ:
		return column.TimestampTZ
	case hasClock || known == column.Timestamp:
		return column.Timestamp
	default:
		return c.named.Kind
	}
}

func (c sqliteColumn) decoder(at columnRef, measured []int64) decoder {
	t := c.named
	switch {
	case at.isDeclared():
		t = at.declared
	case c.isInferred():
		t = c.infer(at.known, measured)
	}
	// SQLite converts what it can in a numeric column, so any text there is not a number.
	keepsText := c.named.Kind == column.Invalid || c.named.Kind.IsBytes()
	mayBeText := at.isDeclared() && keepsText
	d := valueDecoder(at.ref, t, column.Varchar, putSQLiteText)
	switch {
	case t.Kind == column.Blob:
		d = valueDecoder(at.ref, t, column.Blob, putBytes)
	case t.Kind == column.JSON:
		d = valueDecoder(at.ref, t, column.JSON, putJSON)
	case t.Kind == column.Varchar:
		d.literal, d.orElse = sqliteText, "typeof("+at.ref+") IN ('integer', 'real')"
	case mayBeText:
	case t.Kind.IsInteger():
		d = valueDecoder(at.ref, t, column.Int64, putInteger)
		d.literal = numberLiteral
	case t.Kind == column.Double:
		d = valueDecoder(at.ref, t, column.Double, putDouble)
	case t.Kind.IsNumber():
		d.fromValue = putSQLiteNumber
	case t.Kind == column.Boolean:
		d.fromValue = putSQLiteBoolean
	}
	return d
}

func putSQLiteText(to *cast.Sink, value driver.Value) {
	if _, isBlob := value.([]byte); isBlob {
		refuseValue(to, value, "is a blob; declare the column as BLOB to keep it")
	} else {
		putText(to, value)
	}
}

func putSQLiteNumber(to *cast.Sink, value driver.Value) {
	switch value.(type) {
	case int64, float64:
		putBytes(to, value)
	default:
		refuseValue(to, value, notANumber)
	}
}

func putSQLiteBoolean(to *cast.Sink, value driver.Value) {
	if value == int64(0) || value == int64(1) {
		value = value == int64(1)
	}
	putSQLiteText(to, value)
}

func sqliteText(text string) (string, bool) {
	return column.QuoteText(text), !strings.Contains(text, "\x00")
}
