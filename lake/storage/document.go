package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
)

// Read implements Store.
func (d Directory) Read(_ context.Context, name string) ([]byte, error) {
	return os.ReadFile(d.local(name))
}

// Write implements Store.
func (d Directory) Write(ctx context.Context, name string, content []byte, replace bool) error {
	dir := path.Dir(name) + "/"
	// A crash may have left this as a second name of a finished document, so it
	// is removed, not overwritten.
	draft := dir + ".unfinished"
	_ = os.Remove(d.local(draft))
	defer os.Remove(d.local(draft))
	w, err := d.Create(draft)
	if err != nil {
		return err
	}
	_, writeErr := w.Write(content)
	_, closeErr := w.Close()
	if err := errors.Join(writeErr, closeErr, d.Sync(ctx, draft)); err != nil {
		return err
	}
	place := os.Link
	if replace {
		place = os.Rename
	}
	if err := place(d.local(draft), d.local(name)); err != nil {
		return err
	}
	return d.Sync(ctx, dir)
}

// Read implements Store.
func (r *Remote) Read(ctx context.Context, name string) ([]byte, error) {
	content, err := r.Bucket.ReadAll(ctx, name)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return nil, &fs.PathError{Op: "read", Path: r.Bucket.URL + name, Err: fs.ErrNotExist}
	}
	return content, r.failure("read", name, err)
}

// Write implements Store.
func (r *Remote) Write(ctx context.Context, name string, content []byte, replace bool) error {
	return r.failure("write", name, r.Bucket.WriteAll(ctx, name, content, &blob.WriterOptions{IfNotExist: !replace}))
}
