package files

import (
	"context"
	"path"
	"slices"

	"landfall/import/pipeline"
	"landfall/import/plan"
	"landfall/import/scan"
	"landfall/import/source"
	"landfall/record"
)

// Inspect lists each reader's files, and compares those that are new or touched
// with the files that the table knows.
func (q *query) Inspect(ctx context.Context, job pipeline.Job, in plan.Input) (plan.Source, error) {
	if len(q.calls) == 0 {
		return plan.Source{Tracking: plan.ByFile}, nil
	}
	if err := q.openSource(ctx, job); err != nil {
		return plan.Source{}, err
	}
	standing := make(map[string]*record.File, len(in.Table.Files))
	for i, f := range in.Table.Files {
		if f.State == record.Standing && f.Path != "" {
			standing[f.Path] = &in.Table.Files[i]
		}
	}
	if err := q.listOnceArrived(ctx, job, q.searches(in), standing); err != nil {
		return plan.Source{}, err
	}
	if err := q.guardListings(job); err != nil {
		return plan.Source{}, err
	}
	q.keepAsLanded(standing)
	listed := q.allFiles()
	in.Source = plan.Source{Tracking: plan.ByFile, Listing: make([]record.File, len(listed)), HeldBack: q.pending}
	for i, f := range listed {
		in.Source.Listing[i] = record.File{Path: f.Path, Size: f.Size, Modified: f.Modified, Stamp: f.Stamp}
	}
	return q.identify(ctx, job, in, listed, standing)
}

// searches returns what each reader looks for.
func (q *query) searches(in plan.Input) []source.Search {
	// The known files tell what these globs find only if these globs found them all, in this place.
	var known []source.File
	t := in.Table
	if !t.Redeclared && !t.SourceChanged && !t.OlderRelease && !t.FailedVerify && !slices.ContainsFunc(q.options, func(c scan.Call) bool { return c.Latest }) {
		known = make([]source.File, 0, len(t.Files))
		for _, f := range t.Files {
			if f.State == record.Standing {
				known = append(known, asListed(&f))
			}
		}
	}
	searches := make([]source.Search, len(q.options))
	for i, call := range q.options {
		searches[i] = source.Search{Globs: call.Globs, Latest: call.Latest, Known: known}
	}
	return searches
}

// isAsLanded reports whether a file's stamp shows that it has not changed since the last import.
func isAsLanded(standing map[string]*record.File, f source.File) bool {
	was := standing[f.Path]
	return was != nil && source.SameStamp(was.Stamp, f.Stamp)
}

func asListed(f *record.File) source.File {
	return source.File{Path: f.Path, Size: f.Size, Modified: f.Modified, Stamp: f.Stamp}
}

// keepAsLanded lists, as they were last landed, the known files that the source's
// ready or settle holds back. So are those that have gone from beside such a
// file, since a directory that is not ready may be half rewritten.
func (q *query) keepAsLanded(standing map[string]*record.File) {
	q.pending = map[string]bool{}
	for i := range q.listings {
		l := &q.listings[i]
		if len(l.Pending) == 0 {
			continue
		}
		readable := map[string]bool{}
		for _, f := range l.Files {
			readable[f.Path] = true
		}
		held := map[string]bool{} // files, archives and directories
		for _, f := range l.Pending {
			if isAsLanded(standing, f) {
				l.Files, readable[f.Path] = append(l.Files, f), true
			}
			held[f.Path] = true
		}
		for name, was := range standing {
			if !readable[name] && (isWithin(held, name) || slices.Contains(l.Unready, path.Dir(name))) && l.Matches(name) {
				l.Files, q.pending[name] = append(l.Files, asListed(was)), true
			}
		}
		if l.Files = source.InOrder(l.Files); q.options[i].Latest {
			l.Files = l.Files[max(0, len(l.Files)-1):]
		}
	}
}

// isWithin reports whether a file, or an archive that it is in, is among some paths.
func isWithin(paths map[string]bool, name string) bool {
	for name != "." && !paths[name] {
		name = path.Dir(name)
	}
	return paths[name]
}

// allFiles returns what the readers have listed, once each, in source order.
func (q *query) allFiles() []source.File {
	if len(q.listings) == 1 {
		return q.listings[0].Files
	}
	var files []source.File
	for _, l := range q.listings {
		files = append(files, l.Files...)
	}
	return source.InOrder(files)
}

// find returns a listed file.
func (q *query) find(name string) (file source.File, reader int) {
	for reader, l := range q.listings {
		if at, found := slices.BinarySearchFunc(l.Files, name, func(f source.File, name string) int { return source.Compare(f.Path, name) }); found {
			return l.Files[at], reader
		}
	}
	panic("a planned file was not listed: " + name)
}
