package table

import (
	"bytes"
	"encoding/binary"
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
	ends   [1 << 10]uint64 // a Bloom filter of their first and last four bytes
}

var labels = sync.OnceValue(func() *labelIndex {
	x := &labelIndex{labels: map[string]label{}}
	for text := range strings.SplitSeq(totalLabels+"|"+subtotalLabels, "|") {
		if x.labels[text] = wordLabel; strings.Contains(text, " ") {
			x.labels[text] = certainLabel
		}
		_, size := utf8.DecodeRuneInString(text)
		for _, spelled := range []string{text, strings.ToUpper(text), strings.ToUpper(text[:size]) + text[size:]} {
			for _, bit := range []uint32{hashEnd([]byte(spelled + " ")), hashEnd([]byte(" " + spelled)[len(spelled)-3:])} {
				x.ends[bit/64] |= 1 << (bit % 64)
			}
		}
	}
	for text := range strings.SplitSeq(subtotalLabels, "|") {
		x.labels[text] = certainLabel
	}
	return x
})

// hashEnd hashes four bytes, ignoring the case of ASCII letters.
func hashEnd(text []byte) uint32 {
	return (binary.LittleEndian.Uint32(text) | 0x20202020) * 0x9E3779B1 >> 16
}

func (x *labelIndex) hasEnd(text []byte) bool {
	bit := hashEnd(text)
	return x.ends[bit/64]>>(bit%64)&1 != 0
}

// partsWords reports whether a character in lower case is a space or a mark.
func partsWords(c rune) bool { return c < 'a' && notDigit(c) || c == '：' }

// of returns the label that a cell's text is.
func (x *labelIndex) of(text []byte) label {
	if len(text) > longestFigure {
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

// atEnd returns the label of a text that starts or ends with a word for a total. It is
// asked about cells of every row, and clears nearly all of them by four bytes at each end.
func (x *labelIndex) atEnd(text []byte) label {
	for len(text) > 0 && (text[0] < '0' || text[0] == '=') {
		text = text[1:]
	}
	for len(text) > 0 && (text[len(text)-1] < '0' || text[len(text)-1] == ':') {
		text = text[:len(text)-1]
	}
	if len(text) == 3 && x.hasEnd([]byte{text[0], text[1], text[2], ' '}) || len(text) > 3 && (x.hasEnd(text) || x.hasEnd(text[len(text)-4:])) {
		return x.of(text)
	}
	return noLabel
}
