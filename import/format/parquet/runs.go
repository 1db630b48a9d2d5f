package parquet

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
)

var (
	errRuns   = errors.New("a page has a run of levels or indices that is not valid")
	errDeltas = errors.New("a page has a block of deltas that is not valid")
)

type integer interface {
	uint8 | int16 | int32 | uint32 | int64
}

// packed is integers of one width in bits, lowest bit first.
type packed struct {
	data      []byte // of a page, and so followed by pageSlack
	at, width uint   // in bits
	left      int
}

// takePacked takes count values, a multiple of eight, of which some writers leave out the padding at a page's end.
func (c *cursor) takePacked(count uint64, width uint) packed {
	size := min(count/8*uint64(width), uint64(len(c.rest)))
	if width > 0 {
		count = size * 8 / uint64(width)
	}
	return packed{data: c.take(size), width: width, left: int(count)}
}

// unpack fills out with the next values, of which there must be enough.
func unpack[T integer](p *packed, out []T) {
	at, width, mask := p.at, p.width, uint64(1)<<p.width-1
	p.at, p.left = at+width*uint(len(out)), p.left-len(out)
	if width == 0 {
		clear(out)
		return
	}
	data := p.data[:len(p.data)+pageSlack]
	for i := range out {
		word := binary.LittleEndian.Uint64(data[at/8:at/8+8]) >> (at % 8)
		if width > 56 {
			word |= uint64(data[at/8+8]) << (64 - at%8)
		}
		out[i], at = T(word&mask), at+width
	}
}

// runs reads parquet's hybrid of repeated and bit-packed runs.
type runs struct {
	cursor
	width   uint
	packed  packed
	repeats int // of value
	value   uint32
}

func newRuns(data []byte, width int) runs {
	return runs{cursor: cursor{rest: data}, width: uint(width)}
}

// takeRuns takes runs that start with their length in bytes.
func (c *cursor) takeRuns(width int) runs { return newRuns(c.takeSized(), width) }

// takeSized takes bytes that follow their count, which has four bytes.
func (c *cursor) takeSized() []byte {
	if size := c.take(4); size != nil {
		return c.take(uint64(binary.LittleEndian.Uint32(size)))
	}
	return nil
}

func (r *runs) nextRun() {
	header := r.unsigned()
	if header > math.MaxUint32 || r.width > 32 {
		r.fail(errRuns)
	} else if header&1 == 1 {
		r.packed = r.takePacked(header/2*8, r.width)
	} else {
		var value [4]byte
		copy(value[:], r.take(uint64(r.width+7)/8))
		if r.repeats, r.value = int(header/2), binary.LittleEndian.Uint32(value[:]); uint64(r.value)>>r.width != 0 {
			r.fail(errRuns)
		}
	}
}

// readRuns fills out with the next values, and reports whether they all came from one repeated run.
func readRuns[T integer](r *runs, out []T) (same bool, err error) {
	for wanted := len(out); len(out) > 0 && r.err == nil; {
		switch n := min(max(r.repeats, r.packed.left), len(out)); {
		case n == 0:
			r.nextRun()
		case r.repeats > 0:
			fill(out[:n], T(r.value))
			r.repeats, out, same = r.repeats-n, out[n:], n == wanted
		default:
			unpack(&r.packed, out[:n])
			out = out[n:]
		}
	}
	return same, r.err
}

func fill[T integer](out []T, value T) {
	const oneByOne = 16 // Beyond that, doubling by copies is faster.
	for i := range min(oneByOne, len(out)) {
		out[i] = value
	}
	for done := oneByOne; done < len(out); done *= 2 {
		copy(out[done:], out[:done])
	}
}

// deltas reads the DELTA_BINARY_PACKED encoding, whose arithmetic wraps around.
type deltas struct {
	cursor
	miniblocks, miniblockValues uint64
	unread                      uint64 // values after the present miniblock
	widths                      []byte // of the block's other miniblocks
	packed                      packed
	least, last                 int64
}

func newDeltas(data []byte) *deltas {
	d := &deltas{cursor: cursor{rest: data}}
	blockValues := d.unsigned()
	d.miniblocks, d.unread, d.last = d.unsigned(), d.unsigned(), d.signed()
	if d.miniblockValues = blockValues / max(d.miniblocks, 1); d.miniblocks == 0 || d.miniblockValues == 0 ||
		d.miniblockValues%8 != 0 || blockValues > math.MaxUint32 {
		d.fail(errDeltas)
	}
	if d.unread > 0 { // The first value is a step of nothing.
		d.unread, d.packed.left = d.unread-1, 1
	}
	return d
}

func (d *deltas) nextMiniblock() {
	if len(d.widths) == 0 {
		d.least, d.widths = d.signed(), d.take(d.miniblocks)
	}
	if d.err != nil || d.unread == 0 || d.widths[0] > 64 {
		d.fail(errDeltas)
		return
	}
	count := min(d.miniblockValues, d.unread)
	if d.packed = d.takePacked(d.miniblockValues, uint(d.widths[0])); d.packed.left < int(count) {
		d.fail(io.ErrUnexpectedEOF)
	}
	d.packed.left, d.unread, d.widths = int(count), d.unread-count, d.widths[1:]
}

// end returns the bytes that follow the last value.
func (d *deltas) end() []byte {
	ahead := *d
	for ahead.unread > 0 && ahead.err == nil {
		ahead.nextMiniblock()
	}
	d.err = ahead.err
	return ahead.rest
}

func readDeltas[T int32 | int64](d *deltas, out []T) error {
	for len(out) > 0 && d.err == nil {
		if d.packed.left == 0 {
			d.nextMiniblock()
			continue
		}
		steps, least, last := out[:min(d.packed.left, len(out))], T(d.least), T(d.last)
		unpack(&d.packed, steps)
		for i, step := range steps {
			last += least + step
			steps[i] = last
		}
		d.last, out = int64(last), out[len(steps):]
	}
	return d.err
}
