package parquet

import (
	"errors"
	"slices"

	pq "github.com/apache/arrow-go/v18/parquet"

	"landfall/import/convert/cast"
	"landfall/import/format"
)

var errIndex = errors.New("a page refers to a value that is not in its dictionary")

// decoding makes a reader for the values of one leaf, which all have width bytes unless that is 0.
type decoding func(width int) values

// values reads a leaf's physical values and stores them as their logical type.
type values interface {
	// setDictionary takes the entries of a chunk's dictionary page.
	setDictionary(p *page) error
	// setPage starts on a data page.
	setPage(p *page) error
	// load reads up to levelsAtOnce values of the page. What the last call loaded is then gone.
	load(n int) error
	// store appends the next n loaded values.
	store(to *cast.Sink, n int)
}

type physical[T physicalValue] struct {
	width        int
	put          func(*cast.Sink, []T)
	dictionary   []T
	decode       decoder[T] // nil for a page of indices
	indices      runs
	room, loaded []T
}

func storing[T physicalValue](put func(*cast.Sink, []T)) decoding {
	return func(width int) values { return &physical[T]{width: width, put: put} }
}

func (v *physical[T]) setDictionary(p *page) error {
	decode, err := newDecoder[T](pq.Encodings.Plain, p.values, v.width)
	// It grows in steps, since the count may be false.
	for v.dictionary = v.dictionary[:0]; err == nil && len(v.dictionary) < p.entries; {
		size, more := len(v.dictionary), min(p.entries-len(v.dictionary), max(len(v.dictionary), levelsAtOnce))
		v.dictionary = slices.Grow(v.dictionary, more)[:size+more]
		err = decode(v.dictionary[size:])
	}
	return err
}

func (v *physical[T]) setPage(p *page) (err error) {
	if p.encoding != pq.Encodings.RLEDict && p.encoding != pq.Encodings.PlainDict {
		v.decode, err = newDecoder[T](p.encoding, p.values, v.width)
		return err
	}
	c := cursor{rest: p.values}
	width := int(c.byte())
	v.decode, v.indices = nil, newRuns(c.rest, width)
	return nil
}

func (v *physical[T]) load(n int) error {
	v.room = slices.Grow(v.room[:0], n)[:n]
	switch v.loaded = v.room; {
	case n == 0: // A page of only NULLs may have no bytes for its values.
		return nil
	case v.decode != nil:
		return v.decode(v.room)
	}
	var room [levelsAtOnce]uint32
	if _, err := readRuns(&v.indices, room[:n]); err != nil {
		return err
	}
	dictionary, out := v.dictionary, v.room[:n]
	for i, index := range room[:n] {
		if int(index) >= len(dictionary) {
			return errIndex
		}
		out[i] = dictionary[index]
	}
	return nil
}

func (v *physical[T]) store(to *cast.Sink, n int) {
	v.put(to, v.loaded[:n])
	v.loaded = v.loaded[n:]
}

// rebased is values that are stored in Spark's legacy calendar.
type rebased struct {
	values
	calendar *format.LegacyCalendar
}

func (r rebased) store(to *cast.Sink, n int) {
	from := to.Rows
	r.values.store(to, n)
	r.calendar.Rebase(to.Buffer, from)
}
