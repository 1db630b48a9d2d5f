// Package spill groups and sorts any number of records in a fixed amount of
// memory. What does not fit goes to a temporary file.
package spill

import (
	"cmp"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"landfall/lake/engine"
)

// Space is what one Partitioner or Sorter may use.
type Space struct {
	Memory  int64 // bytes of buffers, over all workers
	Workers int
	TempDir func() string
}

// defaultBudget is the memory that an import's own work stays within when --memory is not given.
const defaultBudget = 256 << 20

// Allowance returns the bytes that an import's own work may take of a budget.
func Allowance(budget engine.Budget) int64 { return cmp.Or(budget.Memory, defaultBudget) }

// Within returns the part of a budget that is for spill buffers.
func Within(budget engine.Budget) Space {
	return Space{Memory: min(Allowance(budget)/16, 64<<20), Workers: budget.Threads, TempDir: budget.TempDir}
}

// A tempFile is made when it is first written to. It is safe for concurrent use.
type tempFile struct {
	dir func() string

	creating sync.Once
	file     *os.File
	err      error        // of creating it
	size     atomic.Int64 // of what has been appended
}

// An extent is where some bytes are in a tempFile.
type extent struct{ offset, size int64 }

func (f *tempFile) append(data []byte) (extent, error) {
	size := int64(len(data))
	at := extent{f.size.Add(size) - size, size}
	return at, f.writeAt(data, at.offset)
}

func (f *tempFile) writeAt(data []byte, offset int64) error {
	f.creating.Do(func() {
		if f.file, f.err = os.CreateTemp(f.dir(), "spill"); f.err == nil {
			_ = os.Remove(f.file.Name()) // An open file without a name leaves nothing behind after a kill.
		}
	})
	err := f.err
	if err == nil {
		_, err = f.file.WriteAt(data, offset)
	}
	if err != nil {
		return fmt.Errorf("spill to a temporary file: %w", err)
	}
	return nil
}

func (f *tempFile) readAt(data []byte, offset int64) error {
	if _, err := f.file.ReadAt(data, offset); err != nil {
		return readError(err)
	}
	return nil
}

func (f *tempFile) close() {
	if f.file != nil {
		f.file.Close()
	}
}

func readError(err error) error { return fmt.Errorf("read a temporary file: %w", err) }
