package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"landfall/import/convert/cell"
)

// ReadTo extends data to that length, with room for cell.Pad bytes after it, and reports whether the stream ended first.
func ReadTo(stream io.Reader, data []byte, length int) (_ []byte, ended bool, err error) {
	data = slices.Grow(data, max(length-len(data), 0)+cell.Pad)
	for len(data) < length && err == nil {
		var n int
		n, err = stream.Read(data[len(data):length])
		data = data[:len(data)+n]
	}
	if errors.Is(err, io.EOF) {
		return data, true, nil
	}
	return data, false, err
}

// CountLines counts the line ends in text: LF, CRLF and CR.
func CountLines(text []byte) int64 {
	lines := bytes.Count(text, []byte("\n"))
	for {
		_, after, found := bytes.Cut(text, []byte("\r"))
		if !found {
			return int64(lines)
		}
		if text = after; !bytes.HasPrefix(text, []byte("\n")) {
			lines++
		}
	}
}

// FirstLineSize returns the length of text's first line with its line end, or -1 if it has no line end.
func FirstLineSize(text []byte) int {
	// Two searches are many times as fast as bytes.IndexAny. The window keeps a
	// file that has only CRs from being searched far for an LF.
	const window = 512
	for at := 0; at < len(text); at += window {
		line, _, found := bytes.Cut(text[at:min(at+window, len(text))], []byte("\n"))
		if cr := bytes.IndexByte(line, '\r'); cr >= 0 && bytes.HasPrefix(text[at+cr:], []byte("\r\n")) {
			return at + cr + 2
		} else if cr >= 0 {
			return at + cr + 1
		} else if found {
			return at + len(line) + 1
		}
	}
	return -1
}

// CutLine returns text's first line without its line end, and what follows that.
func CutLine(text []byte) (line, rest []byte) {
	size := FirstLineSize(text)
	if size < 0 {
		return text, nil
	}
	return bytes.TrimRight(text[:size], "\r\n"), text[size:]
}

// EncodingFault returns why a record is not text in the encoding that the user named, or "" if it is.
func EncodingFault(record []byte, encoding string) string {
	switch {
	case utf8.Valid(record):
		return ""
	case encoding != "":
		return fmt.Sprintf("it is not %s text; set encoding to the file's", encoding)
	}
	for c, size := utf8.DecodeRune(record); c != utf8.RuneError || size > 1; c, size = utf8.DecodeRune(record) {
		record = record[size:]
	}
	return fmt.Sprintf("it is not UTF-8 text (byte 0x%02X); set encoding to the file's, such as 'windows-1252'", record[0])
}

// FindEncoding returns the encoding that goes by a name, or nil.
func FindEncoding(name string) encoding.Encoding {
	name = strings.NewReplacer("latin-", "latin", "latin_", "latin", "utf16", "utf-16", "-sig", "").Replace(strings.ToLower(name))
	found, _ := htmlindex.Get(name) // An unknown name gives nil.
	if known, _ := htmlindex.Name(found); known == "windows-1252" && !strings.Contains(name, "1252") && !strings.Contains(name, "ascii") {
		return latin1{found}
	}
	return found
}

// latin1 is read as windows-1252, as browsers read it, since that is what files
// called latin1 mostly hold. The five bytes that windows-1252 lacks stand for themselves.
type latin1 struct{ encoding.Encoding }

func (l latin1) NewDecoder() *encoding.Decoder {
	d, windows := &latin1Decoder{}, l.Encoding.NewDecoder()
	for i := range d.upper {
		if d.upper[i], _ = windows.Bytes([]byte{byte(utf8.RuneSelf + i)}); string(d.upper[i]) == string(utf8.RuneError) {
			d.upper[i] = utf8.AppendRune(nil, rune(utf8.RuneSelf+i))
		}
	}
	return &encoding.Decoder{Transformer: d}
}

type latin1Decoder struct {
	transform.NopResetter
	upper [128][]byte // the UTF-8 of each byte that is not ASCII
}

func (d *latin1Decoder) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	for ; read < len(src); read++ {
		switch c := src[read]; {
		case c < utf8.RuneSelf && written < len(dst):
			dst[written] = c
			written++
		case c >= utf8.RuneSelf && written+len(d.upper[c-utf8.RuneSelf]) <= len(dst):
			written += copy(dst[written:], d.upper[c-utf8.RuneSelf])
		default:
			return written, read, transform.ErrShortDst
		}
	}
	return written, read, nil
}
