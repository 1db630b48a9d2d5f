package scan

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync/atomic"

	"landfall/import/format"
	"landfall/import/source"
	"landfall/lake/cleanup"
	"landfall/lake/column"
)

// input is an open file, with whatever unpacks and decodes it.
type input struct {
	format.File
	columns []column.Field // the File's, by the names that aliases give them
	handle  *source.Handle
	closers cleanup.Stack
	ahead   *aheadReader // nil unless a goroutine is reading handle

	resume   *Resume      // nil if every record is wanted
	lastLine atomic.Int64 // of the rows that have been given

	size     int64
	counted  atomic.Int64
	progress func(bytes int64) // may be nil
}

// access is how a file is to be opened.
type access struct {
	blockSize int
	notice    func(string)
	progress  func(bytes int64)
	options   *format.Options // nil for the call's own
	resume    *Resume         // nil for the request's own
	limit     int64           // how many bytes of a text file to read; 0 for all
}

// open opens a file. The input must be released even if the format refuses it.
func (s *Scan) open(ctx context.Context, file source.File, how access) (*input, error) {
	in := &input{size: file.Size, progress: how.progress}
	handle, err := s.Source.Open(ctx, file)
	if err != nil {
		return in, err
	}
	in.handle, handle.Progress = handle, in.count
	in.closeOnRelease(handle)
	opened := format.Input{
		Context: ctx, Path: file.Path, Options: cmp.Or(how.options, &s.Call.options), Stream: handle,
		BlockSize: how.blockSize, Notice: how.notice, Declared: s.Declared, KeepsNanos: s.keepsNanos,
		Star: s.Star, Known: s.present, TempFile: handle.TempFile,
	}
	if how.options == nil {
		in.resume = cmp.Or(how.resume, s.Resumes[file.Path])
		opened.TrueLine = in.trueLine
		opened.Reopen = func(options *format.Options) (format.File, error) {
			if how.limit > 0 {
				return nil, errors.New("the meaning of a row rests on all the others, so the file cannot be read in part")
			}
			return s.reopen(ctx, file, options)
		}
	}
	if how.notice == nil {
		opened.Notice = func(string) {}
	} else if in.resume != nil {
		opened.Notice = func(notice string) { how.notice(in.resume.gap.renumberMessage(notice)) }
	}
	if s.reader.Random {
		err = handle.Spool()
	}
	if opened.Size = handle.Size(); handle.Seekable() {
		opened.At = handle
	} else if file.Size > worthReadingAhead {
		in.ahead = readAhead(handle)
		opened.Stream = in.ahead
		in.closeOnRelease(in.ahead)
	}
	if in.resume != nil {
		opened.Stream, opened.At = in.resume.gap.leaveOut(opened.Stream, handle, how.limit), nil
	}
	if err == nil && s.reader.Text {
		err = s.Call.decode(&opened, handle.Local() && opened.At != nil)
	}
	if err != nil {
		return in, err
	}
	f, err := s.reader.Open(opened)
	if err != nil {
		return in, err
	}
	in.File = f
	in.closeOnRelease(f)
	in.columns, err = s.Call.rename(f.Columns())
	return in, err
}

// reopened is an input that a format has asked for, and closes itself.
type reopened struct{ *input }

func (r reopened) Close() error {
	r.release()
	return nil
}

func (s *Scan) reopen(ctx context.Context, file source.File, options *format.Options) (format.File, error) {
	in, err := s.open(ctx, file, access{blockSize: s.BlockSize, options: options})
	if err != nil {
		in.release()
		return nil, err
	}
	return reopened{in}, nil
}

func (in *input) trueLine(line int64) int64 {
	if in.resume == nil {
		return line
	}
	return in.resume.gap.trueLine(line)
}

// observe notes the last row of a chunk, and returns the chunk's records that are wanted.
func (in *input) observe(chunk *format.Chunk) *format.Chunk {
	if in.resume != nil {
		in.resume.gap.renumber(chunk)
	}
	for n := len(chunk.Lines); n > 0; {
		if last := in.lastLine.Load(); last >= chunk.Lines[n-1] || in.lastLine.CompareAndSwap(last, chunk.Lines[n-1]) {
			break
		}
	}
	if in.resume != nil {
		return in.resume.newRecords(chunk)
	}
	return chunk
}

func (in *input) digest() (string, error) {
	if in.ahead != nil {
		_ = in.ahead.Close()
	}
	if in.resume != nil {
		return in.resume.digest, in.handle.Check()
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

// closeOnRelease ignores the error of closing, since nothing was written.
func (in *input) closeOnRelease(c io.Closer) { in.closers.Add(func() { _ = c.Close() }) }

// release closes everything, last opened first.
func (in *input) release() { in.closers.Run() }
