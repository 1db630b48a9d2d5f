package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	format "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"landfall/lake/column"
)

// values encodes the values of one leaf column that are not NULL.
type values interface {
	// add puts those rows of array in the open page. Array stays valid until
	// the page ends if that makes open reach pageBytes.
	add(array arrow.Array, rows []int32) error
	// endPage encodes the open page, which has values, as head followed by body.
	// It appends to the head given, and body is valid until the next add.
	endPage(head []byte) (_, body []byte, _ format.Encoding)
	// size returns the bytes held by the open page, and by the dictionary.
	size() (open, dictionary int)
	// endChunk returns what is known once every page has ended, and starts anew.
	// The dictionary, if any, is appended to buffer in the plain encoding.
	endChunk(buffer []byte) (dictionary []byte, entries int, _ bounds)
}

func (e *Encoder) newValues(t column.Type, pageValues int) values {
	switch physical, width := physicalType(t); physical {
	case format.Types.Boolean:
		return &booleans{}
	case format.Types.Int32, format.Types.Float:
		return newNumbers[int32](t.Kind, pageValues, e)
	case format.Types.Int64, format.Types.Double:
		return newNumbers[int64](t.Kind, pageValues, e)
	case format.Types.FixedLenByteArray:
		return &fixedLengthValues{kind: t.Kind, width: width, scratch: &e.scratch, stringDictionary: newStringDictionary(pageValues)}
	default:
		return &stringValues{plain: e.portable, stringDictionary: newStringDictionary(pageValues)}
	}
}

// chunk is one leaf column of a row group.
type chunk struct {
	values     values
	limit      levels // the highest that the column can have
	pageValues int
	scratch    *scratch

	// The open page.
	entries, present int      // present ones are not NULL
	defs, reps       []uint16 // defs is empty until there is a NULL

	compressor compressor
	pages      []page
	total      int64 // entries in pages
	nulls      int64

	// Known once it is sealed.
	bounds     bounds
	dictionary memorySink // its page, with the header
	shrunk     int        // bytes that compression took from the dictionary
}

// page is a finished data page.
type page struct {
	encoding              format.Encoding
	entries, uncompressed int32
	data                  []byte
}

func (c *chunk) add(array arrow.Array, in slots) error {
	if len(c.defs) > 0 || len(in.rows) < in.count() {
		c.padDefs(c.entries)
		c.defs = append(c.defs, in.defs...)
		c.padDefs(c.entries + in.count())
	}
	c.reps = append(c.reps, in.reps...)
	c.entries += in.count()
	c.present += len(in.rows)
	if len(in.rows) > 0 {
		if err := c.values.add(array, in.rows); err != nil {
			return err
		}
	}
	if open, _ := c.values.size(); open >= pageBytes || c.entries >= c.pageValues {
		return c.endPage()
	}
	return nil
}

// padDefs extends defs to n entries, with the level of a value that is not NULL.
func (c *chunk) padDefs(n int) {
	var added []uint16
	c.defs, added = extend(c.defs, n-len(c.defs))
	fill(added, c.limit.def)
}

func (c *chunk) endPage() error {
	head := c.appendLevels(c.scratch.head[:0], c.reps, c.limit.rep)
	head = c.appendLevels(head, c.defs, c.limit.def)
	var body []byte
	encoding := format.Encodings.Plain
	if c.present > 0 {
		head, body, encoding = c.values.endPage(head)
	}
	c.scratch.head = head

	size := len(head) + len(body)
	if size > math.MaxInt32/2 {
		return errors.New("a batch holds more than 1 GB of its values")
	}
	data := c.scratch.pages.keep(roomToCompress(size), func(dst []byte) []byte {
		return c.compressor.appendPage(dst, head, body, encoding)
	})
	c.pages = append(c.pages, page{encoding, int32(c.entries), int32(size), data})
	c.total += int64(c.entries)
	c.nulls += int64(c.entries - c.present)
	c.entries, c.present, c.defs, c.reps = 0, 0, recycle(c.defs), recycle(c.reps)
	return nil
}

// appendLevels encodes one kind of level for the open page. If none are given,
// they are all the highest.
func (c *chunk) appendLevels(dst []byte, levels []uint16, highest uint16) []byte {
	if highest == 0 {
		return dst
	}
	start, width := len(dst), bits.Len16(highest)
	dst = append(dst, 0, 0, 0, 0)
	if len(levels) == 0 {
		dst = appendRepeatedRun(dst, highest, c.entries, width)
	} else {
		dst = appendHybrid(dst, levels, width)
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

// size returns the bytes held outside finished pages.
func (c *chunk) size() int {
	open, dictionary := c.values.size()
	return open + dictionary + 2*(len(c.defs)+len(c.reps))
}

func (c *chunk) seal() error {
	if c.entries > 0 {
		if err := c.endPage(); err != nil {
			return err
		}
	}
	var entries int
	c.scratch.head, entries, c.bounds = c.values.endChunk(c.scratch.head[:0])
	if entries == 0 {
		return nil
	}
	return c.writeDictionary(c.scratch.head, entries)
}

func (c *chunk) writeDictionary(plain []byte, entries int) error {
	pages, err := newPageWriter(&c.dictionary)
	if err != nil {
		return err
	}
	page := file.NewDictionaryPage(memory.NewBufferBytes(plain), int32(entries), format.Encodings.Plain)
	defer page.Release()
	_, err = pages.WriteDictionaryPage(page)
	c.shrunk = len(plain) - c.dictionary.lastWrite
	return err
}

func (c *chunk) reset() {
	clear(c.pages)
	c.pages = c.pages[:0]
	c.total, c.nulls, c.shrunk = 0, 0, 0
	c.dictionary.Reset()
}

// memorySink is a place for arrow-go to write a page.
type memorySink struct {
	bytes.Buffer
	lastWrite int // the size of the page without its header
}

func (m *memorySink) Write(data []byte) (int, error) {
	m.lastWrite = len(data)
	return m.Buffer.Write(data)
}

func (m *memorySink) Tell() int64 { return int64(m.Len()) }
