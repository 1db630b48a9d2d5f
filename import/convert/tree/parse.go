package tree

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"landfall/lake/column"
)

// SyntaxError says where and why some text is not JSON.
type SyntaxError struct {
	Offset  int
	Message string
	Cut     bool // the text ended before the value did
	TooDeep bool // it nests past column.MaxDepth
}

func (e *SyntaxError) Error() string { return e.Message }

// failed is the position that the parser's steps return after a fault.
const failed = -1

// Parse replaces the tree with the one JSON value that data holds. Its error is
// a *SyntaxError. NaN and Infinity, which many writers emit, are numbers.
func (t *Tree) Parse(data []byte) error {
	end, err := t.ParseFirst(data)
	if err == nil && end < len(data) {
		t.unexpected(end, "the end of the record")
		return t.err()
	}
	return err
}

// ParseFirst is Parse for the first value in data. It returns where the next starts.
func (t *Tree) ParseFirst(data []byte) (int, error) {
	t.data, t.Nodes = data, append(t.Nodes[:0], Node{})
	end := t.parseValue(SkipSpace(data, 0), 0)
	if end == failed {
		return 0, t.err()
	}
	return SkipSpace(data, end), nil
}

func (t *Tree) err() error {
	fault := t.fault
	return &fault
}

// SkipSpace returns the first position from at on that holds no white space.
func SkipSpace(data []byte, at int) int {
	for at < len(data) && data[at] <= ' ' && spaces>>data[at]&1 != 0 {
		at++
	}
	return at
}

const spaces uint64 = 1<<' ' | 1<<'\n' | 1<<'\r' | 1<<'\t'

// parseValue fills in the last node from the value that starts at a position.
func (t *Tree) parseValue(at, depth int) int {
	if at >= len(t.data) {
		return t.unexpected(at, "a value")
	}
	n := &t.Nodes[len(t.Nodes)-1]
	n.Next = int32(len(t.Nodes))
	var end int
	switch c := t.data[at]; {
	case c == '"':
		n.Kind = String
		end, n.Escaped = t.scanString(at + 1)
		n.Start, n.End = int32(at+1), int32(end-1)
		return end
	case c-'0' <= 9 || c == '-':
		n.Kind, end = Number, t.scanNumber(at)
	case c == '{':
		return t.parseNested(at, depth, Object, '}')
	case c == '[':
		return t.parseNested(at, depth, Array, ']')
	default:
		n.Kind, end = t.scanWord(at)
	}
	n.Start, n.End = int32(at), int32(end)
	return end
}

func (t *Tree) parseNested(start, depth int, kind Kind, closer byte) int {
	if depth >= column.MaxDepth {
		t.fault = SyntaxError{Offset: start, TooDeep: true,
			Message: fmt.Sprintf("it is nested past the limit of %d levels", column.MaxDepth)}
		return failed
	}
	data, self := t.data, len(t.Nodes)-1
	at := SkipSpace(data, start+1)
	for more := at >= len(data) || data[at] != closer; more; {
		t.Nodes = append(t.Nodes, Node{})
		if kind == Object {
			if at = t.parseKey(at); at == failed {
				return failed
			}
		}
		if at = t.parseValue(at, depth+1); at == failed {
			return failed
		}
		at = SkipSpace(data, at)
		if more = at < len(data) && data[at] == ','; more {
			at = SkipSpace(data, at+1)
		}
	}
	if at >= len(data) || data[at] != closer {
		return t.unexpected(at, "a comma or "+string(closer))
	}
	n := &t.Nodes[self]
	n.Kind, n.Start, n.End, n.Next = kind, int32(start), int32(at+1), int32(len(t.Nodes))
	return at + 1
}

// parseKey names the last node, and returns where its value starts.
func (t *Tree) parseKey(at int) int {
	data := t.data
	if at >= len(data) || data[at] != '"' {
		return t.unexpected(at, "a key in double quotes")
	}
	n, end := &t.Nodes[len(t.Nodes)-1], skipPlain(data, at+1)
	n.keyStart = int32(at + 1)
	if end+1 < len(data) && data[end] == '"' && data[end+1] == ':' { // nearly every key
		n.keyEnd = int32(end)
		return SkipSpace(data, end+2)
	}
	if end, n.keyEscaped = t.scanString(end); end == failed {
		return failed
	}
	n.keyEnd = int32(end - 1)
	if at = SkipSpace(data, end); at >= len(data) || data[at] != ':' {
		return t.unexpected(at, "a colon")
	}
	return SkipSpace(data, at+1)
}

var words = [...]struct {
	text string
	kind Kind
}{{"null", Null}, {"true", Bool}, {"false", Bool}, {"NaN", Number}, {"Infinity", Number}, {"-Infinity", Number}}

func (t *Tree) scanWord(at int) (Kind, int) {
	rest := t.data[at:]
	for _, word := range words {
		if len(rest) >= len(word.text) && string(rest[:len(word.text)]) == word.text {
			return word.kind, at + len(word.text)
		}
	}
	for _, word := range words {
		if bytes.HasPrefix([]byte(word.text), rest) {
			return Null, t.unexpected(len(t.data), "the rest of "+word.text)
		}
	}
	return Null, t.unexpected(at, "a value")
}

func (t *Tree) scanNumber(start int) int {
	data, at := t.data, start
	if data[at] == '-' {
		at++
	}
	end := skipDigits(data, at)
	switch {
	case end == at:
		_, end = t.scanWord(start)
		return end
	case data[at] == '0' && end > at+1:
		return t.fail(start, "a number starts with a zero; put it in quotes")
	}
	if end < len(data) && data[end] == '.' {
		if at, end = end+1, skipDigits(data, end+1); end == at {
			return t.unexpected(at, "a digit")
		}
	}
	if end < len(data) && data[end]|0x20 == 'e' {
		if at = end + 1; at < len(data) && (data[at] == '+' || data[at] == '-') {
			at++
		}
		if end = skipDigits(data, at); end == at {
			return t.unexpected(at, "a digit")
		}
	}
	return end
}

func skipDigits(data []byte, at int) int {
	for at < len(data) && data[at]-'0' <= 9 {
		at++
	}
	return at
}

func (t *Tree) unexpected(at int, wanted string) int {
	if at >= len(t.data) {
		t.fault = SyntaxError{Offset: len(t.data), Message: "it ends where " + wanted + " should follow", Cut: true}
		return failed
	}
	found, _ := utf8.DecodeRune(t.data[at:])
	return t.fail(at, fmt.Sprintf("%q stands where %s should be", found, wanted))
}

func (t *Tree) fail(at int, message string) int {
	t.fault = SyntaxError{Offset: at, Message: message}
	return failed
}
