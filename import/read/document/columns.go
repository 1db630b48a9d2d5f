package document

import (
	"fmt"
	"strings"

	"landfall/import/convert"
	"landfall/import/convert/tree"
	"landfall/lake/column"
)

var forms = [...]convert.Form{
	tree.Bool: convert.Bool, tree.Number: convert.Number, tree.String: convert.String,
	tree.Array: convert.Array, tree.Object: convert.Object,
}

// place is where values stand in records: a column, a member, or a list's elements.
type place struct {
	convert.Cells
	chunk int // the last chunk in which it appeared

	listed   []*place          // beside Members
	keys     map[string]*key   // of its members, as written
	members  map[string]*place // by folded name
	first    *key              // the key that its last object started with
	elements *place
}

// key is one spelling of a member's name.
type key struct {
	text  string
	place *place // nil for a column that is not wanted
	next  *key   // the key that last followed it, which saves most lookups
}

// splitter cuts records into the cells of their columns.
type splitter struct {
	tree    tree.Tree
	start   uint32 // of the record in data
	data    []byte // the block, and after it the strings whose escapes were undone
	untyped bool
	wanted  func(name string) bool

	root   *place
	chunk  int
	used   []*place // in this chunk
	keys   int      // known, in all places
	padded int      // NULLs added for absent keys in this chunk
	twice  string   // a key that the record repeats
}

// begin starts a chunk.
func (s *splitter) begin() {
	if s.root == nil || s.keys > column.MaxColumns {
		s.root, s.keys = &place{}, 0
	}
	s.chunk++
	s.used, s.padded = s.used[:0], 0
	s.use(s.root)
}

func (s *splitter) use(p *place) {
	p.Cells = convert.Cells{Spans: p.Spans[:0], Forms: p.Forms[:0], Members: p.Members[:0], Ends: p.Ends[:0]}
	p.chunk, p.listed = s.chunk, p.listed[:0]
	s.used = append(s.used, p)
}

// columns ends a chunk.
func (s *splitter) columns() []*convert.Cells {
	for _, p := range s.used {
		p.Data = s.data
	}
	return s.root.Members
}

// add appends the parsed record, unless it is malformed.
func (s *splitter) add() (fault string) {
	if s.tree.Nodes[0].Kind != tree.Object {
		return "the record is not a JSON object"
	}
	rows, used := s.root.Len(), len(s.used)
	if s.addValue(s.root, 0); s.twice == "" {
		return ""
	}
	for _, p := range s.used[used:] {
		p.chunk = 0
	}
	s.used = s.used[:used]
	s.root.truncate(rows)
	fault, s.twice = fmt.Sprintf("the key %q appears twice in one object (case aside), so one value would be lost", s.twice), ""
	return fault
}

func (s *splitter) addValue(p *place, node int) {
	n := &s.tree.Nodes[node]
	span, form := convert.Span{From: s.start + uint32(n.Start), To: s.start + uint32(n.End)}, forms[n.Kind]
	switch n.Kind {
	case tree.Null:
		span = convert.Null
	case tree.String:
		if n.Escaped || n.Start == n.End {
			s.data, span = convert.Store(s.data, s.tree.Value(node))
		}
		if s.untyped {
			form = convert.Plain
		}
	case tree.Object:
		s.addMembers(p, node)
	case tree.Array:
		s.addElements(p, node)
	}
	p.Spans, p.Forms = append(p.Spans, span), append(p.Forms, form)
}

func (s *splitter) addMembers(p *place, object int) {
	row, expected := p.Len(), &p.first
	for node := range s.tree.Children(object) {
		k := *expected
		if text := s.tree.Key(node); k == nil || k.text != string(text) {
			k = s.lookUp(p, text)
			*expected = k
		}
		expected = &k.next
		member := k.place
		if member == nil {
			continue
		}
		if member.chunk != s.chunk {
			s.use(member)
			member.Name = k.text
			p.Members, p.listed = append(p.Members, &member.Cells), append(p.listed, member)
		}
		if member.Len() > row {
			s.twice = k.text
			return
		}
		for ; member.Len() < row; s.padded++ {
			member.Spans, member.Forms = append(member.Spans, convert.Null), append(member.Forms, convert.Plain)
		}
		s.addValue(member, node)
	}
}

func (s *splitter) lookUp(p *place, text []byte) *key {
	if k := p.keys[string(text)]; k != nil {
		return k
	}
	if p.keys == nil {
		p.keys, p.members = map[string]*key{}, map[string]*place{}
	}
	k := &key{text: string(text)}
	p.keys[k.text] = k
	s.keys++
	if p == s.root && !s.wanted(k.text) {
		return k
	}
	name := strings.ToLower(k.text)
	if p == s.root {
		name = strings.TrimSpace(name)
	}
	if p.members[name] == nil {
		p.members[name] = &place{}
	}
	k.place = p.members[name]
	return k
}

func (s *splitter) addElements(p *place, array int) {
	if p.elements == nil {
		p.elements = &place{}
	}
	if p.elements.chunk != s.chunk {
		s.use(p.elements)
		p.Elements = &p.elements.Cells
	}
	for len(p.Ends) < p.Len() {
		p.Ends = append(p.Ends, int32(p.elements.Len()))
	}
	for node := range s.tree.Children(array) {
		s.addValue(p.elements, node)
	}
	p.Ends = append(p.Ends, int32(p.elements.Len()))
}

// truncate undoes the rows from that one on, and forgets places that are no longer in use.
func (p *place) truncate(rows int) {
	keep := min(rows, p.Len())
	p.Spans, p.Forms, p.Ends = p.Spans[:keep], p.Forms[:keep], p.Ends[:min(rows, len(p.Ends))]
	for n := len(p.listed); n > 0 && p.listed[n-1].chunk == 0; n-- {
		p.Members, p.listed = p.Members[:n-1], p.listed[:n-1]
	}
	for _, member := range p.listed {
		member.truncate(rows)
	}
	switch {
	case p.Elements == nil:
	case p.elements.chunk == 0:
		p.Elements = nil
	default:
		p.elements.truncate(int(p.Ends[len(p.Ends)-1]))
	}
}
