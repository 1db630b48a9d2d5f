// Package source lists and opens the files of a source, in a directory or an
// object store, and tells when they have changed.
//
// Open a location, List the files that some globs match, then Open each one.
// A listing is whole or it is an error, so a file that is not in it has gone.
package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"
)

// File is a file as it was when listed.
type File struct {
	Path     string // relative to the location, with /
	Size     int64
	Modified time.Time
	Stamp    string // differs from an earlier listing's whenever the content may
}

// Files is the files under one location. It is safe for concurrent use.
type Files interface {
	// List returns the files that match any of globs, once each, in source order.
	List(ctx context.Context, globs []string) ([]File, error)
	// Open opens a file that List returned.
	Open(ctx context.Context, file File) (Handle, error)
	Close() error
}

// Handle is an open file. ReadAt is safe for concurrent use; Read and Digest are not.
type Handle interface {
	io.Reader
	io.ReaderAt
	io.Closer
	// Digest identifies the whole content, and may consume what Read has not.
	// It fails with ErrChanged if the file is no longer as it was listed.
	Digest() (string, error)
}

// ErrChanged means that a file changed between its listing and the end of its reading.
var ErrChanged = errors.New("the file changed while it was being read; try again once it is complete")

// Open returns the files under location, which no glob or link can leave.
// Wildcards pass over the directory skip.
func Open(ctx context.Context, location, skip string) (Files, error) {
	location, err := Expand(location)
	if err != nil {
		return nil, err
	}
	if !IsRemote(location) {
		return openDirectory(location, skip)
	}
	s, err := openStore(ctx, location)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// IsRemote reports whether a location is a URL, and not a directory.
func IsRemote(location string) bool { return strings.Contains(location, "://") }

// Compare orders paths as sources do: name by name, with runs of digits
// compared as numbers. Only equal paths compare as equal.
func Compare(a, b string) int {
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		if isDigit(a[i]) && isDigit(b[j]) {
			var x, y string
			x, i = number(a, i)
			y, j = number(b, j)
			if order := cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y)); order != 0 {
				return order
			}
			continue
		}
		if a[i] != b[j] {
			return cmp.Compare(rank(a[i]), rank(b[j]))
		}
		i, j = i+1, j+1
	}
	return cmp.Or(cmp.Compare(len(a)-i, len(b)-j), strings.Compare(a, b))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// number returns the run of digits at s[start:], less leading zeros, and where it ends.
func number(s string, start int) (digits string, end int) {
	for start < len(s) && s[start] == '0' {
		start++
	}
	for end = start; end < len(s) && isDigit(s[end]); {
		end++
	}
	return s[start:end], end
}

// rank puts the end of a name before every character.
func rank(c byte) int {
	if c == '/' {
		return -1
	}
	return int(c)
}

func inSourceOrder(files []File) []File {
	slices.SortFunc(files, func(a, b File) int { return Compare(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path })
}
