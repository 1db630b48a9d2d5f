package importer

import (
	"context"
	"runtime"
	"sync"
	"time"

	"landfall/lake"
)

// A job is one statement's hold on the workspace.
type job struct {
	*Importer
	lease    *lake.Lease
	progress *Progress
	threads  int
	started  time.Time
	quiet    bool // it gives no notices

	enginesMu sync.Mutex
	engines   map[int]openEngine // by their threads

	noticedMu sync.Mutex
	noticed   map[string]bool
}

func (im *Importer) newJob() *job {
	j := &job{Importer: im, progress: im.Progress, threads: im.Threads, started: time.Now(), engines: map[int]openEngine{}, noticed: map[string]bool{}}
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
	j.releaseEngines()
	if j.lease != nil {
		j.lease.Close()
	}
}

// notice tells the user something once, however many attempts come across it.
func (j *job) notice(text string) {
	j.noticedMu.Lock()
	defer j.noticedMu.Unlock()
	if j.Notice != nil && !j.quiet && !j.noticed[text] {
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
