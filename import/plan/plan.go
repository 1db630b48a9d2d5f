// Package plan decides what an import reads and which rows it ends. It is a
// pure function of the recipe, what the record remembers and the listing:
//
//	for _, i := range plan.Doubtful(in) { in.Listing[i].Digest = hash(in.Listing[i]) }
//	p := plan.Make(in)
//
// Every mode is the same three lists (files to read, files to keep, files whose
// rows end), so a cheaper mode cannot drift from a replace by taking other code.
package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"landfall/import/source"
	"landfall/record"
)

// Mode names the economy of a plan.
type Mode string

// The modes, cheapest first.
const (
	Unchanged Mode = "unchanged"
	Append    Mode = "append"
	Partition Mode = "partition"
	Merge     Mode = "merge"
	Increment Mode = "increment"
	Replace   Mode = "replace"
)

// Anyone, in a file's BeatenBy, stands for more files than are worth listing.
const Anyone int64 = -1

// Recipe is what the planner needs to know of a declaration.
type Recipe struct {
	Whole     string // why a result row may depend on many source rows; "" when row-wise
	Database  bool
	Keyed     bool
	Cursor    bool
	ReadsPath bool // so a renamed file gives other rows
	HoldFiles bool // the rows of a gone file stay
	HoldKeys  bool // a key that leaves a rewritten file or result keeps its last row
}

// Input is everything that a plan depends on.
type Input struct {
	Recipe
	Afresh  string        // why no landed row can be trusted; "" when they can
	Known   []record.File // as the last import left them
	Listing []record.File // in source order, with a Digest where Doubtful asked for one
	NextID  int64         // the first file id that the table has never used
}

// Plan says how to make a table equal to its source. A file with no path stands
// for the recipe's whole result, when rows cannot be traced to real files.
type Plan struct {
	Mode               Mode
	Reason             string
	New, Changed, Gone int

	Read   []record.File // in source order; one that was landed before keeps its id
	Keep   []record.File // not read, with their next state
	End    []int64       // files whose rows and rejects end, those read again included
	NextID int64
}

// Make returns the cheapest plan that provably gives the table of a replace.
func Make(in Input) Plan {
	d := compare(in)
	p := Plan{New: len(d.added), Changed: len(d.changed), Gone: len(d.gone) + len(d.renamed), NextID: in.NextID}
	p.Mode, p.Reason = chooseMode(in, d, p.summary())

	again := needsReading(in, d, p.Mode)
	for _, f := range d.same {
		if again(f) {
			p.End = append(p.End, f.ID)
			p.Read = append(p.Read, unread(f, f.ID))
		} else {
			p.Keep = append(p.Keep, f)
		}
	}
	if n := len(p.Read); n > 0 && p.Mode != Replace {
		p.Reason += fmt.Sprintf("; %s read again, for rows that had lost to others", count(n, "file"))
	}
	for _, f := range d.added {
		p.readNew(f)
	}
	for _, c := range d.changed {
		if p.readNew(c.now); c.moved {
			p.End = append(p.End, c.was.ID)
		} else {
			p.rewrite(in, c.was)
		}
	}
	p.planResult(in, d.result)
	p.planDepartures(in, d)
	p.markOutdated(again)
	slices.SortFunc(p.Read, Order)
	return p
}

// Order is source order. Of files with one path, the one that stands is last. A
// result that stands comes after all files, since it is made of them.
func Order(a, b record.File) int {
	standsA, standsB := a.State == record.Standing, b.State == record.Standing
	return cmp.Or(trueLast(standsA && a.Path == "", standsB && b.Path == ""), source.Compare(a.Path, b.Path),
		trueLast(standsA, standsB), cmp.Compare(a.ID, b.ID))
}

func trueLast(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}

