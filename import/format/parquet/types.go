package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"landfall/import/convert/cast"
	"landfall/lake/column"
)

// julian1970 is the Julian day of 1970-01-01, from which INT96 timestamps count.
const julian1970 = 2440588

var units = map[schema.TimeUnitType]time.Duration{
	schema.TimeUnitMillis: time.Millisecond, schema.TimeUnitMicros: time.Microsecond, schema.TimeUnitNanos: time.Nanosecond,
}

// mapLeaf returns the type that holds a leaf's values, and how to decode them.
// The library has checked that the logical type suits the physical one.
func mapLeaf(n *schema.PrimitiveNode, nanos bool) (column.Type, decoding, error) {
	var kind column.Kind
	var decode decoding
	switch logical := n.LogicalType().(type) {
	case schema.NoLogicalType, schema.NullLogicalType:
		kind, decode = mapPhysical(n.PhysicalType(), nanos)
	case schema.StringLogicalType, schema.EnumLogicalType:
		kind, decode = column.Varchar, storing(putText)
	case schema.JSONLogicalType:
		kind, decode = column.JSON, storing(putText)
	case schema.BSONLogicalType, schema.GeometryLogicalType, schema.GeographyLogicalType:
		kind, decode = column.Blob, storing(putBytes)
	case schema.IntLogicalType:
		kind, decode = mapInteger(logical)
	case schema.DecimalLogicalType:
		precision, scale := int(logical.Precision()), int(logical.Scale())
		return cast.StoredDecimal(precision, scale), decodeDecimal(n.PhysicalType(), scale), nil
	case schema.DateLogicalType:
		kind, decode = column.Date, storing(putSame[int32])
	case schema.TimeLogicalType:
		kind, decode = column.Time, decodeTicks[int64](units[logical.TimeUnit()])
		if n.PhysicalType() == pq.Types.Int32 {
			decode = decodeTicks[int32](time.Millisecond)
		}
	case schema.TimestampLogicalType:
		kind, decode = mapTimestamp(logical, nanos)
	case schema.IntervalLogicalType:
		kind, decode = column.Interval, each(putInterval)
	case schema.UUIDLogicalType:
		kind, decode = column.UUID, each(func(to *cast.Sink, v []byte) { column.Append(to.Buffer, [16]byte(v)) })
	case schema.Float16LogicalType:
		kind, decode = column.Float, each(putHalf)
	default:
		return column.Type{}, nil, fmt.Errorf("a table cannot store parquet's %s type", logical)
	}
	return kind.Type(), decode, nil
}

func mapPhysical(t pq.Type, nanos bool) (column.Kind, decoding) {
	switch t {
	case pq.Types.Boolean:
		return column.Boolean, storing(putSame[uint8])
	case pq.Types.Int32:
		return column.Int32, storing(putSame[int32])
	case pq.Types.Int64:
		return column.Int64, storing(putSame[int64])
	case pq.Types.Int96:
		if nanos {
			return column.TimestampNS, each(putInt96)
		}
		return column.Timestamp, each(putInt96)
	case pq.Types.Float:
		return column.Float, storing(putSame[int32])
	case pq.Types.Double:
		return column.Double, storing(putSame[int64])
	default:
		return column.Blob, storing(putBytes)
	}
}

func mapInteger(logical schema.IntLogicalType) (column.Kind, decoding) {
	switch bits, signed := logical.BitWidth(), logical.IsSigned(); {
	case bits == 8 && signed:
		return column.Int8, each(putNarrow[int8])
	case bits == 8:
		return column.Uint8, each(putNarrow[uint8])
	case bits == 16 && signed:
		return column.Int16, each(putNarrow[int16])
	case bits == 16:
		return column.Uint16, each(putNarrow[uint16])
	case bits == 32 && signed:
		return column.Int32, storing(putSame[int32])
	case bits == 32:
		return column.Uint32, storing(putSame[int32])
	case signed:
		return column.Int64, storing(putSame[int64])
	default:
		return column.Uint64, storing(putSame[int64])
	}
}

