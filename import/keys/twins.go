package keys

import (
	"context"
	"sync"

	"landfall/import/keys/rowhash"
	"landfall/lake/bitset"
	"landfall/lake/column"
)

// maxRejectedKeys bounds the memory of rejectedKeys. Past it, some rejected row is taken to have a twin.
const maxRejectedKeys = 1 << 20

// rejectedKeys holds a hash of the key and cursor of each row that was rejected on its own. It is safe for concurrent use.
type rejectedKeys struct {
	mu     sync.Mutex
	hasher rowhash.Hasher
	hashes map[uint64]bool
}

func (k *rejectedKeys) add(s schema, batch column.Batch, rows []int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.hashes == nil {
		k.hasher, k.hashes = newKeyHasher(), map[uint64]bool{}
	}
	hashes := k.hasher.Hash(s.fields(s.keyAndCursor()), pick(batch.Columns, s.keyAndCursor()), batch.Rows)
	for _, row := range rows[:min(len(rows), maxRejectedKeys-len(k.hashes))] {
		k.hashes[hashes[row]] = true
	}
}

// haveTwins reports whether one of them is also that of a row that this import has read and kept.
func (k *rejectedKeys) haveTwins(ctx context.Context, r *draftRows) (bool, error) {
	if len(k.hashes) == 0 || len(k.hashes) == maxRejectedKeys {
		return len(k.hashes) > 0, nil
	}
	rows, err := r.contenders(ctx)
	if err != nil {
		return false, err
	}
	twins := bitset.New(r.End())
	err = eachHash(ctx, r, r.written(rows).Or(r.reused.Rows), r.keyAndCursor(), nil, func(_ int, hash uint64, id int64) error {
		if k.hashes[hash] {
			twins.AddShared(id)
		}
		return nil
	})
	return !twins.Empty(), err
}
