// Package csv reads delimited text: RFC 4180, and the ways in which people's
// files differ from it.
//
// A vector scan finds the separators and line ends outside quotes, and a block is
// then split into cells. Text that the scan cannot handle, such as broken quoting,
// is parsed byte by byte. A stream is scanned one block at a time and split in
// parallel. A local file is also read and scanned in parallel, by ranges.
package csv

import (
	"bytes"
	"cmp"

	"landfall/import/format"
	"landfall/import/format/table"
)

// Format is CSV.
var Format = format.Format{Family: format.Tables, Text: true, Open: open}

type dialect struct {
	delim         []byte
	quote, escape []byte // one byte or none
	comment       []byte
	encoding      string // as the user named it
	spaced        bool   // a space follows each separator
	aligned       bool   // runs of spaces and tabs part the fields, and delim is a space
}

func (d *dialect) isComment(line []byte) bool {
	return len(d.comment) > 0 && bytes.HasPrefix(bytes.TrimLeft(line, " \t"), d.comment)
}

func (d *dialect) escapesOutsideQuotes() bool {
	return len(d.escape) > 0 && d.escape[0] != d.quoteByte()
}

// isUsual reports whether text needs only what the vector scan knows.
func (d *dialect) isUsual(text []byte) bool {
	has := func(mark []byte) bool { return len(mark) > 0 && bytes.Contains(text, mark) }
	return len(d.delim) == 1 && !d.aligned && !has(d.comment) && (bytes.Equal(d.escape, d.quote) || !has(d.escape)) &&
		(len(d.quote) > 0 || bytes.IndexByte(text, noQuote) < 0)
}

// noQuote stands for the quote of a dialect that has none. It is never valid UTF-8.
const noQuote = 0xff

func (d *dialect) quoteByte() byte {
	if len(d.quote) == 0 {
		return noQuote
	}
	return d.quote[0]
}

func open(in format.Input) (format.File, error) {
	o := in.Options
	s := &source{input: in, in: in.Stream, given: in.BlockSize, size: in.BlockSize, line: 1}
	s.dialect = dialect{delim: []byte(o.Delim), quote: []byte(*cmp.Or(o.Quote, new(`"`))), comment: []byte(o.Comment), encoding: o.Encoding}
	if s.escape = s.quote; o.Escape != nil && *o.Escape != "" {
		s.escape = []byte(*o.Escape)
	}
	if s.aligned = o.Delim == format.Whitespace; s.aligned {
		s.delim = []byte(" ")
	}
	if err := s.readPreamble(o); err != nil {
		return nil, err
	}
	sample, err := s.sample()
	if err != nil {
		return nil, err
	}
	if s.sniff(sample, in); o.Delim == "" && s.looksAligned(sample, in) {
		in.Notice(in.Path + ": read as one column, though runs of spaces seem to part its columns; if so, set delim = 'whitespace'")
	}
	return table.Open(in, s)
}

// readPreamble takes a sep= line and the lines to skip.
func (s *source) readPreamble(o *format.Options) error {
	if err := s.peek(len(`"sep=;"`) + 2); err != nil {
		return err
	}
	skip := *cmp.Or(o.Skip, new(0))
	line, _ := format.CutLine(s.carry)
	if separator, ok := table.ParseSepLine(line); ok {
		if skip, s.hasSepLine = max(skip, 1), true; len(s.delim) == 0 {
			s.delim = []byte{separator}
		}
	}
	for ; skip > 0 && (len(s.carry) > 0 || !s.eof); skip-- {
		line, rest := format.CutLine(s.carry)
		for ; len(rest) == 0 && !s.eof; line, rest = format.CutLine(s.carry) {
			if len(line) > format.MaxRecord {
				return format.RecordTooLong(s.line)
			}
			if err := s.peek(2*len(s.carry) + 1); err != nil {
				return err
			}
		}
		s.carry = rest
		s.line++
	}
	return nil
}

// lineEndSize returns the length of the line end that text starts with.
func lineEndSize(text []byte) int {
	if bytes.HasPrefix(text, []byte("\r\n")) {
		return 2
	}
	return 1
}
