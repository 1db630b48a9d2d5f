package parquet

import "bytes"

const (
	firstBlock = 32 << 10
	fullBlock  = 1 << 20
	largePage  = fullBlock / 4 // and above: allocated by itself
)

// arena holds the finished pages of a row group. All columns share its blocks,
// which serve group after group, so it leaves neither slack nor garbage.
type arena struct {
	blocks [][]byte
	filled int // blocks that take no more
	size   int // bytes in pages
}

// keep returns the page that write appends to an empty buffer with that much room.
func (a *arena) keep(room int, write func([]byte) []byte) (page []byte) {
	if room < largePage {
		block := a.blockWith(room)
		page = write((*block)[len(*block):])
		*block = (*block)[:len(*block)+len(page)]
	} else if page = write(make([]byte, 0, room)); len(page) < room/2 {
		page = bytes.Clone(page)
	}
	a.size += len(page)
	return page
}

func (a *arena) blockWith(room int) *[]byte {
	for ; a.filled < len(a.blocks); a.filled++ {
		if block := &a.blocks[a.filled]; cap(*block)-len(*block) >= room {
			return block
		}
	}
	a.blocks = append(a.blocks, make([]byte, 0, min(max(firstBlock, 2*room, a.size), fullBlock)))
	return &a.blocks[a.filled]
}

func (a *arena) reset() {
	for i := range a.blocks {
		a.blocks[i] = a.blocks[i][:0]
	}
	a.filled, a.size = 0, 0
}
