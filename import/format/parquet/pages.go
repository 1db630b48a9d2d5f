package parquet

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
)

const (
	// maxPage is high because DuckDB writes very large pages.
	maxPage   = 1 << 30
	maxHeader = 16 << 20

	// pageSlack is room after a page, so that its last values too can be read a word at a time.
	pageSlack = 16
)

var errChecksum = errors.New("a page does not match its checksum")

// page is a page that has been decompressed.
type page struct {
	isDictionary           bool
	entries                int
	encoding               pq.Encoding
	repetition, definition runs
	values                 []byte
}

// pages reads the pages of a column chunk, and keeps its memory from one chunk to the next.
type pages struct {
	file      io.ReaderAt
	fileSize  int64
	chunk     chunkInfo // Its start, size and values are those still to be read.
	readAhead int

	room, fetched []byte // The part of room that has been fetched and not used.
	plain         []byte
	dictionary    []byte
}

func (p *pages) reset(file io.ReaderAt, fileSize int64, chunk chunkInfo, readAhead int) {
	p.file, p.fileSize, p.chunk, p.readAhead, p.fetched = file, fileSize, chunk, readAhead, nil
}

// next returns the next page of a leaf that has those levels. At the chunk's end, the page has no entries.
func (p *pages) next(highest levels) (page, error) {
	for p.chunk.values > 0 {
		h, packed, err := p.nextStored()
		if err != nil {
			return page{}, err
		}
		switch kind := file.PageType(h.of[pageType]); {
		case h.inner.of[valueCount] == 0:
		case kind == file.PageTypeDictionaryPage:
			return p.unpackDictionary(&h, packed)
		case kind == file.PageTypeDataPage:
			return p.unpackV1(&h, packed, highest)
		case kind == file.PageTypeDataPageV2:
			return p.unpackV2(&h, packed, highest)
		}
	}
	return page{}, nil
}

// fetch makes fetched hold that many bytes. Old writers give too small a size
// for a chunk, so only the end of the file is a limit.
func (p *pages) fetch(size int) error {
	c, had := &p.chunk, len(p.fetched)
	if size <= had {
		return nil
	}
	left := p.fileSize - c.start
	if c.start < 0 || int64(size-had) > left {
		return io.ErrUnexpectedEOF
	}
	more := max(size-had, int(min(int64(p.readAhead), c.size, left)))
	p.room = slices.Grow(append(p.room[:0], p.fetched...), more)[:had+more]
	p.fetched = p.room
	err := readAt(p.file, p.room[had:], c.start)
	c.start, c.size = c.start+int64(more), c.size-int64(more)
	return err
}

// peekHeader returns the next page's header and its length, which only parsing it can tell.
func (p *pages) peekHeader() (h pageHeader, length int, err error) {
	for wanted := 1; ; wanted = 2 * len(p.fetched) {
		if err := p.fetch(int(min(int64(wanted), int64(len(p.fetched))+max(p.fileSize-p.chunk.start, 1)))); err != nil {
			return h, 0, err
		}
		if h, length, err = parseHeader(p.fetched); err == nil {
			return h, length, nil
		} else if len(p.fetched) > maxHeader {
			return h, 0, fmt.Errorf("a page's header cannot be read: %w", err)
		}
	}
}

// nextStored returns the next page as it is stored, once it has passed its checksum.
func (p *pages) nextStored() (h pageHeader, packed []byte, err error) {
	h, length, err := p.peekHeader()
	if err != nil {
		return h, nil, err
	}
	if uint32(h.of[packedSize]) > maxPage || uint32(h.of[plainSize]) > maxPage || h.inner.of[valueCount] < 0 {
		return h, nil, errors.New("a page's header has an impossible size")
	}
	p.fetched = p.fetched[length:]
	if err := p.fetch(int(h.of[packedSize])); err != nil {
		return h, nil, err
	}
	packed, p.fetched = p.fetched[:h.of[packedSize]], p.fetched[h.of[packedSize]:]
	if h.has[checksum] && crc32.ChecksumIEEE(packed) != uint32(h.of[checksum]) {
		return h, nil, errChecksum
	}
	if kind := file.PageType(h.of[pageType]); kind == file.PageTypeDataPage || kind == file.PageTypeDataPageV2 {
		p.chunk.values -= int64(h.inner.of[valueCount])
	}
	return h, packed, nil
}

