package main

import (
	"fmt"
	"strings"
	"time"
)

const megabyte = 1 << 20

// memoryLimit is the peak allowed to work that streams, on two threads.
const memoryLimit = 256 * megabyte

// target is a bound on a figure.
type target struct {
	bound  float64
	isMost bool
}

func atLeast(bound float64) target { return target{bound: bound} }

func atMost(bound float64) target { return target{bound: bound, isMost: true} }

// figure records a value, and what it was worked out from.
func (b *bench) figure(name, ours, theirs string, value float64, unit string, t target) {
	sign, verdict := "≥", "met"
	if t.isMost {
		sign = "≤"
	}
	if t.isMost && value > t.bound || !t.isMost && value < t.bound {
		verdict = "**missed**"
	}
	digits := 0
	if unit == "x" {
		digits = 2
	}
	b.figures = append(b.figures, []string{name, ours, theirs, fmt.Sprintf("%.*f%s", digits, value, unit), fmt.Sprintf("%s %g%s", sign, t.bound, unit), verdict})
}

// speed records how many times as fast as a rival we are.
func (b *bench) speed(name string, ours timing, rival string, theirs timing, least float64) {
	b.figure(name+": speed", ours.String(), rival+" "+theirs.String(), theirs.wall.Seconds()/ours.wall.Seconds(), "x", atLeast(least))
}

// cost records how many times as long as a baseline we take.
func (b *bench) cost(name string, ours timing, baseline string, theirs timing, most float64) {
	b.figure(name+": time", ours.String(), baseline+" "+theirs.String(), ours.wall.Seconds()/theirs.wall.Seconds(), "x", atMost(most))
}

// size records how many times as many bytes as a baseline we take.
func (b *bench) size(name string, ours int64, baseline string, theirs int64, most float64) {
	b.figure(name, megabytes(ours), baseline+" "+megabytes(theirs), float64(ours)/float64(theirs), "x", atMost(most))
}

// memory records a peak.
func (b *bench) memory(name string, ours timing, most int64) {
	b.figure(name+": peak memory", ours.String(), "", float64(ours.peak)/megabyte, " MB", atMost(float64(most/megabyte)))
}

func (t timing) String() string {
	if t.peak == 0 {
		return duration(t.wall)
	}
	return fmt.Sprintf("%s, %d MB", duration(t.wall), t.peak/megabyte)
}

func duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/megabyte) }

// printFigures prints the figures recorded since it was last called.
func (b *bench) printFigures() {
	if len(b.figures) > 0 {
		b.printTable([]string{"Figure", "Landfall", "Beside", "Result", "Target", "Verdict"}, b.figures)
	}
	b.figures = nil
}

func (b *bench) printTable(header []string, rows [][]string) {
	fmt.Fprintf(b.out, "\n| %s |\n|%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, row := range rows {
		fmt.Fprintf(b.out, "| %s |\n", strings.Join(row, " | "))
	}
}
