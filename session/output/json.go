package output

import (
	"landfall/lake/column/spell"
	"landfall/lake/engine"
)

// jsonEncoder writes one object a line: bare, or as the items of an array.
type jsonEncoder struct {
	columns []engine.TextColumn
	keys    [][]byte // each with the punctuation around it
	array   bool
}

func newJSONEncoder(columns []engine.TextColumn, array bool) *jsonEncoder {
	e := &jsonEncoder{columns: columns, array: array}
	before := byte('{')
	for _, c := range columns {
		e.keys = append(e.keys, append(spell.JSONString([]byte{before}, []byte(c.Name)), ':'))
		before = ','
	}
	return e
}

func (e *jsonEncoder) begin(out []byte) []byte {
	if e.array {
		return append(out, '[')
	}
	return out
}

func (e *jsonEncoder) rows(out []byte, batch *engine.TextBatch) []byte {
	for row := range batch.Rows {
		out = e.row(out, batch, row)
	}
	return out
}

func (e *jsonEncoder) row(out []byte, batch *engine.TextBatch, row int) []byte {
	if e.array {
		if batch.First+int64(row) > 0 {
			out = append(out, ',')
		}
		out = append(out, '\n')
	}
	for i := range batch.Columns {
		out = append(out, e.keys[i]...)
		if value, present := batch.Columns[i].At(row); present {
			out = e.columns[i].Class.AppendJSON(out, value)
		} else {
			out = append(out, "null"...)
		}
	}
	if e.array {
		return append(out, '}')
	}
	return append(out, "}\n"...)
}

func (e *jsonEncoder) end(out []byte, count int64) []byte {
	switch {
	case !e.array:
		return out
	case count > 0:
		return append(out, "\n]\n"...)
	default:
		return append(out, "]\n"...)
	}
}
