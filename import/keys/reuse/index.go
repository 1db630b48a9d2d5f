package reuse

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"
)

const (
	bucketRows  = 6
	bucketBytes = int64(unsafe.Sizeof(bucket{}))
	// Buckets are fetched for this many rows at a time. More would push the first ones out of the cache.
	rowsAhead = 256
)

// An Index finds a stored row by a hash of its key and a hash of all its values.
// The first hash chooses a bucket, which holds the row's ID and as much of the second
// as fits. That is 56 bits for a table of 16 million rows, so a changed row passes
// for a stored one about once in 10¹⁵.
type Index struct {
	memory  []byte
	buckets []bucket
	idMask  uint64
	room    atomic.Int64
}

// A bucket fills one cache line.
type bucket struct {
	high    [bucketRows]uint64 // part of the row's hash, above the ID's high bits
	low     [bucketRows]uint16 // the ID's low bits
	offered uint32             // Those rows that did not fit went on to the next bucket.
}

// NewIndex returns an index for that many rows with IDs below end, or for as many as fit in maxBytes.
func NewIndex(rows, end, maxBytes int64, workers int) (*Index, error) {
	buckets := max(min((rows+rows/4)/bucketRows, maxBytes/bucketBytes), 0) + 16
	// Outside Go's heap, the table does not double the size at which garbage is collected, and is freed at once.
	memory, err := syscall.Mmap(-1, 0, int(buckets*bucketBytes), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		return nil, err
	}
	useHugePages(memory)
	// A page that is first read and then written would fault twice.
	var clearing sync.WaitGroup
	for i := range workers {
		clearing.Go(func() { clear(memory[len(memory)*i/workers : len(memory)*(i+1)/workers]) })
	}
	clearing.Wait()
	x := &Index{memory: memory, buckets: unsafe.Slice((*bucket)(unsafe.Pointer(&memory[0])), buckets), idMask: 1<<bits.Len64(uint64(end)>>16) - 1}
	x.room.Store(buckets * bucketRows * 15 / 16) // A fuller table is slow to search.
	return x, nil
}

// Close frees the index. It may be called again.
func (x *Index) Close() {
	if x.memory != nil {
		_ = syscall.Munmap(x.memory)
		x.memory, x.buckets = nil, nil
	}
}

// fetch turns keys into the numbers of their buckets, and brings those into the cache.
// Its loads do not wait for each other, as those of a search would.
func (x *Index) fetch(keys []uint64) {
	buckets := x.buckets
	for row, key := range keys {
		at, _ := bits.Mul64(key, uint64(len(buckets)))
		keys[row] = at
		atomic.LoadUint32(&buckets[at].offered)
	}
}

func (x *Index) after(at uint64) uint64 {
	if at++; at == uint64(len(x.buckets)) {
		return 0
	}
	return at
}

// Add adds the rows whose IDs are not 0. If there is no room for them all, it adds
// none and returns false. It overwrites keys. Calls may overlap, but not with Find.
func (x *Index) Add(keys, hashes []uint64, ids []int64) bool {
	var rows int64
	for _, id := range ids {
		rows += min(id, 1)
	}
	if x.room.Add(-rows) < 0 {
		return false
	}
	for row, id := range ids {
		if row%rowsAhead == 0 {
			x.fetch(keys[row:min(row+rowsAhead, len(keys))])
		}
		for at := keys[row]; id != 0; at = x.after(at) {
			b := &x.buckets[at]
			if slot := atomic.AddUint32(&b.offered, 1) - 1; slot < bucketRows {
				b.high[slot], b.low[slot] = hashes[row]&^x.idMask|uint64(id)>>16, uint16(id)
				break
			}
		}
	}
	return true
}

// Find sets each of ids to the stored row that has the same hashes, or to 0. It overwrites keys.
func (x *Index) Find(keys, hashes []uint64, ids []int64) {
	for row, hash := range hashes {
		if row%rowsAhead == 0 {
			x.fetch(keys[row:min(row+rowsAhead, len(keys))])
		}
		for at := keys[row]; ; at = x.after(at) {
			b := &x.buckets[at]
			if ids[row] = b.find(hash, x.idMask); ids[row] != 0 || b.offered <= bucketRows {
				break
			}
		}
	}
}

// find looks at every slot, since a branch on where the row is could not be predicted.
func (b *bucket) find(hash, idMask uint64) int64 {
	is := func(slot int) uint {
		_, below := bits.Sub64(idMask, b.high[slot]^hash, 0)
		return uint(below^1) << slot
	}
	slot := bits.TrailingZeros(is(0) | is(1) | is(2) | is(3) | is(4) | is(5))
	if slot >= bucketRows {
		return 0
	}
	return int64(b.high[slot]&idMask)<<16 | int64(b.low[slot])
}
