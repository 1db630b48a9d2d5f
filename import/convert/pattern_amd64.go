//go:build !purego

package convert

import "landfall/import/convert/cell"

// pattern describes numbers of up to 16 bytes that all have the same places. The
// assembly loads the 16 bytes that end with a number, and each array has an entry for each of those.
type pattern struct {
	zero   [16]byte // what a position holds when it is worth nothing: 0, or the mark
	most   [16]byte // how far it may differ from that
	units  [16]byte // set at the last whole digit, which must be there and alone may be a leading 0
	order  [16]byte // where each digit comes from, once the mark is taken out
	limits [2]uint64
	width  int
}

// newPattern describes values with that many places, which reach so far above
// and below zero and fill slots of that width. It returns nil if the assembly
// takes none.
func newPattern(places int, mark byte, limits [2]uint64, width int) *pattern {
	const size, nothing = 16, 0x80
	if !hasAVX2 || width < 4 || places > size-2 {
		return nil
	}
	p, markAt := &pattern{limits: limits, width: width}, size-1-places
	for i := range size {
		p.zero[i], p.most[i], p.order[i] = '0', 9, byte(i)
	}
	if places == 0 {
		p.units[size-1] = 0xff
		return p
	}
	p.zero[markAt], p.most[markAt], p.units[markAt-1] = mark, 0, 0xff
	copy(p.order[1:], p.order[:markAt])
	p.order[0] = nothing
	return p
}

// vectorNumbers converts values four at a time, and returns how many it did
// before some did not fit the pattern.
func (p *pattern) vectorNumbers(t text, spans []cell.Span, slots []byte) int {
	if p == nil || len(spans) < 4 {
		return 0
	}
	return numbersAVX2(t, spans, slots[:len(spans)*p.width], p)
}

// vectorDates converts values like 2025-01-31 four at a time, and returns how many it did before it met another.
func (c *calendar) vectorDates(t text, spans []cell.Span, values []int32) int {
	if !hasAVX2 || len(spans) < 4 {
		return 0
	}
	return datesAVX2(t, spans, values[:len(spans)], c)
}

// vectorDoubles converts plain numbers of up to 15 digits, four at a time. It returns
// how many values it looked at, and lists in rest those that it could not convert.
func vectorDoubles(t text, spans []cell.Span, mark byte, values []uint64, rest []int32) (done, left int) {
	if done = len(spans) &^ 3; !hasAVX2 || done == 0 {
		return 0, 0
	}
	return done, doublesAVX2(t, spans[:done], uint32(mark)*0x01010101, values[:done], rest[:done])
}

// vectorTimestamps converts values like 2025-01-31 09:00:00.25 four at a time, and returns how many it did before it met another.
func (c *calendar) vectorTimestamps(t text, spans []cell.Span, values []int64) int {
	if !hasAVX2 || len(spans) < 4 {
		return 0
	}
	return timestampsAVX2(t, spans, values[:len(spans)], c)
}

//go:noescape
func doublesAVX2(t text, spans []cell.Span, marks uint32, values []uint64, rest []int32) (left int)

//go:noescape
func timestampsAVX2(t text, spans []cell.Span, values []int64, c *calendar) int

//go:noescape
func numbersAVX2(t text, spans []cell.Span, slots []byte, p *pattern) int

//go:noescape
func datesAVX2(t text, spans []cell.Span, values []int32, c *calendar) int
