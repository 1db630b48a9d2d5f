package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

// Spelling is how QueryText spells lists, structs, maps and other documents.
type Spelling uint8

// Every other value is spelled as a cast to VARCHAR would spell it.
const (
	AsText Spelling = iota // as that cast does
	AsJSON                 // as JSON, in which a number may be NaN or Infinity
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

// Size returns roughly the bytes that a clone takes.
func (t *Texts) Size() int { return len(t.data) + 8*len(t.ends) }

// Clone returns a copy that outlives its batch.
func (t *Texts) Clone() Texts {
	return Texts{slices.Clone(t.data), slices.Clone(t.ends), slices.Clone(t.valid)}
}

// TextBatch is some consecutive rows of a result.
type TextBatch struct {
	Columns []Texts
	Rows    int
	First   int64 // the position of its first row in the result
}

// TextRows is a result of any types, computed and spelled as it is read.
type TextRows struct {
	rows     *Rows
	ctx      context.Context
	cancel   context.CancelFunc
	kind     Kind
	columns  []TextColumn
	spellers []speller // nil for a column that is among casts
	casts    []cast
	locale   string
}

// QueryText runs one statement of any kind, once and as it is written.
func (c *Conn) QueryText(ctx context.Context, sql string, spelling Spelling) (*TextRows, error) {
	statement, err := c.Prepare(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer statement.Close()
	r := &TextRows{kind: statement.Kind()}
	if r.locale, err = c.localeFor(ctx, statement); err != nil {
		return nil, err
	}
	r.ctx, r.cancel = context.WithCancel(ctx)
	if r.rows, err = statement.start(r.ctx); err != nil {
		r.cancel()
		return nil, err
	}
	if r.rows.HasResult() {
		r.describe(spelling)
	} else if err := r.rows.drain(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *TextRows) describe(spelling Spelling) {
	for i, t := range r.rows.types {
		class, spell := t.class(), t.speller(r.locale == "")
		r.columns = append(r.columns, TextColumn{Name: t.name, Type: t.label(), Class: class})
		r.spellers = append(r.spellers, spell)
		if spell == nil {
			logical := mapping.ColumnLogicalType(&r.rows.result, mapping.IdxT(i))
			r.casts = append(r.casts, cast{column: i, from: logical, json: class == Document && spelling == AsJSON})
		}
	}
}

// Columns returns the result's columns: none for a statement such as SET.
func (r *TextRows) Columns() []TextColumn { return r.columns }

// IsPlan reports whether the result is EXPLAIN's.
func (r *TextRows) IsPlan() bool { return r.kind == Explain }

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

// MeasureProgress makes Progress work for the statements to come.
func (c *Conn) MeasureProgress(ctx context.Context) error {
	return c.Exec(ctx, "SET enable_progress_bar_print = false; SET enable_progress_bar = true")
}

// Progress returns the share of the running statement that is done, or 0 if
// that is unknown. Any goroutine may call it while the connection is open.
func (c *Conn) Progress() float64 {
	progress := mapping.QueryProgress(c.handle)
	percent, _, _ := mapping.QueryProgressTypeMembers(&progress)
	return max(percent, 0) / 100
}
