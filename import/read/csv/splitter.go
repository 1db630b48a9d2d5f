package csv

import (
	"fmt"
	"math/bits"
	"slices"
	"unicode/utf8"

	"landfall/import/convert"
	"landfall/import/read/table"
	"landfall/lake/column/fastutf8"
)

// word is the width, in bytes of text, of a mask.
const word = 64

// masks marks the special bytes of one word of text, a bit for each. classify
// marks all of them, and scan narrows them as the comments say.
type masks struct {
	delims uint64 // then every end of a field
	quotes uint64 // then every end of a record
	lf     uint64 // then every end of a line
	cr     uint64 // then the second of each doubled quote
}

// splitter finds the cells of one block with masks.
type splitter struct {
	*dialect
	block         *table.Block
	masks         []masks // of the text from convert.Pad on; none if a parser has done the work
	line          int64   // of the block's start
	end           int
	fields, lines int
	stops         []stop

	ascii, quoted bool
	doubled       uint64 // not 0 if any quote is
}

// scan marks the block's records, and returns where the last one that it may
// take ends and how many lines they have. It fails on irregular quoting.
func (sp *splitter) scan(eof bool, atLeast, after int) (end int, lines int64, ok bool) {
	data := sp.block.Data
	if last := data[len(data)-1]; eof && len(data) > convert.Pad && last != '\n' && last != '\r' {
		data = append(data, '\n')
	}
	words := (len(data) - convert.Pad + word - 1) / word
	padded := data[:convert.Pad+words*word+1]
	for i := len(data); i < len(padded); i++ {
		padded[i] = sp.delim[0]
	}
	sp.masks = slices.Grow(sp.masks[:0], words)[:words]
	sp.ascii = classify(padded[convert.Pad:], sp.delim[0], sp.quoteByte(), sp.masks)
	if regular, open := sp.resolve(padded[convert.Pad:]); !regular || open && eof {
		return 0, 0, false
	}
	if end = len(data); !eof {
		end = sp.lastCut(data, atLeast, after)
	}
	sp.block.Data = data
	return end, sp.truncate(end - convert.Pad), true
}

// resolve narrows the masks to what lies outside quotes.
func (sp *splitter) resolve(text []byte) (regular, open bool) {
	sp.doubled, sp.quoted = 0, false
	var inside, closed uint64 // at the end of the word before: all ones, and one
	for i := range sp.masks {
		m := &sp.masks[i]
		ends := m.lf
		if m.cr != 0 {
			nextLF := m.lf >> 1
			if text[(i+1)*word] == '\n' {
				nextLF |= 1 << 63
			}
			ends |= m.cr &^ nextLF
		}
		if m.quotes|inside|closed == 0 {
			*m = masks{delims: m.delims | ends, quotes: ends, lf: ends}
			continue
		}
		quotes, within := sp.realQuotes(text, i, inside, closed)
		afterClosing := (quotes&^within)<<1 | closed
		if afterClosing&^(quotes|m.delims|m.lf|m.cr) != 0 {
			return false, false
		}
		inside, closed, sp.quoted = uint64(int64(within)>>63), (quotes&^within)>>63, true
		*m = masks{delims: (m.delims | ends) &^ within, quotes: ends &^ within, lf: ends, cr: afterClosing & quotes}
		sp.doubled |= m.cr
	}
	return true, inside != 0
}

// realQuotes returns a word's quotes, less those that are text inside unquoted
// fields, and the bytes from each opening quote up to its closing one.
func (sp *splitter) realQuotes(text []byte, i int, inside, closed uint64) (quotes, within uint64) {
	m := &sp.masks[i]
	starts := (m.delims|m.lf|m.cr)<<1 | closed
	if i == 0 || sp.masks[i-1].delims>>63 != 0 {
		starts |= 1
	}
	for quotes = m.quotes; ; {
		within = quotes ^ quotes<<1
		within ^= within << 2
		within ^= within << 4
		within ^= within << 8
		within ^= within << 16
		within ^= within<<32 ^ inside
		strays := quotes & within &^ (starts | (quotes&^within)<<1)
		for ; strays != 0; strays &= strays - 1 {
			if at := i*word + bits.TrailingZeros64(strays); !sp.spaced || at < 2 || text[at-1] != ' ' || text[at-2] != sp.delim[0] {
				break
			}
		}
		if strays == 0 {
			return quotes, within
		}
		quotes &^= strays & -strays
	}
}

// lastCut returns the last start of a record that leaves enough on either side, or the block's start.
func (sp *splitter) lastCut(data []byte, atLeast, after int) int {
	cut, found := convert.Pad, 0
	end := sp.recordStart(len(data))
	for end > convert.Pad && found < atLeast+after {
		start := sp.recordStart(end - 1)
		if slices.ContainsFunc(data[start:end], sp.isContent) {
			if found++; found == after {
				cut = start
			}
		}
		end = start
	}
	if found < atLeast+after {
		return convert.Pad
	}
	return cut
}

func (sp *splitter) isContent(b byte) bool { return b > ' ' && b != sp.delim[0] && b != sp.quoteByte() }

// recordStart returns the last start of a record that is not after that position.
func (sp *splitter) recordStart(at int) int {
	at -= convert.Pad + 1
	keep := ^uint64(0) >> (63 - at&63)
	for i := at >> 6; i >= 0; i, keep = i-1, ^uint64(0) {
		if ends := sp.masks[i].quotes & keep; ends != 0 {
			return convert.Pad + i*word + bits.Len64(ends)
		}
	}
	return convert.Pad
}

