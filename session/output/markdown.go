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
		out = appendMarkdownCell(out, c.Name)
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

func (markdownEncoder) row(out []byte, batch *engine.TextBatch, row int) []byte {
	for i := range batch.Columns {
		if value, present := batch.Columns[i].At(row); present {
			out = appendMarkdownCell(out, string(value))
		} else {
			out = appendMarkdownCell(out, nullText)
		}
	}
	return append(out, "|\n"...)
}

func (markdownEncoder) end(out []byte, _ int64) []byte { return out }

func appendMarkdownCell(out []byte, text string) []byte {
	out = append(out, "| "...)
	out = append(out, Escape(markdownEscapes.Replace(text))...)
	return append(out, ' ')
}