func mapTimestamp(logical schema.TimestampLogicalType, nanos bool) (column.Kind, decoding) {
	kind, unit := column.Timestamp, units[logical.TimeUnit()]
	// Files from before logical types could not say whether they had a time zone.
	if logical.IsAdjustedToUTC() && !logical.IsFromConvertedType() {
		kind = column.TimestampTZ
	}
	if unit == time.Nanosecond && (nanos || kind == column.Timestamp) {
		return column.TimestampNS, storing(putSame[int64])
	}
	return kind, decodeTicks[int64](unit)
}

func decodeTicks[T int32 | int64](unit time.Duration) decoding {
	if unit == time.Microsecond {
		return storing(putSame[T])
	}
	return each(func(to *cast.Sink, v T) { to.AppendTicks(int64(v), unit) })
}

func decodeDecimal(t pq.Type, scale int) decoding {
	switch t {
	case pq.Types.Int32:
		return storing(putDecimals[int32])
	case pq.Types.Int64:
		return storing(putDecimals[int64])
	default:
		return each(func(to *cast.Sink, v []byte) { to.AppendUnscaled(v, scale) })
	}
}

func each[T physicalValue](put func(*cast.Sink, T)) decoding {
	return storing(func(to *cast.Sink, values []T) {
		for _, v := range values {
			put(to, v)
		}
	})
}

func putSame[T column.Fixed](to *cast.Sink, values []T) {
	copy(column.Extend[T](to.Buffer, len(values)), values)
}

func putNarrow[T int8 | int16 | uint8 | uint16](to *cast.Sink, v int32) {
	if column.Append(to.Buffer, T(v)); int32(T(v)) != v {
		to.Fail(to.Rows-1, strconv.Itoa(int(v)), "it is out of the range of "+to.Type.String())
	}
}

func putDecimals[T int32 | int64](to *cast.Sink, values []T) {
	limit := int64(decimal128.GetScaleMultiplier(to.Type.Precision).LowBits())
	slots := column.Extend[decimal128.Num](to.Buffer, len(values))
	for i, v := range values {
		if slots[i] = decimal128.New(int64(v)>>63, uint64(v)); int64(v) >= limit || int64(v) <= -limit {
			to.Fail(to.Rows-len(values)+i, slots[i].ToString(int32(to.Type.Scale)), "it is out of the range of "+to.Type.String())
		}
	}
}

func putBytes(to *cast.Sink, values [][]byte) {
	type step = [16]byte // Short values are copied in two of these, which is faster than copying their exact length.
	const short = 2 * len(step{})
	at, size := len(to.Data), len(to.Data)
	for i, v := range values {
		if size > maxBatchBytes {
			values = values[:i] // The leaf reports it.
			break
		}
		size += len(v)
	}
	data := slices.Grow(to.Data, size-at+short)[:size+short]
	to.Offsets = slices.Grow(to.Offsets, len(values))[:len(to.Offsets)+len(values)]
	ends := to.Offsets[to.Rows+1:][:len(values)]
	for i, v := range values {
		if len(v) <= short && cap(v) >= short {
			from, into := v[:short], data[at:at+short]
			*(*step)(into), *(*step)(into[len(step{}):]) = step(from), step(from[len(step{}):])
		} else {
			copy(data[at:], v)
		}
		at += len(v)
		ends[i] = int32(at)
	}
	to.Data, to.Rows = data[:size], to.Rows+len(values)
}

func putText(to *cast.Sink, values [][]byte) {
	from := to.Rows
	putBytes(to, values)
	to.CheckText(from)
}

func putInt96(to *cast.Sink, v []byte) {
	days := int64(int32(binary.LittleEndian.Uint32(v[8:]))) - julian1970
	to.AppendTimestamp(days*24*60*60, int64(binary.LittleEndian.Uint64(v[:8])))
}

func putInterval(to *cast.Sink, v []byte) { to.AppendDuration([12]byte(v)) }

// putHalf widens a 16-bit float. The library's float16 misreads the subnormal ones.
func putHalf(to *cast.Sink, v []byte) {
	half := uint32(binary.LittleEndian.Uint16(v))
	sign, rest := half>>15<<31, half&0x7fff<<13
	if rest >= 0x1f<<23 {
		column.Append(to.Buffer, math.Float32frombits(sign|rest|0xff<<23))
		return
	}
	column.Append(to.Buffer, math.Float32frombits(sign|rest)*0x1p112)
}
