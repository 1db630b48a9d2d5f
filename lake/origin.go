package lake

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
)

// origin is a run of rows that compaction copied, and where it took them from. A
// rewritten file's origins, in order, cover all its rows. They let Diff tell
// rows that only moved from rows that changed.
type origin struct {
	path       string
	from, rows int64
}

// appendOrigin adds a run to the end of origins.
func appendOrigin(origins []origin, next origin) []origin {
	if n := len(origins); n > 0 && origins[n-1].from+origins[n-1].rows == next.from && origins[n-1].path == next.path {
		origins[n-1].rows += next.rows
		return origins
	}
	return append(origins, next)
}

// packOrigins adds runs to those packed. Each is the gap since the run before and
// its length. A length of 0 instead announces a path, with the size in the gap's place.
func packOrigins(packed []byte, origins []origin) []byte {
	var last origin
	for _, o := range origins {
		if o.path != last.path {
			packed = append(binary.AppendVarint(binary.AppendVarint(packed, int64(len(o.path))), 0), o.path...)
			last = origin{}
		}
		packed = binary.AppendVarint(binary.AppendVarint(packed, o.from-last.from-last.rows), o.rows)
		last = o
	}
	return packed
}

var errDamagedOrigins = errors.New("the record of a compaction is damaged; run VACUUM")

// markEvery is how many bytes of a lineage may lie between two places from which it can be read.
const markEvery = 256

// lineage reads a rewritten file's origins. They stay packed, since a file may have millions.
type lineage struct {
	packed []byte
	at     lineagePlace
	marks  []lineagePlace // some of the places that have been passed, in order
}

// lineagePlace is a run, and where it ends in the packed origins and in the rewritten file.
type lineagePlace struct {
	origin
	offset int
	end    int64
}

func newLineage(packed []byte) *lineage { return &lineage{packed: packed, marks: []lineagePlace{{}}} }

// advance moves to the next run, or past the announcement of its path.
func (l *lineage) advance() error {
	at := &l.at
	gap, n := binary.Varint(l.packed[at.offset:])
	rows, m := binary.Varint(l.packed[at.offset+max(n, 0):])
	switch at.offset += n + m; {
	case n <= 0 || m <= 0 || rows < 0:
		return errDamagedOrigins
	case rows > 0:
		at.from, at.rows, at.end = at.from+at.rows+gap, rows, at.end+rows
	case gap < 0 || gap > int64(len(l.packed)-at.offset):
		return errDamagedOrigins
	default:
		at.origin, at.offset = origin{path: string(l.packed[at.offset:][:gap])}, at.offset+int(gap)
	}
	if at.offset >= l.marks[len(l.marks)-1].offset+markEvery {
		l.marks = append(l.marks, *at)
	}
	return nil
}

// each visits the origins of the rows from..from+rows, each with its offset among those rows.
func (l *lineage) each(from, rows int64, visit func(o origin, offset int64) error) error {
	after, _ := slices.BinarySearchFunc(l.marks, from+1, func(m lineagePlace, row int64) int { return cmp.Compare(m.end, row) })
	if mark := l.marks[after-1]; from < l.at.end-l.at.rows || mark.offset > l.at.offset {
		l.at = mark
	}
	for row := from; row < from+rows; {
		var err error
		switch at, end := &l.at, min(l.at.end, from+rows); {
		case row < end:
			err = visit(origin{at.path, at.from + at.rows - (at.end - row), end - row}, row-from)
			row = end
		case at.offset == len(l.packed):
			return nil
		default:
			err = l.advance()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
