package engine

import (
	"cmp"
	"fmt"
	"runtime"

	"landfall/parser"
)

const (
	// workerMemory is what one thread's readers and encoders need. They cannot spill.
	workerMemory = 48 << 20
	// engineOverhead is what DuckDB's code and allocator take beyond the limit that it is given.
	engineOverhead = 60 << 20
	// leastShare is the least memory with which one piece of work may run beside another.
	leastShare = 128 << 20

	memorySetting = "memory_limit"
)

// Budget is the memory, threads and scratch space that some work may use. A
// command has one, and work that runs side by side gets a [Budget.Share] of it.
type Budget struct {
	Memory  int64         // bytes; 0 for no limit
	Threads int           // at least 1
	TempDir func() string // the directory for spilled work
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

// Config returns the settings of an engine that leaves room in the budget for the readers and encoders.
func (b Budget) Config() Config {
	part := max(b.Memory-int64(b.Threads)*workerMemory-engineOverhead, b.Memory/3)
	return Config{Memory: part, MostMemory: b.Memory, Threads: b.Threads, TempDir: b.TempDir()}
}

// DuckDB cannot spill the rows that it is working on, and wide or long ones may not fit in
// its part of a budget. Such work runs again with the whole budget as DuckDB's limit, since
// a process that takes too much for a while is better than one that fails.

// stretch reports whether work that failed with err is worth running again. If so,
// it has raised the database's limit to Config.MostMemory, where that stays.
func (db *DB) stretch(err error) bool {
	if db.mostMemory == 0 || parser.CodeOf(err) != parser.OutOfMemory {
		return false
	}
	db.stretched.Store(true)
	return db.set(memorySetting, fmt.Sprintf("'%dB'", db.mostMemory)) == nil
}

// Retrying calls work, and calls it once more under a higher limit if it runs out of memory.
func (c *Conn) Retrying(work func() error) error {
	return c.RetryingIf(func() bool { return true }, work)
}

// RetryingIf is Retrying for work that may be repeated only if harmless says so once it has failed.
func (c *Conn) RetryingIf(harmless func() bool, work func() error) error {
	if err := work(); err == nil || !harmless() || !c.db.stretch(err) {
		return err
	}
	return work()
}

// Stretch reports whether work that failed with err is worth running again, because
// it has now raised the limit of an open engine.
func (e *Engines) Stretch(err error) (raised bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, open := range e.open {
		if !open.db.stretched.Load() && open.db.stretch(err) {
			raised = true
		}
	}
	return raised
}
