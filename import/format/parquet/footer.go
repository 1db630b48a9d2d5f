package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

var (
	errEncrypted = errors.New("it is encrypted, and encrypted parquet cannot be read")
	errElsewhere = errors.New("its pages are not in this file")
)

// footer is what a file says of itself.
type footer struct {
	schema   *schema.Schema
	groups   []groupInfo
	metadata map[string]string
}

type groupInfo struct {
	rows   int64
	chunks []chunkInfo // one for each leaf
}

// chunkInfo is where the pages of one leaf of one row group lie.
type chunkInfo struct {
	start, size int64
	plainSize   int64
	values      int64
	codec       compress.Compression
	least, most []byte // the bounds of its values, as the statistics give them; may be nil
	refusal     error  // why it cannot be read, if it cannot
}

func readFooter(file io.ReaderAt, size int64) (*footer, error) {
	var end [8]byte
	if size < 12 {
		return nil, damaged(errors.New("it is too short to have a footer"))
	}
	if err := readAt(file, end[:], size-8); err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(end[:]))
	switch magic := string(end[4:]); {
	case magic == "PARE":
		return nil, errEncrypted
	case magic != "PAR1" || length > size-12:
		return nil, damaged(errors.New("it does not end with a parquet footer"))
	}
	data := make([]byte, length)
	if err := readAt(file, data, size-8-length); err != nil {
		return nil, err
	}
	f, err := parseFooter(data)
	if err != nil {
		return nil, damaged(fmt.Errorf("its footer cannot be read: %w", err))
	}
	return f, nil
}

func readAt(file io.ReaderAt, into []byte, offset int64) error {
	if n, err := file.ReadAt(into, offset); n < len(into) {
		return err
	}
	return nil
}

// parseFooter reads a FileMetaData, whose fields parquet.thrift numbers.
func parseFooter(data []byte) (_ *footer, err error) {
	f, c, claimed := &footer{}, &cursor{rest: data}, int64(-1)
	var elements []byte
	for field := range c.fields() {
		switch field {
		case thriftField{2, thriftList}:
			elements = c.rest
			c.skip(field)
			elements = elements[:len(elements)-len(c.rest)]
		case thriftField{3, thriftInt64}:
			claimed = c.signed()
		case thriftField{4, thriftList}:
			f.groups = parseList(c, parseGroup)
		case thriftField{5, thriftList}:
			f.metadata = map[string]string{}
			for _, pair := range parseList(c, parsePair) {
				f.metadata[pair[0]] = pair[1]
			}
		default:
			c.skip(field)
		}
	}
	if c.err != nil || claimed < 0 {
		return nil, cmp.Or(c.err, errors.New("it has no count of rows"))
	}
	if f.schema, err = parseSchema(elements); err != nil {
		return nil, err
	}
	var rows int64
	for _, g := range f.groups {
		if rows += g.rows; g.rows < 0 || len(g.chunks) != f.schema.NumColumns() {
			return nil, errors.New("a row group has no count of rows, or other columns than the schema")
		}
	}
	if rows != claimed {
		return nil, fmt.Errorf("it claims %d rows, and its row groups have %d", claimed, rows)
	}
	return f, nil
}

func parseList[T any](c *cursor, parse func(*cursor) T) []T {
	const mostTrusted = 1024 // A damaged count must not take much memory.
	count, _ := c.list()
	items := make([]T, 0, min(count, mostTrusted))
	for len(items) < count && c.err == nil {
		if len(c.rest) > 0 && c.rest[0] == 0 { // Each of these structs has a field that is required.
			c.fail(errThrift)
		}
		items = append(items, parse(c))
	}
	return items
}

func parsePair(c *cursor) (pair [2]string) {
	for field := range c.fields() {
		if field.kind == thriftBinary && (field.id == 1 || field.id == 2) {
			pair[field.id-1] = string(c.binary())
		} else {
			c.skip(field)
		}
	}
	return pair
}

func parseGroup(c *cursor) groupInfo {
	g := groupInfo{rows: -1}
	for field := range c.fields() {
		switch field {
		case thriftField{1, thriftList}:
			g.chunks = parseList(c, parseChunk)
		case thriftField{3, thriftInt64}:
			g.rows = c.signed()
		default:
			c.skip(field)
		}
	}
	return g
}

func parseChunk(c *cursor) chunkInfo {
	chunk, refusal := chunkInfo{refusal: errElsewhere}, error(nil)
	for field := range c.fields() {
		switch field {
		case thriftField{1, thriftBinary}:
			if path := c.binary(); len(path) > 0 {
				refusal = errElsewhere
			}
		case thriftField{3, thriftStruct}:
			chunk = parseChunkMetadata(c)
		case thriftField{8, thriftStruct}:
			refusal = errEncrypted
			c.skip(field)
		default:
			c.skip(field)
		}
	}
	chunk.refusal = cmp.Or(refusal, chunk.refusal)
	return chunk
}

func parseChunkMetadata(c *cursor) chunkInfo {
	chunk, dictionary := chunkInfo{start: -1}, int64(0)
	for field := range c.fields() {
		switch field {
		case thriftField{4, thriftInt32}:
			chunk.codec = compress.Compression(c.signed())
		case thriftField{5, thriftInt64}:
			chunk.values = c.signed()
		case thriftField{6, thriftInt64}:
			chunk.plainSize = c.signed()
		case thriftField{7, thriftInt64}:
			chunk.size = c.signed()
		case thriftField{9, thriftInt64}:
			chunk.start = c.signed()
		case thriftField{11, thriftInt64}:
			dictionary = c.signed()
		case thriftField{12, thriftStruct}:
			chunk.least, chunk.most = parseBounds(c)
		default:
			c.skip(field)
		}
	}
	if 0 < dictionary && dictionary < chunk.start {
		chunk.start = dictionary
	}
	return chunk
}

func parseBounds(c *cursor) (least, most []byte) {
	for field := range c.fields() {
		switch field {
		case thriftField{5, thriftBinary}:
			most = c.binary()
		case thriftField{6, thriftBinary}:
			least = c.binary()
		default:
			c.skip(field)
		}
	}
	return least, most
}
