package publish

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"landfall/lake"
	"landfall/lake/storage"
)

// A folder is where one format's metadata for one table goes.
type folder struct {
	store storage.Store
	dir   string // within the store, ending in a slash
	table *lake.Table
	goal  goal
}

// read returns a file's content, or nil if there is no such file.
func (f *folder) read(ctx context.Context, name string) ([]byte, error) {
	content, err := f.store.Read(ctx, f.dir+name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

// commit writes the file that makes a snapshot exist, and never replaces one.
func (f *folder) commit(ctx context.Context, name string, content []byte) error {
	return f.store.Write(ctx, f.dir+name, content, false)
}

func (f *folder) put(ctx context.Context, name string, content []byte) error {
	return f.store.Write(ctx, f.dir+name, content, true)
}

// clear removes the metadata. Going by name, a Delta log loses its oldest
// commit first, so what is left never passes for an older table.
func (f *folder) clear(ctx context.Context) error {
	files, err := f.store.Browse(ctx, f.dir)
	if err != nil {
		return err
	}
	slices.SortFunc(files, func(a, b storage.Entry) int { return strings.Compare(a.Path, b.Path) })
	for _, file := range files {
		if err := f.store.Remove(ctx, file.Path); err != nil {
			return err
		}
	}
	return nil
}
