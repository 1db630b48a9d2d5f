// Package output prints query results as a table, CSV, JSON or Markdown.
//
// Every format streams, so memory does not grow with the result. Only a table
// on a terminal leaves anything out, and then it says so.
package output

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"landfall/lake/engine"
)

// Formats lists the names that New and SetFormat accept.
var Formats = []string{"table", "expanded", "csv", "json", "jsonl", "markdown"}

// flushSize is how many bytes of output gather before a write.
const flushSize = 64 << 10

// Options adjusts a Printer. The zero value suits a command line.
type Options struct {
	// Screen, when it has a width, stands in for the size of the terminal.
	Screen Screen
}

// A Printer runs statements and writes their results in one format.
type Printer struct {
	// Paging sends whole results to the user's pager, when on a terminal.
	Paging bool

	format  string
	w       io.Writer
	options Options
	last    *Result
	watch   *Watch
}

// An encoder turns one result into text, which it appends to a buffer.
type encoder interface {
	begin(out []byte) []byte
	rows(out []byte, batch *engine.TextBatch) []byte
	end(out []byte, count int64) []byte
}

// New returns a Printer that writes to w.
func New(format string, w io.Writer, options Options) (*Printer, error) {
	p := &Printer{w: w, options: options}
	if err := p.SetFormat(format); err != nil {
		return nil, err
	}
	return p, nil
}

// Format returns the name of the format in use.
func (p *Printer) Format() string { return p.format }

// SetFormat chooses one of Formats for the results to come.
func (p *Printer) SetFormat(format string) error {
	name := strings.ToLower(format)
	if !slices.Contains(Formats, name) {
		return fmt.Errorf("unknown format %q: use one of %s", format, strings.Join(Formats, ", "))
	}
	p.format = name
	return nil
}

// Writer returns where results go.
func (p *Printer) Writer() io.Writer { return p.w }

// Print runs one statement and streams its result, if it has one.
func (p *Printer) Print(ctx context.Context, conn *engine.Conn, sql string) error {
	p.watch.begin(ctx, conn)
	defer p.watch.end()

	spelling := engine.AsText
	if p.format == "json" || p.format == "jsonl" {
		spelling = engine.AsJSON
	}
	rows, err := conn.QueryText(ctx, sql, spelling)
	if err != nil {
		return err
	}
	defer rows.Close()
	if len(rows.Columns()) == 0 {
		return nil
	}

	screen := p.screen()
	to := &destination{w: p.w, watch: p.watch, paged: p.Paging && screen.Width > 0}
	if to.paged {
		screen = Screen{}
	}
	return to.finish(p.stream(rows, p.encoder(rows, screen), to))
}

func (p *Printer) screen() Screen {
	if p.options.Screen.Width > 0 {
		return p.options.Screen
	}
	return ScreenOf(p.w)
}

func (p *Printer) encoder(rows *engine.TextRows, screen Screen) encoder {
	columns := rows.Columns()
	switch p.format {
	case "csv":
		return csvEncoder{columns, ScreenOf(p.w).Width > 0}
	case "json", "jsonl":
		return newJSONEncoder(columns, p.format == "json")
	case "markdown":
		return markdownEncoder{columns}
	}
	grid := newGrid(columns, PaletteFor(p.w))
	switch {
	case rows.IsPlan():
		return planEncoder{}
	case p.format == "expanded":
		return newExpandedEncoder(grid)
	case screen.Width > 0:
		return newFittedEncoder(grid, screen)
	default:
		return &tableEncoder{grid: grid}
	}
}

// stream writes nothing if the statement fails early, and leaves the output
// unfinished if it fails late.
func (p *Printer) stream(rows *engine.TextRows, enc encoder, w io.Writer) error {
	inParallel := enc.rows
	switch enc.(type) {
	case *tableEncoder, *fittedEncoder: // these gather rows
		inParallel = nil
	}
	p.watch.follow(rows)
	result, out := &Result{Columns: rows.Columns()}, enc.begin(nil)
	err := rows.Each(inParallel, func(batch *engine.TextBatch, encoded []byte) (err error) {
		result.keep(batch)
		if out = append(out, encoded...); inParallel == nil {
			out = enc.rows(out, batch)
		}
		if fitted, ok := enc.(*fittedEncoder); ok && result.TooLarge && fitted.hasHead() {
			rows.SkipToLast(fitted.tailRows)
		}
		if len(out) >= flushSize {
			_, err = w.Write(out)
			out = out[:0]
		}
		return err
	})
	if err != nil {
		return err
	}
	p.last = result
	_, err = w.Write(enc.end(out, rows.Fetched()))
	return err
}

// Strings runs a statement and returns its whole result, with "" for NULL.
func Strings(ctx context.Context, conn *engine.Conn, sql string) (all [][]string, err error) {
	rows, err := conn.QueryText(ctx, sql, engine.AsText)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	err = rows.Each(nil, func(batch *engine.TextBatch, _ []byte) error {
		all = appendStrings(all, batch)
		return nil
	})
	return all, err
}
