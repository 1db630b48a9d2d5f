package table

import (
	"bytes"
	"slices"
	"strings"
)

const byteOrderMark = "\ufeff"

// repeatedHeader recognises the header where it comes again, as in files that were joined end to end.
type repeatedHeader struct {
	rows       [][]string // in lower case, up to the last name
	hasSepLine bool       // The file starts with a sep= line, which then comes again too.

	// lengths has, for each first byte of a name, a bit for its length. That rules out most rows at once.
	lengths [256]uint32
}

// mayStartWith reports whether a cell with that first byte and length may be one of the names.
func (h *repeatedHeader) mayStartWith(first byte, length uint32) bool {
	return h.lengths[first]>>(length&31)&1 != 0
}

func (b *Block) newRepeatedHeader(rows []Record) (h repeatedHeader) {
	h.lengths[byteOrderMark[0]] = ^uint32(0)
	for _, r := range rows {
		h.rows = append(h.rows, b.foldedCells(r))
		for _, s := range b.cells(r) {
			if name := b.text(s); len(name) > 0 {
				h.lengths[name[0]] |= 1 << (len(name) & 31)
				h.lengths[name[0]^('a'-'A')] |= 1 << (len(name) & 31)
			}
		}
	}
	return h
}

// ParseSepLine returns the separator that a line such as sep=; names, as Excel reads it at the top of a file.
func ParseSepLine(line []byte) (separator byte, ok bool) {
	line = bytes.Trim(bytes.TrimPrefix(line, []byte(byteOrderMark)), `"`)
	if len(line) != len("sep=;") || !bytes.EqualFold(line[:4], []byte("sep=")) {
		return 0, false
	}
	return line[4], true
}

func (h *repeatedHeader) addSepLine() {
	const firstCell = 1<<len("sep=") | 1<<len("sep=;") // as the line is quoted or not
	h.hasSepLine = true
	h.lengths['s'] |= firstCell
	h.lengths['S'] |= firstCell
}

// foldedCells returns a record's cells as names. The next file's byte order mark
// may stand before the first, and has then kept its quotes from being read.
func (b *Block) foldedCells(r Record) []string {
	names := make([]string, b.used(r))
	for at := range names {
		name := b.trimmed(r, at)
		if rest, marked := bytes.CutPrefix(name, []byte(byteOrderMark)); marked {
			name = bytes.Trim(rest, `"`)
		}
		names[at] = strings.ToLower(string(name))
	}
	return names
}

// match reports whether a record has the names of a row of the header, and whether in the same order.
func (h *repeatedHeader) match(b *Block, r Record) (same, inOrder bool) {
	if h.hasSepLine {
		if _, ok := ParseSepLine(b.text(r.Raw)); ok {
			return true, true
		}
	}
	for _, row := range h.rows {
		if len(row) == 0 || len(row) != b.used(r) {
			continue
		}
		last := b.trimmed(r, len(row)-1)
		if !bytes.HasPrefix(last, []byte(byteOrderMark)) &&
			!slices.ContainsFunc(row, func(name string) bool { return len(name) == len(last) && strings.EqualFold(name, string(last)) }) {
			continue
		}
		names := b.foldedCells(r)
		if slices.Equal(names, row) {
			return true, true
		}
		if slices.Sort(names); slices.Equal(names, slices.Sorted(slices.Values(row))) {
			return true, false
		}
	}
	return false, false
}
