package parquet

import (
	"encoding/binary"

	format "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/s2"
)

const (
	snappyBlock = 64 << 10 // as far back as a two-byte offset reaches
	minSearch   = 64       // shorter blocks are not searched for matches
	minSample   = 512      // a shorter block does not predict how the next ones compress
	maxSkip     = 32       // blocks that go without a search before the next one
	longLiteral = 61 << 2  // the tag of a literal whose length follows in two bytes
)

// compressor makes the snappy pages of one column. A search for matches is slow, so
// it stops searching while that saves under a twelfth, as in packed integers.
type compressor struct {
	physical   format.Type
	encoding   format.Encoding
	head, body search
}

// search tracks whether searching one part of successive pages pays.
type search struct {
	skip, lastSkip int  // how many blocks go without a search, now and after the last one that did not pay
	doubles        bool // The part is plain doubles.
	store          bool // Blocks that go without a search are stored as they are, even if they are doubles.
}

// appendPage appends head and body as one snappy stream. That is its length and
// then literals and copies, so blocks that were compressed apart can be joined.
// A body of numbers is in the plain encoding.
func (c *compressor) appendPage(dst, head, body []byte, encoding format.Encoding) []byte {
	if encoding != c.encoding {
		c.encoding, c.head = encoding, search{}
	}
	c.body.doubles = c.physical == format.Types.Double
	dst = binary.AppendUvarint(dst, uint64(len(head)+len(body)))
	dst = c.head.append(dst, head)
	if c.physical == format.Types.Int64 && shareUpperHalf(body) {
		return appendIntegers(dst, body)
	}
	return c.body.append(dst, body)
}

// roomToCompress returns the capacity within which appendPage stays for a page of that
// size: the page, framing for each block, and what one block may grow by before it is stored instead.
func roomToCompress(size int) int { return size + size/1024 + min(size, snappyBlock)/8 + 64 }

func (s *search) append(dst, data []byte) []byte {
	for len(data) > 0 {
		// Blocks of even size leave no short one, which would compress badly. They hold whole doubles.
		blocks := (len(data) + snappyBlock - 1) / snappyBlock
		size := min((len(data)/blocks+7)&^7, len(data))
		dst, data = s.appendBlock(dst, data[:size]), data[size:]
	}
	return dst
}

func (s *search) appendBlock(dst, block []byte) []byte {
	if len(block) < minSearch || s.skip > 0 {
		s.skip = max(s.skip-1, 0)
		return s.appendUnsearched(dst, block)
	}
	unsearched := len(block)
	if s.store = false; s.doubles {
		unsearched = len(s.appendUnsearched(dst, block)) - len(dst)
	}
	stream := s2.EncodeSnappy(dst[len(dst):], block)
	pays := func(over int) bool { return len(stream) <= over-over/12 }
	if len(block) >= minSample && !pays(unsearched) {
		s.lastSkip = min(4*s.lastSkip+4, maxSkip)
		s.skip, s.store = s.lastSkip, !pays(len(block))
	}
	_, prefix := binary.Uvarint(stream)
	return append(dst, stream[prefix:]...)
}

func (s *search) appendUnsearched(dst, block []byte) []byte {
	if s.doubles && !s.store && len(block) >= minSearch {
		if longer := appendDoubles(dst, block); len(longer)-len(dst) < len(block) {
			return longer
		}
	}
	dst = binary.LittleEndian.AppendUint16(append(dst, longLiteral), uint16(len(block)-1))
	return append(dst, block...)
}

// fastSnappy is a private name for snappy, under which arrow-go compresses
// dictionary pages at the level of the others instead of its slower one.
const fastSnappy = compress.Compression(-1)

type fastCodec struct{ compress.Codec }

func (fastCodec) EncodeLevel(dst, src []byte, _ int) []byte { return s2.EncodeSnappy(dst, src) }

func (fastCodec) CompressBound(size int64) int64 { return int64(s2.MaxEncodedLen(int(size))) }

func init() { compress.RegisterCodec(fastSnappy, fastCodec{}) }
