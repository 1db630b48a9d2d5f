package source

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"
)

// localFile is the Handle of a file on disk. It ends at its listed size.
type localFile struct {
	ctx    context.Context
	listed File
	file   *os.File
	hash   xxh3.Hasher
	hashed int64
}

func (d *directory) Open(ctx context.Context, listed File) (Handle, error) {
	// O_NONBLOCK, in case a FIFO has taken the file's place.
	file, err := d.OpenFile(listed.Path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, changed(listed.Path)
	}
	if err != nil {
		return nil, d.unreadable(listed.Path, err)
	}
	f := &localFile{ctx: ctx, listed: listed, file: file}
	if err := f.checkUnchanged(); err != nil {
		file.Close()
		return nil, err
	}
	return f, nil
}

func changed(path string) error { return fmt.Errorf("%s: %w", path, ErrChanged) }

func (f *localFile) checkUnchanged() error {
	var stat unix.Stat_t
	if err := unix.Fstat(int(f.file.Fd()), &stat); err != nil {
		return fmt.Errorf("cannot read %s: %w", f.listed.Path, err)
	}
	if stamp, _, _ := strings.Cut(f.listed.Stamp, doubtMark); stamp != stampOf(&stat) {
		return changed(f.listed.Path)
	}
	return nil
}

func (f *localFile) Read(p []byte) (int, error) {
	n, err := f.ReadAt(p, f.hashed)
	_, _ = f.hash.Write(p[:n])
	f.hashed += int64(n)
	return n, err
}

func (f *localFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := f.file.ReadAt(within(p, offset, f.listed.Size), offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, err
	}
	if n == len(p) {
		return n, nil
	}
	// A file that was cut short must not pass for one that has ended.
	if err := f.checkUnchanged(); err != nil {
		return 0, err
	}
	return n, io.EOF
}

// within trims p to what a file of that size holds from offset on.
func within(p []byte, offset, size int64) []byte {
	return p[:max(0, min(int64(len(p)), size-offset))]
}

func (f *localFile) Digest() (string, error) {
	if left := f.listed.Size - f.hashed; left > 0 {
		buffer := make([]byte, min(left, 256<<10))
		if _, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, f, buffer); err != nil {
			return "", err
		}
	}
	sum := f.hash.Sum128().Bytes()
	return hex.EncodeToString(sum[:]), f.checkUnchanged()
}

func (f *localFile) Close() error { return f.file.Close() }
