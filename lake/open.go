package lake

import (
	"context"
	"os"
)

// OpenFile is a data file, for a caller that decodes it without the engine. Its
// columns are the table's, and then the lines if that is Traced.
type OpenFile struct {
	*os.File
	spans  []Span
	ends   spanEnds
	hidden bitmap
}

// Open opens t's files until release is called. They stand beside t.Files, with
// nil for one of which s wants no row.
func (lease *Lease) Open(ctx context.Context, t *Table, s Selection) (files []*OpenFile, release func(), err error) {
	files = make([]*OpenFile, len(t.Files))
	var chosen []*DataFile
	for i, f := range t.Files {
		if hidden, wanted := s.hide(f); wanted {
			chosen, files[i] = append(chosen, f), &OpenFile{spans: f.Spans, ends: endsOf(f.Spans), hidden: hidden}
		}
	}
	local, releaseFiles, err := lease.lake.fetch(ctx, t, stored(chosen))
	if err != nil {
		return nil, nil, err
	}
	releases := releaser{releaseFiles}
	for i, open := range files {
		if open == nil {
			continue
		}
		if open.hidden, err = t.Files[i].readHidden(local, open.hidden); err == nil {
			open.File, err = os.Open(local[t.Files[i].Path])
		}
		if err != nil {
			releases.release()
			return nil, nil, err
		}
		releases = append(releases, func() { open.Close() })
	}
	return files, releases.release, nil
}

// Wanted reports whether a row is live, and among those selected.
func (f *OpenFile) Wanted(row int64) bool { return f.hidden[row/64]>>(row%64)&1 == 0 }

// Source returns the source of a row.
func (f *OpenFile) Source(row int64) int64 { return f.spans[f.ends.find(row)].Source }
