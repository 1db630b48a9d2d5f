package parquet

import (
	"encoding/binary"
	"errors"
	"io"
	"iter"
)

// thriftKind is the type of a value in Thrift's compact protocol.
type thriftKind byte

const (
	thriftTrue thriftKind = iota + 1
	thriftFalse
	thriftByte
	thriftInt16
	thriftInt32
	thriftInt64
	thriftDouble
	thriftBinary
	thriftList
	thriftSet
	thriftMap
	thriftStruct
	thriftUUID
)

// maxThriftDepth is far more than any parquet struct needs.
const maxThriftDepth = 64

var errThrift = errors.New("it is not valid Thrift")

// thriftField says which field of a struct comes next.
type thriftField struct {
	id   int
	kind thriftKind
}

// cursor reads varints, and the Thrift that is made of them. It allocates nothing, whereas the
// library's structs cost more than a small file's rows. After an error, it gives only zeros.
type cursor struct {
	rest []byte
	err  error
}

func (c *cursor) fail(err error) {
	if c.rest = nil; c.err == nil {
		c.err = err
	}
}

func (c *cursor) take(n uint64) (taken []byte) {
	if n > uint64(len(c.rest)) {
		c.fail(io.ErrUnexpectedEOF)
		return nil
	}
	taken, c.rest = c.rest[:n], c.rest[n:]
	return taken
}

func (c *cursor) byte() byte {
	if taken := c.take(1); taken != nil {
		return taken[0]
	}
	return 0
}

func (c *cursor) unsigned() uint64 {
	value, n := binary.Uvarint(c.rest)
	if n <= 0 {
		c.fail(io.ErrUnexpectedEOF)
		return 0
	}
	c.rest = c.rest[n:]
	return value
}

func (c *cursor) signed() int64 {
	zigzag := c.unsigned()
	return int64(zigzag>>1 ^ -(zigzag & 1))
}

func (c *cursor) binary() []byte { return c.take(c.unsigned()) }

// fields goes through a struct. The caller must read or skip the value of each field.
func (c *cursor) fields() iter.Seq[thriftField] {
	return func(yield func(thriftField) bool) {
		for id := 0; ; {
			header := c.byte()
			if id += int(header >> 4); header&15 == 0 {
				return
			} else if header>>4 == 0 {
				id = int(c.signed())
			}
			if !yield(thriftField{id, thriftKind(header & 15)}) {
				return
			}
		}
	}
}

// list starts a list or a set.
func (c *cursor) list() (items int, kind thriftKind) {
	header := c.byte()
	size := uint64(header >> 4)
	if size == 15 {
		size = c.unsigned()
	}
	return c.count(size), thriftKind(header & 15)
}

// count checks a number of items, each of which takes a byte or more.
func (c *cursor) count(items uint64) int {
	if items > uint64(len(c.rest)) {
		c.fail(io.ErrUnexpectedEOF)
		return 0
	}
	return int(items)
}

// skip passes over the value of a field.
func (c *cursor) skip(f thriftField) { c.skipField(f.kind, maxThriftDepth) }

func (c *cursor) skipField(kind thriftKind, depth int) {
	if kind > thriftFalse { // A field's header holds its boolean.
		c.skipValue(kind, depth)
	}
}

func (c *cursor) skipValue(kind thriftKind, depth int) {
	if depth--; depth < 0 {
		c.fail(errThrift)
		return
	}
	switch kind {
	case thriftTrue, thriftFalse, thriftByte:
		c.take(1)
	case thriftInt16, thriftInt32, thriftInt64:
		c.unsigned()
	case thriftDouble:
		c.take(8)
	case thriftUUID:
		c.take(16)
	case thriftBinary:
		c.binary()
	case thriftList, thriftSet:
		for items, kind := c.list(); items > 0 && c.err == nil; items-- {
			c.skipValue(kind, depth)
		}
	case thriftMap:
		if pairs := c.count(c.unsigned()); pairs > 0 {
			for kinds := thriftKind(c.byte()); pairs > 0 && c.err == nil; pairs-- {
				c.skipValue(kinds>>4, depth)
				c.skipValue(kinds&15, depth)
			}
		}
	case thriftStruct:
		for f := range c.fields() {
			c.skipField(f.kind, depth)
		}
	default:
		c.fail(errThrift)
	}
}
