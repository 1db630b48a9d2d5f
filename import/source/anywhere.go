package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
)

// Anywhere returns the files that a plain query may read: its globs are
// relative to the current directory, absolute, or URLs. It uses the options Workspace and TempDir.
func Anywhere(o Options) Files {
	disk := &Location{options: o, backend: &directory{tree: wholeDisk{}, workspace: o.Workspace}, unconfined: true}
	return &anywhere{tempDir: o.TempDir, roots: map[string]root{"": {Location: disk}}}
}

type anywhere struct {
	tempDir func() string
	mutex   sync.Mutex
	roots   map[string]root // by scheme://host/, or "" for the disk
}

type root struct {
	*Location
	parameters string
}

func (a *anywhere) Search(ctx context.Context, s Search) (all Listing, err error) {
	byRoot := map[string][]string{}
	for _, glob := range s.Globs {
		glob, parameters := cutQuery(glob)
		// A web server's parameters tell its files apart. A secret one is kept out of their paths.
		if !IsRemote(glob) || IsHTTP(glob) && len(secretsIn(parameters)) == 0 {
			glob, parameters = glob+parameters, ""
		}
		name, glob := splitRoot(glob)
		if _, err := a.open(ctx, name, parameters); err != nil {
			return all, err
		}
		byRoot[name] = append(byRoot[name], glob)
	}
	for name, globs := range byRoot {
		l, err := a.open(ctx, name, "")
		if err != nil {
			return all, err
		}
		found, err := l.Search(ctx, Search{Globs: globs, Latest: s.Latest})
		if err != nil {
			return all, err
		}
		for _, f := range found.Files {
			f.Path = name + f.Path
			all.Files = append(all.Files, f)
		}
		for _, g := range found.Unmatched {
			g.Text = name + g.Text
			all.Unmatched = append(all.Unmatched, g)
		}
		all.Dangling, all.PassedOver = append(all.Dangling, found.Dangling...), cmp.Or(all.PassedOver, found.PassedOver)
	}
	if all.Files = InOrder(all.Files); s.Latest {
		all.Files = all.Files[max(0, len(all.Files)-1):]
	}
	return all, nil
}

func splitRoot(url string) (root, path string) {
	scheme, rest, isURL := strings.Cut(url, "://")
	if !isURL {
		return "", url
	}
	host, path, _ := strings.Cut(rest, "/")
	return scheme + "://" + host + "/", path
}

func (a *anywhere) open(ctx context.Context, name, parameters string) (*Location, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if known, ok := a.roots[name]; ok {
		if parameters != "" && parameters != known.parameters {
			return nil, fmt.Errorf("%s is named with two sets of parameters: give the same each time", name)
		}
		return known.Location, nil
	}
	location := name + parameters
	if IsSFTP(location) {
		return nil, errors.New("a plain query cannot read sftp://; declare a source for it, and use PROBE")
	}
	l, err := OpenLocation(ctx, Options{Location: location, TempDir: a.tempDir})
	if err == nil {
		l.unconfined, a.roots[name] = true, root{l, parameters}
	}
	return l, err
}

func (a *anywhere) Open(ctx context.Context, file File) (*Handle, error) {
	name, path := splitRoot(file.Path)
	l, err := a.open(ctx, name, "")
	if err != nil {
		return nil, err
	}
	file.Path = path
	return l.Open(ctx, file)
}

func (a *anywhere) Close() (err error) {
	for _, r := range a.roots {
		err = errors.Join(err, r.Close())
	}
	return err
}
