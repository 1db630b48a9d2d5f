package jsonscan

import "strings"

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