// truncate keeps the masks of that many bytes, and counts their fields and lines.
func (sp *splitter) truncate(size int) (lines int64) {
	sp.masks = sp.masks[:(size+word-1)/word]
	if size%word != 0 {
		m, keep := &sp.masks[size/word], uint64(1)<<(size%word)-1
		*m = masks{m.delims & keep, m.quotes & keep, m.lf & keep, m.cr & keep}
	}
	fields := 0
	for i := range sp.masks {
		fields += bits.OnesCount64(sp.masks[i].delims)
		lines += int64(bits.OnesCount64(sp.masks[i].lf))
	}
	sp.fields, sp.lines = fields, int(lines)
	return lines
}

// Split fills the block's cells and records.
func (sp *splitter) Split() {
	b := sp.block
	if len(sp.masks) > 0 {
		b.Cells = slices.Grow(b.Cells[:0], sp.fields+word)[:sp.fields+word]
		b.Cells[0].From = convert.Pad
		expand(sp.masks, convert.Pad, b.Cells)
		b.Cells = b.Cells[:sp.fields]
		sp.findRecords()
		if sp.spaced {
			sp.dropSpaces()
		}
		if sp.quoted {
			dropQuotes(b.Data, b.Cells, sp.quoteByte())
		}
		if sp.doubled != 0 {
			sp.undouble()
		}
	}
	if !sp.ascii && !fastutf8.Valid(b.Data[convert.Pad:sp.end]) {
		sp.faultEncoding()
	}
}

// stop is a word in which a record ends, and what comes before it.
type stop struct{ word, fields, lines uint32 }

// findStops lists the words that end records. Whether one does is too hard to
// predict for a branch.
func (sp *splitter) findStops() []stop {
	stops := slices.Grow(sp.stops[:0], len(sp.masks))[:len(sp.masks)]
	var next stop
	count := uint64(0)
	for _, m := range sp.masks {
		stops[count] = next
		count += (m.quotes | -m.quotes) >> 63
		next = stop{next.word + 1, next.fields + uint32(bits.OnesCount64(m.delims)), next.lines + uint32(bits.OnesCount64(m.lf))}
	}
	sp.stops = stops
	return stops[:count]
}

func (sp *splitter) findRecords() {
	b := sp.block
	records, cells, data := slices.Grow(b.Records[:0], sp.lines)[:sp.lines], b.Cells, b.Data
	count, first, line := 0, uint32(0), sp.line
	for _, at := range sp.findStops() {
		m := &sp.masks[at.word]
		for ends := m.quotes; ends != 0; ends &= ends - 1 {
			upTo := ends ^ (ends - 1)
			next := at.fields + uint32(bits.OnesCount64(m.delims&upTo))
			last, r := &cells[next-1], &records[count]
			if data[last.To-1] == '\r' && last.From < last.To {
				last.To--
			}
			r.Line, r.First, r.Width, r.Raw, r.Fault = line, first, next-first, convert.Span{From: cells[first].From, To: last.To}, ""
			count, first, line = count+1, next, sp.line+int64(at.lines)+int64(bits.OnesCount64(m.lf&upTo))
		}
	}
	b.Records = records[:count]
}

func (sp *splitter) dropSpaces() {
	b := sp.block
	for _, r := range b.Records {
		for i := r.First + 1; i < r.First+r.Width; i++ {
			if s := &b.Cells[i]; s.From < s.To && b.Data[s.From] == ' ' {
				s.From++
			}
		}
	}
}

func dropQuotes(data []byte, cells []convert.Span, quote byte) {
	for i, s := range cells {
		quoted := (uint32(data[s.From]^quote) - 1) >> 31
		s.From, s.To = s.From+quoted, s.To-quoted
		if cells[i] = s; s.To-s.From|(quoted^1) == 0 {
			cells[i] = convert.EmptyText
		}
	}
}

// undouble points each cell that has doubled quotes at a copy without them, so
// that the raw text stays whole.
func (sp *splitter) undouble() {
	b := sp.block
	data := slices.Grow(b.Data, sp.end+convert.Pad)
	var cell *convert.Span
	var left convert.Span // of cell, what is still to be copied
	finish := func() {
		if cell != nil {
			data = append(data, data[left.From:left.To]...)
			cell.To = uint32(len(data))
		}
	}
	fields := 0
	for i := range sp.masks {
		m := &sp.masks[i]
		for doubled := m.cr; doubled != 0; doubled &= doubled - 1 {
			at := uint32(convert.Pad + i*word + bits.TrailingZeros64(doubled))
			if at > left.To {
				finish()
				cell = &b.Cells[fields+bits.OnesCount64(m.delims&(doubled^(doubled-1)))]
				left, cell.From = *cell, uint32(len(data))
			}
			data, left.From = append(data, data[left.From:at]...), at+1
		}
		fields += bits.OnesCount64(m.delims)
	}
	finish()
	b.Data = data
}

func (sp *splitter) faultEncoding() {
	b := sp.block
	for i, r := range b.Records {
		raw := b.Data[r.Raw.From:r.Raw.To]
		if utf8.Valid(raw) {
			continue
		}
		for c, size := utf8.DecodeRune(raw); c != utf8.RuneError || size > 1; c, size = utf8.DecodeRune(raw) {
			raw = raw[size:]
		}
		b.Records[i].Fault = fmt.Sprintf("it is not UTF-8 text (byte 0x%02X); set encoding to the file's, such as 'windows-1252'", raw[0])
	}
}
