package keys

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"

	"landfall/import/keys/reuse"
	"landfall/import/keys/rowhash"
	"landfall/import/keys/rowstore"
	"landfall/import/spill"
	"landfall/lake"
	"landfall/lake/bitset"
	"landfall/lake/column"
	"landfall/record"
)

// A row that is read again unchanged is not written again. Before the source is
// read, the stored rows are hashed into an index in memory, and each writer leaves
// out the rows that it finds there. Rows that do not fit the index are written, and
// are found and dropped later, in changes.go.

// indexShare is the part of the memory budget that the index may take: enough, by default, for 10 million rows.
const indexShare = 0.45

var errIndexFull = errors.New("the index is full")

// A storedIndex is the index, with what the writers have found in it.
type storedIndex struct {
	*reuse.Index
	rows           *draftRows
	seeds          [2]uint64
	withLines      bool
	indexed, found bitset.Set // found has the rows that a writer met and could not reuse
	allowed        func(owner, source int64) bool
}

// IndexStoredRows reads the stored rows that this import is likely to read again,
// so that its writers can leave them out. Call it before the first Writer.
func (t *Table) IndexStoredRows(ctx context.Context) error {
	// A stored row has not been put to a new delete_when.
	if !t.in.comparable() || t.in.Redeclared && t.in.Recipe.DeleteWhen != "" {
		return nil
	}
	rows, err := t.rows.Rows(ctx, t.in.Rows.Base, likelyReadAgain(t.in))
	if err == nil && !rows.Empty() {
		t.index = &storedIndex{
			rows: t.rows, seeds: [2]uint64{rand.Uint64(), rand.Uint64()}, withLines: t.in.linesMustHold(),
			indexed: bitset.New(t.rows.End()), found: bitset.New(t.rows.End()), allowed: mayTakeOver(t.in),
		}
		err = t.index.fill(ctx, rows, int64(indexShare*float64(spill.Allowance(t.env.Budget))))
	}
	if errors.Is(err, lake.ErrUnusable) { // Rows that end need not be readable.
		t.index.close()
		t.index, t.in.Distrusted = nil, true
		return nil
	}
	return err
}

// likelyReadAgain chooses the sources whose stored rows are worth hashing, given how much is to be read.
func likelyReadAgain(in Input) func(source int64) bool {
	ends, live, stored := among(in.Ending), in.Rows.Base.RowsBySource(), map[int64]bool{}
	leaves := func(id int64) bool {
		return ends(id) || in.Sources[id] != nil && in.Sources[id].File.State == record.Rewritten && stored[id]
	}
	var reading, all, leaving float64 // bytes of source files
	for _, f := range in.Known {
		stored[f.ID] = f.State == record.Standing
		bytes := float64(f.Size) * float64(live[f.ID]) / float64(max(f.Rows, live[f.ID], 1))
		if all += bytes; leaves(f.ID) {
			leaving += bytes
		}
	}
	for id, s := range in.Sources {
		switch {
		case !s.Read || stored[id] && !ends(id): // Of a file that only grew, only the new rows are read.
		case s.Path == "":
			return notClosed
		default:
			reading += float64(s.File.Size)
		}
	}
	if reading > 0 && reading >= all/2 {
		return notClosed
	}
	return func(id int64) bool { return reading > 0 && reading >= leaving/4 && leaves(id) }
}

// mayTakeOver returns the test for whether a source that is being read may reuse the rows stored under another.
func mayTakeOver(in Input) func(owner, source int64) bool {
	ends, reading, heirs := among(in.Ending), map[string]int64{}, map[int64]int64{}
	for id, s := range in.Sources {
		if s.Read {
			reading[s.Path] = id
		}
	}
	for _, f := range in.Known {
		heirs[f.ID] = reading[f.Path]
	}
	return func(owner, source int64) bool {
		// A few rows that moved to another file must not take a segment from the many that stayed.
		if heir := heirs[owner]; heir != 0 && heir != source {
			return false
		}
		// A stored row that does not end is reused only by a row that would supersede it.
		return ends(owner) || in.Sources[owner] != nil && in.Sources[owner].Rank < in.Sources[source].Rank
	}
}

