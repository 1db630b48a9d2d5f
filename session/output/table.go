package output

import (
	"bytes"
	"slices"

	"landfall/import/plural"
	"landfall/lake/engine"
)

const (
	// waitingBytes is roughly the memory that rows may take while they wait for
	// their columns' widths to be known.
	waitingBytes = 1 << 20
	// widestColumn keeps one long value from padding every other row. A longer
	// one is still written whole.
	widestColumn = 200
)

// tableEncoder writes every value of every row. It holds the first rows back
// to choose the columns' widths, which may still grow later in a long result.
type tableEncoder struct {
	grid
	cells   []cell // of the rows that are held back, one row after another
	size    int    // in bytes, of all the rows so far
	started bool
}

func (e *tableEncoder) begin(out []byte) []byte {
	e.widen(e.names, widestColumn)
	e.widen(e.types, widestColumn)
	return out
}

func (e *tableEncoder) rows(out []byte, batch *engine.TextBatch) []byte {
	e.size += batch.Size()
	waits := e.size < waitingBytes
	if waits {
		batch = batch.Clone()
	}
	for row := range batch.Rows {
		e.cells = appendCells(e.cells, batch, row)
		e.widen(e.cells[len(e.cells)-len(e.widths):], widestColumn)
	}
	if waits {
		return out
	}
	return e.appendWaiting(out)
}

func (e *tableEncoder) end(out []byte, count int64) []byte {
	return e.appendFooter(e.appendWaiting(out), plural.Count(count, "row"))
}

func (e *tableEncoder) appendWaiting(out []byte) []byte {
	if !e.started {
		out, e.started = e.appendHeader(out), true
	}
	for cells := range slices.Chunk(e.cells, len(e.widths)) {
		out = e.appendRow(out, cells)
	}
	e.cells = e.cells[:0]
	return out
}

// planEncoder writes the drawing that EXPLAIN gives in its last column.
type planEncoder struct{}

func (planEncoder) begin(out []byte) []byte { return out }

func (planEncoder) rows(out []byte, batch *engine.TextBatch) []byte {
	for row := range batch.Rows {
		plan, _ := batch.Columns[len(batch.Columns)-1].At(row)
		out = append(append(out, EscapeLines(string(bytes.TrimRight(plan, "\n")))...), '\n')
	}
	return out
}

func (planEncoder) end(out []byte, _ int64) []byte { return out }
