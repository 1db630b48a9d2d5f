package main

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestVerdicts(t *testing.T) {
	var out strings.Builder
	b := &bench{out: &out}
	fast, slow := timing{time.Second, 100 * megabyte}, timing{1990 * time.Millisecond, 257 * megabyte}
	b.speed("a", fast, "peer", slow, 2)
	b.speed("b", fast, "peer", slow, 1.5)
	b.cost("c", slow, "fresh", fast, 2)
	b.memory("d", slow, memoryLimit)
	b.printFigures()
	const want = `
| Figure | Landfall | Beside | Result | Target | Verdict |
|---|---|---|---|---|---|
| a: speed | 1.00 s, 100 MB | peer 1.99 s, 257 MB | 1.99x | ≥ 2x | **missed** |
| b: speed | 1.00 s, 100 MB | peer 1.99 s, 257 MB | 1.99x | ≥ 1.5x | met |
| c: time | 1.99 s, 257 MB | fresh 1.00 s, 100 MB | 1.99x | ≤ 2x | met |
| d: peak memory | 1.99 s, 257 MB |  | 257 MB | ≤ 256 MB | **missed** |
`
	if out.String() != want {
		t.Errorf("got %s\nwant %s", &out, want)
	}
}

func TestTypicalIsTheMedianTimeAndTheHighestPeak(t *testing.T) {
	runs := []timing{{90, 1}, {10, 7}, {20, 2}, {30, 3}}
	if odd, even := typical(runs[:3]), typical(runs); odd != (timing{20, 7}) || even != (timing{25, 7}) {
		t.Errorf("got %#v and %#v", odd, even)
	}
}

func TestProcessesTakeTurns(t *testing.T) {
	var order []int
	side := func(id int) process {
		return process{command: []string{"true"}, before: func(run int) { order = append(order, id+run) }}
	}
	(&bench{runs: 2}).race(side(10), side(20))
	if !slices.Equal(order, []int{10, 20, 11, 21}) {
		t.Errorf("ran in the order %v", order)
	}
}

func TestAFailedProcessEndsTheSuite(t *testing.T) {
	err := attempt(func() {
		process{command: []string{"sh", "-c", "printf 'no %s' rows >&2; exit 1"}}.measure(0)
		check(errors.New("went on"))
	})
	if err == nil || !strings.Contains(err.Error(), "no rows") {
		t.Errorf("got %v", err)
	}
}
