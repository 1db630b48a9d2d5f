// Package chart draws a result in text: as bars, or as a line over time.
package chart

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"landfall/import/plural"
	"landfall/lake/engine"
	"landfall/session/output"
)

// Kind is a way to draw a result.
type Kind string

// Auto is a line if the labels are dates or timestamps, and otherwise bars.
const (
	Auto Kind = ""
	Bars Kind = "bar"
	Line Kind = "line"
)

// mostBars bounds the bars of a chart, since nobody would read more.
const mostBars = 200

// A point is one row of the result.
type point struct {
	label, text string
	value       float64 // NaN for NULL and for what is not finite
}

// Draw charts the first column of numbers against the first other column.
func Draw(kind Kind, columns []engine.TextColumn, rows [][]string, screen output.Screen, palette output.Palette) (string, error) {
	label, value := chooseColumns(columns)
	if value < 0 {
		return "", errors.New("the last result has no column of numbers to chart")
	}
	points := make([]point, len(rows))
	for i, row := range rows {
		points[i] = point{label: strconv.Itoa(i + 1), text: row[value], value: parseNumber(row[value])}
		if label >= 0 {
			points[i].label = output.Escape(row[label])
		}
	}
	if !slices.ContainsFunc(points, point.isKnown) {
		return "", errors.New("the last result has no values to chart")
	}

	title, overTime := columns[value].Name, false
	if label >= 0 {
		title, overTime = title+" by "+columns[label].Name, columns[label].Class == engine.Temporal
	}
	title = palette.Paint(output.Bold, output.Escape(title)) + "\n"
	switch {
	case kind == Line || kind == Auto && overTime && len(points) > 1:
		drawing, err := line(points, overTime, screen, palette)
		return title + drawing, err
	case len(points) > mostBars:
		return "", fmt.Errorf("%s rows are too many for bars: group them, add LIMIT %d, or use .chart line", plural.Number(len(points)), mostBars)
	default:
		return title + bars(points, screen.Width, palette), nil
	}
}

// chooseColumns returns -1 for a column that the result lacks.
func chooseColumns(columns []engine.TextColumn) (label, value int) {
	label = slices.IndexFunc(columns, func(c engine.TextColumn) bool { return c.Class != engine.Number })
	if label < 0 && len(columns) > 1 {
		label = 0
	}
	for i, c := range columns {
		if i != label && c.Class == engine.Number {
			return label, i
		}
	}
	return label, -1
}

func parseNumber(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(value, 0) {
		return math.NaN()
	}
	return value
}

func (p point) isKnown() bool { return !math.IsNaN(p.value) }

// scale maps value from between low and high to between 0 and steps.
func scale(value, low, high float64, steps int) int {
	span := high/2 - low/2 // halved, since the whole may overflow
	if span == 0 {
		return 0
	}
	return int(math.Round((value/2 - low/2) / span * float64(steps)))
}

var eighths = [8]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}

func bars(points []point, width int, palette output.Palette) string {
	var low, high float64
	labelWidth, textWidth := 1, 0
	for i, p := range points {
		if p.text == "" {
			points[i].text = "NULL"
		}
		if p.isKnown() {
			low, high = min(low, p.value), max(high, p.value)
		}
		labelWidth = max(labelWidth, min(output.Width(p.label), width/3))
		textWidth = max(textWidth, len(points[i].text))
	}
	room := max(width-labelWidth-textWidth-4, 1)
	zero := scale(0, low, high, room)

	var out strings.Builder
	for _, p := range points {
		bar := ""
		switch {
		case p.value < 0:
			start := scale(p.value, low, high, room)
			bar = strings.Repeat(" ", start) + palette.Paint(output.Red, strings.Repeat("█", zero-start))
		case p.value > 0:
			length := max(scale(p.value, 0, high, 8*(room-zero)), 1)
			bar = strings.Repeat(" ", zero) + palette.Paint(output.Cyan, strings.Repeat("█", length/8)+eighths[length%8])
		}
		row := fmt.Sprintf("%s %*s %s", output.Pad(output.Cut(p.label, labelWidth), labelWidth), textWidth, p.text, bar)
		out.WriteString(strings.TrimRight(row, " ") + "\n")
	}
	return out.String()
}
