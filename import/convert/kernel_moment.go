package convert

import (
	"math/bits"
	"strings"
	"sync"

	"landfall/lake/column"
)

const firstYear, years = 1900, 256

// calendar holds the day on which each month starts, sixteen to a year, so that
// months that do not exist have no days.
type calendar [years*16 + 1]int32

var months = sync.OnceValue(func() *calendar {
	c := new(calendar)
	for i := range c {
		year, month := firstYear+i/16, max(1, i%16)
		if month > 12 {
			year, month = year+1, 1
		}
		c[i] = int32(daysSince1970(year, month, 1))
	}
	return c
})

// moments converts dates and timestamps whose parts have all their digits.
type moments struct {
	calendar       *calendar
	order          Order
	zoned, unzoned bool // which timestamps it may take
	dotted         bool // whether it may take 31.01.2025
}

func momentKernel(target Target, dotted bool) kernel {
	r, kind := target.Reading, target.Type.Kind
	for _, format := range []string{r.DateFormat, r.TimestampFormat} {
		date, clock, _ := strings.Cut(strings.Replace(format, "T", " ", 1), " ")
		usual := date == "" || date == "%Y-%m-%d" || date == "%d.%m.%Y" ||
			date == dayFirstFormat && r.Order == DayFirst || date == monthFirstFormat && r.Order == MonthFirst
		if !usual || clock != "" && !strings.HasPrefix(clock, "%H:%M") {
			return nil
		}
	}
	m := &moments{
		calendar: months(), order: r.Order, dotted: dotted && !r.doubtsDots(),
		zoned: target.Declared || kind == column.TimestampTZ, unzoned: target.Declared || kind == column.Timestamp,
	}
	if kind == column.Date {
		return m.dates
	}
	return m.timestamps
}

// days returns the day of a date whose digits are the bytes of w, as YYYYMMDD. See isDate.
func (c *calendar) days(w uint64) (int32, bool) {
	pairs := w * (10<<8 + 1) >> 8
	at := pairs&0xff*1600 + pairs>>12&0xff0 + pairs>>32&0xff - firstYear*16
	if at >= years*16 {
		return 0, false
	}
	day := c[at] + int32(pairs>>48&0xff)
	return day - 1, day > c[at] && day <= c[at+1]
}

// isDate reports whether w is all digits, with a month that calendar has room for.
func isDate(w uint64) bool { return nonDigits(w)|(w*(10<<8+1))&(0xf0<<40) == 0 }

// isoDigits returns the digits of YYYY-MM-DD, or a word that is not all digits.
func (t text) isoDigits(at uint32) uint64 {
	const dashes = ('-' ^ '0') * (1<<32 | 1<<56)
	head, tail := t.wordAt(at)^zeros^dashes, t.wordAt(at+2)^zeros
	if head&(0xff<<32|0xff<<56) != 0 {
		return highBits
	}
	return head&0xffffffff | head>>8&(0xffff<<32) | tail&(0xffff<<48)
}

// localDigits is isoDigits for a date that ends with its year. It also returns its length.
func (m *moments) localDigits(t text, at uint32) (digits uint64, size uint32) {
	first, mark, firstSize := t.datePart(at)
	second, again, secondSize := t.datePart(at + firstSize)
	size = firstSize + secondSize
	switch {
	case mark != again || mark != '.' && (mark != '/' || m.order == NoOrder) || !m.dotted:
		return highBits, 0
	case mark == '/' && m.order == MonthFirst:
		first, second = second, first
	}
	return (t.wordAt(at+size)^zeros)&0xffffffff | second<<32 | first<<48, size + 4
}

// datePart returns one or two digits as two, the mark after them, and the length of both.
func (t text) datePart(at uint32) (digits uint64, mark byte, size uint32) {
	w := t.wordAt(at)
	if size = 3; byte(w>>8) < '0' {
		w, size = w<<8|'0', 2
	}
	return (w ^ zeros) & 0xffff, byte(w >> 16), size
}

