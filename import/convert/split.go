package convert

import (
	"errors"
	"slices"
	"strings"

	"landfall/import/convert/tree"
	"landfall/lake/column"
)

// mostMembers is how many members an inferred STRUCT may have. With more, the
// keys are likely to be data, and nearly every value would be NULL.
const mostMembers = 1024

var formOfKind = [...]Form{tree.Bool: Bool, tree.Number: Number, tree.String: String, tree.Array: Array, tree.Object: Object}

// Splitter cuts JSON values into nested Cells, one row each, without copying them.
type Splitter struct {
	// Loose is for JSON that was made from XML. Its strings are Plain, and its cells Loose.
	Loose bool
	// Wanted, if set, makes each value a record, of which only these columns are kept.
	Wanted func(name string) bool

	tree  tree.Tree
	data  []byte // the JSON, and after it the strings whose escapes were undone
	start uint32 // of the parsed value in data

	root     *site
	used     []*site // since Begin
	round    int     // counts calls to Begin
	objects  int     // counts objects
	keys     int     // known, at all sites
	resolved []*key  // of the objects being added
}

// site is where values stand: a column, a member, or a list's elements.
type site struct {
	Cells
	round, object int // the last that it appeared in

	keys     map[string]*key  // of its members, as written
	members  map[string]*site // by folded name
	first    *key             // the key that its last object started with
	elements *site
}

// key is one spelling of a member's name.
type key struct {
	text     string
	nameless bool  // no member of a STRUCT can be named so
	site     *site // nil for a column that is not wanted
	next     *key  // the key that last followed it, which saves most lookups
}

// ErrNoRecord is the error of a value that should be a record.
var ErrNoRecord = errors.New("the record is not a JSON object")

// RepeatedKey is the error of a record that has two values for one column.
type RepeatedKey string

func (k RepeatedKey) Error() string {
	return "the key " + column.QuoteName(string(k)) + " appears twice (case aside), so one of its values would be lost"
}

// Begin starts on values that lie in data, after Pad bytes. It may append to data.
func (s *Splitter) Begin(data []byte) {
	if s.root == nil || s.keys > column.MaxColumns {
		s.root, s.keys = &site{}, 0
	}
	s.round++
	s.data, s.used = slices.Grow(data, Pad), s.used[:0]
	s.use(s.root)
}

func (s *Splitter) use(at *site) {
	at.Cells = Cells{Spans: at.Spans[:0], Forms: at.Forms[:0], Members: at.Members[:0], Ends: at.Ends[:0], Loose: s.Loose}
	at.round = s.round
	s.used = append(s.used, at)
}

// Slots returns about how many values the rows so far make, with a NULL for each absent key.
func (s *Splitter) Slots() int { return s.root.Len() * s.keys }

// End returns the values added since Begin, valid until the next.
func (s *Splitter) End() *Cells {
	for _, at := range s.used {
		at.Data = s.data
	}
	return &s.root.Cells
}

// Add adds the JSON at that span. If it returns an error, it has added nothing.
func (s *Splitter) Add(json Span) error {
	if err := s.tree.Parse(s.data[json.From:json.To]); err != nil {
		return err
	}
	if s.start = json.From; s.Wanted == nil {
		s.addValue(s.root, 0)
		return nil
	}
	if s.tree.Nodes[0].Kind != tree.Object {
		return ErrNoRecord
	}
	if twice := s.addMembers(s.root, 0); twice != nil {
		return RepeatedKey(twice.text)
	}
	s.root.add(json, Object)
	return nil
}

func (at *site) add(span Span, form Form) {
	at.Spans, at.Forms = append(at.Spans, span), append(at.Forms, form)
}

func (s *Splitter) addValue(at *site, node int) {
	n := &s.tree.Nodes[node]
	span, form := Span{s.start + uint32(n.Start), s.start + uint32(n.End)}, formOfKind[n.Kind]
	switch n.Kind {
	case tree.Null:
		span = Null
	case tree.String:
		if n.Escaped || n.Start == n.End {
			s.data, span = Store(s.data, s.tree.Value(node))
		}
		if s.Loose {
			form = Plain
		}
	case tree.Object:
		if len(at.Members) > mostMembers || s.addMembers(at, node) != nil {
			form = Opaque
		}
	case tree.Array:
		s.addElements(at, node)
	}
	at.add(span, form)
}

