package spill

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
)

// An Array keeps numbers by their positions in a temporary file. It is safe for concurrent use.
type Array struct{ file tempFile }

// NewArray returns an empty array.
func NewArray(space Space) *Array { return &Array{tempFile{dir: space.TempDir}} }

// Close removes the file.
func (a *Array) Close() { a.file.close() }

// Set stores numbers at the positions from first on.
func (a *Array) Set(first int64, numbers []int64) error {
	return a.file.writeAt(arrow.GetBytes(numbers), 8*first)
}

// At returns a number that has been stored.
func (a *Array) At(position int64) (int64, error) {
	var number [8]byte
	err := a.file.readAt(number[:], 8*position)
	return int64(binary.NativeEndian.Uint64(number[:])), err
}
