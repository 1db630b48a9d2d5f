package output

import (
	"landfall/import/plural"
	"landfall/lake/engine"
)

// expandedEncoder writes each row as a block with one line for each column.
type expandedEncoder struct {
	grid
	labels []string // what starts each line
}

func newExpandedEncoder(g grid) *expandedEncoder {
	e, width := &expandedEncoder{grid: g}, 0
	for _, name := range g.names {
		width = max(width, min(name.width, widestColumn))
	}
	for _, name := range g.names {
		label := appendSpaces(g.palette.appendPainted(nil, name.style, name.text), width-name.width)
		e.labels = append(e.labels, string(label)+g.palette.Paint(Dim, " │ "))
	}
	return e
}

func (*expandedEncoder) begin(out []byte) []byte { return out }

func (e *expandedEncoder) rows(out []byte, batch *engine.TextBatch) []byte {
	var title []byte
	for row := range batch.Rows {
		title = append(title[:0], "── row "+plural.Number(batch.First+int64(row)+1)+" ──"...)
		out = append(e.palette.appendPainted(out, Dim, title), '\n')
		for i, label := range e.labels {
			c := valueCell(batch.Columns[i].At(row))
			out = append(e.palette.appendPainted(append(out, label...), c.style, c.text), '\n')
		}
	}
	return out
}

func (e *expandedEncoder) end(out []byte, count int64) []byte {
	return e.appendSummary(out, plural.Count(count, "row"))
}
