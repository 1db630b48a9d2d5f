package convert

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"landfall/import/convert/cell"
	"landfall/lake/column"
)

// The kernels for integers and decimals start with a loop for values of one
// pattern, in assembly where there is any. From the first other value on they use
// numerals, and do not branch, since NULLs and spellings cannot be predicted.

func integerKernel(kind column.Kind, m Marks) kernel {
	below, above := integerRange(kind)
	limits := [2]uint64{min(above, math.MaxInt64), min(below, math.MaxInt64)}
	switch kind.Width() {
	case 1:
		return integers[uint8](limits, marksOf(m))
	case 2:
		return integers[uint16](limits, marksOf(m))
	case 4:
		return integers[uint32](limits, marksOf(m))
	default:
		return integers[uint64](limits, marksOf(m))
	}
}

// integers returns the kernel for values that reach that far above and below zero.
func integers[T uint8 | uint16 | uint32 | uint64](limits [2]uint64, m marks) kernel {
	n, p := &numerals{marks: m}, newPattern(0, 0, limits, int(unsafe.Sizeof(T(0))))
	return func(t text, spans []cell.Span, slots []byte, rest []int32) []int32 {
		values, left := column.Slots[T](slots)[:len(spans)], 0
		done := p.vectorNumbers(t, spans, slots)
		done += shortIntegers(t, spans[done:], values[done:], &limits)
		for i, v := range n.readAll(t, spans[done:]) {
			values[done+i], rest[left] = T(withSign(v.digits, uint32(v.negative))), int32(done+i)
			left += int(v.bad | oneIf(v.places != 0) | oneIf(v.digits > limits[v.negative&1]))
		}
		return rest[:left]
	}
}

// shortIntegers converts values of up to eight digits, and returns how many it
// did before it met another. It makes no calls, so all stays in registers.
func shortIntegers[T uint8 | uint16 | uint32 | uint64](t text, spans []cell.Span, values []T, limits *[2]uint64) int {
	values = values[:len(spans)]
	for i, s := range spans {
		negative := t.sign(s)
		n := s.To - s.From - negative
		w := t.digitsBefore(s.To, n)
		value := eightDigits(w)
		if n-1 >= 8 || nonDigits(w) != 0 || value < leastOfLength[n&15] || value > limits[negative&1] {
			return i
		}
		values[i] = T(withSign(value, negative))
	}
	return len(spans)
}

func withSign(value uint64, negative uint32) uint64 {
	return (value ^ -uint64(negative)) + uint64(negative)
}

// mayBeCode is the least number of 19 digits. Inference keeps some of those as text.
const mayBeCode = 1e18

type decimals struct {
	numerals
	scale  uint32
	factor [32]uint64 // what scales digits, by their places
	limit  [32]uint64 // what the digits must be below, by their places
	least  [10]uint64 // what they must reach, by their count, in convertFull
	full   *pattern
}

func newDecimals(target Target) *decimals {
	d := &decimals{numerals: numeralsOf(target.Locale), scale: uint32(target.Type.Scale)}
	for places := range target.Type.Scale + 1 {
		d.factor[places] = powersOfTen[target.Type.Scale-places]
		d.limit[places] = powersOfTen[min(target.Type.Precision-target.Type.Scale+places, 19)]
	}
	d.limit[0] = min(d.limit[0], mayBeCode)
	most := min(d.limit[d.scale]-1, math.MaxInt64)
	if !d.wholeOnly {
		d.full = newPattern(target.Type.Scale, d.decimal, [2]uint64{most, most}, column.Decimal.Width())
	}
	for n := range d.least {
		if whole := n - target.Type.Scale; whole < 1 || n > 8 {
			d.least[n] = math.MaxUint64
		} else if whole > 1 {
			d.least[n] = leastOfLength[n]
		}
	}
	return d
}

