package jsonscan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// Kind says what a literal is.
type Kind uint8

// The kinds of literal.
const (
	Null Kind = iota
	Bool
	Number
)

// Literal passes over a value that is not a string, an object or an array.
func (s *Scanner) Literal(at int) (Kind, int) {
	if c := s.Peek(at); c-'0' <= 9 || c == '-' {
		return Number, s.scanNumber(at)
	}
	return s.scanWord(at)
}

var words = [...]struct {
	text string
	kind Kind
}{{"null", Null}, {"true", Bool}, {"false", Bool}, {"NaN", Number}, {"Infinity", Number}, {"-Infinity", Number}}

func (s *Scanner) scanWord(at int) (Kind, int) {
	rest := s.Data[at:]
	if len(rest) == 0 {
		return Null, s.unexpected(at, "a value")
	}
	for _, word := range words {
		if len(rest) >= len(word.text) && string(rest[:len(word.text)]) == word.text {
			return word.kind, at + len(word.text)
		}
	}
	for _, word := range words {
		if bytes.HasPrefix([]byte(word.text), rest) {
			return Null, s.unexpected(len(s.Data), "the rest of "+word.text)
		}
	}
	return Null, s.unexpected(at, "a value")
}

func (s *Scanner) scanNumber(start int) int {
	data, at := s.Data, start
	if data[at] == '-' {
		at++
	}
	end := skipDigits(data, at)
	switch {
	case end == at:
		_, end = s.scanWord(start)
		return end
	case data[at] == '0' && end > at+1:
		return s.fail(start, "a number starts with a zero; put it in quotes")
	}
	if end < len(data) && data[end] == '.' {
		if at, end = end+1, skipDigits(data, end+1); end == at {
			return s.unexpected(at, "a digit")
		}
	}
	if end < len(data) && data[end]|0x20 == 'e' {
		if at = end + 1; at < len(data) && (data[at] == '+' || data[at] == '-') {
			at++
		}
		if end = skipDigits(data, at); end == at {
			return s.unexpected(at, "a digit")
		}
	}
	return end
}

// skipDigits goes a word at a time, since a number's length cannot be predicted.
func skipDigits(data []byte, at int) int {
	for ; at+8 <= len(data); at += 8 {
		w := binary.LittleEndian.Uint64(data[at:at+8]) ^ ones*'0'
		if others := (w + ones*0x76 | w) & highs; others != 0 {
			return at + bits.TrailingZeros64(others)/8
		}
	}
	for at < len(data) && data[at]-'0' <= 9 {
		at++
	}
	return at
}
