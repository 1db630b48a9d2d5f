package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"landfall/import/keys"
	"landfall/lake"
	"landfall/parser"
	"landfall/record"
)

// Verify runs a table's recipe in full, and counts the rows that the table lacks
// and has too many. After any difference or failure the next import is a replace.
func (im *Importer) Verify(ctx context.Context, name parser.TableName) (missing, extra int64, err error) {
	names := []parser.TableName{name}
	release, err := im.takeTurns(ctx, names)
	if err != nil {
		return 0, 0, err
	}
	defer release()
	err = im.withGroup(ctx, named(ctx, names), func(g *group) (err error) {
		g.quiet = true
		l := g.landings[0]
		if l.volatile {
			return fmt.Errorf("%s cannot be verified: its recipe uses the clock or randomness, so no two runs agree", display(l.name))
		}
		if missing, extra, err = l.verify(ctx); err != nil {
			err = l.blame(err)
		}
		if err == nil && missing+extra == 0 || ctx.Err() != nil {
			return err
		}
		l.stored.Suspect = true
		return errors.Join(err, g.Lake.Record().Update(ctx, func(tx *record.Tx) error { return tx.SaveTable(&l.stored) }))
	})
	return missing, extra, err
}

func (l *landing) verify(ctx context.Context) (missing, extra int64, err error) {
	for _, t := range []*lake.Table{l.base, l.rejects} {
		if t != nil {
			if err := l.lease.Check(ctx, t); err != nil {
				return 0, 0, err
			}
		}
	}
	if err := l.makePlan(ctx); err != nil {
		return 0, 0, err
	}
	l.replan("it is being verified")
	a, err := l.carryOut(ctx)
	if err != nil {
		return 0, 0, err
	}
	defer a.discard()

	// Retained rows still compete for their keys, so they were part of the run.
	outside := map[int64]bool{keys.Closed: true}
	for _, f := range slices.Concat(l.known, l.plan.Keep) {
		outside[f.ID] = outside[f.ID] || f.State == record.Gone
	}
	for _, f := range l.known {
		outside[f.ID] = outside[f.ID] || f.State == record.Rewritten
	}
	for _, f := range l.plan.Read {
		outside[f.ID] = false
	}
	return a.keys().Compare(ctx, func(id int64) bool { return !outside[id] })
}
