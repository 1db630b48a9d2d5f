package convert

import (
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"landfall/lake/column"
)

// marks is the decimal mark of a reading, and its thousands mark or 0.
type marks struct{ decimal, thousands byte }

func marksOf(m Marks) marks {
	return [...]marks{PlainMarks: {'.', 0}, DecimalPoint: {'.', ','}, DecimalComma: {',', '.'}}[m]
}

// sign returns 1 if the value starts with a minus, and else 0.
func (t text) sign(s Span) (negative uint32) {
	if t.byteAt(s.From) == '-' {
		negative = 1
	}
	return negative
}

// unsigned reads 1 to 24 digits that are worth less than 10^19.
func (t text) unsigned(from, to uint32) (uint64, bool) {
	switch n := to - from; {
	case n-1 < 8:
		low := t.digitsBefore(to, n)
		return eightDigits(low), nonDigits(low) == 0
	case n-1 < 24:
		high, middle, low := (t.wordAt(to-24)^zeros)&lastBytes[n], (t.wordAt(to-16)^zeros)&lastBytes[n+8], t.wordAt(to-8)^zeros
		top := eightDigits(high)
		return top*1e16 + eightDigits(middle)*1e8 + eightDigits(low), nonDigits(high)|nonDigits(middle)|nonDigits(low) == 0 && top < 1000
	default:
		return 0, false
	}
}

// lastBytes holds, at 16+n, the mask of a word's last n bytes: none below, and all above.
var lastBytes = func() (masks [33]uint64) {
	for n := 1; n <= 16; n++ {
		masks[16+n] = ^uint64(0) << (64 - 8*min(n, 8))
	}
	return masks
}()

// whole reads a number below 10^18 that has no leading zero, and may have thousands marks.
func (t text) whole(from, to uint32, thousands byte) (uint64, bool) {
	if to-from > 18 || to-from > 1 && t.byteAt(from) == '0' {
		return 0, false
	}
	groups, scale := uint64(0), uint64(1)
	for ; thousands != 0 && to-from > 4 && t.byteAt(to-4) == thousands; to -= 4 {
		group := t.digitsBefore(to, 3)
		if nonDigits(group) != 0 {
			return 0, false
		}
		groups, scale = groups+eightDigits(group)*scale, scale*1000
	}
	value, ok := t.unsigned(from, to)
	return value*scale + groups, ok && (scale == 1 || value < 1000)
}

// numeral reads an unsigned plain decimal as its digits, below 10^19, and its places.
func (t text) numeral(from, to uint32, m marks) (digits uint64, places uint32, ok bool) {
	mark := from
	for ; mark < to; mark += 8 {
		if found := firstEqual(t.wordAt(mark), uint64(m.decimal)*eachByte); found != 0 {
			mark += uint32(bits.TrailingZeros64(found) / 8)
			break
		}
	}
	if mark >= to {
		digits, ok = t.whole(from, to, m.thousands)
		return digits, 0, ok
	}
	w := t.digitsBefore(mark, mark-from)
	whole := eightDigits(w)
	if mark-from-1 >= 8 || nonDigits(w) != 0 || whole < leastOfLength[(mark-from)&15] {
		if whole, ok = t.whole(from, mark, m.thousands); !ok {
			return 0, 0, false
		}
	}
	places = to - mark - 1
	fraction, ok := t.unsigned(mark+1, to)
	if places > 18 {
		return fraction, places, ok && whole == 0
	}
	return whole*powersOfTen[places] + fraction, places, ok && whole < powersOfTen[19-places]
}

