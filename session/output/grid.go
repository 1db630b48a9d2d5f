package output

import (
	"strings"

	"landfall/lake/engine"
)

const nullText = "NULL"

// A cell is one value, escaped and measured.
type cell struct {
	text  string
	width int
	style Style
}

func newCell(text string, style Style) cell {
	text = Escape(text)
	return cell{text, Width(text), style}
}

func valueCell(value []byte, present bool) cell {
	switch {
	case !present:
		return newCell(nullText, Dim)
	case string(value) == nullText: // told from NULL without colour too
		return newCell("'"+nullText+"'", Plain)
	default:
		return newCell(string(value), Plain)
	}
}

func rowCells(batch *engine.TextBatch, row int) []cell {
	cells := make([]cell, len(batch.Columns))
	for i := range batch.Columns {
		cells[i] = valueCell(batch.Columns[i].At(row))
	}
	return cells
}

// A grid draws the box around a result.
type grid struct {
	palette      Palette
	names, types []cell
	classes      []engine.Class
	widths       []int
}

func newGrid(columns []engine.TextColumn, palette Palette) grid {
	g := grid{palette: palette, widths: make([]int, len(columns))}
	for _, c := range columns {
		g.names = append(g.names, newCell(c.Name, Bold))
		g.types = append(g.types, newCell(c.Type, Dim))
		g.classes = append(g.classes, c.Class)
	}
	return g
}

// widen makes room for the cells, up to limit columns each.
func (g *grid) widen(cells []cell, limit int) {
	for i, c := range cells {
		g.widths[i] = max(g.widths[i], min(c.width, limit))
	}
}

func (g *grid) appendHeader(out []byte) []byte {
	out = g.appendRule(out, "┌", "┬", "┐")
	out = g.appendRow(out, g.names)
	out = g.appendRow(out, g.types)
	return g.appendRule(out, "├", "┼", "┤")
}

func (g *grid) appendFooter(out []byte, summary string) []byte {
	return g.appendSummary(g.appendRule(out, "└", "┴", "┘"), summary)
}

func (g *grid) appendSummary(out []byte, summary string) []byte {
	return append(append(out, g.palette.Paint(Dim, summary)...), '\n')
}

func (g *grid) appendRule(out []byte, left, between, right string) []byte {
	spans := make([]string, len(g.widths))
	for i, width := range g.widths {
		spans[i] = strings.Repeat("─", width+2)
	}
	return append(append(out, g.palette.Paint(Dim, left+strings.Join(spans, between)+right)...), '\n')
}

func (g *grid) appendRow(out []byte, cells []cell) []byte {
	bar := g.palette.Paint(Dim, "│")
	for i, c := range cells {
		before, after := 0, max(0, g.widths[i]-c.width)
		if g.classes[i] == engine.Number {
			before, after = after, before
		}
		out = appendSpaces(append(out, bar...), before+1)
		out = appendSpaces(append(out, g.palette.Paint(c.style, c.text)...), after+1)
	}
	return append(append(out, bar...), '\n')
}