func (x *storedIndex) fill(ctx context.Context, rows bitset.Set, maxBytes int64) (err error) {
	if x.Index, err = reuse.NewIndex(rows.Count(), x.rows.End(), maxBytes, x.rows.space.Workers); err != nil {
		return err
	}
	scan := rowstore.Scan{Rows: rows, Columns: x.rows.values}
	if x.withLines {
		scan.Lines = rowstore.AllLines
	}
	var mu sync.Mutex
	err = x.rows.Scan(ctx, scan, func(int) func(*rowstore.Block) error {
		hash := x.newHasher()
		return func(b *rowstore.Block) error {
			if keys, hashes := hash(b.Batch, b.Lines); !x.Add(keys, hashes, b.IDs) {
				return errIndexFull
			}
			mu.Lock()
			defer mu.Unlock()
			for _, id := range b.IDs {
				x.indexed.Add(id)
			}
			return nil
		}
	})
	if errors.Is(err, errIndexFull) {
		return nil
	}
	return err
}

// newHasher returns what hashes one goroutine's batches: their keys, and their whole rows.
func (x *storedIndex) newHasher() func(batch column.Batch, lines []int64) (keys, hashes []uint64) {
	ofKey, ofRow := rowhash.Hasher{Seed: x.seeds[0]}, rowhash.Hasher{Seed: x.seeds[1], Exact: true}
	identity := x.rows.identity()
	keyFields, fields := x.rows.fields(identity), x.rows.fields(x.rows.values)
	return func(batch column.Batch, lines []int64) (keys, hashes []uint64) {
		hashes = ofRow.Hash(fields, batch.Columns, batch.Rows)
		if x.withLines {
			rowhash.MixAll(hashes, lines)
		}
		return ofKey.Hash(keyFields, pick(batch.Columns, identity), batch.Rows), hashes
	}
}

func (x *storedIndex) close() {
	if x != nil && x.Index != nil {
		x.Close()
	}
}

// stop frees the index once the source has been read, and keeps what it has shown.
func (x *storedIndex) stop(ending []int64) {
	if x.close(); x == nil {
		return
	}
	rows, ends := x.rows, among(ending)
	if !x.withLines {
		rows.changed = x.indexed.AndNot(x.found).AndNot(rows.reused.Rows)
	}
	for owner, taker := range rows.reused.Transfers() {
		if s := rows.sources[owner]; s != nil && s.Path != rows.sources[taker].Path && !ends(owner) {
			s.markSupersededBy(taker)
		}
	}
}

// A finder looks one writer's rows up in the index.
type finder struct {
	index *storedIndex
	hash  func(column.Batch, []int64) (keys, hashes []uint64)
	take  func(id, source int64) bool

	ids         []int64
	reused      []bool
	runs        []lineRun
	lastWritten [2]int64 // a source and a line
}

func (x *storedIndex) newFinder() *finder {
	if x == nil {
		return nil
	}
	return &finder{index: x, hash: x.newHasher(), take: x.rows.reused.Taker(x.allowed)}
}

// reuse marks the rows for which a stored row now stands. The marks are valid until the next call.
func (f *finder) reuse(batch column.Batch, source int64, lines []int64) ([]bool, error) {
	f.ids, f.reused, f.runs = slices.Grow(f.ids[:0], batch.Rows)[:batch.Rows], f.reused[:0], f.runs[:0]
	keys, hashes := f.hash(batch, lines)
	f.index.Find(keys, hashes, f.ids)
	for row, id := range f.ids {
		// Of the rows that unnest makes from one line, the reused ones are taken to come first. So they must.
		place := [2]int64{source, lines[row]}
		reused := id != 0 && place != f.lastWritten && f.take(id, source)
		if f.reused = append(f.reused, reused); !reused {
			f.lastWritten = place
			if id != 0 {
				f.index.found.AddShared(id)
			}
		} else if last := len(f.runs) - 1; last >= 0 && f.runs[last].continuesWith(id, lines[row]) {
			f.runs[last].rows++
		} else {
			f.runs = append(f.runs, lineRun{id, lines[row], 1})
		}
	}
	return f.reused, f.index.rows.reusedLines.add(f.runs)
}

// applyReuse tells the draft of the reused rows, and marks their sources unless their lines are known to hold.
func (r *draftRows) applyReuse(ctx context.Context, linesHold bool) error {
	if r.reused.Rows.Empty() {
		return nil
	}
	for _, taker := range r.reused.Transfers() {
		s := r.sources[taker]
		s.File.LinesMoved = s.File.LinesMoved || !linesHold && s.Path != ""
	}
	live, err := r.stored(ctx, r.draft, nil)
	if err == nil {
		err = r.move(ctx, r.reused.Minorities(live))
	}
	if err != nil {
		return err
	}
	return r.reused.Apply(ctx, r.draft)
}
