// Package importer runs the statements that change a workspace.
//
//	im := importer.New(l, importer.Options{})
//	defer im.Close()
//	outcomes, err := im.Import(ctx, &parser.Import{All: true}, "")
//
// It only coordinates, and the packages below it do the work:
//
//	transaction.go  each statement runs in a transaction, which it may commit
//	statements.go   declarations, drops, renames, RESTORE and VACUUM
//	import.go       IMPORT lands the tables that select.go chooses, side by side
//	task.go         one table's part in a statement, as the catalog has it
//	run.go          that table is planned, loaded and staged, with any restarts
//	inspect.go      EXPLAIN IMPORT and VERIFY, which land nothing; nor does probe.go
//	sources.go      the kinds of source
package importer

import (
	"context"
	"errors"

	"landfall/import/catalog"
	"landfall/import/pipeline"
	"landfall/import/rules"
	"landfall/lake"
	"landfall/lake/engine"
	"landfall/record"
)

// Options says what an Importer may use, and how it commits.
type Options struct {
	Memory     int64 // bytes; 0 for no limit
	Threads    int   // 0 for one per core
	BlockSize  int   // bytes that a reader takes at a time; 0 for its default
	IgnoreCost bool  // use the mode changes even where a replace is cheaper; for tests

	SingleTransaction bool // nothing is committed before End
	DryRun            bool // nothing is ever committed

	Notice func(string) // may be nil; any goroutine may call it
}

// Importer runs one statement at a time.
type Importer struct {
	Options
	Lake     *lake.Lake
	Progress pipeline.Progress

	engines engine.Pool
	txn     *catalog.Transaction // nil unless a transaction outlasts the statement
	block   *catalog.Savepoint   // taken at BEGIN; nil outside BEGIN and COMMIT
}

// New returns an importer for a workspace.
func New(l *lake.Lake, options Options) *Importer { return &Importer{Options: options, Lake: l} }

// Close discards any open transaction, and closes the engines that statements left open.
func (im *Importer) Close() error {
	im.abandon(context.Background(), errors.New("the command ended before its transaction was committed"))
	return im.engines.Close()
}

// Budget returns all the memory, threads and scratch space that the command may use.
func (im *Importer) Budget() engine.Budget {
	return engine.NewBudget(im.Memory, im.Threads, im.Lake.TempDir)
}

// Outcome is what a statement did to one table.
type Outcome struct {
	record.Import
	Broken          []rules.Count
	AlreadyDeclared bool // its declaration was the same as before, so nothing was done
}
