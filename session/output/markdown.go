package output

import (
	"strings"

	"landfall/lake/engine"
)

type markdownEncoder struct{ columns []engine.TextColumn }

// markdownEscapes keeps a value inside its cell, and from being read as HTML.
var markdownEscapes = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "\r\n", "<br>", "\n", "<br>")

func (e markdownEncoder) begin(out []byte) []byte {
	for _, c := range e.columns {
		out = appendMarkdownCell(out, []byte(c.Name))
	}
	out = append(out, "|\n"...)
	for _, c := range e.columns {
		if c.Class == engine.Number {
			out = append(out, "| ---: "...)
		} else {
			out = append(out, "| --- "...)
		}
	}
	return append(out, "|\n"...)
}

func (markdownEncoder) rows(out []byte, batch *engine.TextBatch) []byte {
	for row := range batch.Rows {
		for i := range batch.Columns {
			if value, present := batch.Columns[i].At(row); present {
				out = appendMarkdownCell(out, value)
			} else {
				out = append(out, "| "+nullText+" "...)
			}
		}
		out = append(out, "|\n"...)
	}
	return out
}

func (markdownEncoder) end(out []byte, _ int64) []byte { return out }

func appendMarkdownCell(out, value []byte) []byte {
	out = append(out, "| "...)
	if isShownAsItIs(value) && !holdsAny(value, `\|<`) {
		out = append(out, value...)
	} else {
		out = append(out, Escape(markdownEscapes.Replace(string(value)))...)
	}
	return append(out, ' ')
}