// leastOfLength holds the least number that is written with each count of digits.
var leastOfLength = [16]uint64{0, 0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// shortNumeral is numeral for 1 to 8 bytes without thousands marks, in one
// word. Mark is the decimal mark in every byte, less '0'.
func (t text) shortNumeral(to, n uint32, mark uint64) (digits uint64, places uint32, ok bool) {
	w := t.digitsBefore(to, n)
	if found := firstEqual(w, mark); found != 0 {
		at := uint32(bits.TrailingZeros64(found))
		before := uint64(1)<<((at-7)&63) - 1
		w = w&before<<8 | w&^(before<<8|0xff)
		places, n = 7-at/8, n-1
		if places == 0 || places == n {
			return 0, 0, false
		}
	}
	digits = eightDigits(w)
	return digits, places, nonDigits(w) == 0 && (n-places == 1 || digits >= leastOfLength[n&15])
}

func integerKernel(kind column.Kind, m Marks) kernel {
	below, above := integerRange(kind)
	limits, thousands := [2]uint64{above, below}, marksOf(m).thousands
	switch kind.Width() {
	case 1:
		return integers[uint8](limits, thousands)
	case 2:
		return integers[uint16](limits, thousands)
	case 4:
		return integers[uint32](limits, thousands)
	default:
		return integers[uint64](limits, thousands)
	}
}

// integers returns the kernel for values that reach that far above and below zero.
func integers[T uint8 | uint16 | uint32 | uint64](limits [2]uint64, thousands byte) kernel {
	return func(t text, spans []Span, slots []byte, rest []int32) []int32 {
		values := slotsOf[T](slots)[:len(spans)]
		for i := 0; i < len(spans); i++ {
			if i += shortIntegers(t, spans[i:], values[i:], &limits); i == len(spans) {
				break
			}
			s := spans[i]
			negative := t.sign(s)
			value, ok := t.whole(s.From+negative, s.To, thousands)
			if values[i] = T(withSign(value, negative)); !ok || value > limits[negative&1] {
				rest = append(rest, int32(i))
			}
		}
		return rest
	}
}

// shortIntegers converts values of up to eight digits, and returns how many it
// did before it met another. It makes no calls, so all stays in registers.
func shortIntegers[T uint8 | uint16 | uint32 | uint64](t text, spans []Span, values []T, limits *[2]uint64) int {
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

type decimals struct {
	marks
	scale uint32
	limit [19]uint64 // what the digits must be below, by their places
	least [10]uint64 // what they must reach, by their count, in convertFull
}

func newDecimals(target Target) *decimals {
	d := &decimals{marks: marksOf(target.Reading.Marks), scale: uint32(target.Type.Scale)}
	for places := range target.Type.Scale + 1 {
		d.limit[places] = powersOfTen[min(target.Type.Precision, 18)-target.Type.Scale+places]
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

func (d *decimals) convert(t text, spans []Span, slots []byte, rest []int32) []int32 {
	values := slotsOf[decimal128.Num](slots)[:len(spans)]
	// The first loop is the fastest, but only while values have all their places.
	for i, misses := 0, uint(0); i < len(spans); i++ {
		if misses < 4+uint(i)/8 && d.scale-1 < 6 {
			if i += d.convertFull(t, spans[i:], values[i:]); i == len(spans) {
				break
			}
			misses++
		}
		s := spans[i]
		negative := t.sign(s)
		digits, places, ok := uint64(0), uint32(0), false
		if n := s.To - s.From - negative; n-1 < 8 {
			digits, places, ok = t.shortNumeral(s.To, n, uint64(d.decimal^'0')*eachByte)
		}
		if !ok && s.To > s.From {
			digits, places, ok = t.numeral(s.From+negative, s.To, d.marks)
		}
		if !ok || places > d.scale || digits >= d.limit[places] {
			rest = append(rest, int32(i))
			continue
		}
		value := withSign(digits*powersOfTen[d.scale-places], negative)
		values[i] = decimal128.New(int64(value)>>63, value)
	}
	return rest
}

// convertFull is shortIntegers for values that are written with all their places.
func (d *decimals) convertFull(t text, spans []Span, values []decimal128.Num) int {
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
	marks
	least  fidelity
	powers *powerTable
}

func (d doubles) convert(t text, spans []Span, slots []byte, rest []int32) []int32 {
	values := slotsOf[uint64](slots)[:len(spans)]
	for i, s := range spans {
		negative := t.sign(s)
		digits, places, ok := t.numeral(s.From+negative, s.To, d.marks)
		exponent := -int(places)
		if !ok && s.To-s.From > 4 {
			digits, exponent, ok = t.scientific(s.From+negative, s.To, d.marks)
		}
		var x float64
		if digits < 1e15 && uint(-exponent) < uint(len(exactPowers)) {
			x = float64(int64(digits)) / exactPowers[-exponent] // both are exact, so it rounds once
		} else if ok = ok && digits > 0; ok {
			for digits%10 == 0 {
				digits, exponent = digits/10, exponent+1
			}
			var f fidelity
			x, f = d.powers.nearestDouble(digits, exponent)
			ok = f >= d.least
		}
		if values[i] = math.Float64bits(x) | uint64(negative)<<63; !ok {
			rest = append(rest, int32(i))
		}
	}
	return rest
}

var exactPowers = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// scientific reads a numeral that ends like e-05.
func (t text) scientific(from, to uint32, m marks) (digits uint64, exponent int, ok bool) {
	sign, w := t.byteAt(to-3), t.digitsBefore(to, 2)
	if t.byteAt(to-4)|0x20 != 'e' || sign != '+' && sign != '-' || nonDigits(w) != 0 {
		return 0, 0, false
	}
	if exponent = int(eightDigits(w)); sign == '-' {
		exponent = -exponent
	}
	digits, places, ok := t.numeral(from, to-4, m)
	return digits, exponent - int(places), ok
}
