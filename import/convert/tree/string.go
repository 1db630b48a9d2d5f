package tree

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080

	escapeLetters = `"\/bfnrt`
	escapedBytes  = "\"\\/\b\f\n\r\t"
)

// skipPlain passes over printable ASCII other than quotes and backslashes,
// eight bytes at a time. It may stop up to seven bytes before the end of data.
func skipPlain(data []byte, at int) int {
	for ; at+8 <= len(data); at += 8 {
		w := binary.LittleEndian.Uint64(data[at:])
		if stops := (w | (w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) & highs; stops != 0 {
			return at + bits.TrailingZeros64(stops)/8
		}
	}
	return at
}

// scanString checks a string's content, and returns the position after its closing quote.
func (t *Tree) scanString(at int) (end int, escaped bool) {
	data := t.data
	for at != failed {
		if at = skipPlain(data, at); at >= len(data) {
			return t.unexpected(at, "a closing quote"), false
		}
		switch c := data[at]; {
		case c == '"':
			return at + 1, escaped
		case c == '\\':
			at, escaped = t.scanEscape(at), true
		case c < ' ':
			at = t.fail(at, "a string holds the control character "+strconv.QuoteRune(rune(c))+" without an escape")
		default:
			at = t.scanRune(at)
		}
	}
	return failed, false
}

func (t *Tree) scanRune(at int) int {
	switch r, size := utf8.DecodeRune(t.data[at:]); {
	case r != utf8.RuneError || size > 1:
		return at + size
	case !utf8.FullRune(t.data[at:]):
		return t.unexpected(len(t.data), "the rest of a character")
	default:
		return t.fail(at, "it holds bytes that are not UTF-8; set the encoding option, such as encoding = 'windows-1252'")
	}
}

func (t *Tree) scanEscape(at int) int {
	rest := t.data[at:]
	if _, size := decodeEscape(rest); size > 0 {
		return at + size
	}
	if len(rest) < len(`\ud83d\ude00`) && !bytes.Contains(rest, []byte{'"'}) {
		return t.unexpected(len(t.data), "the rest of a string")
	}
	return t.fail(at, "a backslash starts no escape of a whole character")
}

// decodeEscape reads the escape that text starts with. Its size is 0 if it is not valid.
func decodeEscape(text []byte) (r rune, size int) {
	if len(text) < 2 {
		return 0, 0
	}
	if i := strings.IndexByte(escapeLetters, text[1]); i >= 0 {
		return rune(escapedBytes[i]), 2
	}
	first, ok := decodeUnit(text)
	if !ok {
		return 0, 0
	}
	if !utf16.IsSurrogate(first) {
		return first, 6
	}
	second, _ := decodeUnit(text[6:])
	if r = utf16.DecodeRune(first, second); r == utf8.RuneError {
		return 0, 0
	}
	return r, 12
}

func decodeUnit(text []byte) (rune, bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(unit), err == nil
}

// unescape undoes the escapes of a checked string, using room for the result.
func unescape(room *[]byte, text []byte) []byte {
	plain := (*room)[:0]
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 {
			*room = append(plain, text...)
			return *room
		}
		r, size := decodeEscape(text[at:])
		plain, text = utf8.AppendRune(append(plain, text[:at]...), r), text[at+size:]
	}
}

// AppendString appends text as a JSON string.
func AppendString[T string | []byte](dst []byte, text T) []byte {
	const digits = "0123456789abcdef"
	dst = append(dst, '"')
	for i := range len(text) {
		if c := text[i]; c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if known := strings.IndexByte(escapedBytes, c); known >= 0 {
			dst = append(dst, '\\', escapeLetters[known])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		}
	}
	return append(dst, '"')
}
