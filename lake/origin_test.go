package lake

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"landfall/spec/seed"
)

func TestALineageIsReadFromAnyRow(t *testing.T) {
	random := seed.Random(t)
	var packed []byte
	var want []origin // one for each row
	for range 20 {
		var group []origin
		run := origin{}
		for range 500 {
			if run.path == "" || random.IntN(100) == 0 {
				run = origin{path: fmt.Sprint("file", random.IntN(3))}
			}
			run.from, run.rows = run.from+run.rows+random.Int64N(300), 1+random.Int64N(4)
			group = appendOrigin(group, run)
			for i := range run.rows {
				want = append(want, origin{run.path, run.from + i, 1})
			}
		}
		packed = packOrigins(packed, group)
	}

	l, from := newLineage(packed), int64(0)
	for range 3000 {
		if from += random.Int64N(9); from >= int64(len(want)) || random.IntN(10) == 0 {
			from = random.Int64N(int64(len(want)))
		}
		rows := random.Int64N(12)
		var got []origin
		err := l.each(from, rows, func(o origin, offset int64) error {
			if offset != int64(len(got)) {
				return fmt.Errorf("a run has the offset %d after %d rows", offset, len(got))
			}
			for i := range o.rows {
				got = append(got, origin{o.path, o.from + i, 1})
			}
			return nil
		})
		if wanted := want[from:min(from+rows, int64(len(want)))]; err != nil || !slices.Equal(got, wanted) {
			t.Fatalf("%d rows from %d are %v (%v), want %v", rows, from, got, err, wanted)
		}
	}

	cut := newLineage(packed[:len(packed)-1])
	if err := cut.each(0, int64(len(want)), func(origin, int64) error { return nil }); !errors.Is(err, errDamagedOrigins) {
		t.Errorf("a lineage that is cut short gives %v", err)
	}
}
