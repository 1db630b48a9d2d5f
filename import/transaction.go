package importer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"landfall/import/catalog"
	"landfall/import/check"
	"landfall/import/pipeline"
	"landfall/lake"
	"landfall/lake/engine"
	"landfall/lake/publish"
	"landfall/parser"
	"landfall/record"
)

// maxTries bounds how often a statement starts over because of another command's commit.
const maxTries = 5

// A statement is one statement's work on a transaction.
type statement struct {
	im  *Importer
	txn *catalog.Transaction
	// final says that no later statement shares the transaction. Its declarations
	// must land now, its checks run, and it is committed unless this is a dry run.
	final bool
	// declares is the recipe that the statement's own text holds, if any.
	declares *parser.DeclareRecipe

	outcomes []Outcome
	failures []error // of the tables that KEEP GOING passed over
	noticed  sync.Map
}

// InTransaction reports whether statements are waiting for a COMMIT, or for End.
func (im *Importer) InTransaction() bool { return im.block != nil || im.SingleTransaction }

// execute runs a statement. If that fails, the transaction is as it was before.
// Outside BEGIN and COMMIT, a statement is a transaction of its own.
func (im *Importer) execute(ctx context.Context, work func(*statement) error) ([]Outcome, error) {
	for tries := 1; ; tries++ {
		// A statement that has the transaction to itself can discard it, and start over.
		alone := im.txn == nil && !im.InTransaction() && !im.DryRun
		if err := im.open(ctx); err != nil {
			return nil, err
		}
		s := &statement{im: im, txn: im.txn, final: !im.InTransaction()}
		before := s.txn.Savepoint()
		err := work(s)
		if err == nil && s.final {
			err = s.finish(ctx)
		}
		im.Progress.Table.Store(nil)
		switch {
		case err == nil && s.final && !im.DryRun:
			return s.outcomes, errors.Join(append(s.failures, im.afterCommit(ctx))...)
		case err == nil:
			return s.outcomes, errors.Join(s.failures...)
		case alone || parser.CodeOf(err) == parser.Conflict || errors.Is(err, record.ErrInDoubt):
			im.abandon(ctx, err)
		default:
			im.recordFailures(ctx, s.txn.RollbackTo(before), err)
		}
		if !alone || !errors.Is(err, catalog.ErrSourceChanged) || tries == maxTries {
			return nil, errors.Join(append(s.failures, err)...)
		}
	}
}

func (im *Importer) open(ctx context.Context) error {
	if im.txn != nil {
		return nil
	}
	txn, err := catalog.Begin(ctx, im.Lake)
	if err == nil {
		im.txn = txn
	}
	return err
}

// finish lands what is still pending, runs the checks that are due, and commits.
func (s *statement) finish(ctx context.Context) error {
	if err := s.land(ctx, selection{}); err != nil {
		return err
	}
	for tries := 1; ; tries++ {
		if err := s.runChecks(ctx); err != nil {
			return err
		} else if s.im.DryRun {
			s.txn.AcceptChecks()
			return nil
		}
		if err := s.txn.Commit(ctx); !errors.Is(err, catalog.ErrCheckAgain) || tries == maxTries {
			return err
		}
	}
}

// runChecks returns the failures of the checks that must stop the commit, and gives notice of the others.
func (s *statement) runChecks(ctx context.Context) error {
	failures, err := check.RunDue(ctx, s.txn, s.im.Budget(), s.im.Lake.ReadDirs())
	var fatal []error
	for _, f := range failures {
		if f.Check.Severity == check.Warn {
			s.notice(f.Error())
		} else {
			fatal = append(fatal, parser.Errorf(parser.CheckFailed, "%w", f))
		}
	}
	if len(fatal) > 0 && !s.im.DryRun {
		check.Record(ctx, s.im.Lake.Record(), failures)
	}
	return errors.Join(append(fatal, err)...)
}

// afterCommit ends the transaction. Its failure cannot undo the commit. Files are
// deleted only once no published snapshot needs them.
func (im *Importer) afterCommit(ctx context.Context) error {
	touched := im.txn.TouchesTables()
	im.txn.Close()
	if im.txn = nil; !touched {
		return nil
	}
	if err := publish.CatchUp(ctx, im.Lake); err != nil {
		return fmt.Errorf("the change is committed but not yet published, which the next command will try again: %w", err)
	}
	if _, err := im.Lake.CollectGarbage(ctx, lake.Grace); err != nil && ctx.Err() == nil {
		im.notice(fmt.Sprintf("the change is committed, but unused files could not be deleted: %v", err))
	}
	return nil
}

// abandon discards the whole transaction, if one is open.
func (im *Importer) abandon(ctx context.Context, cause error) {
	if im.txn == nil {
		return
	}
	if !errors.Is(cause, record.ErrInDoubt) {
		im.recordFailures(ctx, im.txn.RollbackTo(catalog.Savepoint{}), cause)
	}
	im.txn.Close()
	im.txn, im.block = nil, nil
}

