package main

import "fmt"

func benchUpkeep(b *bench) {
	b.appends(max(b.scaled(2000), 40))
	b.merges(max(b.scaled(100), 5))
}

func (b *bench) appends(n int) {
	const around = 7 // an import's time is the median of those this near it
	files := n + 2*around + 1
	s := b.lineitem(500 * files)
	parts := b.parts(s, files)
	emptyDir(sourceDir)
	link(part(parts, 0), flat(0))
	load := s.typedRecipe(sourceDir+"/*.csv", "")
	times := []timing{b.firstLoad(workspace, load).measure(0)}
	for i := 1; i < files; i++ {
		link(part(parts, i), flat(i))
		times = append(times, process{command: b.landfall(workspace, "IMPORT t")}.measure(0))
	}
	expect("the mode", b.lastMode(), "append")
	name := fmt.Sprintf("After %d appends", n)
	b.cost(name+", the next", typical(times[n:]), "the tenth", typical(times[10-around:10+around+1]), 1.5)
	b.besideFresh(name, s, load)
}

func (b *bench) merges(n int) {
	s := b.lineitem(b.scaled(rowsIn250MB))
	b.begin(keyedChanges, s, workspace).measure(0)
	for round := range n {
		b.step(keyedChanges, s).measure(round)
	}
	expect("the mode", b.lastMode(), "merge")
	b.besideFresh(fmt.Sprintf("After %d merges of 1%%", n), s, s.typedRecipe(sourceDir+"/*.csv", lineitemKey))
}

// besideFresh compares the worn table with one landed afresh by a recipe.
func (b *bench) besideFresh(name string, s shape, recipe string) {
	const scan = `SELECT l_returnflag, l_linestatus, count(*), sum(l_quantity), sum(l_extendedprice * (1 - l_discount)),
		max(l_shipdate), sum(strlen(l_comment)) FROM t GROUP BY ALL`
	b.firstLoad(baseline, recipe).measure(0)
	b.expectSameAsBaseline(s.columns)
	times := b.sprint(process{command: b.landfall(workspace, scan)}, process{command: b.landfall(baseline, scan)})
	b.cost(name+", a scan", times[0], "fresh", times[1], 1.5)
	for _, w := range []string{workspace, baseline} {
		output(b.landfall(w, "VACUUM")...)
	}
	b.size(name+" and VACUUM: size", sizeOf(workspace+"/lake"), "fresh", sizeOf(baseline+"/lake"), 1.2)
}
