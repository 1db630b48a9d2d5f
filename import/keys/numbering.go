package keys

import (
	"slices"

	"landfall/lake"
)

const (
	firstNumber = 1  // which leaves zero to mean no row
	posBits     = 40 // hold any position or number
)

// A numbering counts rows across files, deleted ones included.
type numbering struct {
	files  []*lake.DataFile
	firsts []uint64 // beside files, and then the number after the last row
}

func number(files []*lake.DataFile) numbering {
	n := numbering{files, []uint64{firstNumber}}
	for i, f := range files {
		n.firsts = append(n.firsts, n.firsts[i]+uint64(f.Rows()))
	}
	return n
}

func (n numbering) of(file int, pos int64) uint64 { return n.firsts[file] + uint64(pos) }

func (n numbering) end() uint64 { return n.firsts[len(n.files)] }

func (n numbering) find(number uint64) (file *lake.DataFile, pos int64) {
	after, _ := slices.BinarySearch(n.firsts, number+1)
	return n.files[after-1], int64(number - n.firsts[after-1])
}
