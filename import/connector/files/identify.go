package files

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"landfall/import/pipeline"
	"landfall/import/plan"
	"landfall/import/recipe"
	"landfall/import/scan"
	"landfall/import/source"
	"landfall/lake/parallel"
	"landfall/record"
)

// identify adds to the planner's listing what only their content can say of the
// files that are new or touched: which known files they equal, or start with.
func (q *query) identify(ctx context.Context, job pipeline.Job, in plan.Input, listed []source.File, standing map[string]*record.File) (plan.Source, error) {
	var doubtful []int
	for i, f := range listed {
		if !isAsLanded(standing, f) {
			doubtful = append(doubtful, i)
		}
	}
	var missing missingFiles
	if in.Recipe.RetainFiles && len(doubtful) > 0 {
		missing = findMissing(in)
	}
	found := in.Source
	found.Prefixes, found.Resumable, q.resumes = map[string][]string{}, map[string]bool{}, map[string]*scan.Resume{}
	var mutex sync.Mutex
	workers, ctx := parallel.WithContext(ctx)
	workers.SetLimit(job.Env.Budget.Threads)
	for _, i := range doubtful {
		f, was := listed[i], standing[listed[i].Path]
		if was == nil && missing.none() {
			continue
		}
		workers.Go(func() (err error) {
			if found.Listing[i].Digest, err = q.matchChecksum(ctx, f, was, missing); err != nil || found.Listing[i].Digest != "" {
				return err
			}
			mayResume := was != nil && mayResume(job, in, was, len(doubtful) == 1 && len(listed) == len(standing))
			known := missing.candidates(f, was, mayResume)
			if len(known.Equal)+len(known.Prefixes) == 0 {
				return nil
			}
			c, err := q.files.Compare(ctx, f, known, max(1, job.Env.Budget.Threads/len(doubtful)))
			found.Listing[i].Digest = c.Digest
			slices.SortFunc(c.Prefixes, func(a, b source.Prefix) int { return cmp.Compare(b.Size, a.Size) })
			var prefixes []string
			var resume *scan.Resume
			for _, p := range c.Prefixes {
				if prefixes = append(prefixes, p.String()); mayResume && err == nil && resume == nil && p.String() == was.Digest {
					request := q.request(job, 0, nil)
					request.Known = job.Previous.State.Layouts[0]
					resume = scan.PlanResume(ctx, request, scan.Growth{File: f, Digest: c.Digest, Known: p, LastLine: was.LastLine})
				}
			}
			mutex.Lock()
			defer mutex.Unlock()
			found.Prefixes[f.Path], found.Resumable[f.Path], q.resumes[f.Path] = prefixes, resume != nil, resume
			return err
		})
	}
	return found, workers.Wait()
}

// mayResume reports whether the rows of a file that grew can stay while the new ones are added.
// With a key they cannot, since a new row may tie with one that the table no longer has.
// Under UNIQUE it must be the only change, or another file might take a value from one of its rows.
func mayResume(job pipeline.Job, in plan.Input, was *record.File, onlyChange bool) bool {
	if was.NonUnique && job.Recipe.OnError == recipe.Warn { // A file's UNIQUE warnings are listed all at once.
		return false
	}
	return (onlyChange || !job.Recipe.ComparesRows()) &&
		in.Recipe.NotRowWise == "" && job.Recipe.Key == nil && !in.MustReplace() && (was.LastLine > 0 || was.Rows == 0)
}

// missingFiles is the retained content that is not where it was, and so may turn up elsewhere.
type missingFiles struct {
	known     source.Known
	checksums map[string]bool // those known only by a checksum of their stored bytes
	sizes     map[int64]bool  // of these
	stood     map[string]bool // the paths of those of them that stood until now
}

func (m missingFiles) none() bool { return len(m.known.Equal)+len(m.checksums) == 0 }

func findMissing(in plan.Input) missingFiles {
	m := missingFiles{known: source.Known{Equal: source.Heads{}}, checksums: map[string]bool{}, sizes: map[int64]bool{}, stood: map[string]bool{}}
	stamps := make(map[string]string, len(in.Source.Listing))
	for _, f := range in.Source.Listing {
		stamps[f.Path] = f.Stamp
	}
	for _, f := range in.Table.Files {
		stamp, listed := stamps[f.Path]
		stood := f.State == record.Standing
		if f.Digest == "" || stood && source.SameStamp(f.Stamp, stamp) && !in.Source.HeldBack[f.Path] {
			continue
		}
		digest, ofContent := source.ParseDigest(f.Digest)
		if !ofContent {
			m.checksums[f.Digest], m.sizes[f.Size], m.stood[f.Path] = true, true, m.stood[f.Path] || stood
			continue
		}
		if m.known.Equal.Add(digest); in.Recipe.AppendOnly || stood && listed {
			m.known.Prefixes = append(m.known.Prefixes, digest)
		}
	}
	return m
}

// candidates returns the contents to compare a file with. Was is the file that had its path, or nil.
func (m missingFiles) candidates(f source.File, was *record.File, mayResume bool) source.Known {
	if !m.none() || was == nil {
		return m.known
	}
	switch digest, ofContent := source.ParseDigest(was.Digest); {
	case ofContent && f.Size == was.Size:
		equal := source.Heads{}
		equal.Add(digest)
		return source.Known{Equal: equal}
	case ofContent && f.Size > was.Size && mayResume && (digest.Size == was.Size || digest.Size <= scan.MaxReparsed):
		return source.Known{Prefixes: []source.Digest{digest}}
	default:
		return source.Known{}
	}
}

// matchChecksum returns the checksum by which a file is known, or "" if it is not known by one.
func (q *query) matchChecksum(ctx context.Context, f source.File, was *record.File, missing missingFiles) (string, error) {
	own := false
	if was != nil && was.Size == f.Size {
		_, ofContent := source.ParseDigest(was.Digest)
		own = !ofContent
	}
	compressed := source.Unpacked(f.Path) != f.Path && missing.stood[source.Unpacked(f.Path)]
	if !own && !missing.sizes[f.Size] && !compressed {
		return "", nil
	}
	checksum, err := q.files.Checksum(ctx, f, compressed && !own)
	if own && checksum == was.Digest || missing.checksums[checksum] {
		return checksum, err
	}
	return "", err
}
