package convert

import (
	"fmt"
	"math/bits"

	"landfall/lake/column"
)

const (
	marksFix = "set decimal_separator = ',' or thousands = ','"
	orderFix = "set dateformat = '" + dayFirstFormat + "' or '" + monthFirstFormat + "'"
)

// concludeOwn is Conclude, but for the parts of a nested type.
func (s *Survey) concludeOwn() Target {
	target := s.prior
	switch {
	case s.infers():
		return s.infer()
	case target.Open:
		wanted := column.Date
		if target.Type.Kind.IsNumber() {
			wanted = column.Double
		}
		target.Reading, target.Open = s.reading(), !s.facts.kinds.has(setOf(wanted))
	case target.showsNoMarks():
		r := s.reading()
		if wider := s.facts.numbers(r.Marks).widen(target.Type); !wider.Equal(target.Type) && s.ambiguity() == noVote {
			target.Type, target.Reading = wider, r
		}
	case s.learns():
		target.Type = s.facts.point.widen(target.Type)
	}
	return target
}

func (s *Survey) infer() Target {
	target := Target{Type: column.Varchar.Type(), Reading: s.prior.Reading}
	forms := s.facts.forms
	if forms.has(setOf(Plain)) { // it may spell a value of any of these forms
		forms &^= setOf(String) | setOf(Number) | setOf(Bool)
	}
	switch {
	case bits.OnesCount32(uint32(forms)) > 1 || forms == setOf(Opaque) || len(s.members) > mostMembers:
		target.Type = column.JSON.Type()
	case forms == setOf(Object) && len(s.members) == 0:
		target.Type, target.Open = column.JSON.Type(), true
	case forms == setOf(Object):
		target.Type = column.Struct.Type()
	case forms == setOf(Array):
		target.Type = column.List.Type()
	case s.facts.kinds == 0:
		target.Open = true
	default:
		if t, r := s.scalarType(), s.reading(); t.Kind != column.Varchar && !r.Contested && s.ambiguity() == noVote {
			target.Type, target.Reading = t, r
		}
	}
	return target
}

func (s *Survey) scalarType() column.Type {
	kinds := s.facts.kinds
	if kinds.has(setOf(column.Double)) && !s.facts.trueDates {
		kinds &^= setOf(column.Date) | setOf(column.Timestamp)
	}
	switch {
	case kinds == setOf(column.Double) && s.facts.votes.has(setOf(onlyComma)):
		return s.facts.comma.narrowest()
	case kinds == setOf(column.Double):
		return s.facts.point.narrowest()
	case kinds == setOf(column.Date)|setOf(column.Timestamp):
		return column.Timestamp.Type()
	case bits.OnesCount32(uint32(kinds)) == 1:
		return column.Kind(bits.TrailingZeros32(uint32(kinds))).Type()
	default:
		return column.Varchar.Type()
	}
}

// reading returns the reading that most values speak for.
func (s *Survey) reading() Reading {
	r, count := s.prior.Reading, func(v vote) int64 { return s.votes[v].count }
	if hasDate(s.prior.Type.Kind) || s.infers() && !s.facts.kinds.has(setOf(column.Double)) {
		day, month := count(onlyDayFirst), count(onlyMonthFirst)
		if r.Contested = day > 0 && month > 0 || count(dottedMonthFirst) > 0; month > day {
			r.Order = MonthFirst
		} else if day > 0 || r.Contested {
			r.Order = DayFirst
		}
		return r
	}
	point, comma := count(onlyPoint)+count(groupsComma), count(onlyComma)+count(address)
	if r.Contested = point > 0 && comma > 0; comma > point {
		r.Marks = DecimalComma
	} else if point > 0 && (count(groupsComma)+count(eitherMark) > 0 || r.AmongCommas) {
		r.Marks = DecimalPoint
	}
	return r
}

// ambiguity returns the vote of the values that leave two readings, if no other value decides.
func (s *Survey) ambiguity() vote {
	kind := s.prior.Type.Kind
	if s.infers() {
		kind = s.scalarType().Kind
	}
	switch votes := s.facts.votes; {
	case hasDate(kind) && votes&(setOf(onlyDayFirst)|setOf(onlyMonthFirst)|setOf(eitherOrder)) == setOf(eitherOrder):
		return eitherOrder
	case !kind.IsNumber() || votes.has(setOf(onlyPoint)|setOf(groupsComma)|setOf(onlyComma)):
		return noVote
	case votes.has(setOf(address)):
		return address
	case votes.has(setOf(eitherMark)):
		return eitherMark
	case votes.has(setOf(likelyPoint)) && s.prior.Reading.AmongCommas:
		return likelyPoint
	default:
		return noVote
	}
}

