// Package json reads JSON: an object on each line, one array of objects, or
// objects that simply follow each other. The records may also lie inside an
// envelope, and may be arrays under a header.
//
// A file is only cut into blocks here. Workers parse the blocks side by side.
package json

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"landfall/import/convert/cell"
	"landfall/import/convert/jsonscan"
	"landfall/import/format"
	"landfall/import/format/document"
	"landfall/import/format/lines"
	"landfall/lake/column"
)

// Format is JSON in any of its layouts.
var Format = format.Format{Family: format.Documents, Text: true, Open: open}

// headSize is the most bytes that are looked at to tell the layout.
const headSize = 1 << 20

type file struct {
	in     format.Input
	rest   []byte // read, and not yet in a part
	ended  bool
	line   int64 // on which rest starts
	begun  bool  // The first record has been seen.
	header document.Header

	// cut takes whole records from the start of a part's text, and says how many bytes it took.
	cut func(p *document.Part, text []byte) (int, error)
}

func open(in format.Input) (format.File, error) {
	f := &file{in: in, line: 1}
	if in.Options.Records != "" {
		return openEnvelope(f)
	}
	for size := 4096; ; size *= 4 {
		var err error
		if f.rest, f.ended, err = format.ReadTo(f.in.Stream, f.rest, size); err != nil {
			return nil, err
		}
		switch onLines, sure := isLines(f.rest, f.ended); {
		case !sure && size < headSize:
		case onLines:
			return linesFile{f, lines.NewCutter(in, f.rest)}, nil
		default:
			f.cut = (&sequence{file: f}).cut
			return f, nil
		}
	}
}

// isLines tells, from its first value, whether a file has a record on each
// line. So does a file whose first line is broken.
func isLines(head []byte, whole bool) (onLines, sure bool) {
	head = head[jsonscan.SkipSpace(head, 0):]
	scan := jsonscan.Scanner{Data: head}
	end := scan.Skip(0, 0)
	broken := end == jsonscan.Failed
	if !broken {
		end = jsonscan.SkipSpace(head, end)
	}
	if !whole && (broken && scan.Err().Cut || end == len(head)) {
		return !bytes.HasPrefix(head, []byte("[")) && !bytes.ContainsAny(bytes.TrimSpace(head), "\r\n"), false
	}
	second := jsonscan.SkipSpace(head, 1)
	switch {
	case second >= len(head):
		return true, true
	case head[0] == '[':
		return head[second] != '{' && end < len(head), true
	case head[0] != '{':
		return true, true
	case broken:
		return head[second] != '"' || !bytes.ContainsAny(head[:second], "\r\n"), true
	default:
		sharesLine := end < len(head) && head[end] == '{' && !bytes.ContainsAny(head[:end], "\r\n")
		return !sharesLine && !bytes.ContainsAny(bytes.TrimSpace(head[:end]), "\r\n"), true
	}
}

func (f *file) Columns() []column.Field { return nil }

func (f *file) Close() error { return nil }

func (f *file) Next(spare format.Part) (format.Part, error) {
	p := document.Reuse(spare)
	p.Data = append(p.Data, f.rest...)
	for size := f.in.BlockSize; ; {
		var err error
		if p.Data, f.ended, err = format.ReadTo(f.in.Stream, p.Data, cell.Pad+size); err != nil {
			return nil, err
		}
		text := p.Data[cell.Pad:]
		taken, err := f.cut(p, text)
		switch {
		case err != nil:
			return nil, err
		case taken > 0:
			f.rest, p.Data = append(f.rest[:0], text[taken:]...), p.Data[:cell.Pad+taken]
			if !f.begun {
				err = f.readHeader(p)
			}
			p.Header = f.header
			return p, err
		case f.ended:
			return nil, io.EOF
		case len(text) > format.MaxRecord+1:
			return nil, f.explainTooLong(format.RecordTooLong(f.line))
		}
		size = min(2*len(text)+1, format.MaxRecord+len("\r\n"))
	}
}

// explainTooLong offers the option records if a file's first record is too long, since it may be an envelope.
func (f *file) explainTooLong(err error) error {
	if _, tooLong := errors.AsType[*format.TooLong](err); !tooLong || f.begun || f.in.Options.Records != "" {
		return err
	}
	return fmt.Errorf("%w; if the rows are an array inside it, name that, as in records = 'data.items'", err)
}

// span returns the place in a part's Data of some of its text.
func span(from, to int) cell.Span {
	return cell.Span{From: uint32(cell.Pad + from), To: uint32(cell.Pad + to)}
}
