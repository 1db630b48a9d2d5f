package session

import (
	"cmp"
	"context"
	"strings"
	"time"

	importer "landfall/import"
	"landfall/import/plural"
	"landfall/import/views"
	"landfall/lake/column"
	"landfall/parser"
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
		s.say("dry run: %s would gain %s and lose %s", s.short(e.Table), plural.Count(e.Gained, "row"), plural.Number(e.Lost))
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

// landPending lands the declarations that an open transaction has put off, before a statement that reads tables.
func (s *Session) landPending(ctx context.Context) error {
	return s.report(s.importer.LandPending(ctx))
}

func (s *Session) restore(ctx context.Context, r *parser.Restore) (err error) {
	var at time.Time
	if r.Timestamp != "" {
		if err := s.startEngine(); err != nil {
			return err
		}
		if at, err = views.Time(ctx, s.conn, column.QuoteText(r.Timestamp)); err != nil {
			return withoutPlace(placed(err))
		}
	}
	r.Table = s.qualify(r.Table)
	return s.report(s.importer.Restore(ctx, r, at, s.used))
}

// rename renames a landed table or one of its columns, or leaves a TEMP table to the engine.
func (s *Session) rename(ctx context.Context, text string, table *parser.TableName, landed func() ([]importer.Outcome, error)) error {
	if temporary, err := s.isTempTable(ctx, *table); err != nil {
		return err
	} else if temporary {
		return s.query(ctx, text, s.fetch)
	}
	if strings.EqualFold(table.Dataset, recordSchema) {
		return readOnly(-1, *table)
	}
	table.Dataset = cmp.Or(table.Dataset, s.dataset)
	return s.report(landed())
}
