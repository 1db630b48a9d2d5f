package convert

import (
	"encoding/json"
	"math"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"landfall/import/convert/jsonscan"
	"landfall/lake/column"
)

// Converter turns cells into values of one target. A kernel converts the usual
// spellings in bulk, and leaves the rest to be converted one by one.
type Converter struct {
	target Target
	kernel kernel // nil if there is none
	parts  []*Converter
	byName map[string]int // of parts, in lower case

	splitter Splitter // for text that holds JSON
	entries  [2]Cells // of a Map

	guess     *Survey // what target was concluded from, while values may still overturn it
	ownsGuess bool    // it is a copy, which most columns never need
	surprised bool

	dense    Cells   // the values of a sparse column
	places   []int32 // their rows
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
	} else if s.infers() && hasDate(c.target.Type.Kind) && s.facts.forms == setOf(String) {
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
func (c *Converter) Convert(cells *Cells, b *column.Buffer) []Failure {
	c.failures = c.failures[:0]
	if cells.Loose && c.target.Type.Kind == column.List {
		cells = c.splitter.lists(cells)
	}
	forms := cells.forms()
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
	case cells.looksSparse():
		c.convertSparse(cells, forms, b)
	default:
		c.convertScalars(cells, forms, b)
	}
	return c.failures
}

func (c *Converter) convertScalars(cells *Cells, forms set, b *column.Buffer) {
	if c.target.Type.Kind.IsBytes() {
		c.convertBytes(cells, b)
	} else {
		c.convertFixed(cells, forms, b)
	}
}

func (s set) hasAll(other set) bool { return s&other == other }

// learn shows the guess a value that the kernel does not vouch for.
func (c *Converter) learn(cells *Cells, row int) {
	if c.guess == nil || c.surprised || cells.Form(row) >= Object {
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

func (c *Converter) convertBytes(cells *Cells, b *column.Buffer) {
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
		isSource := form == Plain && c.target.Declared // the text spells a value, rather than being one
		switch {
		case span.IsNull() || isSource && spellsNull(Trim(text)):
			b.AppendNull()
		case c.target.Type.Kind == column.Blob:
			b.Data = appendBlob(b.Data, text)
			b.EndValue()
		case isSource && !json.Valid(text):
			c.fail(b.Rows, text, unreadable)
			b.AppendNull()
		case !isSource && form <= String:
			b.Data = jsonscan.AppendString(b.Data, text)
			b.EndValue()
		case form >= Object:
			b.Data = jsonscan.AppendCompact(b.Data, text)
			b.EndValue()
		default:
			b.AppendBytes(text)
		}
	}
}

func (c *Converter) convertFixed(cells *Cells, forms set, b *column.Buffer) {
	first, width := b.Rows, c.target.Type.Kind.Width()
	slots := column.Extend[byte](b, cells.Len())
	c.rest = slices.Grow(c.rest[:0], cells.Len())[:cells.Len()]
	if c.kernel != nil && forms != 0 && (forms == setOf(Plain) || c.target.Reading == Reading{}) {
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

// convertOne fills a slot, and reports whether it holds a value.
func (c *Converter) convertOne(cells *Cells, row int, slot []byte, first int) bool {
	text, form, kind := Trim(cells.Text(row)), cells.Form(row), c.target.Type.Kind
	if spellsNull(text) {
		if form != Plain {
			c.learn(cells, row)
		}
		return false
	}
	lost, usual := unreadable, false
	switch {
	case kind.IsNumber():
		lost = c.convertNumber(text, form, slot)
	case kind == column.Time || hasDate(kind):
		lost, usual = c.convertMoment(text, form, slot)
		usual = usual && len(text) == len(cells.Text(row))
	default:
		if usual = c.convertOther(text, slot); usual {
			lost = noLoss
		}
	}
	if !usual || c.target.Open {
		c.learn(cells, row)
	}
	if lost != noLoss {
		c.fail(first+row, cells.Text(row), lost)
	}
	return lost == noLoss
}

func (c *Converter) convertNumber(text []byte, form Form, slot []byte) loss {
	t, reading := &c.target.Type, &c.target.Reading
	if form == Number {
		reading = &Reading{}
	}
	n, lost := reading.parseNumber(text)
	switch {
	case lost != noLoss:
	case !c.target.Declared && n.isIdentifier():
		lost = identifier
	case t.Kind == column.Decimal:
		slotsOf[decimal128.Num](slot)[0], lost = n.scaled(t.Precision, t.Scale)
	case t.Kind.IsInteger():
		var value uint64
		value, lost = n.integer(t.Kind)
		putInteger(slot, value)
	default:
		x, fidelity := n.float(8 * len(slot))
		if fidelity < leastFidelity(c.target) {
			lost = digitsLost
		} else if t.Kind == column.Float {
			slotsOf[float32](slot)[0] = float32(x)
		} else {
			slotsOf[float64](slot)[0] = x
		}
	}
	return lost
}

func leastFidelity(target Target) fidelity {
	if target.Declared {
		return faithful
	}
	return roundTrip
}

// convertMoment also reports whether the value is one that the target was made for.
func (c *Converter) convertMoment(text []byte, form Form, slot []byte) (lost loss, usual bool) {
	var m moment
	formatted, ok := c.target.Reading.parseMoment(&m, text)
	if !ok {
		return unreadable, false
	}
	if lost = c.target.Reading.putInOrder(&m); lost != noLoss {
		return lost, false
	}
	ticks, lost := m.ticks(c.target.Type.Kind)
	putInteger(slot, uint64(ticks))
	return lost, lost == noLoss && m.kind() == c.target.Type.Kind && (form == Plain || m.iso || formatted)
}

func (c *Converter) convertOther(text, slot []byte) (ok bool) {
	switch c.target.Type.Kind {
	case column.Boolean:
		slotsOf[bool](slot)[0], ok = parseBool(text, c.target.Declared)
	case column.UUID:
		slotsOf[[16]byte](slot)[0], ok = parseUUID(text)
	case column.Interval:
		slotsOf[arrow.MonthDayNanoInterval](slot)[0], ok = parseInterval(text)
	}
	return ok
}

func putInteger(slot []byte, value uint64) {
	switch len(slot) {
	case 1:
		slot[0] = byte(value)
	case 2:
		slotsOf[uint16](slot)[0] = uint16(value)
	case 4:
		slotsOf[uint32](slot)[0] = uint32(value)
	default:
		slotsOf[uint64](slot)[0] = value
	}
}

func slotsOf[T column.Fixed](data []byte) []T {
	var value T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(value)))
}