// roomFor returns a buffer of the size that a page unpacks to.
func roomFor(h *pageHeader, buffer []byte) []byte {
	return slices.Grow(buffer[:0], int(h.of[plainSize])+pageSlack)[:h.of[plainSize]]
}

func (p *pages) unpackDictionary(h *pageHeader, packed []byte) (page, error) {
	if encoding := pq.Encoding(h.inner.of[v1Encoding]); encoding != pq.Encodings.Plain && encoding != pq.Encodings.PlainDict {
		return page{}, fmt.Errorf("a dictionary has the encoding %s", encoding)
	}
	p.dictionary = roomFor(h, p.dictionary)
	return page{isDictionary: true, entries: int(h.inner.of[valueCount]), values: p.dictionary}, decompress(p.chunk.codec, p.dictionary, packed)
}

func (p *pages) unpackV1(h *pageHeader, packed []byte, highest levels) (page, error) {
	p.plain = roomFor(h, p.plain)
	if err := decompress(p.chunk.codec, p.plain, packed); err != nil {
		return page{}, err
	}
	c, in := cursor{rest: p.plain}, &h.inner.of
	out := page{entries: int(in[valueCount]), encoding: pq.Encoding(in[v1Encoding])}
	out.repetition = c.takeLevels(pq.Encoding(in[v1RepetitionEncoding]), out.entries, widthOf(highest.repeated))
	out.definition = c.takeLevels(pq.Encoding(in[v1DefinitionEncoding]), out.entries, widthOf(highest.present))
	out.values = c.rest
	return out, c.err
}

func widthOf(highestLevel int16) int { return bits.Len16(uint16(highestLevel)) }

// takeLevels takes one kind of level from the start of a page of the first version.
func (c *cursor) takeLevels(encoding pq.Encoding, entries, width int) runs {
	switch {
	case width == 0:
	case encoding == pq.Encodings.RLE:
		return c.takeRuns(width)
	case encoding == pq.Encodings.BitPacked: // The oldest writers start at the highest bit, of both bytes and levels.
		stored := c.take(uint64(entries*width+7) / 8)
		data := make([]byte, len(stored), len(stored)+pageSlack)
		for at := range min(entries*width, 8*len(stored)) {
			to := at - at%width + width - 1 - at%width
			data[to/8] |= stored[at/8] >> (7 - at%8) & 1 << (to % 8)
		}
		return runs{packed: packed{data: data, width: uint(width), left: entries}}
	default:
		c.fail(fmt.Errorf("a page's levels have the encoding %s", encoding))
	}
	return runs{}
}

// unpackV2 unpacks a page whose levels stand before the part that is compressed.
func (p *pages) unpackV2(h *pageHeader, packed []byte, highest levels) (page, error) {
	in, codec := &h.inner.of, p.chunk.codec
	repetition := int(in[v2RepetitionSize])
	both := repetition + int(in[v2DefinitionSize])
	if repetition < 0 || both < repetition || both > min(len(packed), int(h.of[plainSize])) {
		return page{}, errors.New("a page is shorter than its levels")
	}
	if h.inner.has[v2Compressed] && in[v2Compressed] == 0 {
		codec = uncompressed
	}
	p.plain = roomFor(h, p.plain)
	copy(p.plain, packed[:both])
	return page{
		entries: int(in[valueCount]), encoding: pq.Encoding(in[v2Encoding]), values: p.plain[both:],
		repetition: newRuns(p.plain[:repetition], widthOf(highest.repeated)),
		definition: newRuns(p.plain[repetition:both], widthOf(highest.present)),
	}, decompress(codec, p.plain[both:], packed[both:])
}
