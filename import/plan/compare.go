package plan

import (
	"path"
	"slices"

	"landfall/import/source"
	"landfall/record"
)

// difference sorts every known and listed file by what became of it.
type difference struct {
	same     []record.File // known content, with its present stamp
	added    []record.File
	changed  []change
	gone     []record.File // their content is nowhere in the listing, though their path may be
	renamed  []record.File // their path has gone, and their content is at another
	returned []record.File // retained before now, and their content is to be read again
	held     []record.File // retained before now, and still not there
	result   *record.File
}

// A change is other content at a known path.
type change struct {
	was, now record.File
	survives bool // the old content is still listed: at another path, or as the start of the new
	resumes  bool // the file only grew, and its new records can be read alone
}

// An arrival is a listed file whose content is new at its path.
type arrival struct {
	record.File
	replaces int // the position among the known files of the one that had its path, or -1
	origin   int // that of the one whose content it has or starts with, or -1
}

func compare(in Input) difference {
	type content struct{ path, digest string }
	known := in.Table.Files
	standing, retained := make(map[string]int, len(known)), map[content]int{}
	for i, f := range known {
		if f.State == record.Standing {
			standing[f.Path] = i
		} else if f.State == record.Gone && f.Digest != "" && !f.Outdated {
			retained[content{f.Path, f.Digest}] = i
		}
	}

	d := difference{same: make([]record.File, 0, len(in.Source.Listing))}
	m := matcher{in: in, fates: make([]fate, len(known))}
	for _, now := range in.Source.Listing {
		at, found := standing[now.Path]
		if !found {
			at, found = retained[content{now.Path, now.Digest}]
		}
		if !found {
			m.arrivals = append(m.arrivals, arrival{now, -1, -1})
		} else if was := known[at]; source.SameStamp(was.Stamp, now.Stamp) || now.Digest != "" && now.Digest == was.Digest {
			was.Size, was.Stamp, was.Modified, was.State = now.Size, now.Stamp, now.Modified, record.Standing
			d.same, m.fates[at].same, m.fates[at].heldBack = append(d.same, was), true, in.Source.HeldBack[now.Path]
		} else {
			m.arrivals, m.fates[at].replaced = append(m.arrivals, arrival{now, at, -1}), true
		}
	}
	m.findOrigins(d.same)
	for i, f := range known {
		if fate := &m.fates[i]; fate.heldBack && fate.survives { // It has moved, and what is not ready is another file.
			fate.same, d.same = false, slices.DeleteFunc(d.same, func(same record.File) bool { return same.ID == f.ID })
		}
	}
	d.sort(m)
	return d
}

// A matcher follows the content of known files to where it is now.
type matcher struct {
	in       Input
	fates    []fate // beside the known files
	arrivals []arrival
}

type fate struct {
	same     bool // it is listed as it was
	heldBack bool // but only because what is at its path is not ready
	replaced bool // its path has other content
	survives bool // its content is at another path, or starts a longer file
}

