// Package convert turns values into a column's type without losing anything,
// and finds the type and spelling of a column of text.
//
// A Survey looks at Cells and concludes a Target. A Converter fills a buffer
// with Cells as that Target says, and reports the values that do not fit.
package convert

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"landfall/import/convert/cell"
	"landfall/import/convert/jsonscan"
	"landfall/lake/column"
	"landfall/lake/column/spell"
)

// Converter turns cells into values of one target. A kernel converts the usual
// spellings in bulk, and leaves the rest to be converted one by one.
type Converter struct {
	target Target
	kernel kernel // nil if there is none
	parts  []*Converter
	byName map[string]int // of parts, in lower case

	splitter cell.Splitter // for text that holds JSON
	entries  [2]cell.Cells // of a Map

	guess     *Survey // what target was concluded from, while values may still overturn it
	ownsGuess bool    // it is a copy, which most columns never need
	surprised bool

	dense    cell.Cells // the values of a sparse column
	places   []int32    // their rows
	rest     []int32
	failures []Failure
	reasons  [lossCount]string
}

// NewConverter returns a converter for one goroutine.
func NewConverter(target Target) *Converter {
	c := &Converter{target: target, kernel: kernelFor(target)}
	for _, part := range target.Parts {
		c.parts = append(c.parts, NewConverter(part))
	}
	return c
}

// NewPlainConverter returns a converter to t for a source whose reader has no options
// for spellings, so that its failures name none.
func NewPlainConverter(t column.Type) *Converter {
	c := NewConverter(Declared(t))
	for lost := range lossCount {
		if lost >= ambiguousMarks || lost == unreadable && hasDate(t.Kind) {
			why, _, _ := strings.Cut(lost.reason(t), ";")
			c.reasons[lost] = why + "; convert it in the query, as with strptime or replace"
		}
	}
	return c
}

// Guess returns a converter to the survey's conclusion that also checks it
// against every value. See Surprised.
func (s *Survey) Guess() *Converter {
	c := NewConverter(s.Conclude())
	c.checkAgainst(s)
	return c
}

func (c *Converter) checkAgainst(s *Survey) {
	if s.Fixed() {
		return
	}
	if c.guess = s; c.target.Open {
		c.kernel = nil // the first value is news
	} else if s.infers() && hasDate(c.target.Type.Kind) && s.facts.forms == setOf(cell.String) {
		c.kernel = momentKernel(c.target, false)
	}
	switch c.target.Type.Kind {
	case column.Struct:
		for i, member := range s.orderedMembers() {
			c.parts[i].checkAgainst(member)
		}
	case column.List:
		c.parts[0].checkAgainst(c.ownGuess().element())
	}
}

// ownGuess returns the guess for changing, since other converters start from the same survey.
func (c *Converter) ownGuess() *Survey {
	if !c.ownsGuess {
		c.guess, c.ownsGuess = new(*c.guess), true
	}
	return c.guess
}

// Surprised reports whether a value has shown the guess to be wrong, which
// makes what was converted worthless.
func (c *Converter) Surprised() bool {
	for _, part := range c.parts {
		if part.Surprised() {
			return true
		}
	}
	return c.surprised
}

// Convert appends cells to b. Values that do not convert become NULL, and are
// returned with their rows in b, in order, until the next call.
func (c *Converter) Convert(cells *cell.Cells, b *column.Buffer) []Failure {
	c.failures = c.failures[:0]
	if cells.Loose && c.target.Type.Kind == column.List {
		cells = c.splitter.Lists(cells)
	}
	forms := formsOf(cells)
	if cells.Loose && c.guess != nil && c.guess.startsRepeating(forms) {
		c.surprised = true
	}
	if c.guess != nil && !c.guess.facts.forms.hasAll(forms) {
		c.ownGuess().facts.forms |= forms
		c.reconsider()
	}
	switch {
	case c.target.Type.Kind.IsNested():
		c.convertNested(cells, b)
	case looksSparse(cells):
		c.convertSparse(cells, forms, b)
	default:
		c.convertScalars(cells, forms, b)
	}
	return c.failures
}

func (c *Converter) convertScalars(cells *cell.Cells, forms set, b *column.Buffer) {
	if c.target.Type.Kind.IsBytes() {
		c.convertBytes(cells, b)
	} else {
		c.convertFixed(cells, forms, b)
	}
}

func (s set) hasAll(other set) bool { return s&other == other }

// learn shows the guess a value that the kernel does not vouch for.
func (c *Converter) learn(cells *cell.Cells, row int) {
	if c.guess == nil || c.surprised || cells.Form(row) >= cell.Object {
		return
	}
	before := c.guess.facts
	if c.ownGuess().addValue(cells.Text(row), cells.Form(row), Place{File: math.MaxInt}); c.guess.facts != before {
		c.reconsider()
	}
}

func (c *Converter) reconsider() {
	now, was := c.guess.concludeOwn(), c.target
	sameType := now.Type.Equal(was.Type) || now.Type.Kind == was.Type.Kind && was.Type.Kind.IsNested()
	c.surprised = c.surprised || !sameType || now.Reading != was.Reading || now.Open != was.Open || c.guess.Undecided()
}

func (c *Converter) fail(row int, text []byte, lost loss) {
	if c.reasons[lost] == "" {
		c.reasons[lost] = lost.reason(c.target.Type)
	}
	c.failures = append(c.failures, Failure{Row: row, Value: string(text), Reason: c.reasons[lost]})
}

func (c *Converter) convertBytes(cells *cell.Cells, b *column.Buffer) {
	if c.guess != nil && c.target.Open {
		for row, span := range cells.Spans {
			if !span.IsNull() {
				c.learn(cells, row)
			}
		}
	}
	if c.target.Type.Kind == column.Varchar {
		copyText(cells, b)
		return
	}
	for row, span := range cells.Spans {
		text, form := cells.Text(row), cells.Form(row)
		isSource := form == cell.Plain && c.target.Declared // the text spells a value, rather than being one
		switch {
		case span.IsNull() || isSource && spellsNull(Trim(text)):
			b.AppendNull()
		case c.target.Type.Kind == column.Blob:
			b.Data = appendBlob(b.Data, text)
			b.EndValue()
		case isSource && !json.Valid(text):
			c.fail(b.Rows, text, unreadable)
			b.AppendNull()
		case !isSource && form <= cell.String:
			b.Data = spell.JSONString(b.Data, text)
			b.EndValue()
		case form >= cell.Object:
			b.Data = jsonscan.AppendCompact(b.Data, text)
			b.EndValue()
		default:
			b.AppendBytes(text)
		}
	}
}

func (c *Converter) convertFixed(cells *cell.Cells, forms set, b *column.Buffer) {
	first, width := b.Rows, c.target.Type.Kind.Width()
	slots := column.Extend[byte](b, cells.Len())
	c.rest = slices.Grow(c.rest[:0], cells.Len())[:cells.Len()]
	if c.kernel != nil && forms != 0 && (forms == setOf(cell.Plain) || c.target.Reading == Reading{}) {
		c.rest = c.kernel(textOf(cells.Data), cells.Spans, slots, c.rest)
	} else {
		for row := range cells.Spans {
			c.rest[row] = int32(row)
		}
	}
	for _, row := range c.rest {
		if row := int(row); cells.Spans[row].IsNull() || !c.convertOne(cells, row, slots[row*width:][:width], first) {
			b.SetNull(first + row)
		}
	}
}
