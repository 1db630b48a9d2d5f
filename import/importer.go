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
	"errors"
	"sync"
	"sync/atomic"

	"landfall/import/rules"
	"landfall/lake"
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

	idleMu sync.Mutex
	idle   []openEngine // that earlier statements left
}

// Close closes the engines that statements left open.
func (im *Importer) Close() (err error) {
	im.idleMu.Lock()
	defer im.idleMu.Unlock()
	for _, e := range im.idle {
		err = errors.Join(err, e.Close())
	}
	im.idle = nil
	return err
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
