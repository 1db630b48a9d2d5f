package parquet

import (
	"errors"
	"slices"

	"landfall/import/convert"
	"landfall/import/convert/cast"
	"landfall/import/format"
	"landfall/lake/column"
)

// levelsAtOnce keeps the levels and values in flight within the processor's cache.
const levelsAtOnce = 2048

var errShort = errors.New("a column has fewer values than its row group has rows")

// slot is a node with the buffer that it fills.
type slot struct {
	*node
	buffer *column.Buffer
}

// leaf assembles rows from one column chunk.
type leaf struct {
	slot
	parents []slot // the nested values around it, outermost first
	shared  int    // how many of those an earlier leaf fills in
	pages   pages
	page    page // Its entries are those still to be loaded.
	values  values
	sink    cast.Sink

	room                [2][]int16
	defined, repetition []int16 // loaded and not yet used
	places              []int32 // of the values among the NULLs
	dense               bool    // every loaded entry has a value
}

// leavesOf returns the readers that together fill a buffer.
func leavesOf(s slot, parents []slot, shared int) []*leaf {
	if s.decoding != nil {
		return []*leaf{{slot: s, parents: parents, shared: shared, values: s.decoding(s.width), sink: cast.Sink{Buffer: s.buffer}}}
	}
	var leaves []*leaf
	parents = append(slices.Clone(parents), s)
	for i, child := range s.children {
		leaves = append(leaves, leavesOf(slot{child, s.buffer.Children[i]}, parents, shared)...)
		shared = len(parents)
	}
	return leaves
}

// read appends the next rows of the chunk.
func (l *leaf) read(rows int) error {
	// The last row of a list has ended only when the next is seen to start.
	for rows > 0 || l.repeated > 0 {
		if len(l.defined) == 0 {
			if err := l.load(rows); err != nil {
				return err
			}
		}
		entries, started := l.entriesOf(rows)
		if entries == 0 {
			break
		}
		l.assemble(entries)
		rows -= started
		if len(l.buffer.Data) > format.MaxRecord && l.isTooLarge() {
			return errTooLarge
		}
	}
	if rows > 0 {
		return errShort
	}
	return nil
}

func (l *leaf) isTooLarge() bool {
	offsets := l.buffer.Offsets
	for i := 1; i < len(offsets); i++ {
		if offsets[i]-offsets[i-1] > format.MaxRecord {
			return true
		}
	}
	return len(l.buffer.Data) > maxBatchBytes
}

// start forgets the last chunk, once pages has been given another.
func (l *leaf) start() error {
	l.page, l.defined, l.repetition = page{}, nil, nil
	return l.values.setDictionary(&l.page)
}

// load reads the levels and values of some entries of one page, or of none at the chunk's end.
func (l *leaf) load(rows int) (err error) {
	if l.page.entries == 0 {
		if err := l.nextPage(); err != nil || l.page.entries == 0 {
			return err
		}
	}
	entries := min(levelsAtOnce, l.page.entries)
	if l.repeated == 0 {
		entries = min(entries, rows)
	}
	for i, room := range l.room {
		l.room[i] = slices.Grow(room[:0], entries)[:entries]
	}
	l.defined, l.repetition, l.page.entries = l.room[0], l.room[1], l.page.entries-entries
	if _, err := readLevels(&l.page.repetition, l.repetition, l.repeated); err != nil {
		return err
	}
	present, err := readLevels(&l.page.definition, l.defined, l.present)
	if l.dense = present == entries; err != nil {
		return err
	}
	return l.values.load(present)
}

func (l *leaf) nextPage() (err error) {
	if l.page, err = l.pages.next(l.levels); err == nil && l.page.isDictionary {
		if err = l.values.setDictionary(&l.page); err == nil {
			l.page, err = l.pages.next(l.levels)
		}
	}
	switch {
	case err != nil || l.page.entries == 0:
		return err
	case l.page.isDictionary:
		return errors.New("a column has two dictionaries")
	default:
		return l.values.setPage(&l.page)
	}
}

// readLevels fills out, and counts the levels that are the highest. If that is 0, it leaves the zeros that out has.
func readLevels(r *runs, out []int16, highest int16) (count int, err error) {
	if highest == 0 {
		return len(out), nil
	}
	if same, err := readRuns(r, out); err != nil || same && out[0] == highest {
		return len(out), err
	}
	var excess int16
	for _, level := range out {
		count, excess = count+int(uint16(highest-1-level)>>15), excess|(highest-level)
	}
	if excess < 0 {
		return 0, errRuns
	}
	return count, nil
}

// entriesOf counts the loaded entries that belong to the current row and up to that many more.
func (l *leaf) entriesOf(rows int) (entries, started int) {
	if l.repeated == 0 {
		return len(l.defined), len(l.defined)
	}
	for i, level := range l.repetition {
		if level == 0 {
			if started == rows {
				return i, started
			}
			started++
		}
	}
	return len(l.defined), started
}

func (l *leaf) assemble(entries int) {
	defined, repetition := l.defined[:entries], l.repetition[:entries]
	l.defined, l.repetition = l.defined[entries:], l.repetition[entries:]
	for _, parent := range l.parents[l.shared:] {
		parent.fillNested(defined, repetition)
	}
	if l.dense {
		l.values.store(&l.sink, entries)
		return
	}
	l.places = slices.Grow(l.places[:0], entries)[:entries]
	present, rows := l.findPresent(l.places, defined)
	first, failed := l.buffer.Rows, len(l.sink.Failures)
	if l.values.store(&l.sink, present); l.buffer.Rows == first+present { // or else it is too large, which read reports
		convert.Spread(l.buffer, l.sink.Failures[failed:], first, l.places[:present], rows)
	}
}

// findPresent counts the entries that have a slot, and lists and counts those
// among them that have a value. It has no branch, since scattered NULLs cannot be predicted.
func (l levels) findPresent(places []int32, defined []int16) (present, slots int) {
	for _, level := range defined {
		places[present] = int32(slots)
		present += int(uint16(l.present-1-level) >> 15)
		slots += int(uint16(l.exists-1-level) >> 15)
	}
	return present, slots
}

// fillNested adds the rows, NULLs and offsets of a nested value, but not its children.
func (s slot) fillNested(defined, repetition []int16) {
	b, isList := s.buffer, s.Type.Kind != column.Struct
	for i, level := range defined {
		if repetition[i] <= s.repeated && level >= s.exists {
			if isList {
				b.Offsets = append(b.Offsets, b.Offsets[b.Rows])
			}
			if b.Rows++; level < s.present {
				b.SetNull(b.Rows - 1)
			}
		}
		if isList && repetition[i] <= s.repeated+1 && level > s.present {
			b.Offsets[b.Rows]++
		}
	}
}

// takeFailures returns the values of this batch that could not be held, by row.
func (l *leaf) takeFailures() []convert.Failure {
	failures := l.sink.Failures
	l.sink.Failures = nil
	for _, parent := range slices.Backward(l.parents) {
		convert.LiftFailures(failures, parent.buffer)
	}
	return failures
}
