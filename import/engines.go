package importer

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"landfall/lake/engine"
)

// An engine takes longer to open than a small import to run. So it waits until
// something needs SQL, and then serves the next statement too, unless this one ran
// so long that the engine may hold much memory.
const keepEnginesWithin = time.Second

type openEngine struct {
	*engine.DB
	config engine.Config
}

// engine returns an engine of the job's own, which sees no setting, no TEMP object
// and no file outside the lake.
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

func (j *job) engineWith(threads int) (_ *engine.DB, err error) {
	j.enginesMu.Lock()
	defer j.enginesMu.Unlock()
	if e, open := j.engines[threads]; open {
		return e.DB, nil
	}
	// Readers and encoders need their share of the budget, and cannot spill.
	const perThread = 48 << 20
	memory := max(j.Memory-int64(j.threads)*perThread, j.Memory/2)
	config := engine.Config{Memory: memory, Threads: threads, TempDir: j.Lake.TempDir(), Confined: true, Allowed: j.Lake.ReadDirs()}
	db := j.takeIdle(config)
	if db == nil {
		if db, err = engine.Open(config); err != nil {
			return nil, err
		}
	}
	j.engines[threads] = openEngine{db, config}
	return db, nil
}

// takeIdle returns an engine that an earlier statement left, or nil.
func (im *Importer) takeIdle(config engine.Config) *engine.DB {
	im.idleMu.Lock()
	defer im.idleMu.Unlock()
	for i, e := range im.idle {
		if reflect.DeepEqual(e.config, config) {
			im.idle = slices.Delete(im.idle, i, i+1)
			return e.DB
		}
	}
	return nil
}

func (j *job) releaseEngines() {
	j.idleMu.Lock()
	j.idle = slices.AppendSeq(j.idle, maps.Values(j.engines))
	j.idleMu.Unlock()
	if time.Since(j.started) > keepEnginesWithin {
		if err := j.Close(); err != nil {
			j.notice(fmt.Sprintf("could not remove temporary files: %v", err))
		}
	}
}