// findOrigins pairs arrivals with known files, one to one: first those of equal
// content, then those that grew in place, then those that grew and moved.
func (m *matcher) findOrigins(same []record.File) {
	known, retains := m.in.Table.Files, m.in.Recipe.RetainFiles
	missing := map[string][]int{} // by digest, with the files that stood until now first
	for _, state := range []record.FileState{record.Standing, record.Gone} {
		for i, f := range known {
			if (!m.fates[i].same || m.fates[i].heldBack) && f.State == state && f.Digest != "" {
				missing[f.Digest] = append(missing[f.Digest], i)
			}
		}
	}
	pair := func(digests func(arrival) []string, allowed func(a arrival, origin int) bool) {
		for i := range m.arrivals {
			a := &m.arrivals[i]
			for _, digest := range digests(*a) {
				for _, origin := range missing[digest] {
					if a.origin < 0 && !m.fates[origin].survives && allowed(*a, origin) {
						a.origin, m.fates[origin].survives = origin, true
					}
				}
			}
		}
	}
	prefixes := func(a arrival) []string { return m.in.Source.Prefixes[a.Path] }
	// If the recipe reads the path, equal content in another place gives other rows.
	mayMove := func(a arrival, origin int) bool {
		return retains && (!m.in.Recipe.ReadsPath || m.isRenaming(known[origin].Path, a.Path))
	}
	pair(func(a arrival) []string { return []string{a.Digest} }, mayMove)
	pair(prefixes, func(a arrival, origin int) bool { return origin == a.replaces })
	// Each night's export may start with the last one's. Only a log's path is taken over by another file.
	pair(prefixes, func(a arrival, origin int) bool {
		return mayMove(a, origin) && known[origin].Rows > 0 && (m.in.Recipe.AppendOnly || m.fates[origin].replaced || m.fates[origin].heldBack)
	})
	if !retains || len(missing) == 0 {
		return
	}
	// An import that came while a file was being compressed, or a log copied, has landed both.
	for _, twin := range same {
		for _, i := range missing[twin.Digest] {
			if known[i].State == record.Standing && !m.fates[i].heldBack && m.isRenaming(known[i].Path, twin.Path) {
				m.fates[i].survives = true
			}
		}
	}
}

// isRenaming reports whether two paths differ as compression, or a log's rotation, makes them.
func (m *matcher) isRenaming(from, to string) bool {
	return source.Unpacked(from) == source.Unpacked(to) || m.in.Recipe.AppendOnly && path.Dir(from) == path.Dir(to)
}

func (d *difference) sort(m matcher) {
	known, r := m.in.Table.Files, m.in.Recipe
	for _, a := range m.arrivals {
		switch at := a.replaces; {
		case at < 0:
			d.added = append(d.added, a.File)
		case !m.fates[at].survives && r.RetainFiles && (r.AppendOnly || a.origin >= 0):
			// Another file has taken the path, and is no correction of the one that had it.
			d.added, d.gone = append(d.added, a.File), append(d.gone, known[at])
		default:
			resumes := a.origin == at && m.in.Source.Resumable[a.Path]
			d.changed = append(d.changed, change{was: known[at], now: a.File, survives: m.fates[at].survives, resumes: resumes})
		}
	}
	for i, f := range known {
		switch fate := m.fates[i]; {
		case fate.same || fate.replaced:
		case f.State != record.Standing && fate.survives:
			d.returned = append(d.returned, f)
		case f.State != record.Standing:
			d.held = append(d.held, f)
		case f.Path == "":
			d.result = &known[i]
		case fate.survives:
			d.renamed = append(d.renamed, f)
		default:
			d.gone = append(d.gone, f)
		}
	}
}

// addsRows reports whether there is anything new to read.
func (d *difference) addsRows() bool { return len(d.added)+len(d.changed) > 0 }

// endsRows reports whether some file may lose rows to the change itself. Of a
// retained file only the landed rows stay, so a winner that broke UNIQUE is lost too.
func (d *difference) endsRows(in Input) bool {
	return len(d.renamed)+len(d.returned) > 0 || slices.ContainsFunc(d.changed, func(c change) bool { return !c.resumes }) ||
		slices.ContainsFunc(d.gone, func(f record.File) bool { return !in.Recipe.RetainFiles || in.Recipe.Keyed && f.NonUnique })
}

// addsLast reports whether all that is new comes after every file that has rows.
func (d *difference) addsLast() bool {
	var first []string
	if len(d.added) > 0 {
		first = append(first, d.added[0].Path)
	}
	if len(d.changed) > 0 {
		first = append(first, d.changed[0].now.Path)
	}
	if first == nil {
		return true
	}
	landed := slices.Concat(d.same[max(len(d.same)-1, 0):], d.held, d.gone)
	for _, c := range d.changed {
		landed = append(landed, c.was)
	}
	earliest := slices.MinFunc(first, source.Compare)
	return !slices.ContainsFunc(landed, func(f record.File) bool { return source.Compare(f.Path, earliest) > 0 })
}
