package parquet

// The fields of parquet's PageHeader, and of the structs inside it, by their Thrift ids.
const (
	pageType, plainSize, packedSize, checksum = 1, 2, 3, 4

	valueCount = 1 // in all of the structs

	v1Encoding, v1DefinitionEncoding, v1RepetitionEncoding = 2, 3, 4 // also a dictionary's encoding

	v2Encoding, v2DefinitionSize, v2RepetitionSize, v2Compressed = 4, 5, 6, 7
)

// numbers holds the whole numbers and booleans of a Thrift struct, by field id.
type numbers struct {
	of  [8]int32
	has [8]bool
}

// pageHeader is a PageHeader. It holds one more struct, which depends on the page's type.
type pageHeader struct {
	numbers
	inner numbers
}

// parseHeader reads the header that data starts with, and returns its length.
func parseHeader(data []byte) (h pageHeader, length int, err error) {
	c := cursor{rest: data}
	h.read(&c, &h.inner)
	if c.err == nil && (!h.has[pageType] || !h.has[plainSize] || !h.has[packedSize]) {
		c.err = errThrift
	}
	return h, len(data) - len(c.rest), c.err
}

// read reads a struct. It reads a struct among its fields into inner, or skips it if that is nil.
func (n *numbers) read(c *cursor, inner *numbers) {
	for f := range c.fields() {
		switch known := uint(f.id) < uint(len(n.of)); {
		case f.kind == thriftInt32 && known:
			n.of[f.id], n.has[f.id] = int32(c.signed()), true
		case f.kind <= thriftFalse && known:
			n.of[f.id], n.has[f.id] = int32(thriftFalse-f.kind), true
		case f.kind == thriftStruct && inner != nil && f.id <= 8:
			inner.read(c, nil)
		default:
			c.skip(f)
		}
	}
}
