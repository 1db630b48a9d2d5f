package table

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// totalLabels are the words for a total, in lower case, parted by bars.
const totalLabels = "total|totals|grand total|sum|sum total|overall total" +
	"|summe|gesamt|gesamtsumme|gesamtbetrag|gesamtergebnis|insgesamt|totaal|eindtotaal" +
	"|totaux|total général|somme|totale|totali|totale complessivo|totales|total general|suma|total geral|totais|soma" +
	"|totalt|summa|totalsumma|totalsum|i alt|ialt|hovedtotal|yhteensä|kaikki yhteensä|samtals|kokku|kopā|iš viso" +
	"|razem|ogółem|łącznie|celkem|součet|spolu|celkom|összesen|végösszeg|ukupno|skupaj|общо|итого|итог|общий итог|всего|всього|разом" +
	"|σύνολο|toplam|genel toplam|المجموع|الإجمالي|סה כ|סך הכל|कुल|योग|รวม|tổng|tổng cộng|jumlah" +
	"|合計|合计|総計|總計|总计|総合計|計|共计|합계|총계|총합계"

// subtotalLabels are the words for the total of a group.
const subtotalLabels = "subtotal|sub total|zwischensumme|sous total|subtotale|subtotaal|小計|小计"

// label is what a cell's text says about totals.
type label uint8

const (
	noLabel      label = iota
	partLabel          // A word for a total stands among others, as in "North Total" or "Total Recall".
	wordLabel          // It is one such word, which statistics also use as the name of a category.
	certainLabel       // It can only mean a total, as "Subtotal" or "Grand total" does.
)

// labelIndex finds the words for a total.
type labelIndex struct {
	labels map[string]label
	filter labelFilter
}

var labels = sync.OnceValue(func() *labelIndex {
	x := &labelIndex{labels: map[string]label{}}
	for text := range strings.SplitSeq(totalLabels+"|"+subtotalLabels, "|") {
		if x.labels[text] = wordLabel; strings.Contains(text, " ") {
			x.labels[text] = certainLabel
		}
		_, size := utf8.DecodeRuneInString(text)
		for _, spelled := range []string{text, strings.ToUpper(text), strings.ToUpper(text[:size]) + text[size:]} {
			for _, before := range []string{"", " "} {
				for _, after := range []string{"", " ", ":"} {
					x.filter.add(before + spelled + after)
				}
			}
		}
	}
	for text := range strings.SplitSeq(subtotalLabels, "|") {
		x.labels[text] = certainLabel
	}
	return x
})

// labelEnd is how many bytes at each end of a text a labelFilter knows.
const labelEnd = 4

// labelFilter is a Bloom filter of the ends of the words for a total.
type labelFilter [1 << 11]uint64

// hashEnd hashes the first size of labelEnd bytes, ignoring the case of ASCII letters.
func hashEnd(end []byte, size uint32) uint32 {
	return ((binary.LittleEndian.Uint32(end) | 0x20202020) << ((labelEnd - size) * 8 & 31)) * 0x9E3779B1 >> 15
}

func (f *labelFilter) has(end []byte, size uint32) bool {
	bit := hashEnd(end, size)
	return f[bit/64]>>(bit%64)&1 != 0
}

func (f *labelFilter) add(text string) {
	size := min(len(text), labelEnd)
	for _, end := range []string{text[:size], text[len(text)-size:]} {
		bit := hashEnd([]byte(end+" "), uint32(size))
		f[bit/64] |= 1 << (bit % 64)
	}
}

// partsWords reports whether a character in lower case is a space or a mark.
func partsWords(c rune) bool { return c < 'a' && notDigit(c) || c == '：' }

// of returns the label that a cell's text is.
func (x *labelIndex) of(text []byte) label {
	if len(text) > longestFigure || !slices.ContainsFunc(text, func(c byte) bool { return c >= 'A' }) {
		return noLabel
	}
	var room [2 * longestFigure]byte
	folded, found := room[:0], noLabel
	for word := range bytes.FieldsFuncSeq(text, func(c rune) bool { return partsWords(unicode.ToLower(c)) }) {
		folded = append(folded, ' ')
		start := len(folded)
		for _, c := range string(word) {
			folded = utf8.AppendRune(folded, unicode.ToLower(c))
		}
		if x.labels[string(folded[start:])] != noLabel {
			found = partLabel
		}
	}
	return max(found, x.labels[string(folded[min(1, len(folded)):])])
}

// atEnd returns the label of a text that starts or ends like a word for a total.
func (x *labelIndex) atEnd(text []byte) label {
	var head, tail [labelEnd]byte
	size := copy(head[:], text)
	copy(tail[:], text[len(text)-size:])
	if x.filter.has(head[:], uint32(size)) || x.filter.has(tail[:], uint32(size)) {
		return x.of(text)
	}
	return noLabel
}
