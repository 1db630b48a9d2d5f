package output

import (
	"fmt"

	"landfall/lake/engine"
)

// jsonEncoder writes one object a line: bare, or as the items of an array.
type jsonEncoder struct {
	columns []engine.TextColumn
	keys    [][]byte // each with the punctuation around it
	array   bool
}

func newJSONEncoder(columns []engine.TextColumn, array bool) *jsonEncoder {
	e := &jsonEncoder{columns: columns, array: array}
	before := byte('{')
	for _, c := range columns {
		e.keys = append(e.keys, append(appendJSONString([]byte{before}, []byte(c.Name)), ':'))
		before = ','
	}
	return e
}

func (e *jsonEncoder) begin(out []byte) []byte {
	if e.array {
		return append(out, '[')
	}
	return out
}

func (e *jsonEncoder) row(out []byte, batch *engine.TextBatch, row int) []byte {
	if e.array {
		if batch.First+int64(row) > 0 {
			out = append(out, ',')
		}
		out = append(out, '\n')
	}
	for i := range batch.Columns {
		out = append(out, e.keys[i]...)
		if value, present := batch.Columns[i].At(row); present {
			out = appendJSONValue(out, e.columns[i].Class, value)
		} else {
			out = append(out, "null"...)
		}
	}
	if e.array {
		return append(out, '}')
	}
	return append(out, "}\n"...)
}

func (e *jsonEncoder) end(out []byte, rows int64) []byte {
	switch {
	case !e.array:
		return out
	case rows > 0:
		return append(out, "\n]\n"...)
	default:
		return append(out, "]\n"...)
	}
}

func appendJSONValue(out []byte, class engine.Class, value []byte) []byte {
	switch {
	case class == engine.Boolean:
		return append(out, value...)
	case class == engine.Number && endsInDigit(value):
		return appendJSONNumber(out, value)
	case class == engine.Document:
		return appendJSONDocument(out, value)
	default: // nan and inf too, for which JSON has no number
		return appendJSONString(out, value)
	}
}

func endsInDigit(value []byte) bool { return value[len(value)-1]-'0' <= 9 }

// appendJSONNumber supplies the zero that a DECIMAL(2,2) lacks in .50.
func appendJSONNumber(out, value []byte) []byte {
	if value[0] == '-' {
		out, value = append(out, '-'), value[1:]
	}
	if value[0] == '.' {
		out = append(out, '0')
	}
	return append(out, value...)
}

func appendJSONString(out, value []byte) []byte {
	out = append(out, '"')
	copied := 0
	for i, c := range value {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out, copied = append(out, value[copied:i]...), i+1
		switch c {
		case '"', '\\':
			out = append(out, '\\', c)
		case '\n':
			out = append(out, `\n`...)
		case '\r':
			out = append(out, `\r`...)
		case '\t':
			out = append(out, `\t`...)
		default:
			out = fmt.Appendf(out, `\u%04x`, c)
		}
	}
	return append(append(out, value[copied:]...), '"')
}

// appendJSONDocument makes standard JSON, on one line, of the engine's, which
// may also hold NaN, Infinity and a comma after the last item.
func appendJSONDocument(out, text []byte) []byte {
	for i := 0; i < len(text); {
		end := i + 1
		switch c := text[i]; c {
		case ' ', '\t', '\n', '\r':
		case ']', '}':
			if last := len(out) - 1; out[last] == ',' {
				out = out[:last]
			}
			out = append(out, c)
		case '[', '{', ',', ':':
			out = append(out, c)
		case '"':
			end = endOfJSONString(text, i)
			out = append(out, text[i:end]...)
		default:
			for end < len(text) && text[end] > ' ' && text[end] != ',' && text[end] != ']' && text[end] != '}' {
				end++
			}
			out = appendJSONWord(out, text[i:end])
		}
		i = end
	}
	return out
}

func endOfJSONString(text []byte, start int) int {
	for i := start + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

// appendJSONWord spells what is not finite as the engine casts it to text.
func appendJSONWord(out, word []byte) []byte {
	switch {
	case endsInDigit(word):
		return appendJSONNumber(out, word)
	case string(word) == "null", string(word) == "true", string(word) == "false":
		return append(out, word...)
	case word[len(word)-1]|0x20 == 'n':
		return append(out, `"nan"`...)
	case word[0] == '-':
		return append(out, `"-inf"`...)
	default:
		return append(out, `"inf"`...)
	}
}
