// Package xml reads the elements of one name in an XML file as rows.
// Attributes and child elements are columns, and a child that repeats is a list.
package xml

import (
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"landfall/import/convert/cell"
	"landfall/import/format"
	"landfall/import/format/document"
	"landfall/import/format/markup"
	"landfall/lake/column"
)

// Format is XML.
var Format = format.Format{Family: format.Documents, Text: true, Open: open}

// namesShown is how many of a file's element names a message offers.
const namesShown = 12

var errTooDeep = fmt.Errorf("it is nested past the limit of %d levels", column.MaxDepth)

type file struct {
	in        format.Input
	tokens    *markup.Decoder
	tag       string // of rows; without the option, that of the root's first child
	line      int64  // of the token or the row being read
	depth     int
	ended     bool
	numbering document.Numbering
	record    transcriber

	found   bool     // A row has been read.
	others  []string // the names of the first elements outside rows
	repeats bool     // One of those names has occurred twice.
}

func open(in format.Input) (format.File, error) {
	text, err := decoded(in)
	if err != nil {
		return nil, err
	}
	tokens := markup.NewDecoder(in.Context, text)
	tag := in.Options.RowTag[strings.IndexByte(in.Options.RowTag, ':')+1:]
	return &file{in: in, tokens: tokens, tag: tag, record: transcriber{tokens: tokens}}, nil
}

// decoded applies the encoding that the file declares, unless one was applied already.
func decoded(in format.Input) (io.Reader, error) {
	text := bufio.NewReader(in.Stream)
	head, err := text.Peek(128)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	declared := regexp.MustCompile(`^<\?xml[^>]*encoding\s*=\s*["']([^"']+)`).FindSubmatch(head)
	if declared == nil || in.Options.Encoding != "" || in.Marked || strings.HasPrefix(strings.ToLower(string(declared[1])), "utf") {
		return text, nil
	}
	encoding := format.FindEncoding(string(declared[1]))
	if encoding == nil {
		return nil, fmt.Errorf("it declares the unknown encoding %q; set the encoding option", declared[1])
	}
	return encoding.NewDecoder().Reader(text), nil
}

func (f *file) Columns() []column.Field { return nil }

func (f *file) Close() error { return nil }

func (f *file) Next(spare format.Part) (format.Part, error) {
	p := document.Reuse(spare)
	p.Loose = true
	for !f.ended && len(p.Data)-cell.Pad < f.in.BlockSize {
		if err := f.step(p); err != nil {
			return nil, f.explain(err)
		}
	}
	if len(p.Records) == 0 {
		return nil, io.EOF
	}
	return p, nil
}

// step reads one row, or one token outside the rows.
func (f *file) step(p *document.Part) error {
	line, _ := f.tokens.InputPos()
	f.line = int64(line)
	f.tokens.Mark()
	token, err := f.tokens.Token()
	if errors.Is(err, io.EOF) {
		f.ended = true
		return f.checkFound()
	}
	switch token := token.(type) {
	case xml.StartElement:
		return f.enter(p, token)
	case xml.EndElement:
		f.depth--
	case xml.CharData:
		if text := strings.TrimSpace(string(token)); f.depth == 0 && text != "" {
			return &xml.SyntaxError{Line: line, Msg: fmt.Sprintf("the text %.40q stands outside any element", text)}
		}
	}
	return err
}

func (f *file) enter(p *document.Part, element xml.StartElement) error {
	name := element.Name.Local
	if f.in.Options.RowTag == "" && f.depth == 1 {
		if f.tag == "" {
			f.tag = name
		}
		if !strings.EqualFold(name, f.tag) {
			return fmt.Errorf("line %d: both <%s> and <%s> could be the rows; say which, as in row_tag = '%[3]s'", f.line, f.tag, name)
		}
	}
	if strings.EqualFold(name, f.tag) {
		return f.readRow(p, element)
	}
	if slices.Contains(f.others, name) {
		f.repeats = true
	} else if len(f.others) < namesShown {
		f.others = append(f.others, name)
	}
	if f.depth++; f.depth > column.MaxDepth {
		return errTooDeep
	}
	return nil
}

func (f *file) readRow(p *document.Part, element xml.StartElement) (err error) {
	r := document.Record{Line: f.numbering.Next(f.line)}
	r.JSON.From = uint32(len(p.Data))
	if p.Data, err = f.record.appendElement(p.Data, element, 0); err != nil {
		return err
	}
	r.JSON.To = uint32(len(p.Data))
	p.Data, r.Raw = cell.Store(p.Data, f.tokens.Marked())
	p.Records, f.found = append(p.Records, r), true
	return nil
}

// checkFound judges a file without rows. If other elements repeat in it, row_tag is probably wrong.
func (f *file) checkFound() error {
	if f.found || len(f.others) < 2 {
		return nil
	}
	message := fmt.Sprintf("no element is named %s, as row_tag says; it has %s", f.tag, strings.Join(f.others, ", "))
	if f.repeats {
		return &format.Mismatch{Message: message}
	}
	f.in.Notice(message)
	return nil
}

func (f *file) explain(err error) error {
	var syntax *xml.SyntaxError
	switch {
	case errors.Is(err, markup.ErrTooLong):
		return format.RecordTooLong(f.line)
	case errors.Is(err, errTooDeep):
		return fmt.Errorf("line %d: %w", f.line, err)
	case !errors.As(err, &syntax):
		return err
	case strings.Contains(syntax.Msg, "UTF-8"):
		return fmt.Errorf("line %d: malformed XML: it has bytes that are not UTF-8; set the encoding option, such as encoding = 'windows-1252'", syntax.Line)
	default:
		return fmt.Errorf("line %d: malformed XML: %s", syntax.Line, syntax.Msg)
	}
}
