package convert

import (
	"slices"
	"strings"
	"sync"
	"time"

	"landfall/import/convert/cell"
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

// dateTimes converts dates, times and timestamps in their usual spellings.
type dateTimes struct {
	calendar       *calendar
	order          Order
	zoned, unzoned bool // whether it may take timestamps with an offset, and without one
	local          bool // whether it may take spellings that are not ISO
	dotted         bool // whether it may take 31.01.2025
}

func dateTimeKernel(target Target, local bool) kernel {
	r, kind := target.Locale, target.Type.Kind
	if !readsAsItLooks(r.DateFormat, r.Order) || !readsAsItLooks(r.TimestampFormat, r.Order) {
		return nil
	}
	m := &dateTimes{
		calendar: months(), order: r.Order, local: local, dotted: !r.doubtsDots(),
		zoned: target.Declared || kind == column.TimestampTZ, unzoned: target.Declared || kind != column.TimestampTZ,
	}
	switch kind {
	case column.Date:
		return m.dates
	case column.Time:
		m.zoned = false
		return m.times
	default:
		return m.timestamps
	}
}

// readsAsItLooks reports whether the kernel reads every value as a user's format does.
func readsAsItLooks(format string, order Order) bool {
	dates := []string{"", "%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y"}
	switch order {
	case DayFirst:
		dates = append(dates, dayFirstFormat, "%d-%m-%Y")
	case MonthFirst:
		dates = append(dates, monthFirstFormat, "%m-%d-%Y")
	}
	clocks := []string{"", "%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%H:%M:%S.%g", "%I:%M %p", "%I:%M:%S %p"}
	return slices.ContainsFunc(dates, func(date string) bool {
		clock, ok := strings.CutPrefix(strings.TrimSuffix(format, "%z"), date)
		return ok && slices.Contains(clocks, strings.Trim(clock, " T"))
	})
}

// days returns the days since 1970 of the date whose digits, YYYYMMDD, are the
// bytes of w. The result means nothing unless isDate(w).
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

// notDigits is what the functions that gather a date's digits return for text that is no date.
const notDigits = highBits

// yearFirst returns the digits of YYYY-MM-DD, with that mark, or notDigits.
func (t text) yearFirst(at uint32, mark uint64) uint64 {
	head, tail := t.wordAt(at)^zeros^(mark^'0')*(1<<32|1<<56), t.wordAt(at+2)^zeros
	if head&(0xff<<32|0xff<<56) != 0 {
		return notDigits
	}
	return head&0xffffffff | head>>8&(0xffff<<32) | tail&(0xffff<<48)
}

// localDigits returns the digits of a date that is not ISO as YYYYMMDD, and its length in bytes.
func (m *dateTimes) localDigits(t text, at uint32) (digits uint64, size uint32) {
	first, mark, size := t.datePart(at)
	second, again, secondSize := t.datePart(at + size)
	switch {
	case !m.local:
		return notDigits, 0
	case isDigit(mark):
		return t.yearFirst(at, '/'), 10
	case t.byteAt(at+size) > '9' && (mark == ' ' || mark == '-'):
		second, again, secondSize = monthDigits(t.wordAt(at+size)), t.byteAt(at+size+3), 4
	case mark == '.' && m.dotted:
	case mark != '/' && mark != '-' || m.order == NoOrder:
		return notDigits, 0
	case m.order == MonthFirst:
		first, second = second, first
	}
	if size += secondSize; mark != again {
		return notDigits, 0
	}
	return (t.wordAt(at+size)^zeros)&0xffffffff | second<<32 | first<<48, size + 4
}

// monthDigits returns the two digits of the month whose three letters start w, or of month 0.
func monthDigits(w uint64) uint64 {
	letters := uint32(w&0xffffff | 0x202020)
	month := &monthsByLetters[monthSlot(letters)]
	if month.letters != letters {
		return 0
	}
	return month.digits
}

// monthSlot is a hash of a month's three letters that differs for all twelve.
func monthSlot(letters uint32) uint32 { return letters * 26596 >> 28 }

var monthsByLetters = func() (table [16]struct {
	letters uint32
	digits  uint64
}) {
	for month := range uint64(12) {
		name := time.Month(month + 1).String()
		letters := uint32(name[0]) | uint32(name[1])<<8 | uint32(name[2])<<16 | 0x202020
		slot := &table[monthSlot(letters)]
		slot.letters, slot.digits = letters, (month+1)/10|(month+1)%10<<8
	}
	return table
}()

// datePart returns one or two digits as two, the mark after them, and the length of both.
func (t text) datePart(at uint32) (digits uint64, mark byte, size uint32) {
	w := t.wordAt(at)
	if size = 3; byte(w>>8) < '0' {
		w, size = w<<8|'0', 2
	}
	return (w ^ zeros) & 0xffff, byte(w >> 16), size
}

func (m *dateTimes) dates(t text, spans []cell.Span, slots []byte, rest []int32) []int32 {
	values, calendar, rest := column.Slots[int32](slots)[:len(spans)], m.calendar, rest[:0]
	for i := calendar.vectorDates(t, spans, values); i < len(spans); i++ {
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

// isoDates converts values like 2025-01-31, and returns how many it did before it met another.
func (c *calendar) isoDates(t text, spans []cell.Span, values []int32) int {
	values = values[:len(spans)]
	for i, s := range spans {
		w := t.yearFirst(s.From, '-')
		day, ok := c.days(w)
		if !ok || !isDate(w) || s.To-s.From != 10 {
			return i
		}
		values[i] = day
	}
	return len(spans)
}

func (m *dateTimes) timestamps(t text, spans []cell.Span, slots []byte, rest []int32) []int32 {
	values, rest := column.Slots[int64](slots)[:len(spans)], rest[:0]
	done := 0
	if m.unzoned {
		done = m.calendar.vectorTimestamps(t, spans, values)
	}
	for i := done; i < len(spans); i++ {
		s := spans[i]
		w, size := t.yearFirst(s.From, '-'), uint32(10)
		if w == notDigits {
			w, size = m.localDigits(t, s.From)
		}
		day, ok := m.calendar.days(w)
		if gap := t.byteAt(s.From + size); ok && isDate(w) && s.To-s.From > size && (gap == ' ' || gap == 'T') {
			if micros, ok := m.clock(t, s.From+size+1, s.To); ok {
				values[i] = int64(day)*microsPerDay + micros
				continue
			}
		}
		rest = append(rest, int32(i))
	}
	return rest
}
