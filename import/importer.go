// Package importer makes tables equal to their recipes' results.
//
//	im := &importer.Importer{Lake: l}
//	defer im.Close()
//	outcomes, err := im.Import(ctx, tables)
//
// The tables of one statement are a group, and commit together (import.go). Each has
// a landing (landing.go), which carries out its plan in an attempt (attempt.go) on
// drafts that nobody else sees. So it can simply start again when the data proves a
// guess wrong. A row's way is then:
//
//	planning.go          the source is listed, and a plan says what to read
//	readers.go, feed.go  files are opened, and their bad rows set aside
//	from_*.go            the query runs: over files, at a database or on Spark
//	sink.go              the rules for single rows are applied, and the rest written
//	settle.go            old rows end, and keys and UNIQUE are applied
//	finish.go            rows are counted, and the table is judged as a whole
//	commit.go            one transaction changes the tables and the record
//
// The other statements each have a file of their name.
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
