package output

import (
	"bytes"

	"landfall/lake/engine"
)

const (
	// pageBytes is roughly the memory that rows may take while they wait for
	// their columns' widths to be known.
	pageBytes = 4 << 20
	cellBytes = 40
	// widestColumn keeps one long value from padding every other row. A longer
	// one is still written whole.
	widestColumn = 200
)

// tableEncoder writes every value of every row. It aligns a page at a time, so
// the columns of a long result may widen along the way.
type tableEncoder struct {
	grid
	page    [][]cell
	size    int
	started bool
}

func (e *tableEncoder) begin(out []byte) []byte {
	e.widen(e.names, widestColumn)
	e.widen(e.types, widestColumn)
	return out
}

func (e *tableEncoder) row(out []byte, batch *engine.TextBatch, row int) []byte {
	cells := rowCells(batch, row)
	e.widen(cells, widestColumn)
	e.page = append(e.page, cells)
	for _, c := range cells {
		e.size += cellBytes + len(c.text)
	}
	if e.size < pageBytes {
		return out
	}
	return e.appendPage(out)
}

func (e *tableEncoder) end(out []byte, rows int64) []byte {
	return e.appendFooter(e.appendPage(out), Counted(rows, "row"))
}

func (e *tableEncoder) appendPage(out []byte) []byte {
	if !e.started {
		out, e.started = e.appendHeader(out), true
	}
	for _, cells := range e.page {
		out = e.appendRow(out, cells)
	}
	e.page, e.size = e.page[:0], 0
	return out
}

// expandedEncoder writes each row as a block with one line for each column.
type expandedEncoder struct {
	grid
	nameWidth int
}

func (e *expandedEncoder) begin(out []byte) []byte {
	for _, name := range e.names {
		e.nameWidth = max(e.nameWidth, min(name.width, widestColumn))
	}
	return out
}

func (e *expandedEncoder) row(out []byte, batch *engine.TextBatch, row int) []byte {
	out = e.appendSummary(out, "── row "+Count(batch.First+int64(row)+1)+" ──")
	for i, c := range rowCells(batch, row) {
		name := e.names[i]
		out = appendSpaces(append(out, e.palette.Paint(name.style, name.text)...), e.nameWidth-name.width)
		out = append(out, e.palette.Paint(Dim, " │ ")+e.palette.Paint(c.style, c.text)+"\n"...)
	}
	return out
}

func (e *expandedEncoder) end(out []byte, rows int64) []byte {
	return e.appendSummary(out, Counted(rows, "row"))
}

// planEncoder writes the drawing that EXPLAIN gives in its last column.
type planEncoder struct{}

func (planEncoder) begin(out []byte) []byte { return out }

func (planEncoder) row(out []byte, batch *engine.TextBatch, row int) []byte {
	plan, _ := batch.Columns[len(batch.Columns)-1].At(row)
	return append(append(out, EscapeLines(string(bytes.TrimRight(plan, "\n")))...), '\n')
}

func (planEncoder) end(out []byte, _ int64) []byte { return out }
