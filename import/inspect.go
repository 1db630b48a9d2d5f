package importer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"landfall/import/catalog"
	"landfall/import/pipeline"
	"landfall/import/plan"
	"landfall/lake"
	"landfall/parser"
)

// inspectEach visits the selected tables' tasks in dependency order. They give no notices.
func (s *statement) inspectEach(ctx context.Context, sel selection, visit func(*task) error) error {
	env := s.env(s.im.Budget())
	defer env.Engines.Return()
	env.Notice = func(string) {}
	tasks, err := s.tasks(ctx, sel, nil, env)
	for _, t := range tasks {
		if t.start(env); err == nil {
			err = visit(t)
		}
		t.close()
	}
	return err
}

// Explanation is what an import would do to one table.
type Explanation struct {
	Table parser.TableName
	Plan  plan.Plan
}

// Explain plans an import, and changes nothing.
func (im *Importer) Explain(ctx context.Context, i *parser.Import, dataset string) (all []Explanation, err error) {
	txn, release, err := im.Read(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	defer im.Progress.Table.Store(nil)
	err = (&statement{im: im, txn: txn}).inspectEach(ctx, selectionOf(i, dataset), func(t *task) error {
		if t.job.Force = i.Force; t.err == nil {
			t.err = t.plan(ctx)
		}
		if t.err != nil {
			return t.blame(nil)
		}
		if t.job.Plan.Mode != plan.Unchanged { // Those that read it plan as if it changed.
			t.outcome.Version++
		}
		all = append(all, Explanation{t.job.Name, t.job.Plan})
		return nil
	})
	return all, err
}

// Verdict is how a table differs from a full run of its recipe.
type Verdict struct {
	Table          parser.TableName
	Missing, Extra int64
}

// Verify runs recipes in full, and counts the rows that each table lacks and has
// too many. After any difference or failure, the table's next import is a replace.
// It may return both verdicts and the errors of other tables.
func (im *Importer) Verify(ctx context.Context, v *parser.Verify, dataset string) (verdicts []Verdict, err error) {
	sel := selection{tables: []parser.TableName{v.Table}, all: v.All, dataset: dataset}
	_, err = im.execute(ctx, func(s *statement) error {
		if err := s.txn.LockChosen(ctx, sel.choose); err != nil {
			return err
		}
		return s.inspectEach(ctx, sel, func(t *task) error {
			verdict := Verdict{Table: t.job.Name}
			if t.job.Analysis.Volatile {
				err := parser.Errorf(parser.Refused, "%s cannot be verified: its recipe uses the clock or randomness, so no two runs agree", t.job.Name.Short())
				if !v.All {
					return err
				}
				s.notice(err.Error())
				return nil
			}
			if t.err == nil {
				verdict.Missing, verdict.Extra, t.err = t.verify(ctx)
			}
			if t.err != nil {
				s.failures = append(s.failures, t.blame(nil))
			} else {
				verdicts = append(verdicts, verdict)
			}
			// A source that is not ready does not show that the table is wrong.
			if t.err != nil && parser.CodeOf(t.err) != parser.SourceGuard || verdict.Missing+verdict.Extra > 0 {
				suspect := t.stored.Table
				suspect.Suspect = true
				s.txn.Stage(catalog.Change{From: t.stored, To: suspect})
			}
			return ctx.Err()
		})
	})
	return verdicts, err
}

func (t *task) verify(ctx context.Context) (missing, extra int64, err error) {
	for _, part := range []*lake.Table{t.stored.Rows, t.stored.Rejects, t.stored.Hidden} {
		if part != nil {
			if err := t.job.Env.Lease.Check(ctx, part); err != nil {
				return 0, 0, err
			}
		}
	}
	if err := t.plan(ctx); err != nil {
		return 0, 0, err
	}
	t.job.Force = true // A source that looks broken is compared like any other.
	t.job.Verifying = true
	t.replan(plan.Verifying)
	a, err := t.attempt(ctx)
	if err != nil {
		return 0, 0, err
	}
	defer a.out.Discard()
	return pipeline.Compare(ctx, t.job, a.out)
}

// refuseToLoseRows fails if the table has rows that its source cannot give again.
// It finds those that the source has lost since the last import by trying one.
func (t *task) refuseToLoseRows(ctx context.Context) error {
	name := t.job.Name.Short()
	n := pipeline.CountIrreplaceable(t.stored.Rows, t.stored.Files)
	if r := t.job.Recipe; !n.Any() && r != nil && (r.Retain || r.History) {
		if t.job.Force = true; t.err == nil {
			n, t.err = t.irreplaceableAfterImport(ctx)
		}
		if t.err != nil {
			return parser.Errorf(parser.Refused, "table %s may hold rows that exist nowhere else, as its source cannot be read (%s); to give them up, DROP TABLE %[1]s FORCE", name, t.err.Error())
		}
	}
	if n.Any() {
		return parser.Errorf(parser.Refused, "table %s holds %s that exist nowhere else; to give them up, DROP TABLE %[1]s FORCE", name, n)
	}
	return nil
}

func (t *task) irreplaceableAfterImport(ctx context.Context) (n pipeline.Irreplaceable, err error) {
	if err := t.plan(ctx); err != nil {
		return n, err
	}
	if held := slices.Sorted(maps.Keys(t.job.Source.HeldBack)); len(held) > 0 {
		return n, fmt.Errorf("%s has changed and is held back by the source's ready or settle", held[0])
	}
	if t.job.Plan.Mode == plan.Unchanged {
		return pipeline.CountIrreplaceable(t.stored.Rows, t.job.Plan.Keep), nil
	}
	a, err := t.attempt(ctx)
	if err != nil {
		return n, err
	}
	defer a.out.Discard()
	r, err := pipeline.Finish(ctx, t.job, a.loaded, a.resolved, a.out)
	if err != nil || r.Rows == nil {
		return n, err
	}
	return pipeline.CountIrreplaceable(r.Rows.Table(), r.Kept), nil
}

// Effect is how many rows a table would gain and lose if the transaction were committed.
type Effect struct {
	Table        parser.TableName
	Gained, Lost int64
}

// Effects returns the net effect of the open transaction on each table that it changes.
func (im *Importer) Effects(ctx context.Context) (effects []Effect, err error) {
	if im.txn == nil {
		return nil, nil
	}
	var differences []catalog.Difference
	err = im.txn.View(ctx, func(v *catalog.View) (err error) {
		differences, err = v.Differences()
		return err
	})
	engines := im.engines.Borrow(im.Budget(), im.Lake.ReadDirs())
	defer engines.Return()
	for _, d := range differences {
		gained, lost, counting := d.Count(ctx, im.txn.Lease(), engines.Parallel)
		if counting != nil {
			return nil, errors.Join(err, fmt.Errorf("%s: %w", d.Name.Short(), counting))
		}
		effects = append(effects, Effect{d.Name, gained, lost})
	}
	return effects, err
}
