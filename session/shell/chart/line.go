package chart

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/import/plural"
	"landfall/session/output"
)

// A canvas is rows of braille characters, each two dots wide and four high.
type canvas [][]rune

const noDots = '⠀'

var dots = [4][2]rune{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}

func (c canvas) join(x0, y0, x1, y1 int) {
	steps := max(x1-x0, y1-y0, y0-y1, 1)
	for step := range steps + 1 {
		x, y := x0+(x1-x0)*step/steps, y0+(y1-y0)*step/steps
		c[y/4][x/2] |= dots[y%4][x%2]
	}
}

// A placed point has a position along the axis.
type placed struct {
	point
	x float64
}

// place orders the points that can be drawn: by time, or else as they came.
func place(points []point, overTime bool) []placed {
	var all []placed
	for i, p := range points {
		x, ok := float64(i), true
		if overTime {
			x, ok = seconds(p.label)
		}
		if ok && p.isKnown() {
			all = append(all, placed{p, x})
		}
	}
	slices.SortStableFunc(all, func(a, b placed) int { return cmp.Compare(a.x, b.x) })
	return all
}

func seconds(text string) (float64, bool) {
	for _, layout := range []string{time.DateOnly, time.DateTime, time.DateTime + "-07", time.DateTime + "-07:00"} {
		if t, err := time.Parse(layout, text); err == nil {
			return float64(t.UnixMicro()) / 1e6, true
		}
	}
	return 0, false
}

func line(points []point, overTime bool, screen output.Screen, palette output.Palette) (string, error) {
	all := place(points, overTime)
	if len(all) == 0 {
		return "", errors.New("no row has both a time and a value: use .chart bar")
	}
	byValue := func(a, b placed) int { return cmp.Compare(a.value, b.value) }
	low, high := slices.MinFunc(all, byValue), slices.MaxFunc(all, byValue)
	first, last := all[0], all[len(all)-1]
	margin := max(len(low.text), len(high.text))
	width, height := max(screen.Width-margin-3, 2), min(max(screen.Height-8, 4), 16)

	plot := make(canvas, height)
	for i := range plot {
		plot[i] = slices.Repeat([]rune{noDots}, width)
	}
	position := func(p placed) (x, y int) {
		return scale(p.x, first.x, last.x, 2*width-1), 4*height - 1 - scale(p.value, low.value, high.value, 4*height-1)
	}
	x0, y0 := position(first)
	for _, p := range all {
		x, y := position(p)
		plot.join(x0, y0, x, y)
		x0, y0 = x, y
	}

	var out strings.Builder
	for i, row := range plot {
		mark, axis := "", "│"
		if i == height-1 {
			mark, axis = low.text, "┤"
		} else if i == 0 && high.value > low.value {
			mark, axis = high.text, "┤"
		}
		drawn := strings.TrimRight(strings.ReplaceAll(string(row), string(noDots), " "), " ")
		fmt.Fprintf(&out, "%*s %s%s\n", margin, mark, palette.Paint(output.Dim, axis), palette.Paint(output.Cyan, drawn))
	}
	left, right := output.Cut(first.label, width/2), output.Cut(last.label, width/2-1)
	fmt.Fprintf(&out, "%*s %s\n", margin, "", palette.Paint(output.Dim, "└"+strings.Repeat("─", width)))
	fmt.Fprintf(&out, "%*s  %s%s\n", margin, "", output.Pad(left, width-output.Width(right)), right)
	if missing := len(points) - len(all); missing > 0 {
		fmt.Fprintf(&out, "%s left out for lack of a time or a value\n", plural.Count(missing, "row"))
	}
	return out.String(), nil
}
