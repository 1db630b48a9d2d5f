package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"landfall/lake/column"
)

// everyType returns a column of each scalar kind, and nested ones of random shape.
func everyType(r *rand.Rand) []column.Field {
	scalars := []column.Type{column.DecimalOf(4, 4), column.DecimalOf(9, 2), column.DecimalOf(18, 0), column.DecimalOf(19, 3), column.DecimalOf(38, 10)}
	for kind := column.Boolean; !kind.IsNested(); kind++ {
		if kind != column.Decimal {
			scalars = append(scalars, kind.Type())
		}
	}
	var nested func(depth int) column.Type
	nested = func(depth int) column.Type {
		if depth == 0 {
			return scalars[r.IntN(len(scalars))]
		}
		inner := nested(r.IntN(depth))
		switch r.IntN(3) {
		case 0:
			return column.ListOf(inner)
		case 1:
			return column.MapOf(column.Int32.Type(), inner)
		default:
			return column.StructOf(column.Field{Name: "a.b", Type: inner}, column.Field{Name: "é", Type: nested(depth - 1)})
		}
	}
	var fields []column.Field
	for i, t := range append(scalars, nested(1), nested(2), nested(3), nested(4), nested(5)) {
		fields = append(fields, column.Field{Name: fmt.Sprint("c", i), Type: t})
	}
	numberFields(fields, new(int32))
	return fields
}

func numberFields(fields []column.Field, last *int32) {
	for i := range fields {
		*last++
		fields[i].ID = *last
		numberFields(fields[i].Type.Fields, last)
	}
}

// generator makes a column's values. It changes its habits now and then, so that
// dictionaries are abandoned and pages are all NULL at any point in a chunk.
type generator struct {
	*rand.Rand
	nulls, edges float64 // shares of the values
	bits         int     // of variety
	step, last   uint64  // of a sorted column
	repeat       int
	left         int // values until the habits change
}

func (g *generator) change() {
	g.nulls = []float64{0, 0, 0, 0.001, 0.3, 0.95, 1}[g.IntN(7)]
	g.edges = []float64{0, 0, 0.001, 0.3}[g.IntN(4)]
	g.bits = []int{0, 1, 5, 9, 12, 64, g.IntN(65), g.IntN(65)}[g.IntN(8)]
	g.step = []uint64{0, 0, 0, 1, 1000}[g.IntN(5)]
	g.repeat = []int{1, 1, 1, 50}[g.IntN(4)]
	g.left = 1 << g.IntN(17)
}

func (g *generator) draw() uint64 {
	switch {
	case g.IntN(g.repeat) > 0:
	case g.step > 0:
		g.last += g.Uint64N(2 * g.step)
	default:
		g.last = g.Uint64()>>(64-g.bits) - 3
	}
	return g.last
}

func choose[T any](g *generator, usual T, edges ...T) T {
	if g.Float64() < g.edges {
		return edges[g.IntN(len(edges))]
	}
	return usual
}

func (g *generator) append(b *column.Buffer) {
	if g.left--; g.left < 0 {
		g.change()
	}
	null := g.Float64() < g.nulls
	switch kind := b.Type.Kind; {
	case null && g.IntN(10) > 0:
		b.AppendNull()
	case kind == column.Struct:
		for _, member := range b.Children {
			g.append(member)
		}
		b.EndValue()
	case kind.IsNested():
		for i := range g.IntN(4) {
			if kind == column.Map {
				column.Append(b.Children[0], int32(i))
			}
			g.append(b.Children[len(b.Children)-1])
		}
		b.EndValue()
	default:
		g.appendScalar(b, g.draw())
	}
	if null {
		b.SetNull(b.Rows - 1) // at times over a value, which must not show
	}
}

func (g *generator) appendScalar(b *column.Buffer, n uint64) {
	const day, years = 86_400_000_000, 4000 * 365
	switch kind := b.Type.Kind; kind {
	case column.Boolean:
		column.Append(b, n%2 == 1)
	case column.Float:
		column.Append(b, float32(g.float(n, math.MaxFloat32, math.SmallestNonzeroFloat32)))
	case column.Double:
		column.Append(b, g.float(n, math.MaxFloat64, math.SmallestNonzeroFloat64))
	case column.Decimal:
		limit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(b.Type.Precision)), nil)
		largest := decimal128.FromBigInt(limit).Sub(decimal128.FromI64(1))
		value := big.NewInt(int64(n))
		value.Rem(value.Lsh(value, uint(n%2*62)), limit)
		column.Append(b, choose(g, decimal128.FromBigInt(value), largest, largest.Negate()))
	case column.Date:
		column.Append(b, choose(g, int32(int64(n)%years), math.MaxInt32, -math.MaxInt32, -719_162, 2_932_896))
	case column.Time:
		column.Append(b, choose(g, n%day, 0, day))
	case column.Timestamp, column.TimestampTZ, column.TimestampNS:
		column.Append(b, choose(g, int64(n)%(years*day), math.MaxInt64, -math.MaxInt64, -1))
	case column.Interval:
		value := arrow.MonthDayNanoInterval{Months: int32(n % 13), Days: int32(n % 40), Nanoseconds: int64(n%1e8) * 1e6}
		column.Append(b, choose(g, value, arrow.MonthDayNanoInterval{Months: math.MaxInt32, Days: math.MaxInt32, Nanoseconds: math.MaxUint32 * 1e6}))
	case column.UUID:
		column.Append(b, [16]byte(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, n%7*goldenRatio), n)))
	case column.Varchar:
		text := strings.Repeat("naïve ", int(n%7)) + fmt.Sprint(n)
		b.AppendString(choose(g, text, "", "a", "a\x00", "\U0010ffff", strings.Repeat("long", 200), strings.Repeat("k", 24), strings.Repeat("k", 25)))
	case column.JSON:
		b.AppendString(fmt.Sprintf(`{"n":%d}`, n))
	case column.Blob:
		b.AppendBytes(choose(g, binary.LittleEndian.AppendUint64(nil, n)[:n%9], nil, []byte{0}, []byte{255, 255}))
	default:
		sign := uint64(1) << (8*kind.Width() - 1)
		copy(column.Extend[byte](b, 1), binary.LittleEndian.AppendUint64(nil, choose(g, n, sign, sign-1, 0, math.MaxUint64)))
	}
}

func (g *generator) float(n uint64, largest, smallest float64) float64 {
	edges := []float64{0, math.Copysign(0, -1), largest, -largest, smallest, math.Inf(1), math.Inf(-1), math.NaN(), -math.NaN()}
	return choose(g, float64(int64(n))/100, edges[:1+g.bits%len(edges)]...)
}

func randomBatch(r *rand.Rand, fields []column.Field, rows int) column.Batch {
	buffers := column.NewBuffers(fields)
	for _, b := range buffers {
		g := generator{Rand: r}
		for range rows {
			g.append(b)
		}
	}
	return buffers.Batch(rows)
}
