package output

import "landfall/lake/engine"

type csvEncoder struct {
	columns  []engine.TextColumn
	terminal bool // which would obey control characters
}

func (e csvEncoder) begin(out []byte) []byte {
	for _, c := range e.columns {
		out = append(e.appendField(out, []byte(c.Name)), ',')
	}
	out[len(out)-1] = '\n'
	return out
}

func (e csvEncoder) row(out []byte, batch *engine.TextBatch, row int) []byte {
	for i := range batch.Columns {
		value, present := batch.Columns[i].At(row)
		if class := e.columns[i].Class; class == engine.Number || class == engine.Moment {
			out = append(out, value...)
		} else if present {
			out = e.appendField(out, value)
		}
		out = append(out, ',')
	}
	out[len(out)-1] = '\n'
	return out
}

func (csvEncoder) end(out []byte, _ int64) []byte { return out }

var csvSpecial = [256]bool{',': true, '"': true, '\n': true, '\r': true}

// appendField quotes the empty string too, which tells it from NULL.
func (e csvEncoder) appendField(out, value []byte) []byte {
	if e.terminal {
		value = []byte(EscapeLines(string(value)))
	}
	plain := len(value) > 0
	for _, c := range value {
		if csvSpecial[c] {
			plain = false
			break
		}
	}
	if plain {
		return append(out, value...)
	}
	out = append(out, '"')
	for _, c := range value {
		if c == '"' {
			out = append(out, '"')
		}
		out = append(out, c)
	}
	return append(out, '"')
}
