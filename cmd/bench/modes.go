package main

import "fmt"

func benchModes(b *bench) {
	header := []string{"Source", "Mode"}
	var rows [][]string
	for size, count := range []int{100_000, 1_000_000, 10_000_000} {
		header = append(header, fmt.Sprint(b.scaled(count), " rows"))
		for i, row := range b.modes(b.lineitem(b.scaled(count))) {
			if size == 0 {
				rows = append(rows, row[:2])
			}
			rows[i] = append(rows[i], row[2])
		}
	}
	b.printTable(header, rows)
}

// modes returns the name, mode and time of each kind of import of a shape.
func (b *bench) modes(s shape) (rows [][]string) {
	add := func(name string, times []timing) {
		rows = append(rows, []string{name, "`" + b.lastMode() + "`", duration(times[0].wall)})
	}
	refresh := func(h history) {
		add(h.name, b.race(b.step(h, s)))
		output(b.landfall(workspace, "VERIFY t")...)
	}
	add("A first load of 100 files", b.race(b.begin(growingDrop, s, workspace)))
	add("No change", b.race(process{command: b.landfall(workspace, "IMPORT t")}))
	refresh(growingDrop)
	for _, h := range []history{movedPart, rewrittenFile} {
		b.begin(h, s, workspace).measure(0)
		refresh(h)
	}
	add("A first load of 100 files, with a key", b.race(b.begin(keyedChanges, s, workspace)))
	refresh(keyedChanges)
	return rows
}
