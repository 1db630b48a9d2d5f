package lake

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path"
	"strings"

	"landfall/lake/column"
	"landfall/lake/parquet"
	"landfall/lake/storage"
)

// ExternalWrite is a directory in which another engine writes a draft's files. Its
// name has this workspace's checksum, so whatever is there and is not committed gets
// deleted: with the draft, or by garbage collection if it arrives later.
type ExternalWrite struct {
	URL     string         // as Hadoop's file systems spell it
	Columns []column.Field // with the ids that the files must give them

	draft *Draft
	dir   string
}

// ExternalWrite names a directory, which does not exist yet. The draft must not have
// line numbers, and takes only one.
func (d *Draft) ExternalWrite(ctx context.Context) (*ExternalWrite, error) {
	out := d.output()
	name, err := out.newName(ctx, "job")
	if err != nil {
		return nil, err
	}
	out.pathsMu.Lock()
	defer out.pathsMu.Unlock()
	out.awaited = name + "/"
	return &ExternalWrite{URL: d.lease.lake.place.hadoopURL() + name, Columns: out.fields, draft: d, dir: out.awaited}, nil
}

func (p place) hadoopURL() string {
	switch scheme, rest, _ := strings.Cut(p.dataPath, "://"); {
	case !p.remote():
		return "file:" + p.dataPath
	case scheme == "s3":
		return "s3a://" + rest
	case scheme == "az":
		_, query, _ := strings.Cut(p.location, "?")
		parameters, _ := url.ParseQuery(query) // the bucket was opened with them
		account := cmp.Or(parameters.Get("storage_account"), os.Getenv("AZURE_STORAGE_ACCOUNT"))
		container, prefix, _ := strings.Cut(rest, "/")
		return fmt.Sprintf("abfss://%s@%s.dfs.core.windows.net/%s", container, account, prefix)
	default:
		return p.dataPath
	}
}

// AddFiles adds the directory's parquet files to the draft, as rows of one source,
// and returns their totals. It reads only their footers.
func (w *ExternalWrite) AddFiles(ctx context.Context, source int64) (total parquet.Summary, err error) {
	out := w.draft.output()
	entries, err := out.takeExternalFiles(ctx)
	if err != nil {
		return total, err
	}
	readers := map[*DataFile]storage.Entry{}
	var files []*DataFile
	for _, entry := range entries {
		if dir, name := path.Split(entry.Path); dir == w.dir && strings.HasSuffix(name, fileSuffix) && !strings.HasPrefix(name, ".") {
			f := &DataFile{File: entry.File, New: true}
			files, readers[f] = append(files, f), entry
		}
	}
	err = each(ctx, files, func(ctx context.Context, f *DataFile) (err error) {
		readAt := func(p []byte, offset int64) error { return readers[f].ReadAt(ctx, p, offset) }
		if f.summary, err = parquet.Summarize(f.Size, readAt, w.Columns); err != nil {
			return fmt.Errorf("cannot add the file %s: %w", path.Base(f.Path), err)
		}
		f.Spans = appendSpan(nil, source, f.summary.Rows)
		return w.sync(ctx, f.Path)
	})
	if err == nil && len(files) > 0 {
		err = w.sync(ctx, w.dir)
	}
	if err != nil {
		return total, err
	}
	w.draft.mu.Lock()
	defer w.draft.mu.Unlock()
	w.draft.table.Files, w.draft.external = append(w.draft.table.Files, files...), true
	return summarize(column.Leaves(w.Columns), files), nil
}

// sync makes a path durable, which an object in a bucket already is.
func (w *ExternalWrite) sync(ctx context.Context, path string) error {
	if l := w.draft.lease.lake; !l.place.remote() {
		return l.store.Sync(ctx, path)
	}
	return nil
}

func summarize(leaves []column.Field, files []*DataFile) parquet.Summary {
	total := parquet.Summary{Leaves: make([]parquet.Stats, len(leaves))}
	for _, f := range files {
		total.Rows, total.Size = total.Rows+f.Rows(), total.Size+f.Size
		for i, leaf := range leaves {
			total.Leaves[i] = parquet.Widen(leaf.Type, total.Leaves[i], f.summary.Leaves[i])
		}
	}
	return total
}

// takeExternalFiles lists the awaited directory, if any, and counts all that is there
// among the output's own files.
func (o *output) takeExternalFiles(ctx context.Context) ([]storage.Entry, error) {
	o.pathsMu.Lock()
	defer o.pathsMu.Unlock()
	if o.awaited == "" {
		return nil, nil
	}
	entries, err := o.lease.lake.store.Browse(ctx, o.awaited)
	if err != nil {
		return nil, err
	}
	o.awaited = ""
	for _, entry := range entries {
		o.paths = append(o.paths, entry.Path)
	}
	return entries, nil
}
