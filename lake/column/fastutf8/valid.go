// Package fastutf8 checks long text for UTF-8 with vector instructions. The
// standard library is quick only while the text is ASCII.
package fastutf8

// Valid is utf8.Valid.
func Valid(text []byte) bool { return valid(text) }
