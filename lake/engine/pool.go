package engine

import (
	"errors"
	"slices"
	"sync"
	"time"
)

const (
	// An engine that was borrowed for longer than this may hold much memory, so it is closed.
	reuseWithin = time.Second
	// Below this many rows, more threads save less than a second engine costs to open.
	parallelRows = 200_000
)

// Pool keeps confined engines between statements, since opening one takes longer
// than a small import. Its zero value is empty, and it is safe for concurrent use.
type Pool struct {
	mu      sync.Mutex
	idle    []pooled
	closing error // from engines that were closed as they came back
}

type pooled struct {
	db     *DB
	config Config
}

// Borrow returns engines within a budget, which read no file outside the allowed directories.
func (p *Pool) Borrow(budget Budget, allowed []string) *Engines {
	return &Engines{pool: p, budget: budget, allowed: allowed, borrowed: time.Now()}
}

// Close closes the idle engines, and reports any spilled files that could not be removed.
func (p *Pool) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	err := p.closing
	for _, e := range p.idle {
		err = errors.Join(err, e.db.Close())
	}
	p.idle, p.closing = nil, nil
	return err
}

func (p *Pool) take(config Config) (*DB, error) {
	db := p.takeIdle(config)
	if db == nil {
		return Open(config)
	}
	if db.threads != config.Threads {
		if err := db.setThreads(config.Threads); err != nil {
			return nil, errors.Join(err, db.Close())
		}
	}
	return db, nil
}

// takeIdle returns an engine with that memory and those directories, or nil. It prefers one with those threads.
func (p *Pool) takeIdle(config Config) *DB {
	p.mu.Lock()
	defer p.mu.Unlock()
	best := -1
	for i, e := range p.idle {
		if e.config.Memory == config.Memory && e.config.MostMemory == config.MostMemory && e.config.TempDir == config.TempDir &&
			slices.Equal(e.config.Allowed, config.Allowed) && (best < 0 || e.config.Threads == config.Threads) {
			best = i
		}
	}
	if best < 0 {
		return nil
	}
	db := p.idle[best].db
	p.idle = slices.Delete(p.idle, best, best+1)
	return db
}

// Engines opens engines for one piece of work, each only when it is first needed.
type Engines struct {
	pool     *Pool
	budget   Budget
	allowed  []string
	borrowed time.Time

	mu   sync.Mutex
	open []pooled
}

// Parallel returns an engine that runs a query on all of the budget's threads.
func (e *Engines) Parallel() (*DB, error) { return e.withThreads(e.budget.Threads) }

// Serial returns an engine that runs each query on its caller's goroutine. Workers
// that stream through it go faster than when they hand their rows to other threads.
func (e *Engines) Serial() (*DB, error) { return e.withThreads(1) }

// For returns Serial or Parallel, whichever suits a query over that many rows.
func (e *Engines) For(rows int64) func() (*DB, error) {
	if rows < parallelRows {
		return e.Serial
	}
	return e.Parallel
}

func (e *Engines) withThreads(threads int) (*DB, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, open := range e.open {
		if open.config.Threads == threads {
			return open.db, nil
		}
	}
	config := e.budget.Config()
	config.Threads, config.Confined, config.Allowed = threads, true, e.allowed
	db, err := e.pool.take(config)
	if err == nil {
		e.open = append(e.open, pooled{db, config})
	}
	return db, err
}

// Return gives the engines back to the pool.
func (e *Engines) Return() {
	e.pool.mu.Lock()
	defer e.pool.mu.Unlock()
	for _, open := range e.open {
		if time.Since(e.borrowed) > reuseWithin || open.db.stretched.Load() {
			e.pool.closing = errors.Join(e.pool.closing, open.db.Close())
		} else {
			e.pool.idle = append(e.pool.idle, open)
		}
	}
	e.open = nil
}