// recordFailures lists imports as failed, for the reason that each has or else for
// cause. With no cause they were rolled back on purpose, and are forgotten. If even
// this cannot be written, those that had begun show as failed once the lease is gone.
func (im *Importer) recordFailures(ctx context.Context, imports []record.Import, cause error) {
	if len(imports) == 0 || im.DryRun {
		return
	}
	interrupted := ctx.Err() != nil
	if interrupted {
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), 500*time.Millisecond)
		defer cancel()
		ctx = brief
	}
	_ = im.Lake.Record().UpdateNoSync(ctx, func(tx *record.Tx) (err error) {
		for i := 0; i < len(imports) && err == nil; i++ {
			switch failed := &imports[i]; {
			case cause == nil:
				err = tx.ForgetImport(failed.ID)
				continue
			case interrupted:
				failed.Error = "the import was interrupted, and changed nothing"
			case failed.Error == "":
				failed.Error = cause.Error()
			}
			err = tx.EndImport(&imports[i])
		}
		return err
	})
}

// Begin opens a transaction, which the following statements share.
func (im *Importer) Begin(ctx context.Context) error {
	if im.block != nil {
		return parser.Errorf(parser.Refused, "a transaction is already open").WithHint("end it with COMMIT or ROLLBACK")
	}
	if err := im.open(ctx); err != nil {
		return err
	}
	im.block = new(im.txn.Savepoint())
	return nil
}

// Commit ends the transaction that Begin opened. If a check or a declaration
// fails, the transaction stays open.
func (im *Importer) Commit(ctx context.Context) ([]Outcome, error) {
	block := im.block
	if block == nil {
		return nil, im.errNoTransaction()
	}
	im.block = nil
	outcomes, err := im.execute(ctx, func(*statement) error { return nil })
	if err != nil && im.txn != nil {
		im.block = block
	} else if parser.CodeOf(err) == parser.Conflict {
		err = fmt.Errorf("the transaction is rolled back: %w", err)
	}
	return outcomes, err
}

// Rollback discards all that was done since Begin.
func (im *Importer) Rollback(ctx context.Context) error {
	switch {
	case im.block == nil:
		return im.errNoTransaction()
	case im.SingleTransaction || im.DryRun:
		im.recordFailures(ctx, im.txn.RollbackTo(*im.block), nil)
		im.block = nil
	default:
		im.abandon(ctx, nil)
	}
	return nil
}

func (im *Importer) errNoTransaction() error {
	if im.SingleTransaction {
		return parser.Errorf(parser.Refused, "no BEGIN is open").WithHint("with --single-transaction, the run commits by itself at its end")
	}
	return parser.Errorf(parser.Refused, "no transaction is open").WithHint("outside BEGIN and COMMIT, each statement commits by itself")
}

// End follows the last statement of a run that went well. It commits a single
// transaction, and refuses one that BEGIN left open.
func (im *Importer) End(ctx context.Context) ([]Outcome, error) {
	if im.block != nil {
		err := parser.Errorf(parser.Refused, "the script ended inside a transaction, so all since its BEGIN is discarded").WithHint("end it with COMMIT")
		im.abandon(ctx, err)
		return nil, err
	}
	if !im.SingleTransaction {
		return nil, nil
	}
	im.SingleTransaction = false
	return im.execute(ctx, func(*statement) error { return nil })
}

// Read returns the transaction through which a query sees the workspace, until release is called.
func (im *Importer) Read(ctx context.Context) (txn *catalog.Transaction, release func(), err error) {
	if im.txn != nil {
		return im.txn, func() {}, nil
	}
	if txn, err = catalog.Begin(ctx, im.Lake); err != nil {
		return nil, nil, err
	}
	return txn, txn.Close, nil
}

// SetIdle says whether the importer is waiting for its next statement.
func (im *Importer) SetIdle(idle bool) {
	if im.txn != nil {
		im.txn.SetIdle(idle)
	}
}

func (im *Importer) notice(text string) {
	if im.Notice != nil {
		im.Notice(text)
	}
}

// notice tells the user something once, however many attempts come across it.
func (s *statement) notice(text string) {
	if _, repeated := s.noticed.LoadOrStore(text, true); !repeated {
		s.im.notice(text)
	}
}

// env returns what a job may use within a share of the budget. Its engines must be returned.
func (s *statement) env(budget engine.Budget) pipeline.Env {
	im := s.im
	return pipeline.Env{
		Lake: im.Lake, Lease: s.txn.Lease(), Budget: budget, Engines: im.engines.Borrow(budget, im.Lake.ReadDirs()),
		BlockSize: im.BlockSize, IgnoreCost: im.IgnoreCost, Notice: s.notice, Progress: &im.Progress,
	}
}
