package convert

import (
	"cmp"
	"slices"
	"strings"

	"landfall/import/convert/cell"
	"landfall/lake/column"
)

// Place is where in a source something is, in source order.
type Place struct {
	File     int
	Line     int64
	Position int // among the columns or members of a chunk
}

// Compare orders places.
func (p Place) Compare(q Place) int {
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Position, q.Position))
}

// tally counts some values and remembers the first.
type tally struct {
	count int64
	first string
	place Place
}

func (t *tally) add(text []byte, place Place) {
	const longest = 200 // bytes that a message may quote
	if t.count++; t.count == 1 || place.File < t.place.File || place.File == t.place.File && place.Line < t.place.Line {
		t.first, t.place = string(text[:min(len(text), longest)]), place
	}
}

func (t *tally) merge(u tally) {
	if t.count == 0 || u.count > 0 && u.place.Compare(t.place) < 0 {
		t.first, t.place = u.first, u.place
	}
	t.count += u.count
}

// Survey gathers what the values of a column say about its type and reading.
// Its conclusion does not depend on how they are split or ordered.
type Survey struct {
	prior Target
	given Reading // for members that prior does not have
	facts facts
	kinds [column.Varchar + 1]tally
	votes [voteCount]tally

	name     string
	place    Place
	members  []*Survey      // prior's, then the others
	byName   map[string]int // in lower case
	elements *Survey
	repeats  bool // some Loose value was a list, so all are
}

// NewSurvey starts from what is declared or was fixed before. Given is the
// reading of the user's options.
func NewSurvey(prior Target, given Reading) *Survey {
	if prior.Open && !prior.Declared {
		prior = Inferred(given)
	}
	s := &Survey{prior: prior, given: given}
	switch prior.Type.Kind {
	case column.Struct:
		for i, f := range prior.Type.Fields {
			s.addMember(f.Name, prior.Parts[i], Place{File: -1, Position: i})
		}
	case column.List:
		s.elements = NewSurvey(prior.Parts[0], given)
	}
	return s
}

// Fresh returns a survey that starts where s did, to be merged into it.
func (s *Survey) Fresh() *Survey { return NewSurvey(s.prior, s.given) }

func (s *Survey) addMember(name string, prior Target, place Place) *Survey {
	member := NewSurvey(prior, s.given)
	member.name, member.place = name, place
	if s.byName == nil {
		s.byName = map[string]int{}
	}
	s.byName[strings.ToLower(name)] = len(s.members)
	s.members = append(s.members, member)
	return member
}

// member returns the survey of a member, or nil if the type can have no such member.
func (s *Survey) member(name string, place Place) *Survey {
	if i, ok := s.byName[strings.ToLower(name)]; ok {
		member := s.members[i]
		if place.Compare(member.place) < 0 {
			member.name, member.place = name, place
		}
		return member
	}
	if s.infers() && len(s.members) <= cell.MostMembers || !s.prior.Declared && s.prior.Type.Kind == column.Struct {
		return s.addMember(name, Inferred(s.given), place)
	}
	return nil
}

func (s *Survey) element() *Survey {
	if s.elements == nil && s.infers() {
		s.elements = NewSurvey(Inferred(s.given), s.given)
	}
	return s.elements
}

// infers reports whether the type is still to be found.
func (s *Survey) infers() bool { return s.prior.Open && !s.prior.Declared }

// learns reports whether a scalar value could change the conclusion.
func (s *Survey) learns() bool {
	return s.prior.Open || !s.prior.Declared && s.prior.Type.Kind.IsNumber()
}

// Fixed reports whether no value can change the conclusion.
func (s *Survey) Fixed() bool { return !s.learns() && !s.prior.Type.Kind.IsNested() }

