package editor

import (
	"slices"
	"unicode"
)

// A buffer is the text being edited. Its methods leave the original alone.
type buffer struct {
	text   []rune
	cursor int
}

// replace puts text in place of a span, and the cursor after it.
func (b buffer) replace(from, to int, text string) buffer {
	added := []rune(text)
	return buffer{slices.Concat(b.text[:from], added, b.text[to:]), from + len(added)}
}

func (b buffer) insert(text string) buffer { return b.replace(b.cursor, b.cursor, text) }

func (b buffer) at(cursor int) buffer { return buffer{b.text, cursor} }

func (b buffer) lineStart() int {
	start := b.cursor
	for start > 0 && b.text[start-1] != '\n' {
		start--
	}
	return start
}

func (b buffer) lineEnd() int {
	if distance := slices.Index(b.text[b.cursor:], '\n'); distance >= 0 {
		return b.cursor + distance
	}
	return len(b.text)
}

// wordStart returns the start of the word before the cursor.
func (b buffer) wordStart() int {
	inWord := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	start := b.cursor
	for start > 0 && !inWord(b.text[start-1]) {
		start--
	}
	for start > 0 && inWord(b.text[start-1]) {
		start--
	}
	return start
}

// toLineOf moves to the line that holds position, keeping the column if it can.
func (b buffer) toLineOf(position int) buffer {
	line := b.at(position)
	return b.at(min(line.lineStart()+b.cursor-b.lineStart(), line.lineEnd()))
}
