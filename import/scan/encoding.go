package scan

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"landfall/import/format"
	"landfall/import/source"
)

const (
	// gb18030Mark is the byte order mark in that encoding.
	gb18030Mark = "\x84\x31\x95\x33"
	// firstRead is enough bytes for a format's own first look at a file too, which saves a call to the system.
	firstRead = 5 << 10
)

// decode makes a stream UTF-8 without a byte order mark, which overrides the encoding
// option. A local file that needs no decoding can also be read in ranges. An archive
// or a compressed file whose name does not say so is refused.
func (c *Call) decode(in *format.Input, local bool) error {
	text := bufio.NewReaderSize(in.Stream, firstRead)
	head, err := text.Peek(source.SniffLength)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if what := source.Misnamed(head); what != "" {
		return &format.Mismatch{Message: what}
	}
	in.Stream, in.Marked = text, true
	skip, from := 0, c.encoding
	switch mark := string(head[:min(len(head), len(gb18030Mark))]); {
	case strings.HasPrefix(mark, "\ufeff"):
		skip, from = len("\ufeff"), nil
	case mark == gb18030Mark:
		skip, from = len(mark), simplifiedchinese.GB18030
	case strings.HasPrefix(mark, "\xff\xfe") || strings.HasPrefix(mark, "\xfe\xff"):
		in.Stream = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(text)
		return nil
	default:
		in.Marked = false
	}
	if _, err = text.Discard(skip); from != nil {
		in.Stream = transform.NewReader(text, transform.Chain(from.NewDecoder(), undecodable{}))
	} else if local {
		in.Local = io.NewSectionReader(in.At, int64(skip), in.Size-int64(skip))
	}
	return err
}

// undecodable turns the replacement characters that a decoder leaves for bad
// bytes into invalid UTF-8, so that their records are malformed.
type undecodable struct{ transform.NopResetter }

func (undecodable) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	n := copy(dst, src)
	if n < len(src) {
		for err = transform.ErrShortDst; n > 0 && !utf8.RuneStart(src[n]); {
			n--
		}
	}
	for rest := dst[:n]; ; {
		at := bytes.Index(rest, []byte(string(utf8.RuneError)))
		if at < 0 {
			return n, n, err
		}
		rest = rest[at:]
		rest[0] = 0xff
	}
}
