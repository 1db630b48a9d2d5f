package scan

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"landfall/import/format"
)

// scheduler shares a scan's files among workers. Each takes a file of its own while
// there is one, and then helps with those that are still open.
type scheduler struct {
	ctx        context.Context
	scan       *Scan
	schema     *schema
	projection []int
	access
	required []int                           // the columns that a file must have
	named    func(name string) bool          // the keys to take from documents
	finish   func(file int, in *input) error // called once a file is drained; may be nil

	mu        sync.Mutex
	next, end int // The files from next up to end have not been started.
	open      []*openFile
}

type openFile struct {
	index int
	users int // how many workers have joined it; guarded by scheduler.mu

	opening sync.Once
	mu      sync.Mutex // guards the rest, once the file is open
	*input
	binding
	done bool
	err  error
}

func (s *Scan) newScheduler(ctx context.Context, m *schema, projection []int) *scheduler {
	sc := &scheduler{ctx: ctx, scan: s, schema: m, projection: projection, required: projection, end: len(s.Files), access: access{blockSize: s.BlockSize}}
	wanted := make([]bool, len(m.slots))
	for _, i := range projection {
		wanted[i] = true
	}
	sc.named = func(name string) bool {
		i, known := m.find(keyName(name))
		return !known || wanted[i]
	}
	return sc
}

// join returns a file to work on, or nil. The worker that opens it also gets its problem, if it does not fit.
func (sc *scheduler) join(inOrder bool) (f *openFile, problem *Error) {
	if f = sc.choose(inOrder); f != nil {
		f.opening.Do(func() { problem = sc.start(f) })
	}
	return f, problem
}

// choose returns the next file if one may be started, and else the open one with the fewest workers.
func (sc *scheduler) choose(inOrder bool) (f *openFile) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	if sc.next < sc.end && (!inOrder || len(sc.open) == 0) {
		f = &openFile{index: sc.next}
		sc.next, sc.open = sc.next+1, append(sc.open, f)
	} else if len(sc.open) > 0 {
		f = slices.MinFunc(sc.open, func(a, b *openFile) int { return a.users - b.users })
	} else {
		return nil
	}
	f.users++
	return f
}

// leave gives up a file that has no more parts. The last to leave closes it.
func (sc *scheduler) leave(f *openFile) error {
	sc.mu.Lock()
	sc.open = slices.DeleteFunc(sc.open, func(other *openFile) bool { return other == f })
	f.users--
	last := f.users == 0
	sc.mu.Unlock()
	if !last {
		return nil
	}
	defer f.release()
	if sc.finish == nil || f.err != nil {
		return f.err
	}
	return sc.finish(f.index, f.input)
}

// start opens a file. It returns the problem of one that does not fit.
func (sc *scheduler) start(f *openFile) (problem *Error) {
	file := sc.scan.Files[f.index]
	var err error
	if f.input, err = sc.scan.open(sc.ctx, file, sc.access); err != nil {
		err = blame(file, err)
	} else {
		f.binding = sc.scan.bind(sc.schema, f.index, f.columns, sc.projection)
		f.want.Named, f.want.Width = sc.named, len(sc.projection)
		if options := &sc.scan.Call.options; len(options.Aliases) > 0 {
			f.want.Rename = options.Canonical
		}
		if !slices.Equal(sc.required, sc.projection) {
			f.mismatch = sc.scan.bind(sc.schema, f.index, f.columns, sc.required).mismatch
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

// cut returns a file's next part, or io.EOF. This is the one step in which a file's workers take turns.
func (sc *scheduler) cut(f *openFile, spare format.Part) (format.Part, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.done {
		part, err := f.Next(spare)
		if f.done = err != nil; !f.done {
			return part, nil
		}
		if !errors.Is(err, io.EOF) {
			f.err = blame(sc.scan.Files[f.index], err)
		}
	}
	if f.err != nil {
		return nil, f.err
	}
	return nil, io.EOF
}

// close releases the open files, once no worker is at work.
func (sc *scheduler) close() {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	for _, f := range sc.open {
		if f.input != nil {
			f.release()
		}
	}
	sc.next, sc.open = sc.end, nil
}
