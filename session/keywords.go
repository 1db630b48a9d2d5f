package session

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"

	"landfall/lake/engine"
	"landfall/parser"
)

// keywords asks DuckDB's parser which of a statement's words are keywords. If the
// statement still parses with a word misspelt, that word is only a name there, or part
// of a string or a comment. No tokenizer of ours has to agree with DuckDB's for this.
type keywords struct {
	conn   *engine.Conn
	sql    string
	places map[string][]int // the offsets of each word, in lower case
	parse  func() error     // of the statement as it is
	err    error            // is set if an answer needed a statement that parses, and this one does not
}

func newKeywords(conn *engine.Conn, sql string) *keywords {
	k := &keywords{conn: conn, sql: sql, places: map[string][]int{}, parse: sync.OnceValue(func() error { return conn.Parse(sql) })}
	for word, at := range wordsIn(parser.FoldASCII(sql)) {
		k.places[word] = append(k.places[word], at)
	}
	return k
}

// spells reports whether the statement holds all of these words, in any role.
func (k *keywords) spells(words ...string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return len(k.places[word]) == 0 })
}

// uses reports whether all of these words are keywords of the statement.
func (k *keywords) uses(words ...string) bool {
	return k.spells(words...) && !slices.ContainsFunc(words, func(word string) bool { return !k.isKeyword(word) })
}

// forgetNames asks about several words at once, and forgets them if none is a keyword.
// A long INSERT whose strings hold many of them is then parsed once, not once for each.
func (k *keywords) forgetNames(words []string) {
	words = slices.DeleteFunc(words, func(word string) bool { return !k.spells(word) || k.countsUnasked(word) })
	if len(words) > 0 && k.parsesMisspelt(words...) {
		for _, word := range words {
			delete(k.places, word)
		}
	}
}

func (k *keywords) isKeyword(word string) bool {
	if k.countsUnasked(word) {
		return true
	}
	if k.parsesMisspelt(word) {
		return false
	}
	k.err = cmp.Or(k.err, k.parse())
	return true
}

// countsUnasked reports whether the parser cannot judge a word. A function's name still parses when it is
// misspelt. So can a statement's first word, since DuckDB takes an expression such as name 'text' for a statement.
func (k *keywords) countsUnasked(word string) bool {
	isFunction := strings.Contains(word, "_")
	return isFunction || strings.TrimLeft(k.sql[:k.places[word][0]], " ") == ""
}

func (k *keywords) parsesMisspelt(words ...string) bool {
	misspelt := []byte(k.sql)
	for _, word := range words {
		for _, at := range k.places[word] {
			misspelt[at+len(word)-1] = 'q'
		}
	}
	return k.conn.Parse(string(misspelt)) == nil
}

// wordsIn yields each run of lower-case ASCII letters and underscores, with its offset.
func wordsIn(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for start, at := 0, 0; at <= len(text); at++ {
			if at < len(text) && ('a' <= text[at] && text[at] <= 'z' || text[at] == '_') {
				continue
			}
			if at > start && !yield(text[start:at], start) {
				return
			}
			start = at + 1
		}
	}
}