func (m *moments) dates(t text, spans []Span, slots []byte, rest []int32) []int32 {
	values, calendar, rest := slotsOf[int32](slots)[:len(spans)], m.calendar, rest[:0]
	for i := 0; i < len(spans); i++ {
		if t.byteAt(spans[i].From+7) == '-' {
			if i += calendar.isoDates(t, spans[i:], values[i:]); i == len(spans) {
				break
			}
		}
		s := spans[i]
		w, size := m.localDigits(t, s.From)
		day, ok := calendar.days(w)
		if values[i] = day; !ok || !isDate(w) || s.To-s.From != size {
			rest = append(rest, int32(i))
		}
	}
	return rest
}

// isoDates is shortIntegers for YYYY-MM-DD.
func (c *calendar) isoDates(t text, spans []Span, values []int32) int {
	values = values[:len(spans)]
	for i, s := range spans {
		w := t.isoDigits(s.From)
		day, ok := c.days(w)
		if !ok || !isDate(w) || s.To-s.From != 10 {
			return i
		}
		values[i] = day
	}
	return len(spans)
}

func (m *moments) timestamps(t text, spans []Span, slots []byte, rest []int32) []int32 {
	values, rest := slotsOf[int64](slots)[:len(spans)], rest[:0]
	for i, s := range spans {
		w, size := t.isoDigits(s.From), uint32(10)
		if w == highBits {
			w, size = m.localDigits(t, s.From)
		}
		day, ok := m.calendar.days(w)
		if gap := t.byteAt(s.From + size); ok && isDate(w) && s.To-s.From >= size+9 && (gap == ' ' || gap == 'T') {
			if micros, ok := m.clock(t, s.From+size+1, s.To); ok {
				values[i] = int64(day)*microsPerDay + micros
				continue
			}
		}
		rest = append(rest, int32(i))
	}
	return rest
}

// clock reads HH:MM:SS, up to six more digits, and Z or an offset with a colon.
func (m *moments) clock(t text, at, to uint32) (micros int64, ok bool) {
	const colons = (':' ^ '0') * (1<<16 | 1<<40)
	w := t.wordAt(at) ^ zeros ^ colons
	pairs := w * (10<<8 + 1) >> 8
	hour, minute, second := int64(pairs&0xff), int64(pairs>>24&0xff), int64(pairs>>48&0xff)
	ok = nonDigits(w)|w&(0xff<<16|0xff<<40) == 0 && hour < 24 && minute < 60 && second < 60
	micros = ((hour*60+minute)*60 + second) * 1e6
	if at += 8; at < to && t.byteAt(at) == '.' {
		n := min(uint32(bits.TrailingZeros64(nonDigits(t.wordAt(at+1)^zeros))/8), to-at-1)
		if n-1 >= 6 {
			return 0, false
		}
		at += n + 1
		micros += int64(eightDigits(t.digitsBefore(at, n)) * powersOfTen[6-n])
	}
	switch to - at {
	case 0:
		return micros, ok && m.unzoned
	case 1:
		return micros, ok && m.zoned && t.byteAt(at) == 'Z'
	default:
		offset, valid := t.offset(at, to)
		return micros - offset*1e6, ok && m.zoned && valid
	}
}

// offset reads +HH or +HH:MM, as seconds.
func (t text) offset(at, to uint32) (seconds int64, ok bool) {
	hours, minutes := t.digitsBefore(at+3, 2), uint64(0)
	if to-at == 6 && t.byteAt(at+3) == ':' {
		minutes = t.digitsBefore(to, 2)
	} else if to-at != 3 {
		return 0, false
	}
	ok = nonDigits(hours)|nonDigits(minutes) == 0 && eightDigits(hours) < 24 && eightDigits(minutes) < 60
	seconds = int64(eightDigits(hours)*3600 + eightDigits(minutes)*60)
	if t.byteAt(at) == '-' {
		return -seconds, ok
	}
	return seconds, ok && t.byteAt(at) == '+'
}