func chooseMode(in Input, d difference, summary string) (Mode, string) {
	switch {
	case in.Afresh != "":
		return Replace, in.Afresh
	case in.Database && in.Cursor:
		return Increment, "keys and cursors tell which rows differ"
	case in.Database:
		return Replace, "without a key and a cursor, a database cannot tell what changed"
	case summary == "":
		return Unchanged, "nothing that it reads has changed"
	case in.Whole != "":
		return Replace, summary + ", and the recipe needs its whole input: " + in.Whole
	case len(d.added) == 0 && !d.endsRows(in):
		return Unchanged, summary + ", whose rows are retained"
	case in.Keyed:
		return Merge, summary + ", merged by key"
	case !d.endsRows(in):
		return Append, summary
	default:
		return Partition, summary
	}
}

// needsReading returns a test for the unchanged files that must be read anyway,
// because a row of theirs that did not land may land now.
func needsReading(in Input, d difference, mode Mode) func(record.File) bool {
	if mode == Replace || mode == Unchanged {
		return func(record.File) bool { return mode == Replace }
	}
	ends := d.endsRows(in)
	// A retained winner may itself have lost since, to a file that now ends, and
	// it cannot be read again. So only a winner that stands unchanged is safe.
	stands := map[int64]bool{}
	if ends {
		for _, f := range d.same {
			stands[f.ID] = true
		}
	}
	mayYield := func(winner int64) bool { return ends && !stands[winner] }
	// Files added after all others cannot free a value, unless they take its key.
	freesValues := in.Keyed || ends || !d.addsLast()
	return func(f record.File) bool {
		return f.NonUnique && freesValues || slices.ContainsFunc(f.BeatenBy, mayYield)
	}
}

// markOutdated notes the gone files that must be read if they come back: those
// that this plan would read if it could, and those whose path another takes.
func (p *Plan) markOutdated(again func(record.File) bool) {
	taken := make(map[string]bool, len(p.Read))
	for _, f := range p.Read {
		taken[f.Path] = true
	}
	for i := range p.Keep {
		if f := &p.Keep[i]; f.State == record.Gone && (taken[f.Path] || again(*f)) {
			f.Outdated = true
		}
	}
}

func (p *Plan) readNew(f record.File) {
	p.Read = append(p.Read, unread(f, p.NextID))
	p.NextID++
}

func unread(f record.File, id int64) record.File {
	return record.File{ID: id, Path: f.Path, Size: f.Size, Modified: f.Modified, Stamp: f.Stamp, State: record.Standing}
}

// rewrite retires the old content of a path that is still there.
func (p *Plan) rewrite(in Input, was record.File) {
	if !in.HoldKeys || was.Path != "" && !in.HoldFiles {
		p.End = append(p.End, was.ID)
		return
	}
	p.Keep = append(p.Keep, record.File{ID: was.ID, Path: was.Path, Size: was.Size, Modified: was.Modified, State: record.Rewritten})
}

func (p *Plan) planResult(in Input, was *record.File) {
	switch {
	case was != nil && p.Mode == Unchanged:
		p.Keep = append(p.Keep, *was)
		return
	case was != nil && p.Mode == Increment:
		p.Read = append(p.Read, unread(*was, was.ID))
		return
	case was != nil:
		p.rewrite(in, *was)
	}
	if p.Mode != Unchanged && (in.Whole != "" || in.Database) {
		p.readNew(record.File{})
	}
}

func (p *Plan) planDepartures(in Input, d difference) {
	left := map[string]bool{}
	for _, f := range d.renamed {
		left[f.Path] = true
		p.End = append(p.End, f.ID)
	}
	for _, f := range d.gone {
		left[f.Path] = true
		if in.HoldFiles {
			f.State = record.Gone
			p.Keep = append(p.Keep, f)
		} else {
			p.End = append(p.End, f.ID)
		}
	}
	for _, f := range d.held {
		if left[f.Path] {
			f.State = record.Gone // whatever takes the path next is another file
		}
		p.Keep = append(p.Keep, f)
	}
}

func (p *Plan) summary() string {
	var parts []string
	for _, part := range []struct {
		n    int
		noun string
	}{{p.New, "new file"}, {p.Changed, "changed file"}, {p.Gone, "gone file"}} {
		if part.n > 0 {
			parts = append(parts, count(part.n, part.noun))
		}
	}
	return strings.Join(parts, ", ")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
