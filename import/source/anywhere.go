package source

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"landfall/lake/bucket"
)

// Anywhere returns the files that a plain query may read: its globs are
// relative to the current directory, absolute, or object-store URLs.
func Anywhere(skip string) Files {
	return &anywhere{disk: directory{tree: wholeDisk{}, skip: skip}, stores: map[string]mentioned{}}
}

type anywhere struct {
	disk   directory
	mutex  sync.Mutex
	stores map[string]mentioned // by scheme://bucket/
}

type mentioned struct {
	*store
	parameters string
}

func (a *anywhere) List(ctx context.Context, globs []string) ([]File, error) {
	var local []string
	var files []File
	for _, glob := range globs {
		if !strings.Contains(glob, "://") {
			local = append(local, glob)
			continue
		}
		found, err := a.listStore(ctx, glob)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	found, err := a.disk.List(ctx, local)
	return inSourceOrder(append(files, found...)), err
}

func (a *anywhere) listStore(ctx context.Context, url string) ([]File, error) {
	// A ? starts parameters if name= follows it; any other is a wildcard.
	parameters := ""
	if at := strings.LastIndex(url, "?"); at >= 0 {
		if name, _, found := strings.Cut(url[at:], "="); found && !strings.ContainsAny(name, "/.*") {
			url, parameters = url[:at], url[at:]
		}
	}
	root, glob := splitBucket(url)
	s, err := a.openStore(ctx, root, parameters)
	if err != nil {
		return nil, err
	}
	files, err := s.List(ctx, []string{glob})
	for i := range files {
		files[i].Path = root + files[i].Path
	}
	return files, err
}

func splitBucket(url string) (root, key string) {
	scheme, rest, _ := strings.Cut(url, "://")
	name, key, _ := strings.Cut(rest, "/")
	return scheme + "://" + name + "/", key
}

func (a *anywhere) openStore(ctx context.Context, root, parameters string) (*store, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if known, ok := a.stores[root]; ok {
		if parameters != "" && parameters != known.parameters {
			return nil, fmt.Errorf("%s is named with two sets of parameters: give the same each time", root)
		}
		return known.store, nil
	}
	s, err := openStore(ctx, root+parameters)
	if err == nil {
		a.stores[root] = mentioned{s, parameters}
	}
	return s, err
}

func (a *anywhere) Open(ctx context.Context, file File) (Handle, error) {
	if !bucket.IsURL(file.Path) {
		return a.disk.Open(ctx, file)
	}
	root, key := splitBucket(file.Path)
	s, err := a.openStore(ctx, root, "")
	if err != nil {
		return nil, err
	}
	file.Path = key
	return s.Open(ctx, file)
}

func (a *anywhere) Close() (err error) {
	for _, s := range a.stores {
		err = errors.Join(err, s.Close())
	}
	return err
}