// Add looks at cells, which lie on those lines of a file.
func (s *Survey) Add(cells *cell.Cells, file int, lines []int64) {
	if len(lines) == 0 {
		return
	}
	if cells.Loose && s.startsRepeating(formsOf(cells)) {
		s.repeat()
	}
	if cells.Loose && (s.repeats || s.prior.Type.Kind == column.List) {
		cells = new(cell.Splitter).Lists(cells)
	}
	s.facts.forms |= formsOf(cells)
	if s.learns() && !s.isSurelyText() {
		for row, span := range cells.Spans {
			if form := cells.Form(row); !span.IsNull() && form < cell.Object {
				s.addValue(cells.Text(row), form, Place{File: file, Line: lines[min(row, len(lines)-1)]})
			}
		}
	}
	for i, values := range cells.Members {
		if values.Len() == 0 {
			continue
		}
		if member := s.member(values.Name, Place{file, lines[0], i}); member != nil {
			member.Add(values, file, lines)
		}
	}
	if cells.Elements != nil && s.element() != nil {
		s.elements.Add(cells.Elements, file, lines[:1])
	}
}

func (s *Survey) startsRepeating(forms set) bool {
	return s.infers() && !s.repeats && forms.has(setOf(cell.Array))
}

// repeat turns the values seen so far into the elements of lists.
func (s *Survey) repeat() {
	elements := *s
	*s = Survey{prior: s.prior, given: s.given, name: s.name, place: s.place, elements: &elements, repeats: true}
	s.facts.forms = setOf(cell.Array)
}

func (s *Survey) addValue(text []byte, form cell.Form, place Place) {
	kind, v := s.facts.add(text, form, &s.prior)
	s.kinds[kind].add(text, place)
	if v != noVote {
		s.votes[v].add(text, place)
	}
}

// isSurelyText reports whether so many values are text that looking on would
// not even change a notice.
func (s *Survey) isSurelyText() bool {
	const many = 1000
	return s.infers() && s.kinds[column.Varchar].count > many && s.commonest() == column.Varchar
}

func (s *Survey) commonest() column.Kind {
	commonest := column.Varchar
	for kind := column.Boolean; kind < column.Varchar; kind++ {
		if n := s.kinds[kind].count; n > 0 && n >= s.kinds[commonest].count {
			commonest = kind
		}
	}
	return commonest
}

// Merge adds what other has seen.
func (s *Survey) Merge(other *Survey) {
	if s.repeats && !other.repeats {
		s.elements.Merge(other)
		return
	}
	if other.repeats && !s.repeats {
		s.repeat()
	}
	s.facts.merge(other.facts)
	for i := range s.kinds {
		s.kinds[i].merge(other.kinds[i])
	}
	for i := range s.votes {
		s.votes[i].merge(other.votes[i])
	}
	for _, member := range other.members {
		if own := s.member(member.name, member.place); own != nil {
			own.Merge(member)
		}
	}
	if other.elements != nil {
		s.element().Merge(other.elements)
	}
}

// Conclude returns the narrowest target that holds the values seen.
func (s *Survey) Conclude() Target { return s.conclude(0) }

// conclude is Conclude for values inside that many lists.
func (s *Survey) conclude(lists int) Target {
	target := s.concludeOwn()
	if target.Type.Kind == column.List && lists >= mostLists && s.infers() {
		target.Type = column.JSON.Type()
	}
	switch target.Type.Kind {
	case column.Struct:
		target.Type.Fields, target.Parts = nil, nil
		for _, member := range s.orderedMembers() {
			part := member.conclude(lists)
			target.Type.Fields = append(target.Type.Fields, column.Field{Name: member.name, Type: part.Type})
			target.Parts = append(target.Parts, part)
		}
	case column.List:
		part := Inferred(s.given)
		if s.elements != nil {
			part = s.elements.conclude(lists + 1)
		}
		target.Type, target.Parts = column.ListOf(part.Type), []Target{part}
	}
	return target
}

func (s *Survey) orderedMembers() []*Survey {
	return slices.SortedFunc(slices.Values(s.members), func(a, b *Survey) int { return a.place.Compare(b.place) })
}

// formsOf returns the forms of the values that are not NULL.
func formsOf(c *cell.Cells) (forms set) {
	for row, span := range c.Spans {
		if !span.IsNull() {
			forms |= setOf(c.Form(row))
			if len(c.Forms) == 0 {
				break
			}
		}
	}
	return forms
}
