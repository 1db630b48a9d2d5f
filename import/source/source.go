// Package source lists and opens files, and tells when they have changed. They
// may be in a directory, in an object store, on an SFTP or HTTP server, and
// inside archives in any of these.
//
// Open a location, Search for the files that some globs match, then Open each one.
// A listing is whole or it is an error, so a file that is not in it has gone.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"landfall/lake/bucket"
)

// File is a file as it was when listed.
type File struct {
	Path     string // relative to the location, with /
	Size     int64  // in bytes, before unpacking
	Modified time.Time
	Stamp    string // differs from an earlier listing's whenever the content may

	// growing is set by Snapshot, for a file that may be appended to while it is read.
	growing  bool
	tailHash uint64 // of the last bytes before Size
}

// Files lists and opens files. It is safe for concurrent use.
type Files interface {
	// Search lists the files that match some globs.
	Search(ctx context.Context, s Search) (Listing, error)
	// Open opens a file that Search found.
	Open(ctx context.Context, file File) (*Handle, error)
	Close() error
}

// ErrChanged means that a file changed between its listing and the end of its reading.
var ErrChanged = errors.New("the file changed while it was being read; try again once it is complete, or for a log, declare append_only: true")

func changed(path string) error { return fmt.Errorf("%s: %w", path, ErrChanged) }

// Options says where files are, and which of them count.
type Options struct {
	Location  string        // a directory or URL, which may hold ${NAME}
	Workspace string        // a directory that wildcards pass over
	TempDir   func() string // where downloads and unpacked files go; nil for the system's directory

	Via        string // the variable that holds an SFTP password or an HTTP token
	Identity   string // the file of an SSH private key
	KnownHosts string // the file of SSH host keys; "" for the user's own

	Ready  string        // the name of the file that a directory must hold; "" for none
	Settle time.Duration // the age that a file must have; 0 for any

	// HashContent makes every digest a hash of the content, even where a store's
	// own checksum would save a download.
	HashContent bool
}

// tempFile returns a file with no name, which is gone once it is closed, however the process ends.
func (o *Options) tempFile() (*os.File, error) {
	dir := os.TempDir()
	if o.TempDir != nil {
		dir = o.TempDir()
	}
	file, err := os.CreateTemp(dir, "landfall-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary file: %w", err)
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// A backend is one kind of place that holds files.
type backend interface {
	// list returns the files that match any pattern, in any order, and the
	// symbolic links that might have matched but point nowhere.
	list(ctx context.Context, ps []pattern) (files []File, dangling []string, err error)
	open(ctx context.Context, file File) (blob, error)
	Close() error
}

// A blob is the stored bytes of one open file, up to its listed size.
type blob interface {
	io.ReaderAt
	io.Closer
	// stream reads a range in order, as fast as the backend can.
	stream(offset, size int64) io.Reader
	// check fails with ErrChanged if what was read may not be the file that was listed.
	check() error
}

// Location is the Files under one directory or URL, which no glob or link can leave.
type Location struct {
	options  Options
	backend  backend
	archives archives
	// unconfined is for plain queries, which may read any path and need no digests.
	unconfined bool
}

// OpenLocation opens a directory or connects to a server.
func OpenLocation(ctx context.Context, o Options) (*Location, error) {
	login, err := LoginTo(o.Location, o.Via)
	if err != nil {
		return nil, err
	}
	if err := CheckScheme(login.Location); err != nil {
		return nil, err
	}
	l := &Location{options: o}
	switch {
	case IsSFTP(login.Location):
		l.backend, err = dialSFTP(ctx, login, o)
	case IsHTTP(login.Location):
		l.backend, err = newWebServer(login, &l.options)
	case IsRemote(login.Location):
		l.backend, err = openObjectStore(ctx, login.Location)
	default:
		l.backend, err = openDirectory(login.Location, o.Workspace)
	}
	if err != nil {
		return nil, err
	}
	return l, nil
}

// Close releases the connection and any temporary files.
func (l *Location) Close() error { return errors.Join(l.archives.close(), l.backend.Close()) }

// IsRemote reports whether a location is a URL, and not a directory.
func IsRemote(location string) bool { return strings.Contains(location, "://") }

// IsSFTP reports whether a location is on an SFTP server.
func IsSFTP(location string) bool { return strings.HasPrefix(location, "sftp://") }

// IsHTTP reports whether a location is on a web server.
func IsHTTP(location string) bool {
	return strings.HasPrefix(location, "https://") || strings.HasPrefix(location, "http://")
}

// CheckScheme refuses a URL that no backend serves.
func CheckScheme(location string) error {
	if scheme, _, isURL := strings.Cut(location, "://"); isURL && !bucket.IsURL(location) && !IsSFTP(location) && !IsHTTP(location) {
		return fmt.Errorf("files cannot be read from %s://; a location is a directory, s3://, gs://, azblob://, sftp:// or https://", scheme)
	}
	return nil
}
