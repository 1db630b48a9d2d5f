package keys

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"landfall/import/keys/rowstore"
	"landfall/import/spill"
	"landfall/lake/bitset"
	"landfall/lake/column"
	"landfall/lake/column/sortkey"
)

// Under valid_from a key has a row for each of its versions, and each version ends
// when the next begins. A change may arrive late, so all the versions of a key that
// an import touches are put in order again.

// A versionKind says what a row is to its key's timeline. Of two with one time, the lesser kind stands.
type versionKind byte

const (
	inSource  versionKind = iota
	tombstone             // a row that matches delete_when, which only ends the version before it
	closed                // a version that the source had lost before this import
	justLost              // a version that the source has lost since the last import
)

// A version is one row in a timeline.
type version struct {
	kind                   versionKind
	ticks, start           int64 // the valid_from column's value, in its own unit and in microseconds
	id, validFrom, validTo int64 // as they are stored
}

// A version's record is its key's hash and its key, then what sorts the latest first, then its other numbers.
const versionTail = 8 + 1 + 4*8

// dateVersions gives each version of the keys that have changed its valid_from and valid_to.
func dateVersions(ctx context.Context, r *draftRows, previous previousRows, in Input) error {
	var kinds [justLost + 1]bitset.Set
	var errs [5]error
	var before, tombstonesBefore bitset.Set
	kinds[inSource], errs[0] = r.current(ctx)
	kinds[tombstone], errs[1] = r.stored(ctx, r.tombstones, nil)
	kinds[closed], errs[2] = r.stored(ctx, r.draft, isClosed)
	if in.hadHistory() {
		before, errs[3] = r.Rows(ctx, previous.table, notClosed)
		tombstonesBefore, errs[4] = r.Rows(ctx, previous.tombstones, nil)
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	kinds[justLost] = before.AndNot(kinds[inSource])
	all := kinds[inSource].Or(kinds[tombstone]).Or(kinds[closed]).Or(kinds[justLost])
	touched := r.written(all).Or(kinds[justLost]).Or(tombstonesBefore.AndNot(kinds[tombstone]))
	if in.Redeclared || in.Recipe.Rules.Uniques != nil { // A version that UNIQUE rejected has left no trace of its key.
		touched = all
	}
	if touched.Empty() {
		return nil
	}
	only, err := filterFor(ctx, r, touched, all, r.key)
	if err != nil {
		return err
	}
	sorter := spill.NewSorter(r.space)
	defer sorter.Close()
	if err := addVersions(ctx, r, all, kinds, only, sorter); err != nil {
		return err
	}
	t := timeline{now: in.Now.UnixMicro(), edits: newEdits(r.space)}
	defer t.edits.close()
	if err := t.walk(ctx, sorter); err != nil {
		return err
	}
	err = r.rewrite(ctx, t.edits, func(m *rowMeta, dates []int64) {
		if m.validFrom, m.validTo = dates[0], dates[1]; kinds[justLost].Has(m.id) {
			m.source = Closed
		}
	})
	return cmp.Or(err, r.delete(ctx, t.replaced))
}

func addVersions(ctx context.Context, r *draftRows, rows bitset.Set, kinds [justLost + 1]bitset.Set, only bloomFilter, sorter *spill.Sorter) error {
	keyFields, clock := r.fields(r.key), r.columns[r.cursor[0]].Type
	writers := make([]*spill.Writer, r.space.Workers)
	for i := range writers {
		writers[i] = sorter.Writer()
	}
	scan := rowstore.Scan{Rows: rows, Columns: append(r.keyAndCursor(), r.validFrom(), r.validTo())}
	err := r.Scan(ctx, scan, func(worker int) func(*rowstore.Block) error {
		s := newSelector(keyFields, only)
		var record []byte
		return func(b *rowstore.Block) error {
			keyOf, times := sortkey.OfRows(keyFields, b.Columns), b.Columns[len(r.key):]
			starts, ends := column.Values[int64](times[1]), column.Values[int64](times[2])
			for _, row := range s.pass(b) {
				v := version{ticks: noTime, start: starts[row], id: b.IDs[row], validFrom: starts[row], validTo: noTime}
				for !kinds[v.kind].Has(v.id) {
					v.kind++
				}
				if times[0].IsValid(row) { // A row from before valid_from was declared may have no time.
					v.ticks, v.start = momentAt(clock, times[0], row)
				}
				if times[2].IsValid(row) {
					v.validTo = ends[row]
				}
				record = v.appendTo(keyOf(binary.BigEndian.AppendUint64(record[:0], s.hashes[row]), row))
				if err := writers[worker].Add(record); err != nil {
					return err
				}
			}
			return nil
		}
	})
	for _, w := range writers {
		err = cmp.Or(err, w.Close())
	}
	return err
}

func (v version) appendTo(record []byte) []byte {
	record = append(binary.BigEndian.AppendUint64(record, uint64(v.ticks)^math.MaxInt64), byte(v.kind))
	for _, n := range [...]int64{v.start, v.id, v.validFrom, v.validTo} {
		record = binary.BigEndian.AppendUint64(record, uint64(n))
	}
	return record
}

func versionIn(tail []byte) version {
	number := func(at int) int64 { return int64(binary.BigEndian.Uint64(tail[at:])) }
	return version{versionKind(tail[8]), number(0) ^ math.MaxInt64, number(9), number(17), number(25), number(33)}
}

// momentAt returns a DATE or a timestamp in its own unit, and in microseconds since 1970.
func momentAt(t column.Type, values arrow.Array, row int) (ticks, micros int64) {
	const day, infinity = 24 * 60 * 60 * 1_000_000, math.MaxInt64
	if t.Kind != column.Date {
		ticks = column.Values[int64](values)[row]
		if t.Kind != column.TimestampNS || ticks == infinity || ticks == -infinity {
			return ticks, ticks
		}
		return ticks, (ticks - (ticks%1000+1000)%1000) / 1000
	}
	switch ticks = int64(column.Values[int32](values)[row]); {
	case ticks > infinity/day:
		return ticks, infinity
	case ticks < -infinity/day:
		return ticks, -infinity
	default:
		return ticks, ticks * day
	}
}

// A timeline goes through each key's versions, from the latest back.
type timeline struct {
	now      int64
	edits    *edits     // a valid_from and a valid_to for each row that must change
	replaced bitset.Set // closed versions that the source has again

	next    int64     // when the version after this one starts; noTime if there is none
	held    *version  // the earliest so far that the source holds
	last    version   // what held points to
	pending []version // lost versions that are later than any that the source holds
}

func (t *timeline) walk(ctx context.Context, sorter *spill.Sorter) error {
	sorted, err := sorter.Reader(ctx)
	var key []byte
	for err == nil && sorted.Next() {
		record := sorted.Record()
		split := len(record) - versionTail
		if !bytes.Equal(key, record[:split]) {
			err = t.datePending(false)
			key, t.next, t.held = append(key[:0], record[:split]...), noTime, nil
		}
		err = cmp.Or(err, t.add(versionIn(record[split:])))
	}
	if err != nil {
		return err
	}
	return cmp.Or(sorted.Err(), t.datePending(false))
}

func (t *timeline) add(v version) (err error) {
	switch {
	case v.kind <= tombstone:
		// The latest version that the source holds is the current one, whatever the table once had after it.
		if err = t.datePending(v.kind == inSource); v.kind == inSource {
			err = cmp.Or(err, t.date(v, t.next))
		}
		t.last, t.held, t.next = v, &t.last, v.start
	case t.held == nil:
		t.pending = append(t.pending, v)
	case t.held.ticks == v.ticks:
		t.replaced.Add(v.id)
	default:
		err = t.dateLost(v)
	}
	return err
}

// datePending dates the latest versions, which the source has lost. If they were withdrawn, they last no time at all.
func (t *timeline) datePending(withdrawn bool) (err error) {
	for _, v := range t.pending {
		if withdrawn {
			err = cmp.Or(err, t.date(v, v.start))
		} else {
			err = cmp.Or(err, t.dateLost(v))
		}
	}
	t.pending = t.pending[:0]
	return err
}

// dateLost ends a version that the source has lost: when the next begins, or when it ended before if that is earlier.
func (t *timeline) dateLost(v version) error {
	end := t.next
	if ended := v.validTo > v.start; ended && (end == noTime || v.validTo < end) {
		end = v.validTo
	} else if end == noTime && v.validTo == noTime {
		end = max(t.now, v.start)
	} else if end == noTime {
		end = v.start
	}
	t.next = v.start
	return t.date(v, end)
}

func (t *timeline) date(v version, end int64) error {
	if v.kind != justLost && v.validFrom == v.start && v.validTo == end {
		return nil
	}
	return t.edits.add(v.id, v.start, end)
}
