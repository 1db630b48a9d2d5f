package spill

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"sync"
)

const (
	// Each run that is being merged is read through a buffer of this size.
	readBytes = 8 << 10
	// A writer's last run stays in memory if it is no larger than this, so little work needs no file.
	smallRunBytes = 64 << 10
)

// A Sorter puts records in the order of their bytes, by an external merge sort.
// Each writer sorts runs of its own, and a Reader merges them.
type Sorter struct {
	space Space
	file  tempFile

	mu   sync.Mutex
	runs []*io.SectionReader // Each record in a run follows its length.
}

// NewSorter returns an empty sorter.
func NewSorter(space Space) *Sorter { return &Sorter{space: space, file: tempFile{dir: space.TempDir}} }

// Close removes what was spilled.
func (s *Sorter) Close() { s.file.close() }

// Empty reports whether the closed writers added no record.
func (s *Sorter) Empty() bool { return len(s.runs) == 0 }

// A Writer adds records to a Sorter, for one goroutine.
type Writer struct {
	sorter  *Sorter
	data    []byte // the records as they came, each after its length
	entries []entry
	sorted  []byte
}

// An entry is a record in a writer's data. Its first eight bytes settle most comparisons.
type entry struct {
	prefix          uint64
	at, from, until uint32
}

// Writer returns a writer, which must be closed before the sorter is read.
func (s *Sorter) Writer() *Writer { return &Writer{sorter: s} }

// Add adds a copy of a record.
func (w *Writer) Add(record []byte) error {
	var prefix [8]byte
	copy(prefix[:], record)
	at := len(w.data)
	w.data = append(binary.AppendUvarint(w.data, uint64(len(record))), record...)
	w.entries = append(w.entries, entry{binary.BigEndian.Uint64(prefix[:]), uint32(at), uint32(len(w.data) - len(record)), uint32(len(w.data))})
	// A run is in memory twice while it is sorted, beside its entries.
	if space := w.sorter.space; int64(2*len(w.data)+24*len(w.entries)) < space.Memory/int64(space.Workers) {
		return nil
	}
	return w.spill(w.sortRun())
}

// Close hands the writer's last records to the sorter. The writer may be used again.
func (w *Writer) Close() (err error) {
	if run := w.sortRun(); len(run) > smallRunBytes {
		err = w.spill(run)
	} else if len(run) > 0 {
		w.sorter.addRun(bytes.NewReader(slices.Clone(run)), extent{0, int64(len(run))})
	}
	*w = Writer{sorter: w.sorter}
	return err
}

// sortRun empties the writer, and returns its records in order. They are valid until the next Add.
func (w *Writer) sortRun() []byte {
	data, entries := w.data, w.entries
	w.data, w.entries = data[:0], entries[:0]
	compare := func(a, b entry) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		return bytes.Compare(data[a.from:a.until], data[b.from:b.until])
	}
	if slices.IsSortedFunc(entries, compare) {
		return data
	}
	slices.SortFunc(entries, compare)
	w.sorted = slices.Grow(w.sorted[:0], len(data))
	for _, e := range entries {
		w.sorted = append(w.sorted, data[e.at:e.until]...)
	}
	return w.sorted
}

func (w *Writer) spill(run []byte) error {
	at, err := w.sorter.file.append(run)
	if err == nil {
		w.sorter.addRun(w.sorter.file.file, at)
	}
	return err
}

func (s *Sorter) addRun(from io.ReaderAt, at extent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, io.NewSectionReader(from, at.offset, at.size))
}

// Reader returns the sorter's records in order. Call it once.
func (s *Sorter) Reader(ctx context.Context) (*Reader, error) {
	for fanIn := int(max(2, s.space.Memory/readBytes)); len(s.runs) > fanIn; {
		merging := s.runs[:fanIn]
		s.runs = s.runs[fanIn:]
		if err := s.mergeRuns(ctx, merging); err != nil {
			return nil, err
		}
	}
	return newReader(ctx, s.runs), nil
}

// mergeRuns adds one run in place of several, when there are too many to read at once.
func (s *Sorter) mergeRuns(ctx context.Context, runs []*io.SectionReader) error {
	r, start := newReader(ctx, runs), s.file.size.Load()
	var out []byte
	for more := true; more; {
		if more = r.Next(); more {
			out = append(binary.AppendUvarint(out, uint64(len(r.Record()))), r.Record()...)
		}
		if len(out) >= smallRunBytes || !more {
			if _, err := s.file.append(out); err != nil {
				return err
			}
			out = out[:0]
		}
	}
	s.addRun(s.file.file, extent{start, s.file.size.Load() - start})
	return r.Err()
}
