package convert

import (
	"bytes"
	"net/netip"

	"landfall/lake/column"
)

// set is a set of Forms, column kinds or votes.
type set uint32

func setOf[T ~uint8](member T) set { return 1 << member }

func (s set) has(other set) bool { return s&other != 0 }

// vote is what one value says about its column's reading.
type vote uint8

const (
	noVote      vote = iota
	onlyPoint        // 1.5
	groupsComma      // 1,250.50
	onlyComma        // 1,5
	eitherMark       // 1,234
	likelyPoint      // 1.234, which is plain unless a value says otherwise
	address          // 192.168.100.200, which is a number only if others are spelled so
	onlyDayFirst
	onlyMonthFirst
	eitherOrder
	evenDate         // 04/04/2025
	dottedMonthFirst // 01.31.2025, which is no date, but casts doubt on 03.04.2025
	voteCount
)

// numberFacts is what a column's numbers need, read with one decimal mark.
type numberFacts struct {
	whole, places int  // the most digits written before and after the mark
	needed        int  // the most places, less trailing zeros
	scientific    bool // some have an exponent
	special       bool // some are NaN or infinite
	notDouble     bool // a DOUBLE would not give back the digits of some
	notBigint     bool
}

func (f *numberFacts) add(n *number) {
	one := numberFacts{
		whole: n.wholeDigits(), places: n.places, needed: max(0, -n.exponent),
		scientific: n.scientific, special: n.special != 0,
	}
	if !f.notDouble && (n.digits > 15 || max(n.exponent, -n.exponent) > 290) {
		_, fidelity := n.float(64)
		one.notDouble = fidelity != roundTrip
	}
	if one.notBigint = one.needed > 0 || one.special; !one.notBigint && one.whole > 18 {
		_, lost := n.integer(column.Int64)
		one.notBigint = lost != noLoss
	}
	f.merge(one)
}

func (f *numberFacts) merge(g numberFacts) {
	f.whole, f.places, f.needed = max(f.whole, g.whole), max(f.places, g.places), max(f.needed, g.needed)
	f.scientific, f.special = f.scientific || g.scientific, f.special || g.special
	f.notDouble, f.notBigint = f.notDouble || g.notDouble, f.notBigint || g.notBigint
}

// narrowest returns the type that holds all the numbers, or VARCHAR.
func (f numberFacts) narrowest() column.Type {
	const plainPlaces, shortPrecision = 4, 18
	fitsDecimal := !f.special && f.whole+f.places <= column.MaxPrecision
	plain := !f.scientific && fitsDecimal && f.places <= plainPlaces
	switch {
	case plain && f.places == 0 && !f.notBigint:
		return column.Int64.Type()
	case plain && f.whole+f.places <= shortPrecision:
		return column.DecimalOf(shortPrecision, f.places)
	case !plain && !f.notDouble:
		return column.Double.Type()
	case fitsDecimal:
		return column.DecimalOf(column.MaxPrecision, f.places)
	default:
		return column.Varchar.Type()
	}
}

// widen returns t if it holds the numbers or no number type does, and else a
// wider type that holds them.
func (f numberFacts) widen(t column.Type) column.Type {
	switch {
	case t.Kind == column.Int64 && !f.notBigint,
		t.Kind == column.Double && !f.notDouble,
		t.Kind == column.Decimal && !f.special && f.needed <= t.Scale && f.whole <= t.Precision-t.Scale:
		return t
	}
	f.places = max(f.places, t.Scale)
	f.scientific = f.scientific || t.Kind == column.Double
	if t.Precision == column.MaxPrecision {
		f.whole = max(f.whole, 18)
	}
	if wider := f.narrowest(); wider.Kind != column.Varchar {
		return wider
	}
	return t
}

// facts is what inference keeps of a column's values. They only grow.
type facts struct {
	forms        set
	kinds        set // Double stands for every number, and Varchar for any other text
	votes        set
	point, comma numberFacts
	trueDates    bool // some dates could not be numbers, as 20250131 could
}

func (f *facts) numbers(marks Marks) numberFacts {
	if marks == DecimalComma {
		return f.comma
	}
	return f.point
}

func (f *facts) merge(g facts) {
	f.forms, f.kinds, f.votes = f.forms|g.forms, f.kinds|g.kinds, f.votes|g.votes
	f.trueDates = f.trueDates || g.trueDates
	f.point.merge(g.point)
	f.comma.merge(g.comma)
}

// add learns from one value. It returns the value's kind, or Invalid for a
// spelling of NULL.
func (f *facts) add(text []byte, form Form, prior *Target) (kind column.Kind, v vote) {
	if form != Plain && !prior.Declared && prior.Open {
		kind = f.addTyped(text, form, &prior.Reading)
	} else if text = Trim(text); !spellsNull(text) {
		kind, v = f.addPlain(text, form, prior)
	}
	if kind != column.Invalid {
		f.kinds |= setOf(kind)
		f.votes |= setOf(v)
	}
	return kind, v
}

