package session

import (
	"context"

	importer "landfall/import"
	"landfall/import/plural"
)

// InTransaction reports whether statements are waiting for a COMMIT.
func (s *Session) InTransaction() bool { return s.importer.InTransaction() }

// End follows the last statement of a run that went well. It commits a single
// transaction, says what a dry run would have changed, and fails if a BEGIN was left open.
func (s *Session) End(ctx context.Context) (*Result, error) {
	result := s.newResult(ctx)
	defer result.Close()
	err := s.report(s.importer.End(ctx))
	if err == nil && s.options.DryRun {
		err = s.reportDryRun(ctx)
	}
	return result, failure(ctx, err)
}

// EndEarly follows a statement that failed. A real run would have committed what came
// before it, and what KEEP GOING let through, so a dry run says what that would have changed.
func (s *Session) EndEarly(ctx context.Context) (*Result, error) {
	result := s.newResult(ctx)
	defer result.Close()
	if !s.options.DryRun || s.options.SingleTransaction || ctx.Err() != nil {
		return result, nil
	}
	if s.InTransaction() {
		if err := s.importer.Rollback(ctx); err != nil {
			return result, err
		}
	}
	return result, failure(ctx, s.reportDryRun(ctx))
}

func (s *Session) reportDryRun(ctx context.Context) error {
	effects, err := s.importer.Effects(ctx)
	for _, e := range effects {
		s.say("dry run: %s would gain %s and lose %s", e.Table.Within(s.dataset), plural.Count(e.Gained, "row"), plural.Number(e.Lost))
	}
	s.say("dry run: nothing was committed")
	return err
}

// report adds a statement's outcomes to the result, and passes its error on.
func (s *Session) report(outcomes []importer.Outcome, err error) error {
	s.reportOutcomes(outcomes)
	return withoutPlace(err)
}

// LandPending lands the declarations that an open transaction has put off, as a query
// would. Call it before Catalog, which shows only the tables that have landed.
func (s *Session) LandPending(ctx context.Context) (*Result, error) {
	result := s.newResult(ctx)
	defer result.Close()
	return result, failure(ctx, s.landPending(ctx))
}

func (s *Session) landPending(ctx context.Context) error {
	return s.report(s.importer.LandPending(ctx))
}
