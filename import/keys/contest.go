package keys

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"landfall/lake"
	"landfall/lake/column"
	"landfall/lake/column/sortkey"
)

// A contest decides each key among the rows that are entered for it. A row makes
// a claim: bytes that sort first for the greatest cursor, then for the latest
// source, then for the earliest line.
type contest struct {
	files       []*lake.DataFile
	sources     []*Source        // the latest first
	turns       map[int64]uint32 // by id: the position in sources
	key, cursor []column.Field
	only        filter

	claims groups
	ties   *repeats // by key, cursor and source
}

// A claim ends with the source's turn, the line, and the file above the position.
const claimTail = 4 + 8 + 8

func (t *Table) newContest(table *lake.Table, only filter) *contest {
	c := &contest{
		files: table.Files, turns: map[int64]uint32{}, key: t.fields(t.Recipe.Key), cursor: t.fields(t.cursor()), only: only,
		claims: groups{newSpool(t.TempDir, t.Threads)}, ties: newRepeats(newSpool(t.TempDir, t.Threads), table.Files),
	}
	c.sources = slices.SortedFunc(maps.Values(t.Sources), func(a, b *Source) int { return b.Rank - a.Rank })
	for turn, s := range c.sources {
		c.turns[s.ID] = uint32(turn)
	}
	return c
}

func (c *contest) close() {
	c.claims.close()
	c.ties.close()
}

// newEntrant returns what enters a worker's blocks of the key's columns and the cursor.
func (c *contest) newEntrant(worker int) func(*block) error {
	var s sifter
	var key, claim []byte
	return func(b *block) error {
		keyOf, cursorOf := sortkey.OfRows(c.key, b.columns), sortkey.OfRows(c.cursor, b.columns[len(c.key):])
		for _, row := range s.sift(b, c.key, c.only) {
			key, claim = keyOf(key[:0], row), cursorOf(claim[:0], row)
			for i := range claim {
				claim[i] = ^claim[i]
			}
			pos, line := b.first+int64(row), int64(0) // an old file has no two rows with one key
			if b.lines != nil {
				line = b.lines[row]
			}
			claim = binary.BigEndian.AppendUint32(claim, c.turns[b.file.Source(pos)])
			tie := mix(s.hashes[row], xxh3.Hash(claim))
			claim = binary.BigEndian.AppendUint64(claim, uint64(line))
			claim = binary.BigEndian.AppendUint64(claim, uint64(b.fileIndex)<<posBits|uint64(pos))
			if err := cmp.Or(c.claims.add(worker, s.hashes[row], key, claim), c.ties.add(worker, tie, b.fileIndex, pos)); err != nil {
				return err
			}
		}
		return nil
	}
}

func (c *contest) eachLoser(ctx context.Context, visit func(loser place, winner *Source) error) error {
	return c.claims.followers(ctx, func(claim, best []byte) error { return visit(c.claimant(claim), c.claimant(best).source) })
}

func (c *contest) claimant(claim []byte) place {
	tail := claim[len(claim)-claimTail:]
	at := binary.BigEndian.Uint64(tail[claimTail-8:])
	return place{c.files[at>>posBits], int64(at & (1<<posBits - 1)), c.sources[binary.BigEndian.Uint32(tail)]}
}