// Undecided reports whether the conclusion is no use as a guess, because the
// values leave two readings or disagree.
func (s *Survey) Undecided() bool {
	for _, member := range s.members {
		if member.Undecided() {
			return true
		}
	}
	if s.elements != nil && s.elements.Undecided() {
		return true
	}
	if s.prior.showsNoMarks() { // values that other workers see may outvote these
		return s.facts.votes.has(setOf(onlyComma) | setOf(eitherMark) | setOf(likelyPoint) | setOf(address))
	}
	return s.prior.Open && (s.ambiguity() != noVote || s.prior.Declared && s.reading().Contested)
}

// Remark is something to tell the user about a value of a column.
type Remark struct {
	Place
	Value, Reason string
}

// Doubt returns why the column cannot be read, if it leaves two readings.
func (s *Survey) Doubt() (Remark, bool) {
	v := s.ambiguity()
	lost := [voteCount]loss{eitherMark: ambiguousMarks, likelyPoint: ambiguousPoint, address: maybeAddress, eitherOrder: ambiguousOrder}[v]
	return Remark{s.votes[v].place, s.votes[v].first, lost.reason(s.prior.Type)}, v != noVote
}

// ShowsCommas reports whether the column's numbers have decimal commas or dotted
// thousands. Between semicolons, 1,234 is taken for one of them.
func (s *Survey) ShowsCommas(semicolons bool) bool {
	shown := s.facts.votes.has(setOf(onlyComma)) || semicolons && s.ambiguity() == eitherMark
	return s.prior.Reading.Marks == DecimalComma || shown && s.commonest() == column.Double && !s.reading().Contested
}

// AmongCommas returns the survey as it is once another column ShowsCommas, or
// nil if that can change nothing.
func (s *Survey) AmongCommas() *Survey {
	now := s.concludeOwn()
	unsettled := s.prior.Open && (now.Type.Kind.IsNumber() || now.Open && s.infers()) || now.Type.Kind.IsInteger()
	if !unsettled || now.Reading.Marks != PlainMarks || now.Reading.AmongCommas {
		return nil
	}
	wary := *s
	wary.prior.Reading.AmongCommas, wary.given.AmongCommas = true, true
	return &wary
}

// Points returns a value such as 1.234 that is read as a decimal, if the column
// could as well be whole numbers with thousands marks.
func (s *Survey) Points() (Remark, bool) {
	few := s.votes[likelyPoint]
	reason := "its point is taken as decimal; if it marks thousands, set thousands = '.'"
	return Remark{few.place, few.first, reason}, s.facts.votes&^setOf(noVote) == setOf(likelyPoint) && s.concludeOwn().Type.Kind.IsNumber()
}

// Stray returns the first value that keeps a column of numbers or dates as text, if few do.
func (s *Survey) Stray() (Remark, bool) {
	if !s.infers() || s.concludeOwn().Type.Kind != column.Varchar {
		return Remark{}, false
	}
	if remark, ok := s.Doubt(); ok {
		return remark, true
	}
	usual := s.commonest()
	if usual == column.Varchar || usual == column.Boolean {
		return Remark{}, false
	}
	var strays tally
	for kind := column.Boolean; kind <= column.Varchar; kind++ {
		if kind != usual && setOf(kind)|setOf(usual) != setOf(column.Date)|setOf(column.Timestamp) {
			strays.merge(s.kinds[kind])
		}
	}
	if strays.count == 0 {
		return s.dissent()
	}
	reason := fmt.Sprintf("it is not a %s, as most values are; declare a type to reject such values, or set nullstr", noun(usual))
	if usual == column.Double && Classify([]byte(strays.first)) == Numeral {
		reason = "a number would not keep it as written; declare a type to convert it anyway"
	}
	return Remark{strays.place, strays.first, reason}, true
}

// dissent returns the first value that goes against the usual reading.
func (s *Survey) dissent() (Remark, bool) {
	r := s.reading()
	few, fix := s.votes[onlyComma], marksFix
	switch {
	case s.facts.votes.has(setOf(onlyDayFirst)) && r.Order == MonthFirst:
		few, fix = s.votes[onlyDayFirst], orderFix
	case s.facts.votes.has(setOf(onlyMonthFirst)):
		few, fix = s.votes[onlyMonthFirst], orderFix
	case r.Marks == DecimalComma:
		few = s.votes[onlyPoint]
		few.merge(s.votes[groupsComma])
	default:
		few.merge(s.votes[address])
	}
	return Remark{few.place, few.first, "other values are spelled another way; declare a type and " + fix}, r.Contested
}