// addMembers adds nothing if a key appears twice or is nameless, and returns that key.
func (s *Splitter) addMembers(at *site, object int) (twice *key) {
	base := len(s.resolved)
	if twice = s.resolve(at, object); twice == nil {
		node, row := object+1, at.Len()
		for _, k := range s.resolved[base:] {
			if k.site != nil {
				if k.site.round != s.round || k.site.Len() < row {
					s.catchUp(at, k)
				}
				s.addValue(k.site, node)
			}
			node = int(s.tree.Nodes[node].Next)
		}
	}
	s.resolved = s.resolved[:base]
	return twice
}

// resolve appends an object's keys to s.resolved.
func (s *Splitter) resolve(at *site, object int) (twice *key) {
	s.objects++
	expected := &at.first
	for node := range s.tree.Children(object) {
		k := *expected
		if k == nil || !s.tree.HasKey(node, k.text) {
			k = s.lookUp(at, s.tree.Key(node))
			*expected = k
		}
		if k.site != nil {
			if k.site.object == s.objects || k.nameless {
				return k
			}
			k.site.object = s.objects
		}
		s.resolved, expected = append(s.resolved, k), &k.next
	}
	return nil
}

// catchUp gives a member a NULL for each earlier row that lacked it.
func (s *Splitter) catchUp(at *site, k *key) {
	if k.site.round != s.round {
		s.use(k.site)
		k.site.Name, at.Members = k.text, append(at.Members, &k.site.Cells)
	}
	for k.site.Len() < at.Len() {
		k.site.add(Null, Plain)
	}
}

func (s *Splitter) lookUp(at *site, text []byte) *key {
	if k := at.keys[string(text)]; k != nil {
		return k
	}
	if at.keys == nil {
		at.keys, at.members = map[string]*key{}, map[string]*site{}
	}
	k := &key{text: string(text)}
	at.keys[k.text] = k
	s.keys++
	name := strings.ToLower(k.text)
	if at == s.root && s.Wanted != nil {
		if name = strings.TrimSpace(name); !s.Wanted(k.text) {
			return k
		}
	} else {
		k.nameless = name == "" || strings.Contains(name, "\x00")
	}
	if at.members[name] == nil {
		at.members[name] = &site{}
	}
	k.site = at.members[name]
	return k
}

func (s *Splitter) addElements(at *site, array int) {
	if at.elements == nil {
		at.elements = &site{}
	}
	if at.elements.round != s.round {
		s.use(at.elements)
		at.Elements, at.elements.Loose = &at.elements.Cells, false
	}
	at.Ends = extend(at.Ends, at.Len(), int32(at.elements.Len()))
	for node := range s.tree.Children(array) {
		s.addValue(at.elements, node)
	}
	at.Ends = append(at.Ends, int32(at.elements.Len()))
}

// resplit returns cells as they are when respell has written each as JSON. One
// that then is not JSON stays Plain.
func (s *Splitter) resplit(cells *Cells, respell func(dst, text []byte, form Form) []byte) *Cells {
	data, spans := slices.Grow(s.data[:0], Pad)[:Pad], make([]Span, cells.Len())
	for row, span := range cells.Spans {
		if spans[row] = Null; !span.IsNull() {
			from := len(data)
			data = respell(data, cells.Text(row), cells.Form(row))
			spans[row] = Span{uint32(from), uint32(len(data))}
		}
	}
	s.Begin(data)
	for _, span := range spans {
		if span.IsNull() || s.Add(span) != nil {
			s.root.add(span, Plain)
		}
	}
	s.root.Loose = false
	return s.End()
}

// parsed returns Plain cells that spell JSON as the values that they spell.
func (s *Splitter) parsed(cells *Cells) *Cells {
	s.Loose = false
	return s.resplit(cells, func(dst, text []byte, _ Form) []byte { return append(dst, text...) })
}

// lists returns Loose cells with each lone value made an array of one.
func (s *Splitter) lists(cells *Cells) *Cells {
	s.Loose = true
	return s.resplit(cells, func(dst, text []byte, form Form) []byte {
		switch form {
		case Array:
			return append(dst, text...)
		case Plain:
			return append(tree.AppendString(append(dst, '['), text), ']')
		default:
			return append(append(append(dst, '['), text...), ']')
		}
	})
}
