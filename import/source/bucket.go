package source

import (
	"context"
	"strings"

	"golang.org/x/sync/semaphore"

	"landfall/lake/bucket"
)

// store is the Files of an object store.
type store struct {
	bucket *bucket.Bucket
	spare  *semaphore.Weighted // chunks that its open objects may read ahead, between them
}

func openStore(ctx context.Context, location string) (*store, error) {
	b, err := bucket.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	return &store{bucket: b, spare: semaphore.NewWeighted(spareChunks)}, nil
}

func (s *store) List(ctx context.Context, globs []string) ([]File, error) {
	var files []File
	for _, glob := range globs {
		if err := confine(glob); err != nil {
			return nil, err
		}
		p, err := parseGlob(glob)
		if err != nil {
			return nil, err
		}
		prefix, deep := p.keyPrefix()
		objects, err := s.bucket.Objects(ctx, prefix, deep)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			if p.matchKey(o.Key) {
				files = append(files, File{Path: o.Key, Size: o.Size, Modified: o.Modified, Stamp: o.Digest + " " + o.Version})
			}
		}
	}
	return inSourceOrder(files), nil
}

// keyPrefix returns what every matching key starts with, and whether a slash may follow.
func (p pattern) keyPrefix() (prefix string, deep bool) {
	for len(p) > 1 && p[0].exact {
		prefix, p = prefix+p[0].text+"/", p[1:]
	}
	start := p[0].text
	if end := strings.IndexAny(start, wildcards+`\`); end >= 0 && !p[0].exact {
		start = start[:end]
	}
	if p[0].folded != "" {
		start, _, _ = strings.Cut(start, ".")
	}
	return prefix + start, len(p) > 1
}

func (p pattern) matchKey(key string) bool {
	ps := patterns{}.with(p)
	for {
		name, rest, isDir := strings.Cut(key, "/")
		if !isDir {
			return ps.matchFile(name)
		}
		ps, key = ps.enter(name), rest
	}
}

func (s *store) Open(ctx context.Context, file File) (Handle, error) {
	digest, version, _ := strings.Cut(file.Stamp, " ")
	ctx, cancel := context.WithCancel(ctx)
	listed := bucket.Object{Key: file.Path, Size: file.Size, Version: version, Digest: digest}
	return &object{store: s, listed: listed, ctx: ctx, cancel: cancel}, nil
}

func (s *store) Close() error { return s.bucket.Close() }
