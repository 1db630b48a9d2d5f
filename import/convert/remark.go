package convert

import (
	"fmt"

	"landfall/lake/column"
)

const (
	marksFix = "set decimal_separator = ',' or thousands = ','"
	orderFix = "set dateformat = '" + dayFirstFormat + "' or '" + monthFirstFormat + "'"
)

// Remark is something to tell the user about a value of a column.
type Remark struct {
	Place
	Value, Reason string
	MayBeNull     bool // the value is words where a number or date should be
}

func (t tally) remark(reason string) Remark {
	return Remark{Place: t.place, Value: t.first, Reason: reason}
}

// Doubt returns why the column cannot be read, if it leaves two readings.
func (s *Survey) Doubt() (Remark, bool) {
	v := s.ambiguity()
	lost := [voteCount]loss{eitherMark: ambiguousMarks, likelyPoint: ambiguousPoint, address: maybeAddress, eitherOrder: ambiguousOrder}[v]
	return s.votes[v].remark(lost.reason(s.prior.Type)), v != noVote
}

// Points returns a value such as 1.234 that is read as a decimal, if the column
// could as well be whole numbers with thousands marks.
func (s *Survey) Points() (Remark, bool) {
	few := s.votes[likelyPoint]
	reason := "its point is taken as decimal; if it marks thousands, set thousands = '.'"
	return few.remark(reason), s.facts.votes&^setOf(noVote) == setOf(likelyPoint) && s.concludeOwn().Type.Kind.IsNumber()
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
	if usual == column.Double && Classify([]byte(strays.first)) == Numeral {
		return strays.remark("a number would not keep it as written; declare a type to convert it anyway"), true
	}
	remark := strays.remark(fmt.Sprintf("it is not a %s, as most values are; declare a type to reject such values", noun(usual)))
	remark.MayBeNull = true
	return remark, true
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
	return few.remark("other values are spelled another way; declare a type and " + fix), r.Contested
}
