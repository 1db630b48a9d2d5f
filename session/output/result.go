package output

import "landfall/lake/engine"

// keptBytes bounds how much of the last result a Printer remembers.
const keptBytes = 4 << 20

// Result is a printed result, kept so that it can be drawn as a chart.
type Result struct {
	Columns []engine.TextColumn
	// TooLarge means that the rows were not kept.
	TooLarge bool

	batches []*engine.TextBatch
	size    int
}

// Last returns the last result that was printed in full, or nil.
func (p *Printer) Last() *Result { return p.last }

// Rows returns the values, with "" for NULL.
func (r *Result) Rows() [][]string {
	var rows [][]string
	for _, batch := range r.batches {
		rows = appendStrings(rows, batch)
	}
	return rows
}

func (r *Result) keep(batch *engine.TextBatch) {
	if r.size += batch.Size(); r.size > keptBytes {
		r.TooLarge, r.batches = true, nil
	} else {
		r.batches = append(r.batches, batch.Clone())
	}
}

func appendStrings(rows [][]string, batch *engine.TextBatch) [][]string {
	for row := range batch.Rows {
		values := make([]string, len(batch.Columns))
		for i := range batch.Columns {
			value, _ := batch.Columns[i].At(row)
			values[i] = string(value)
		}
		rows = append(rows, values)
	}
	return rows
}
