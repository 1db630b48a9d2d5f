package output

import (
	"cmp"
	"math"
	"slices"

	"landfall/import/plural"
	"landfall/lake/engine"
)

const (
	fewestRows = 10 // shown however low the screen is
	frameLines = 9  // around the rows: the statement, the box, the summary, the next prompt
	// narrowestText is how far text is cut before whole columns are left out.
	narrowestText = 14
	cellMargin    = 3 // a bar and two spaces
	gap           = -1
)

// fittedEncoder writes a table that fits one screen: the first and last rows
// of the first and last columns, with long text cut. It never cuts a number or
// a date.
type fittedEncoder struct {
	grid
	screen             Screen
	headRows, tailRows int // the most to show
	head               [][]cell
	tail               [][]cell // the latest rows after head
}

func newFittedEncoder(g grid, screen Screen) *fittedEncoder {
	room := max(fewestRows, screen.Height-frameLines)
	return &fittedEncoder{grid: g, screen: screen, headRows: room - room/2, tailRows: room / 2}
}

func (e *fittedEncoder) begin(out []byte) []byte { return out }

func (e *fittedEncoder) hasHead() bool { return len(e.head) == e.headRows }

func (e *fittedEncoder) rows(out []byte, batch *engine.TextBatch) []byte {
	batch = batch.Clone()
	row := 0
	for ; row < batch.Rows && !e.hasHead(); row++ {
		e.head = append(e.head, appendCells(nil, batch, row))
	}
	for row = max(row, batch.Rows-e.tailRows); row < batch.Rows; row++ {
		e.tail = append(e.tail, appendCells(nil, batch, row))
	}
	e.tail = e.tail[max(0, len(e.tail)-e.tailRows):]
	return out
}

func (e *fittedEncoder) end(out []byte, count int64) []byte {
	rows := slices.Concat(e.head, e.tail)
	picks, widths := e.fit(rows)
	view := grid{palette: e.palette, bar: e.bar, widths: widths, names: crop(e.names, picks, widths), types: crop(e.types, picks, widths)}
	for _, i := range picks {
		class := engine.String
		if i != gap {
			class = e.classes[i]
		}
		view.classes = append(view.classes, class)
	}

	out = view.appendHeader(out)
	for i, cells := range rows {
		if i == len(e.head) && count > int64(len(rows)) {
			out = view.appendRow(out, slices.Repeat([]cell{newCell("⋮", Dim)}, len(picks)))
		}
		out = view.appendRow(out, crop(cells, picks, widths))
	}
	return view.appendFooter(out, e.summary(count, len(rows), picks))
}

func (e *fittedEncoder) summary(count int64, rows int, picks []int) string {
	text, hint := plural.Count(count, "row"), ""
	if count > int64(rows) {
		text += " (" + plural.Number(rows) + " shown)"
		hint = " · .pager on shows all"
	}
	if slices.Contains(picks, gap) {
		text += ", " + plural.Count(len(e.names), "column") + " (" + plural.Number(len(picks)-1) + " shown)"
		hint = cmp.Or(hint, " · .mode expanded shows all")
	}
	if Width(text+hint) > e.screen.Width {
		return text
	}
	return text + hint
}

// fit chooses the columns to show, and shares the screen's width among them.
func (e *fittedEncoder) fit(rows [][]cell) (picks, widths []int) {
	for _, cells := range rows {
		e.widen(cells, math.MaxInt)
	}
	least := slices.Clone(e.widths)
	e.widen(e.names, math.MaxInt)
	e.widen(e.types, math.MaxInt)
	for i, width := range e.widths {
		if e.classes[i] != engine.Number && e.classes[i] != engine.Temporal {
			least[i] = 0
		}
		least[i] = max(least[i], min(width, narrowestText))
	}

	spare := e.screen.Width - 1
	picks = pickColumns(least, spare)
	widths = make([]int, len(picks))
	for at, i := range picks {
		if widths[at] = 1; i != gap {
			widths[at] = least[i]
		}
		spare -= widths[at] + cellMargin
	}
	if spare < 0 && e.classes[0] != engine.Number {
		widths[0] = max(1, widths[0]+spare)
	}
	for grew := true; grew; {
		grew = false
		for at, i := range picks {
			if spare > 0 && i != gap && widths[at] < e.widths[i] {
				widths[at]++
				spare--
				grew = true
			}
		}
	}
	return picks, widths
}

// pickColumns returns all the columns if they fit in room. Otherwise it takes
// them from both ends in turn, and puts a gap between.
func pickColumns(widths []int, room int) []int {
	picks := make([]int, len(widths))
	for i, width := range widths {
		picks[i] = i
		room -= width + cellMargin
	}
	if room >= 0 || len(widths) == 1 {
		return picks
	}
	room -= 1 + cellMargin
	from := (len(widths) + 1) / 2
	to := from
	for room < 0 && (from > 1 || to < len(widths)) {
		if from > 1 && from > len(widths)-to {
			from--
			room += widths[from] + cellMargin
		} else {
			room += widths[to] + cellMargin
			to++
		}
	}
	return slices.Replace(picks, from, to, gap)
}

// crop returns the picked cells, cut to their widths.
func crop(cells []cell, picks, widths []int) []cell {
	cropped := make([]cell, len(picks))
	for at, i := range picks {
		switch {
		case i == gap:
			cropped[at] = newCell(ellipsis, Dim)
		case cells[i].width > widths[at]:
			cropped[at] = newCell(Cut(string(cells[i].text), widths[at]), cells[i].style)
		default:
			cropped[at] = cells[i]
		}
	}
	return cropped
}