// addTyped learns from a value of a document that says what it is.
func (f *facts) addTyped(text []byte, form Form, r *Reading) column.Kind {
	switch form {
	case Bool:
		return column.Boolean
	case Number:
		if n, ok := parseNumber(text, '.', ""); ok && !n.isIdentifier() {
			f.addNumber(&n)
			return column.Double
		}
	case String:
		var m moment
		if formatted, ok := r.parseMoment(&m, text); ok && (formatted || m.iso) && m.exists() {
			f.trueDates = true
			return m.kind()
		}
	}
	return column.Varchar
}

func (f *facts) addNumber(n *number) {
	f.point.add(n)
	f.comma.add(n)
}

func (f *facts) addPlain(text []byte, form Form, prior *Target) (column.Kind, vote) {
	r, wanted := &prior.Reading, prior.Type.Kind
	anyKind := prior.Open && !prior.Declared
	if hasDate(wanted) || anyKind && (r.DateFormat != "" || r.TimestampFormat != "") {
		if kind, v := momentKind(text, r, prior.Declared); !anyKind {
			return kind, v
		} else if kind != column.Varchar {
			_, numeral := f.addNumeral(text, prior)
			f.trueDates = f.trueDates || !numeral
			return kind, v
		}
	}
	if form == Number {
		return f.addTyped(text, form, r), noVote
	}
	if v, ok := f.addNumeral(text, prior); ok {
		return column.Double, v
	}
	if _, ok := parseBool(text, false); ok {
		return column.Boolean, noVote
	}
	kind, v := momentKind(text, r, prior.Declared)
	f.trueDates = f.trueDates || kind != column.Varchar
	return kind, v
}

// addNumeral learns from text if it is a number in a reading that is still possible.
func (f *facts) addNumeral(text []byte, prior *Target) (vote, bool) {
	r := &prior.Reading
	if !prior.Open && !prior.showsNoMarks() || r.Marks != PlainMarks {
		n, lost := r.parseNumber(text)
		if lost != noLoss || !prior.Declared && n.isIdentifier() {
			return noVote, false
		}
		f.addNumber(&n)
		return noVote, true
	}
	hasComma := bytes.IndexByte(text, ',') >= 0
	point, byPoint := parseNumber(text, '.', r.Thousands)
	comma, byComma := point, byPoint
	if hasComma || bytes.IndexByte(text, '.') >= 0 {
		comma, byComma = parseNumber(text, ',', r.Thousands)
	}
	if byPoint = byPoint && (prior.Declared || !point.isIdentifier()); byPoint {
		f.point.add(&point)
	}
	if byComma = byComma && (prior.Declared || !comma.isIdentifier()); byComma {
		f.comma.add(&comma)
	}
	switch {
	case byPoint && byComma && hasComma:
		return eitherMark, true
	case byPoint && byComma && point.places != comma.places:
		return likelyPoint, true
	case byPoint == byComma:
		return noVote, byPoint
	case byComma && isAddress(text):
		return address, true
	case byComma:
		return onlyComma, true
	case hasComma:
		return groupsComma, true
	default:
		return onlyPoint, true
	}
}

func isAddress(text []byte) bool {
	if bytes.Count(text, []byte(".")) != 3 {
		return false
	}
	_, err := netip.ParseAddr(string(text))
	return err == nil
}

func momentKind(text []byte, r *Reading, declared bool) (column.Kind, vote) {
	var m moment
	if _, ok := r.parseMoment(&m, text); !ok {
		return column.Varchar, noVote
	}
	kind := m.kind()
	if declared && m.hasDate {
		kind = column.Date
	}
	dayFirst := m.exists() && (!m.swappable || r.Order != MonthFirst)
	monthFirst := m.swappable && r.Order != DayFirst && m.existsSwapped()
	switch {
	case !dayFirst && m.dotted && r.Order == NoOrder && m.existsSwapped():
		return column.Varchar, dottedMonthFirst
	case !dayFirst && !monthFirst:
		return column.Varchar, noVote
	case m.even && r.Order == NoOrder:
		return kind, evenDate
	case !m.swappable || r.Order != NoOrder:
		return kind, noVote
	case !monthFirst:
		return kind, onlyDayFirst
	case !dayFirst:
		return kind, onlyMonthFirst
	default:
		return kind, eitherOrder
	}
}

// Trim returns text without the spaces and tabs around it.
func Trim(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	for len(text) > 0 && (text[len(text)-1] == ' ' || text[len(text)-1] == '\t') {
		text = text[:len(text)-1]
	}
	return text
}

// spellsNull reports whether trimmed text is NULL in a column that is not text.
func spellsNull(text []byte) bool {
	switch string(text) {
	case "", "NULL", "null", "NA", `\N`:
		return true
	}
	return false
}

// Class is what a lone value looks like.
type Class uint8

// The classes.
const (
	NoValue Class = iota
	Words
	Numeral
	Moment
)

// Classify returns what text looks like, in any reading.
func Classify(text []byte) Class {
	if text = Trim(text); spellsNull(text) {
		return NoValue
	}
	for _, mark := range [...]byte{'.', ','} {
		if n, ok := parseNumber(text, mark, ""); ok && n.special == 0 {
			return Numeral
		}
	}
	if new(moment).parse(text) {
		return Moment
	}
	return Words
}
