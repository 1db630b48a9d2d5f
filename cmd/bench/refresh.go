package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
)

const sourceDir = scratchDir + "/source"

// history is a way in which a source of lineitem moves on.
type history struct {
	name    string
	files   int
	place   func(i int) string // the path of a file
	options string
	mode    string // that a refresh takes
	change  func(b *bench, h history, s shape, round int)
}

func flat(i int) string { return part(sourceDir, i) }

func partitioned(i int) string { return fmt.Sprintf("%s/batch=%d/data.csv", sourceDir, i) }

var (
	growingDrop   = history{"A drop that grows by 1%", 100, flat, "", "append", addChanges}
	movedPart     = history{"One partition of 100 rewritten", 100, partitioned, "", "partition", rewriteFile}
	keyedChanges  = history{"Changes to 1% of keys", 100, flat, lineitemKey, "merge", addChanges}
	rewrittenFile = history{"One file rewritten whole", 1, flat, "", "partition", rewriteFile}
)

func addChanges(b *bench, h history, s shape, round int) {
	link(b.csv(changes(s, round)), h.place(h.files+round))
}

// rewriteFile replaces a file by one without its first row.
func rewriteFile(_ *bench, h history, _ shape, round int) {
	path := h.place(round * 37 % h.files)
	lines, header, done := openLines(path)
	defer done()
	lines.Scan()
	check(os.Remove(path)) // it may be a link to generated data
	writeLines(path, header, lines, math.MaxInt)
	syncFile(path)
}

// begin lays a source out, and returns the process that lands it in a workspace.
func (b *bench) begin(h history, s shape, workspace string) process {
	emptyDir(sourceDir)
	if h.files == 1 {
		link(b.csv(s), h.place(0))
	} else {
		parts := b.parts(s, h.files)
		for i := range h.files {
			link(part(parts, i), h.place(i))
		}
	}
	age()
	return b.firstLoad(workspace, s.typedRecipe(sourceDir+"/**/*.csv", h.options))
}

// step returns the process that imports one more round of a history.
func (b *bench) step(h history, s shape) process {
	return process{command: b.landfall(workspace, "IMPORT t"), before: func(round int) {
		h.change(b, h, s, round)
		age()
	}}
}

// expectRefreshed checks that the table is up to date, and by which mode.
func (b *bench) expectRefreshed(mode string) {
	expect("the mode", b.lastMode(), mode)
	output(b.landfall(workspace, "VERIFY t")...)
}

func benchRefresh(b *bench) {
	s := b.lineitem(b.scaled(lineitemRows))
	first := b.race(b.begin(keyedChanges, s, workspace), b.begin(growingDrop, s, baseline))
	b.expectSameAsBaseline(s.columns)
	for _, c := range []struct {
		history
		least float64
	}{{growingDrop, 15}, {movedPart, 10}, {keyedChanges, 5}} {
		b.begin(c.history, s, workspace).measure(0)
		took := b.race(b.step(c.history, s))[0]
		b.expectRefreshed(c.mode)
		b.speed(c.name+" (`"+c.mode+"`)", took, "full load", first[1], c.least)
	}
	b.cost("A first load with a key", first[0], "without", first[1], 1.6)
	b.manyFiles(b.scaled(10_000))
}

// manyFiles times an import that finds one new file among many.
func (b *bench) manyFiles(files int) {
	find := process{command: []string{"find", sourceDir, "-type", "f", "-printf", `%p %s %T@\n`}}
	h := history{files: files, place: flat, mode: "append"}
	s, added := orders(100*files), b.csv(orders(100))
	h.change = func(_ *bench, _ history, _ shape, round int) {
		check(os.WriteFile(flat(files+round), must(os.ReadFile(added)), 0o644))
	}
	b.begin(h, s, workspace).measure(0)
	if exec.Command(find.command[0], find.command[1:]...).Run() != nil {
		log.Print("skipping the import among many files: this find has no -printf")
		return
	}
	times := b.sprint(b.step(h, s), find, b.firstLoad(baseline, s.typedRecipe(added, "")))
	b.expectRefreshed(h.mode)
	allowed := timing{wall: 3*times[1].wall + times[2].wall}
	b.cost(fmt.Sprintf("One new file among %d", files), times[0], fmt.Sprintf("3 × find (%s) + its own load (%s) =", duration(times[1].wall), duration(times[2].wall)), allowed, 1)
}
