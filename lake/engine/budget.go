package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"landfall/parser"
)

const (
	// workerMemory is what one thread's readers and encoders need. They cannot spill.
	workerMemory = 48 << 20
	// engineOverhead is what DuckDB takes beyond the limit that it is given.
	engineOverhead = 40 << 20
	// leastShare is the least memory with which one piece of work may run beside another.
	leastShare = 128 << 20
)

// Budget is the memory, threads and scratch space that some work may use. A
// command has one, and work that runs side by side gets a [Budget.Share] of it.
type Budget struct {
	Memory  int64         // bytes; 0 for no limit
	Threads int           // at least 1
	TempDir func() string // the directory for spilled work

	stretched bool // DuckDB could not work in its part of the memory, so it may take the whole.
}

// NewBudget returns a budget in which 0 threads means one for each core. Past
// two threads, it has only as many as can work in half of the memory.
func NewBudget(memory int64, threads int, tempDir func() string) Budget {
	if threads = cmp.Or(threads, runtime.GOMAXPROCS(0)); memory > 0 {
		threads = min(threads, max(2, int(memory/2/workerMemory)))
	}
	return Budget{Memory: memory, Threads: threads, TempDir: tempDir}
}

// Share returns that many of the threads, with their part of the memory. It
// gives more threads if their part would be too small to work in.
func (b Budget) Share(threads int) Budget {
	if b.Memory > 0 {
		threads = max(threads, int((leastShare*int64(b.Threads)+b.Memory-1)/b.Memory))
	}
	if threads >= b.Threads {
		return b
	}
	return Budget{Memory: b.Memory / int64(b.Threads) * int64(threads), Threads: threads, TempDir: b.TempDir}
}

// engineMemory is what remains for DuckDB beside the readers and encoders.
func (b Budget) engineMemory() int64 {
	if b.stretched {
		return b.Memory
	}
	return max(b.Memory-int64(b.Threads)*workerMemory-engineOverhead, b.Memory/5*2)
}

// DuckDB cannot spill the rows that it is working on, and wide or long ones may not fit in
// its part of a budget. Such work runs again with the whole budget as DuckDB's limit, since
// a process that takes too much for a while is better than one that fails.

// Stretch reports whether work that failed with err is worth running again. If so, the
// engines that were in use are returned, and the next ones may take the whole budget.
func (e *Engines) Stretch(err error) bool {
	if e.budget.Memory == 0 || e.budget.stretched || parser.CodeOf(err) != parser.OutOfMemory {
		return false
	}
	e.borrowed = time.Time{} // They are too full to be kept for reuse.
	e.Return()
	e.budget.stretched = true
	return true
}

// Connect starts an engine that is not confined, and connects to it. If a statement runs out of
// memory before its first row, it is run again, and from then on the engine may take the whole budget.
func (b Budget) Connect() (*DB, *Conn, error) {
	db, err := Open(Config{Memory: b.engineMemory(), Threads: b.Threads, TempDir: b.TempDir()})
	if err != nil {
		return nil, nil, err
	}
	conn, err := db.Connect()
	if err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	conn.wholeBudget = b.Memory
	return db, conn, nil
}

// stretch reports whether a statement that failed with err is worth running again, under a limit that it has raised.
func (c *Conn) stretch(ctx context.Context, err error) bool {
	whole := c.wholeBudget
	if whole == 0 || parser.CodeOf(err) != parser.OutOfMemory {
		return false
	}
	c.wholeBudget = 0
	return c.Exec(ctx, fmt.Sprintf("SET memory_limit = '%dB'", whole)) == nil
}
