package read

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"landfall/import/convert/cell"
	"landfall/import/read/format"
)

// walk shares a scan's files among workers. Each takes a file of its own while
// there is one, and then helps with those that are still open.
type walk struct {
	ctx        context.Context
	scan       *Scan
	schema     *schema
	projection []int
	access
	required []int                           // the columns that a file must have
	named    func(name string) bool          // the keys to take from documents
	finish   func(file int, in *input) error // called once a file is drained; may be nil

	mu        sync.Mutex
	next, end int // files
	open      []*openFile
}

type openFile struct {
	index int
	users int // guarded by walk.mu

	mu sync.Mutex // guards the rest
	*input
	binding
	done bool
	err  error
}

func (s *Scan) newWalk(ctx context.Context, m *schema, projection []int) *walk {
	w := &walk{ctx: ctx, scan: s, schema: m, projection: projection, required: projection, end: len(s.Files), access: access{blockSize: s.BlockSize}}
	wanted := make([]bool, len(m.slots))
	for _, i := range projection {
		wanted[i] = true
	}
	w.named = func(name string) bool {
		i, known := m.find(keyName(name))
		return !known || wanted[i]
	}
	return w
}

// join returns a file to work on, or nil. A new one comes locked, to be opened.
func (w *walk) join() (f *openFile, isNew bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if isNew = w.next < w.end; isNew {
		f = &openFile{index: w.next}
		f.mu.Lock()
		w.next, w.open = w.next+1, append(w.open, f)
	} else if len(w.open) > 0 {
		f = slices.MinFunc(w.open, func(a, b *openFile) int { return a.users - b.users })
	} else {
		return nil, false
	}
	f.users++
	return f, isNew
}

// leave gives up a file that has no more parts. The last to leave closes it.
func (w *walk) leave(f *openFile) error {
	w.mu.Lock()
	w.open = slices.DeleteFunc(w.open, func(other *openFile) bool { return other == f })
	f.users--
	last := f.users == 0
	w.mu.Unlock()
	if !last {
		return nil
	}
	defer f.release()
	if w.finish == nil || f.err != nil {
		return f.err
	}
	return w.finish(f.index, f.input)
}

// start opens a file that join has locked. It returns the problem of one that does not fit.
func (w *walk) start(f *openFile) (problem *Error) {
	defer f.mu.Unlock()
	file := w.scan.Files[f.index]
	var err error
	if f.input, err = w.scan.open(w.ctx, file, w.access); err != nil {
		err = blame(file, err)
	} else {
		f.binding = w.scan.bind(w.schema, f.index, f.Columns(), w.projection)
		f.want.Named, f.want.Width = w.named, len(w.projection)
		if !slices.Equal(w.required, w.projection) {
			f.mismatch = w.scan.bind(w.schema, f.index, f.Columns(), w.required).mismatch
		}
		if f.mismatch != "" {
			err = &Error{File: file.Path, Problem: mismatched(f.mismatch)}
		}
	}
	f.done = err != nil
	if problem, ok := errors.AsType[*Error](err); ok {
		return problem
	}
	f.err = err
	return nil
}

// cut returns a file's next part, or io.EOF.
func (w *walk) cut(f *openFile, spare format.Part) (format.Part, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.done {
		part, err := f.Next(spare)
		if f.done = err != nil; !f.done {
			return part, nil
		}
		if !errors.Is(err, io.EOF) {
			f.err = blame(w.scan.Files[f.index], err)
		}
	}
	if f.err != nil {
		return nil, f.err
	}
	return nil, io.EOF
}

// close releases the open files, once no walker is at work.
func (w *walk) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, f := range w.open {
		if f.input != nil {
			f.release()
		}
	}
	w.next, w.open = w.end, nil
}

// piece is a chunk of a file, or the problem of a file that does not fit.
type piece struct {
	*format.Chunk
	file    int
	sources []origin
	problem *Error
}

// walker is one worker's place in a walk.
type walker struct {
	walk   *walk
	file   *openFile
	part   format.Part
	inPart bool

	named []*cell.Cells // by slot, for a chunk of documents
	room  cell.Cells
}

func (w *walk) walker() *walker {
	return &walker{walk: w, named: make([]*cell.Cells, len(w.schema.slots))}
}

// next returns a piece that is valid until the next call, or io.EOF.
func (k *walker) next() (piece, error) {
	for {
		if err := k.walk.ctx.Err(); err != nil {
			return piece{}, err
		}
		switch f := k.file; {
		case f == nil:
			f, isNew := k.walk.join()
			if k.file = f; f == nil {
				return piece{}, io.EOF
			}
			if !isNew {
				continue
			}
			if problem := k.walk.start(f); problem != nil {
				return piece{Chunk: &format.Chunk{}, file: f.index, problem: problem}, nil //nolint:nilerr // the caller decides what it costs
			}
		case k.inPart:
			chunk, err := k.part.Next(f.want)
			if k.inPart = err == nil; k.inPart {
				return piece{Chunk: chunk, file: f.index, sources: f.sources}, nil
			} else if !errors.Is(err, io.EOF) {
				return piece{}, blame(k.walk.scan.Files[f.index], err)
			}
		default:
			if err := k.advance(); err != nil {
				return piece{}, err
			}
		}
	}
}

// advance takes the next part of the walker's file, or leaves it.
func (k *walker) advance() error {
	part, err := k.walk.cut(k.file, k.part)
	if k.inPart = err == nil; k.inPart {
		k.part = part
		return nil
	}
	left := k.walk.leave(k.file)
	if k.file = nil; errors.Is(err, io.EOF) {
		return left
	}
	return err
}

// sortKeys finds the slots of a chunk of documents, and returns the positions of the keys that have none.
func (k *walker) sortKeys(p piece) (unknown []int) {
	if k.walk.scan.reader.Family != format.Documents {
		return nil
	}
	clear(k.named)
	for i, cells := range p.Text {
		cells.PadTo(len(p.Lines))
		if slot, ok := k.walk.schema.find(keyName(cells.Name)); ok {
			k.named[slot] = cells
		} else {
			unknown = append(unknown, i)
		}
	}
	return unknown
}

// keyName returns the name of the column for a key of documents.
func keyName(key string) string { return cmp.Or(strings.TrimSpace(key), "column0") }

// text returns the cells of one column of the projection, or nil if it has no text in this piece.
func (k *walker) text(p piece, i int) *cell.Cells {
	switch o, named := p.sources[i], k.named[k.walk.projection[i]]; {
	case named != nil:
		return named
	case o.own >= 0 && p.Text != nil:
		return p.Text[o.own]
	case o.own < 0 && o.constant != nil:
		return o.constant.repeat(len(p.Lines), &k.room)
	default:
		return nil
	}
}
