package convert

import (
	"bytes"
	"net/netip"

	"landfall/import/convert/cell"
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
func (f *facts) add(text []byte, form cell.Form, prior *Target) (kind column.Kind, v vote) {
	if form != cell.Plain && !prior.Declared && prior.Open {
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
func (f *facts) addTyped(text []byte, form cell.Form, r *Reading) column.Kind {
	switch form {
	case cell.Bool:
		return column.Boolean
	case cell.Number:
		if n, ok := parseNumber(text, '.', ""); ok && !n.isIdentifier() {
			f.addNumber(&n)
			return column.Double
		}
	case cell.String:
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

func (f *facts) addPlain(text []byte, form cell.Form, prior *Target) (column.Kind, vote) {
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
	if form == cell.Number {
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
