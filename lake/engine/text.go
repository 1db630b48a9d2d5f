package engine

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"landfall/lake/column/spell"
)

// Spelling is how QueryText spells lists, structs, maps and other documents.
type Spelling uint8

// Every other value is spelled as a cast to VARCHAR would spell it.
const (
	AsText Spelling = iota // as that cast does
	AsJSON                 // as standard JSON, on one line
)

// Class is what a column's text stands for.
type Class uint8

// The classes of column.
const (
	Words    Class = iota // any text
	Number                // digits, or nan, inf or -inf
	Boolean               // true or false
	Moment                // a date or timestamp
	Document              // JSON, or a nested value
)

// AppendJSON appends as JSON a value of this class that was spelled AsJSON.
func (c Class) AppendJSON(out, value []byte) []byte {
	switch c {
	case Boolean, Document:
		return append(out, value...)
	case Number:
		return spell.JSONNumber(out, value)
	default:
		return spell.JSONString(out, value)
	}
}

// TextColumn is a column of a result that is read as text.
type TextColumn struct {
	Name  string
	Type  string // in lower case, for display
	Class Class
}

// Texts is one column's values for some rows.
type Texts struct {
	data  []byte
	ends  []int // value i is data[ends[i]:ends[i+1]]
	valid validity
}

// At returns a row's value, or nothing and false for NULL.
func (t *Texts) At(row int) (value []byte, present bool) {
	return t.data[t.ends[row]:t.ends[row+1]], !t.valid.isNull(row)
}

// All returns the values end to end.
func (t *Texts) All() []byte { return t.data }

// TextBatch is some consecutive rows of a result.
type TextBatch struct {
	Columns []Texts
	Rows    int
	First   int64 // the position of its first row in the result
}

// Size returns roughly the bytes that a clone takes.
func (b *TextBatch) Size() (size int) {
	for _, t := range b.Columns {
		size += len(t.data) + 8*len(t.ends)
	}
	return size
}

// Clone returns a copy that may be kept.
func (b *TextBatch) Clone() *TextBatch {
	clone := &TextBatch{Rows: b.Rows, First: b.First}
	for _, t := range b.Columns {
		clone.Columns = append(clone.Columns, Texts{slices.Clone(t.data), slices.Clone(t.ends), t.valid})
	}
	return clone
}

// TextRows is a result of any types, computed and spelled as it is read.
type TextRows struct {
	rows     *Rows
	ctx      context.Context
	cancel   context.CancelFunc
	isPlan   bool
	columns  []TextColumn
	spellers []speller // nil for a column that is among casts
	casts    []cast
	locale   string

	fetched atomic.Int64 // rows
	last    atomic.Int64 // as given to SkipToLast
}

// QueryText runs one statement of any kind, once and as it is written.
func (c *Conn) QueryText(ctx context.Context, sql string, spelling Spelling) (*TextRows, error) {
	statement, err := c.Prepare(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer statement.Close()
	r := &TextRows{isPlan: mapping.PreparedStatementType(statement.handle) == mapping.StatementTypeExplain}
	if r.locale, err = c.localeFor(ctx, statement); err != nil {
		return nil, err
	}
	r.ctx, r.cancel = context.WithCancel(ctx)
	if r.rows, err = statement.start(r.ctx); err != nil {
		r.cancel()
		return nil, err
	}
	if r.rows.hasResult() {
		r.describe(spelling)
	} else if err := r.rows.drain(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *TextRows) describe(spelling Spelling) {
	for i, t := range r.rows.types {
		class, speller := t.class(), style{spelling, r.locale == ""}.speller(t)
		r.columns = append(r.columns, TextColumn{Name: t.name, Type: t.label(), Class: class})
		r.spellers = append(r.spellers, speller)
		if speller == nil {
			logical := mapping.ColumnLogicalType(&r.rows.result, mapping.IdxT(i))
			r.casts = append(r.casts, cast{column: i, from: logical, json: class == Document && spelling == AsJSON})
		}
	}
}

// Columns returns the result's columns: none for a statement such as SET.
func (r *TextRows) Columns() []TextColumn { return r.columns }

// IsPlan reports whether the result is EXPLAIN's.
func (r *TextRows) IsPlan() bool { return r.isPlan }

// Close stops the statement.
func (r *TextRows) Close() {
	r.rows.Close()
	r.cancel()
	for i := range r.casts {
		mapping.DestroyLogicalType(&r.casts[i].from)
	}
}

func (t vectorType) class() Class {
	switch t.id {
	case mapping.TypeBoolean:
		return Boolean
	case mapping.TypeDecimal, mapping.TypeBigNum:
		return Number
	case mapping.TypeDate, mapping.TypeTimestamp, mapping.TypeTimestampTZ, typeTimestampTZNS,
		mapping.TypeTimestampS, mapping.TypeTimestampMS, mapping.TypeTimestampNS:
		return Moment
	case mapping.TypeList, mapping.TypeArray, mapping.TypeStruct, mapping.TypeMap, mapping.TypeUnion, mapping.TypeVariant:
		return Document
	}
	switch {
	case t.json:
		return Document
	case t.id != mapping.TypeSQLNull && t.scalar().kind.IsNumber():
		return Number
	default:
		return Words
	}
}

// label is the type in few enough letters to head a column.
func (t vectorType) label() string {
	switch t.id {
	case mapping.TypeStruct:
		return "struct"
	case mapping.TypeList:
		return t.children[0].label() + "[]"
	default:
		return strings.ToLower(t.String())
	}
}
