// Package tree holds one JSON value as a flat list of nodes that point into its bytes.
//
//	var t tree.Tree
//	err := t.Parse([]byte(`{"id": 1}`))
//	for i := range t.Children(0) { use(t.Key(i), t.Value(i)) }
package tree

import "iter"

// Kind says what a node is.
type Kind uint8

// The kinds of JSON.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// Node is one value. The nodes inside it follow it directly.
type Node struct {
	Kind             Kind
	Escaped          bool // a string whose bytes are not its Value
	keyEscaped       bool
	Next             int32 // the first node that is not inside this one
	keyStart, keyEnd int32
	Start, End       int32 // in the data, without the quotes of a string
}

// Tree is one record; node 0 is its root. It keeps its memory between records.
type Tree struct {
	Nodes []Node

	data       []byte
	key, value []byte // room to undo escapes
	fault      SyntaxError
}

// Children yields the members of an Object or the elements of an Array.
func (t *Tree) Children(parent int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, end := parent+1, int(t.Nodes[parent].Next); i < end && yield(i); {
			i = int(t.Nodes[i].Next)
		}
	}
}

// Key returns the name of an Object's member, valid until the next call.
func (t *Tree) Key(i int) []byte {
	n := &t.Nodes[i]
	if n.keyEscaped {
		return unescape(&t.key, t.data[n.keyStart:n.keyEnd])
	}
	return t.data[n.keyStart:n.keyEnd]
}

// HasKey reports whether a member's name is written as key, with no escape.
func (t *Tree) HasKey(i int, key string) bool {
	n := &t.Nodes[i]
	return string(t.data[n.keyStart:n.keyEnd]) == key && !n.keyEscaped
}

// Value returns a string's content, or the JSON of any other node. It is valid
// until the next call.
func (t *Tree) Value(i int) []byte {
	n := &t.Nodes[i]
	if n.Escaped {
		return unescape(&t.value, t.data[n.Start:n.End])
	}
	return t.data[n.Start:n.End]
}

// JSON returns a node as it was written.
func (t *Tree) JSON(i int) []byte {
	n := &t.Nodes[i]
	if n.Kind == String {
		return t.data[n.Start-1 : n.End+1]
	}
	return t.data[n.Start:n.End]
}

// AppendCompact appends valid JSON without the space between its tokens.
func AppendCompact(dst, json []byte) []byte {
	inString := false
	for i := 0; i < len(json); i++ {
		switch c := json[i]; {
		case c == '\\':
			dst = append(dst, c, json[i+1])
			i++
		case inString || c > ' ':
			dst, inString = append(dst, c), inString != (c == '"')
		}
	}
	return dst
}
