package scan

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"landfall/import/convert/cell"
	"landfall/import/format"
)

// morsel is a chunk of a file, or the problem of a file that does not fit.
type morsel struct {
	*format.Chunk
	file    int
	sources []origin
	problem *Error
}

// worker takes parts of files from a scheduler, and decodes them into morsels.
type worker struct {
	scheduler *scheduler
	file      *openFile
	part      format.Part
	inPart    bool
	problem   *Error // why file does not fit, until a morsel has said so
	inOrder   bool   // The worker starts no file while another is open.

	named []*cell.Cells // by slot, for the cells that carry their names
	room  cell.Cells
}

func (sc *scheduler) newWorker() *worker {
	return &worker{scheduler: sc, named: make([]*cell.Cells, len(sc.schema.slots))}
}

// next returns a morsel that is valid until the next call, or io.EOF.
func (w *worker) next() (morsel, error) {
	for {
		if err := w.findPart(); err != nil {
			return morsel{}, err
		}
		if p, err := w.nextOfPart(); !errors.Is(err, io.EOF) {
			return p, err
		}
	}
}

// findPart gives the worker a part to decode, or a file's problem to report, unless it has one already.
func (w *worker) findPart() error {
	for !w.inPart && w.problem == nil {
		if err := w.scheduler.ctx.Err(); err != nil {
			return err
		}
		if w.file != nil {
			if err := w.advance(); err != nil {
				return err
			}
			continue
		}
		if w.file, w.problem = w.scheduler.join(w.inOrder); w.file == nil {
			return io.EOF
		}
	}
	return nil
}

// nextOfPart returns the next morsel of the worker's part, or io.EOF at the end of that part.
func (w *worker) nextOfPart() (morsel, error) {
	f := w.file
	if problem := w.problem; problem != nil {
		w.problem = nil
		return morsel{Chunk: &format.Chunk{}, file: f.index, problem: problem}, nil //nolint:nilerr // The caller decides whether the problem ends the read.
	}
	if !w.inPart {
		return morsel{}, io.EOF
	}
	if err := w.scheduler.ctx.Err(); err != nil {
		return morsel{}, err
	}
	chunk, err := w.part.Next(f.want)
	if err == nil {
		chunk = f.observe(chunk)
	}
	if w.inPart = err == nil && !chunk.Last; err == nil || errors.Is(err, io.EOF) {
		return morsel{Chunk: chunk, file: f.index, sources: f.sources}, err
	}
	return morsel{}, blame(w.scheduler.scan.Files[f.index], err)
}

// advance takes the next part of the worker's file, or leaves it.
func (w *worker) advance() error {
	part, err := w.scheduler.cut(w.file, w.part)
	if w.inPart = err == nil; w.inPart {
		w.part = part
		return nil
	}
	left := w.scheduler.leave(w.file)
	if w.file = nil; errors.Is(err, io.EOF) {
		return left
	}
	return err
}

// keyed returns the cells that carry their own names: a document's keys, or a table's values under no name.
func (w *worker) keyed(p morsel) []*cell.Cells {
	if w.scheduler.scan.reader.Family == format.Documents {
		return p.Text
	}
	return p.Unnamed
}

// matchKeys finds the slots of the keyed cells, and returns the positions of those that have none.
func (w *worker) matchKeys(p morsel) (unknown []int) {
	clear(w.named)
	for i, cells := range w.keyed(p) {
		cells.PadTo(len(p.Lines))
		if slot, ok := w.scheduler.schema.find(keyName(cells.Name)); ok {
			w.named[slot] = cells
		} else {
			unknown = append(unknown, i)
		}
	}
	return unknown
}

// keyName returns the name of the column for a key of documents.
func keyName(key string) string { return cmp.Or(strings.TrimSpace(key), "column0") }

// text returns the cells of one column of the projection, or nil if it has no text in this morsel.
func (w *worker) text(p morsel, i int) *cell.Cells {
	switch o, named := p.sources[i], w.named[w.scheduler.projection[i]]; {
	case named != nil:
		return named
	case o.own >= 0 && p.Text != nil:
		return p.Text[o.own]
	case o.own < 0 && o.constant != nil:
		return o.constant.repeat(len(p.Lines), &w.room)
	default:
		return nil
	}
}
