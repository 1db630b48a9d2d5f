package keys

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"landfall/import/keys/rowhash"
	"landfall/import/keys/rowstore"
	"landfall/lake/bitset"
	"landfall/lake/column/sortkey"
)

// A defeat is a row that loses its key to another.
type defeat struct {
	loser, winner int64
	sameCursor    bool
}

// deduplicate visits, in no order, the rows that lose to another with the same values
// in the key's columns. It returns the rows that may share a key, a cursor and a source.
// Unless all is set, rows that earlier imports stored are known not to share a key.
func deduplicate(ctx context.Context, r *draftRows, key []int, all bool, visit func(defeat) error) (tied bitset.Set, err error) {
	for again := true; again && err == nil; {
		var d *deduplicator
		if d, err = newDeduplicator(ctx, r, key, all); d == nil {
			return nil, err
		}
		if err = r.Scan(ctx, d.scan, d.newRanker); err == nil {
			tied, err = d.ties.find(ctx)
		}
		if err == nil { // Only their lines can part rows that tie.
			again, err = r.materialize(ctx, tied)
		}
		if err == nil && !again {
			err = d.ranks.followers(ctx, func(rank, best []byte) error {
				return visit(defeat{idIn(rank), idIn(best), bytes.Equal(rank[:len(rank)-rankTail], best[:len(best)-rankTail])})
			})
		}
		d.ranks.Close()
		d.ties.Close()
	}
	return tied, err
}

// A deduplicator gives each row a rank key: bytes that sort first for the greatest
// cursor, then for the latest source, then for the earliest line.
type deduplicator struct {
	rows *draftRows
	key  []int
	scan rowstore.Scan // of the key's columns and then the cursor
	only bloomFilter

	ranks grouper
	ties  *repeatFinder // by key, cursor and source
}

// After the cursor, a rank key has the source's rank, the line, a byte that puts copies first, and the row's ID.
const rankTail = 4 + 8 + 1 + 8

func idIn(rank []byte) int64 { return int64(binary.BigEndian.Uint64(rank[len(rank)-8:])) }

// newDeduplicator returns nil if no two rows can share a key.
func newDeduplicator(ctx context.Context, r *draftRows, key []int, all bool) (*deduplicator, error) {
	rows, err := r.contenders(ctx)
	unjudged := rows
	if !all {
		unjudged = r.written(rows)
	}
	if err != nil || unjudged.Empty() {
		return nil, err
	}
	only, err := filterFor(ctx, r, unjudged, rows, key)
	if err == nil && only == nil {
		rows, err = findCandidates(ctx, r, rows, key, nil)
	}
	if err != nil || rows.Empty() {
		return nil, err
	}
	return &deduplicator{
		rows: r, key: key, only: only,
		// A stored row comes before any new row of its file, so its line is not needed.
		scan:  rowstore.Scan{Rows: rows, Columns: slices.Concat(key, slices.DeleteFunc(slices.Clone(r.cursor), among(key))), Lines: rowstore.LinesOfNewFiles},
		ranks: newGrouper(r.space, only.expect(rows)),
		ties:  newRepeatFinder(r.space, only.expect(rows), r.End()),
	}, nil
}

// newRanker returns what enters one worker's blocks.
func (d *deduplicator) newRanker(worker int) func(*rowstore.Block) error {
	fields := d.rows.fields(d.scan.Columns)
	keyFields, cursorFields := fields[:len(d.key)], fields[len(d.key):]
	s := newSelector(keyFields, d.only)
	var key, rank []byte
	return func(b *rowstore.Block) error {
		keyOf, cursorOf := sortkey.OfRows(keyFields, b.Columns), sortkey.OfRows(cursorFields, b.Columns[len(d.key):])
		for _, row := range s.pass(b) {
			id, original := b.IDs[row], byte(0)
			key, rank = keyOf(key[:0], row), cursorOf(rank[:0], row)
			rank = binary.BigEndian.AppendUint32(rank, uint32(d.rows.source(id).Rank+1))
			for i := range rank {
				rank[i] = ^rank[i]
			}
			tie := rowhash.Mix(s.hashes[row], xxh3.Hash(rank))
			if id < d.rows.firstCopy {
				original = 1
			}
			rank = binary.BigEndian.AppendUint64(append(binary.BigEndian.AppendUint64(rank, uint64(b.Lines[row])), original), uint64(id))
			if err := cmp.Or(d.ranks.add(worker, s.hashes[row], key, rank), d.ties.add(worker, tie, id)); err != nil {
				return err
			}
		}
		return nil
	}
}
