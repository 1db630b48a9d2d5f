package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync/atomic"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
	"golang.org/x/sys/unix"

	"landfall/lake/bucket"
)

// Remote is a Store in a bucket. Files are written and read on the local disk:
// Sync uploads one, and Fetch downloads it unless the cache has it. A file in
// use is a hard link in the scratch directory, so that any process may trim the
// cache at any time.
type Remote struct {
	Bucket     *bucket.Bucket
	Cache      string                 // a directory that processes share
	CacheBytes int64                  // what it is trimmed to, least recently used first
	Scratch    func() (string, error) // this process's own directory, on the same file system

	fetches atomic.Int64
}

var _ Store = (*Remote)(nil)

// cached relies on the lake's file names being unique without their directories.
func (r *Remote) cached(name string) string { return filepath.Join(r.Cache, path.Base(name)) }

func (r *Remote) scratchFile(prefix, name string) (string, error) {
	dir, err := r.Scratch()
	return filepath.Join(dir, prefix+"."+path.Base(name)), err
}

func (r *Remote) unsent(name string) (string, error) { return r.scratchFile("unsent", name) }

func (r *Remote) failure(verb, name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot %s %s%s: %w", verb, r.Bucket.URL, name, bucket.Explain(err))
}

// Create implements Store.
func (r *Remote) Create(name string) (Writer, error) {
	local, err := r.unsent(name)
	if err != nil {
		return nil, err
	}
	return create(local, name, false)
}

// Sync implements Store.
func (r *Remote) Sync(ctx context.Context, name string) error {
	if _, base := path.Split(name); base == "" {
		return nil
	}
	local, err := r.unsent(name)
	if err != nil {
		return err
	}
	file, err := os.Open(local)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := r.Bucket.Upload(ctx, name, file, &blob.WriterOptions{ContentType: "application/vnd.apache.parquet"}); err != nil {
		return r.failure("write", name, err)
	}
	r.keep(local, name)
	return os.Remove(local)
}

// Fetch implements Store.
func (r *Remote) Fetch(ctx context.Context, f File) (string, func(), error) {
	local, err := r.scratchFile(fmt.Sprint(r.fetches.Add(1)), f.Path)
	if err != nil {
		return "", nil, err
	}
	release := func() { os.Remove(local) }
	unsent, _ := r.unsent(f.Path)
	if os.Link(unsent, local) == nil || os.Link(r.cached(f.Path), local) == nil {
		// The cache is never synced, so after a power cut even its seals may lie;
		// its sizes do not, on file systems that write data before metadata.
		if err := check(ctx, local, f); !errors.Is(err, ErrDamaged) {
			return local, release, err
		}
		release()
		os.Remove(r.cached(f.Path))
	}
	if err = r.download(ctx, f.Path, local); err == nil {
		err = check(ctx, local, f)
	}
	if err != nil {
		release()
		return "", nil, err
	}
	r.keep(local, f.Path)
	return local, release, nil
}

func (r *Remote) download(ctx context.Context, name, local string) error {
	object, err := r.Bucket.NewReader(ctx, name, nil)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return ErrLost
	} else if err != nil {
		return r.failure("read", name, err)
	}
	defer object.Close()
	file, err := os.Create(local)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, object)
	return cmp.Or(r.failure("read", name, err), file.Close())
}

// keep adds a file to the cache and trims it. A failure costs only a download.
func (r *Remote) keep(local, name string) {
	if os.MkdirAll(r.Cache, 0o777) != nil || os.Link(local, r.cached(name)) != nil {
		return
	}
	type entry struct {
		path       string
		size, used int64
	}
	var entries []entry
	names, _ := os.ReadDir(r.Cache)
	for _, name := range names {
		var status unix.Stat_t
		if path := r.cached(name.Name()); unix.Stat(path, &status) == nil {
			entries = append(entries, entry{path, status.Size, status.Ctim.Nano()}) // each link and unlink sets it
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(b.used, a.used) })
	var total int64
	for _, e := range entries {
		if total += e.size; total > r.CacheBytes {
			os.Remove(e.path)
		}
	}
}

// Remove implements Store.
func (r *Remote) Remove(ctx context.Context, name string) error {
	if local, err := r.unsent(name); err == nil {
		os.Remove(local)
	}
	os.Remove(r.cached(name))
	if err := r.Bucket.Delete(ctx, name); gcerrors.Code(err) != gcerrors.NotFound {
		return r.failure("delete", name, err)
	}
	return nil
}

// List implements Store.
func (r *Remote) List(ctx context.Context) ([]File, error) {
	objects, err := r.Bucket.Objects(ctx, "", true)
	files := make([]File, len(objects))
	for i, o := range objects {
		files[i] = File{Path: o.Key, Size: o.Size}
	}
	return files, err
}

// Claim implements Store.
func (r *Remote) Claim(ctx context.Context, owner string) (string, error) {
	present, err := r.Bucket.ReadAll(ctx, OwnerFile)
	if gcerrors.Code(err) == gcerrors.NotFound {
		// Whoever wins a race to write it, reading it again tells.
		failed := r.Bucket.WriteAll(ctx, OwnerFile, []byte(owner), &blob.WriterOptions{ContentType: "text/plain", IfNotExist: true})
		if present, err = r.Bucket.ReadAll(ctx, OwnerFile); err != nil && failed != nil {
			return "", r.failure("write", OwnerFile, failed)
		}
	}
	return string(present), r.failure("read", OwnerFile, err)
}

// Close implements Store.
func (r *Remote) Close() error { return r.Bucket.Close() }
