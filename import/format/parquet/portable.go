package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"landfall/import/format"
	"landfall/lake/column"
)

// IsPortable reports whether DuckDB's own scan gives a column of an open file
// the values that this reader does, provided that it gives it the same type.
// That rules out whatever this reader corrects, or checks and DuckDB does not.
// Text is the exception, since DuckDB also refuses what is not UTF-8.
func IsPortable(file format.File, position int) bool {
	s, ok := file.(*source)
	return ok && s.refusals[position] == nil && s.isPortable(s.nodes[position])
}

func (s *source) isPortable(n *node) bool {
	if n.decoding == nil {
		return n.Type.Kind != column.Map && !slices.ContainsFunc(n.children, func(child *node) bool { return !s.isPortable(child) })
	}
	leaf := s.footer.schema.Column(n.leaf)
	if leaf.PhysicalType() == pq.Types.Int96 || s.mapper.calendar != nil && n.Type.Kind.HasDate() {
		return false
	}
	var least, most int64 // of the physical values, if the type holds less than they can
	switch kind := n.Type.Kind; kind {
	case column.Int8, column.Int16:
		most = 1<<(8*kind.Width()-1) - 1
		least = -most - 1
	case column.Uint8, column.Uint16:
		most = 1<<(8*kind.Width()) - 1
	case column.Decimal:
		most = int64(math.Pow10(min(n.Type.Precision, 18))) - 1
		least = -most
	case column.Timestamp, column.TimestampTZ:
		if leaf.LogicalType().(schema.TimestampLogicalType).TimeUnit() == schema.TimeUnitNanos {
			return false
		}
	case column.Varchar:
		if _, isLongDecimal := leaf.LogicalType().(schema.DecimalLogicalType); isLongDecimal {
			return false
		}
	case column.Time, column.Interval, column.Blob:
		return false
	}
	return !slices.ContainsFunc(s.footer.groups, func(g groupInfo) bool {
		c := g.chunks[n.leaf]
		inRange := most == 0 || isWithin(c.least, leaf.PhysicalType(), least, most) && isWithin(c.most, leaf.PhysicalType(), least, most)
		return c.refusal != nil || c.codec == compress.Codecs.Lz4 || !inRange
	})
}

// isWithin reports whether a bound from the statistics is known to lie in a range.
func isWithin(bound []byte, physical pq.Type, least, most int64) bool {
	var value int64
	switch {
	case physical == pq.Types.Int32 && len(bound) == 4:
		value = int64(int32(binary.LittleEndian.Uint32(bound)))
	case physical == pq.Types.Int64 && len(bound) == 8:
		value = int64(binary.LittleEndian.Uint64(bound))
	case (physical == pq.Types.FixedLenByteArray || physical == pq.Types.ByteArray) && len(bound) > 0:
		value = int64(int8(bound[0]))
		for _, b := range bound[1:] {
			if value > math.MaxInt64>>8 || value < math.MinInt64>>8 {
				return false
			}
			value = value<<8 | int64(b)
		}
	default:
		return false
	}
	return least <= value && value <= most
}

// Verify compares the pages of some portable columns with their checksums, which
// DuckDB does not. It passes over a chunk whose first page has no checksum.
func Verify(file format.File, positions []int) error {
	const headerSize, readAhead = 512, 1 << 20
	s := file.(*source)
	var p pages
	var verify func(n *node, g groupInfo) error
	verify = func(n *node, g groupInfo) (err error) {
		for _, child := range n.children {
			err = errors.Join(err, verify(child, g))
		}
		if n.decoding == nil || g.chunks[n.leaf].values == 0 {
			return err
		}
		p.reset(s.in.At, s.in.Size, g.chunks[n.leaf], headerSize)
		if h, _, err := p.peekHeader(); err != nil || !h.has[checksum] {
			return err
		}
		for p.readAhead = readAhead; p.chunk.values > 0 && err == nil; {
			_, _, err = p.nextStored()
		}
		return err
	}
	for _, g := range s.footer.groups {
		for _, position := range positions {
			if err := errors.Join(s.in.Context.Err(), verify(s.nodes[position], g)); err != nil {
				return err
			}
		}
	}
	return nil
}
