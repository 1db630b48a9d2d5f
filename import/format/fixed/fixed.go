// Package fixed reads text whose columns each take a set number of characters.
package fixed

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"landfall/import/convert"
	"landfall/import/format"
	"landfall/import/format/table"
)

// Format is fixed-width text.
var Format = format.Format{Family: format.Tables, Text: true, Open: open}

type rows struct {
	lines    *bufio.Scanner
	widths   []int
	comment  []byte
	encoding string // as the user named it
	row      table.Row
}

func open(in format.Input) (format.File, error) {
	r := &rows{lines: bufio.NewScanner(in.Stream), widths: in.Options.Widths, comment: []byte(in.Options.Comment), encoding: in.Options.Encoding}
	r.lines.Buffer(make([]byte, 32<<10), format.MaxRecord+len("\r\n"))
	r.lines.Split(splitLine)
	return table.OpenRows(in, r)
}

// splitLine ends a line at LF, CRLF or CR.
func splitLine(data []byte, ended bool) (int, []byte, error) {
	line, rest := format.CutLine(data)
	if len(data) == 0 || !ended && len(rest) == 0 { // A last CR may be half of a CRLF.
		return 0, nil, nil
	}
	return len(data) - len(rest), data[:len(line)], nil
}

func (r *rows) Close() error { return nil }

func (r *rows) Next() (table.Row, error) {
	for r.lines.Scan() {
		r.row = table.Row{Line: r.row.Line + 1, Cells: r.row.Cells[:0], Raw: r.lines.Bytes()}
		if len(r.comment) == 0 || !bytes.HasPrefix(r.row.Raw, r.comment) {
			r.cut()
			return r.row, nil
		}
	}
	switch err := r.lines.Err(); {
	case err == nil:
		return table.Row{}, io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return table.Row{}, format.RecordTooLong(r.row.Line + 1)
	default:
		return table.Row{}, err
	}
}

// cut fills the row's cells. A short line is fine, since editors strip trailing padding.
func (r *rows) cut() {
	rest := r.row.Raw
	valid := utf8.Valid(rest)
	ascii := valid && utf8.RuneCount(rest) == len(rest)
	for _, width := range r.widths {
		size := min(width, len(rest))
		if !ascii {
			size = prefixSize(rest, width)
		}
		r.row.Cells, rest = append(r.row.Cells, convert.Trim(rest[:size])), rest[size:]
	}
	if !valid {
		r.row.Fault = format.EncodingFault(r.row.Raw, r.encoding)
	} else if rest = convert.Trim(rest); len(rest) > 0 {
		r.row.Fault = fmt.Sprintf("%.40q lies past the last of the widths %v", rest, r.widths)
	}
}

// prefixSize returns how many bytes the first characters of text take.
func prefixSize(text []byte, characters int) int {
	for at, c := range text {
		if utf8.RuneStart(c) {
			if characters == 0 {
				return at
			}
			characters--
		}
	}
	return len(text)
}