func (d *decimals) convert(t text, spans []cell.Span, slots []byte, rest []int32) []int32 {
	values, done, left := column.Slots[decimal128.Num](slots)[:len(spans)], d.full.vectorNumbers(t, spans, slots), 0
	if d.scale-1 < 6 && !d.wholeOnly {
		done += d.convertFull(t, spans[done:], values[done:])
	}
	for i, v := range d.readAll(t, spans[done:]) {
		high, low := bits.Mul64(v.digits, d.factor[v.places&31])
		sign := -uint64(v.negative)
		low, borrow := bits.Sub64(low^sign, sign, 0)
		high, _ = bits.Sub64(high^sign, sign, borrow)
		values[done+i], rest[left] = decimal128.New(int64(high), low), int32(done+i)
		left += int(v.bad | oneIf(v.digits >= d.limit[v.places&31]))
	}
	return rest[:left]
}

// convertFull converts values of up to eight digits that are written with all
// their places, and returns how many it did before it met another.
func (d *decimals) convertFull(t text, spans []cell.Span, values []decimal128.Num) int {
	values = values[:len(spans)]
	scale, fraction, mark, limit := d.scale, ^uint64(0)<<((64-8*d.scale)&63), d.decimal, d.limit[d.scale]
	for i, s := range spans {
		negative := t.sign(s)
		n := s.To - s.From - negative - 1
		// The digits before the mark come from one byte earlier, which closes its gap.
		w := t.digitsBefore(s.To-1, n)&^fraction | (t.wordAt(s.To-8)^zeros)&fraction
		digits := eightDigits(w)
		if t.byteAt(s.To-scale-1) != mark || nonDigits(w) != 0 || digits >= limit || digits < d.least[min(n, 9)] {
			return i
		}
		value := withSign(digits, negative)
		values[i] = decimal128.New(int64(value)>>63, value)
	}
	return len(spans)
}

type doubles struct {
	numerals
	least  fidelity
	sure   uint64 // Digits below this are exact as a double, so one division converts them.
	powers *powerTable
	spans  []cell.Span // of the values that the assembly left
}

func newDoubles(target Target) *doubles {
	d := &doubles{numerals: numeralsOf(target.Locale), least: leastFidelity(target), sure: 1e15, powers: powers()}
	d.exponents = true
	if d.least == faithful {
		d.sure = 1 << 53
	}
	return d
}

func (d *doubles) convert(t text, spans []cell.Span, slots []byte, rest []int32) []int32 {
	values, done, left := column.Slots[uint64](slots)[:len(spans)], 0, 0
	if !d.wholeOnly {
		done, left = vectorDoubles(t, spans, d.decimal, values, rest)
	}
	for ; done < len(spans); done++ {
		rest[left] = int32(done)
		left++
	}
	rows, rest := rest[:left], rest[:0]
	d.spans = pick(d.spans, spans, rows)
	for i, v := range d.readAll(t, d.spans) {
		x, f := 0.0, unsure
		switch {
		case v.bad != 0:
		case v.digits < d.sure && uint32(v.places) <= mostExactPlaces:
			x, f = float64(int64(v.digits))/exactPowers[v.places&31], roundTrip // Both are exact, so it rounds once.
		case v.digits > 0 && (v.places != 0 || v.digits < mayBeCode):
			for v.digits%10 == 0 {
				v.digits, v.places = v.digits/10, v.places-1
			}
			x, f = d.powers.nearestDouble(v.digits, int(-v.places))
		}
		if values[rows[i]] = math.Float64bits(x) | uint64(v.negative)<<63; f < d.least {
			rest = append(rest, rows[i])
		}
	}
	return rest
}

// floats takes the values whose nearest FLOAT is clearly within a unit of their last digit.
func (d *doubles) floats(t text, spans []cell.Span, slots []byte, rest []int32) []int32 {
	const tie = 1 << 28 // a double halfway between two floats, which may have been rounded there
	values, left := column.Slots[uint32](slots)[:len(spans)], 0
	for i, v := range d.readAll(t, spans) {
		scale := exactPowers[v.places&31]
		x := float64(int64(v.digits)) / scale
		values[i], rest[left] = math.Float32bits(float32(x))|uint32(v.negative)<<31, int32(i)
		near := math.Abs(float64(float32(x))-x)*scale < 0.99
		left += int(v.bad | oneIf(v.digits >= 1e12) | oneIf(uint32(v.places) > mostExactPlaces) |
			oneIf(math.Float64bits(x)%(2*tie) == tie) | oneIf(!near))
	}
	return rest[:left]
}

const mostExactPlaces = 22 // of a power of ten that a double holds

var exactPowers = [32]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}
