package tree

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

var faults = []struct {
	text, message string
	cut           bool
}{
	{``, "a value", true},
	{`{"a": 1`, "a comma or }", true},
	{`{"a": tru`, "the rest of true", true},
	{`{"a": "x\u00`, "the rest of a string", true},
	{`{"a": 1,}`, "a key in double quotes", false},
	{`[1,]`, "a value", false},
	{`{'a': 1}`, "a key in double quotes", false},
	{`{"a" 1}`, "a colon", false},
	{`{"a": 007}`, "starts with a zero", false},
	{`{"a": 1.}`, "a digit", false},
	{`{"a": -}`, "a value", false},
	{`{"a": "\ud800"}`, "whole character", false},
	{`{"a": "C:\users"}`, "backslash", false},
	{"{\"a\": \"x\ty\"}", "control character", false},
	{"{\"a\": \"Zo\xeb and more\"}", "encoding", false},
	{`{} {}`, "the end of the record", false},
	{strings.Repeat("[", 129), "limit of 128", false},
}

func TestFaultsSayWhy(t *testing.T) {
	for _, c := range faults {
		var fault *SyntaxError
		err := new(Tree).Parse([]byte(c.text))
		if !errors.As(err, &fault) || !strings.Contains(fault.Message, c.message) || fault.Cut != c.cut {
			t.Errorf("%s: got %#v, want %q with cut %v", c.text, err, c.message, c.cut)
		}
	}
}

// The parser differs from the standard library's on purpose in these.
var ownWays = regexp.MustCompile(`NaN|Infinity|\\u[dD][89a-fA-F]`)

func FuzzParse(f *testing.F) {
	for _, c := range faults {
		f.Add([]byte(c.text))
	}
	f.Add([]byte(` {"a\n": [1, -2.5e+3, true, null, {}], "long enough for a word": "Åsa \u00e5 \"x\" \/", "": []} `))
	f.Add([]byte(`["\ud83d\ude00", NaN, -Infinity]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var tree Tree
		var fault *SyntaxError
		err := tree.Parse(data)
		valid := json.Valid(data) && utf8.Valid(data)
		if errors.As(err, &fault) && fault.TooDeep || valid != (err == nil) && ownWays.Match(data) {
			return
		}
		if valid != (err == nil) {
			t.Fatalf("valid is %v, but the error is %v", valid, err)
		}
		if valid {
			compareWithLibrary(t, &tree, data)
		}
	})
}

func compareWithLibrary(t *testing.T, tree *Tree, data []byte) {
	var want any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var compact bytes.Buffer
	if err := errors.Join(decoder.Decode(&want), json.Compact(&compact, data)); err != nil {
		t.Fatal(err)
	}
	if got := decode(tree, 0); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
	if got := AppendCompact(nil, tree.JSON(0)); !bytes.Equal(got, compact.Bytes()) {
		t.Errorf("got %s, want %s", got, &compact)
	}
	var back string
	if err := json.Unmarshal(AppendString(nil, data), &back); err != nil || back != string(data) {
		t.Errorf("quoting gave back %q, %v", back, err)
	}
}

func decode(t *Tree, node int) any {
	switch t.Nodes[node].Kind {
	case Object:
		members := map[string]any{}
		for i := range t.Children(node) {
			key := string(t.Key(i))
			members[key] = decode(t, i)
		}
		return members
	case Array:
		elements := []any{}
		for i := range t.Children(node) {
			elements = append(elements, decode(t, i))
		}
		return elements
	case String:
		return string(t.Value(node))
	case Number:
		return json.Number(t.Value(node))
	case Bool:
		return string(t.Value(node)) == "true"
	default:
		return nil
	}
}
