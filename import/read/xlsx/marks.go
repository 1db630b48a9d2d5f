package xlsx

import (
	"bytes"
	"fmt"

	"landfall/import/convert"
)

// marks watches one column for a trap: text such as 2,5 sets its reading to
// decimal commas, under which the number 1.234, once spelled, would be 1234.
type marks struct {
	doubtful, comma string // the first of each
	point           bool   // a number such as 1.5 rules that reading out
}

func (m *marks) addNumber(spelled []byte) {
	whole, places, found := bytes.Cut(bytes.TrimPrefix(spelled, []byte("-")), []byte("."))
	switch {
	case !found:
	case len(places) != 3 || len(whole) > 3 || string(whole) == "0":
		m.point = true
	case m.doubtful == "":
		m.doubtful = string(spelled)
	}
}

func (m *marks) addText(text []byte) {
	if m.point || m.comma != "" {
		return
	}
	comma, point := bytes.LastIndexByte(text, ','), bytes.LastIndexByte(text, '.')
	decimalComma := comma > point && (point >= 0 || len(text)-comma != len(",234"))
	if (decimalComma || bytes.Count(text, []byte(".")) > 1) && convert.Classify(text) == convert.Numeral {
		m.comma = string(text)
	}
}

func (m *marks) check() error {
	if m.point || m.doubtful == "" || m.comma == "" {
		return nil
	}
	return fmt.Errorf("a column has both the number %s and the text '%s'; set decimal_separator = ',' to read both", m.doubtful, m.comma)
}
