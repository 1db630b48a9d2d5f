// Package importer makes tables equal to their recipes' results.
//
// Every import takes one path:
//
//	list ─► plan ─► read ─► transform ─► rules ─► write ─► keys ─► commit
//
// A group (group.go) is the tables of one statement, which commit together. Each
// has a landing (landing.go), which lists its source and makes a plan. An attempt
// (attempt.go) carries the plan out on drafts that nobody else sees, so it can
// simply start again when the data proves a guess wrong.
package importer

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"landfall/import/rules"
	"landfall/lake"
	"landfall/lake/engine"
	"landfall/record"
)

// Importer runs the statements that change a workspace.
type Importer struct {
	Lake      *lake.Lake
	Memory    int64 // bytes; 0 for the engine's default
	Threads   int   // 0 for one per core
	BlockSize int   // bytes that a reader takes at a time; 0 for its default
	Notice    func(string)
	Progress  *Progress
}

// Progress is how far the running import has come.
type Progress struct {
	Table                             atomic.Pointer[string]
	TotalBytes, Bytes, Rows, Rejected atomic.Int64
}

func (p *Progress) restart(totalBytes int64) {
	p.TotalBytes.Store(totalBytes)
	p.Bytes.Store(0)
	p.Rows.Store(0)
	p.Rejected.Store(0)
}

// Outcome is what an import did to one table.
type Outcome struct {
	record.Import
	Broken []rules.Count
}

// A job is one statement's hold on the workspace.
type job struct {
	*Importer
	lease    *lake.Lease
	progress *Progress
	threads  int

	enginesMu sync.Mutex
	engines   map[int]*engine.DB // by their threads

	noticedMu sync.Mutex
	noticed   map[string]bool
}

func (im *Importer) newJob() *job {
	j := &job{Importer: im, progress: im.Progress, threads: im.Threads, engines: map[int]*engine.DB{}, noticed: map[string]bool{}}
	if j.progress == nil {
		j.progress = &Progress{}
	}
	if j.threads <= 0 {
		j.threads = runtime.GOMAXPROCS(0)
	}
	return j
}

// startJob returns a job that keeps the files it can see from being deleted.
func (im *Importer) startJob(ctx context.Context) (j *job, err error) {
	j = im.newJob()
	j.lease, err = im.Lake.Lease(ctx)
	return j, err
}

func (j *job) close() {
	j.progress.Table.Store(nil)
	for _, db := range j.engines {
		if err := db.Close(); err != nil {
			j.notice(fmt.Sprintf("could not remove temporary files: %v", err))
		}
	}
	if j.lease != nil {
		j.lease.Close()
	}
}

// engine returns an engine of the job's own, which sees no setting, no TEMP object
// and no file outside the lake. Opening one costs more than a small import, so
// that waits until something needs SQL.
func (j *job) engine() (*engine.DB, error) { return j.engineWith(j.threads) }

// workerEngine runs each query on its caller's goroutine. Workers that stream
// through it go faster than when they hand their rows to the engine's threads.
func (j *job) workerEngine() (*engine.DB, error) { return j.engineWith(1) }

// engineFor opens an engine for queries over that many rows. With few, more threads
// save less than a second engine costs to open.
func (j *job) engineFor(rows int64) func() (*engine.DB, error) {
	if rows < 200_000 {
		return j.workerEngine
	}
	return j.engine
}

func (j *job) engineWith(threads int) (*engine.DB, error) {
	j.enginesMu.Lock()
	defer j.enginesMu.Unlock()
	if db := j.engines[threads]; db != nil {
		return db, nil
	}
	// Readers and encoders need their share of the budget, and cannot spill.
	const perThread = 48 << 20
	memory := max(j.Memory-int64(j.threads)*perThread, j.Memory/2)
	db, err := engine.Open(engine.Config{
		Memory: memory, Threads: threads, TempDir: j.Lake.TempDir(), Confined: true, Allowed: j.Lake.ReadDirs(),
	})
	if err == nil {
		j.engines[threads] = db
	}
	return db, err
}

// notice tells the user something once, however many attempts come across it.
func (j *job) notice(text string) {
	j.noticedMu.Lock()
	defer j.noticedMu.Unlock()
	if j.Notice != nil && !j.noticed[text] {
		j.noticed[text] = true
		j.Notice(text)
	}
}

// cleanups is what to undo when some work ends, last first.
type cleanups []func()

func (c *cleanups) add(cleanup func()) { *c = append(*c, cleanup) }

func (c *cleanups) run() {
	for i := len(*c) - 1; i >= 0; i-- {
		(*c)[i]()
	}
	*c = nil
}
