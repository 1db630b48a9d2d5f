package convert

import (
	"math/bits"

	"landfall/import/convert/cell"
	"landfall/lake/column"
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
	if forms.has(setOf(cell.Plain)) { // it may spell a value of any of these forms
		forms &^= setOf(cell.String) | setOf(cell.Number) | setOf(cell.Bool)
	}
	switch {
	case bits.OnesCount32(uint32(forms)) > 1 || forms == setOf(cell.Opaque) || len(s.members) > cell.MostMembers:
		target.Type = column.JSON.Type()
	case forms == setOf(cell.Object) && len(s.members) == 0:
		target.Type, target.Open = column.JSON.Type(), true
	case forms == setOf(cell.Object):
		target.Type = column.Struct.Type()
	case forms == setOf(cell.Array):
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

// Wavers reports whether the survey is Undecided, or likely to be once it sees
// more: its dates have had the same day and month so far.
func (s *Survey) Wavers() bool {
	return s.Undecided() || s.facts.votes == setOf(evenDate) && hasDate(s.concludeOwn().Type.Kind)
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
