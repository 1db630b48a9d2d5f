package read

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"landfall/import/read/format"
	"landfall/import/source"
)

// packing returns the extension, in lower case, of a compressed file, or "".
func packing(name string) string {
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".gz", ".zst", ".zstd":
		return extension
	default:
		return ""
	}
}

// input is an open file, with whatever unpacks and decodes it.
type input struct {
	format.File
	handle  source.Handle
	closers []io.Closer
	ahead   *aheadReader // nil unless a goroutine is reading handle

	size     int64
	counted  atomic.Int64
	progress func(bytes int64) // may be nil
}

// access is how a file is to be opened.
type access struct {
	blockSize int
	notice    func(string)
	progress  func(bytes int64)
}

// open opens a file. The input must be released even if the format refuses it.
func (s *Scan) open(ctx context.Context, file source.File, how access) (*input, error) {
	in := &input{size: file.Size, progress: how.progress}
	handle, err := s.Source.Open(ctx, file)
	if err != nil {
		return in, err
	}
	in.handle, in.closers = handle, []io.Closer{handle}
	opened := format.Input{
		Context: ctx, Path: file.Path, Options: &s.Call.options, Stream: in, At: in, Size: file.Size,
		BlockSize: how.blockSize, Notice: how.notice, Declared: s.Declared,
	}
	if opened.Notice == nil {
		opened.Notice = func(string) {}
	}
	if kind := packing(file.Path); kind != "" && file.Size > 0 {
		if opened.Stream, err = in.unpack(ctx, kind); err == nil && s.reader.Random {
			opened.At, opened.Size, err = in.spool(opened.Stream)
		} else if err == nil && file.Size > worthReadingAhead {
			in.ahead = readAhead(opened.Stream)
			opened.Stream, in.closers = in.ahead, append(in.closers, in.ahead)
		}
	}
	if err == nil && s.reader.Text {
		opened.Stream, err = s.Call.decode(opened.Stream)
	}
	if err != nil {
		return in, err
	}
	f, err := s.reader.Open(opened)
	if err == nil {
		in.File, in.closers = f, append(in.closers, f)
		if separated, ok := f.(format.Separated); ok && separated.Semicolons() {
			s.semicolons.Store(true)
		}
	}
	return in, err
}

func (in *input) Read(p []byte) (int, error) {
	n, err := in.handle.Read(p)
	in.count(int64(n))
	return n, err
}

func (in *input) ReadAt(p []byte, offset int64) (int, error) {
	n, err := in.handle.ReadAt(p, offset)
	in.count(int64(n))
	return n, err
}

func (in *input) digest() (string, error) {
	if in.ahead != nil {
		_ = in.ahead.Close()
	}
	return in.handle.Digest()
}

// count reports progress, up to the file's size.
func (in *input) count(n int64) {
	if in.progress != nil {
		if n -= max(0, in.counted.Add(n)-in.size); n > 0 {
			in.progress(n)
		}
	}
}

// release closes everything, last opened first. Nothing was written, so errors do not matter.
func (in *input) release() {
	for i := len(in.closers) - 1; i >= 0; i-- {
		_ = in.closers[i].Close()
	}
	in.closers = nil
}

func (in *input) unpack(ctx context.Context, kind string) (io.Reader, error) {
	if kind == ".gz" {
		r, err := gzip.NewReader(in)
		return unpacker{ctx, r}, damaged(err)
	}
	r, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	in.closers = append(in.closers, r.IOReadCloser())
	return unpacker{ctx, r}, nil
}

// unpacker keeps a cut stream from passing for one that has ended, and can be
// stopped however much a few bytes expand.
type unpacker struct {
	ctx context.Context
	io.Reader
}

func (u unpacker) Read(p []byte) (int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := u.Reader.Read(p)
	return n, damaged(err)
}

func damaged(err error) error {
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("cannot unpack it: it is cut short")
	default:
		return fmt.Errorf("cannot unpack it: %w", err)
	}
}

// spool copies a stream to a nameless file, for formats that read out of order.
func (in *input) spool(stream io.Reader) (io.ReaderAt, int64, error) {
	file, err := os.CreateTemp("", "landfall-")
	if err != nil {
		return nil, 0, err
	}
	in.closers = append(in.closers, file)
	if err := os.Remove(file.Name()); err != nil {
		return nil, 0, err
	}
	size, err := io.Copy(file, stream)
	return file, size, err
}

// decode returns a stream as UTF-8 without a byte order mark, which overrides the encoding option.
func (c *Call) decode(stream io.Reader) (io.Reader, error) {
	head := make([]byte, 3)
	n, err := io.ReadFull(stream, head)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	whole := io.MultiReader(bytes.NewReader(head[:n]), stream)
	switch mark := string(head[:n]); {
	case mark == "\ufeff":
		return stream, nil
	case strings.HasPrefix(mark, "\xff\xfe") || strings.HasPrefix(mark, "\xfe\xff"):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(whole), nil
	case c.encoding != nil:
		return transform.NewReader(whole, transform.Chain(c.encoding.NewDecoder(), undecodable{})), nil
	default:
		return whole, nil
	}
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
