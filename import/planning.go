package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"landfall/import/plan"
	"landfall/import/recipe"
	"landfall/import/source"
	"landfall/lake/column"
	"landfall/record"
)

// makePlan lists the source and asks the planner.
func (l *landing) makePlan(ctx context.Context) error {
	if err := l.list(ctx, l.job); err != nil {
		return err
	}
	if l.redeclared {
		l.noteUnmatched(ctx)
	}
	l.listing = plan.Input{Recipe: l.planned(), Known: l.known, NextID: l.past.NextFileID}
	listed := l.allFiles()
	l.listing.Listing = make([]record.File, len(listed))
	for i, f := range listed {
		l.listing.Listing[i] = record.File{Path: f.Path, Size: f.Size, Modified: f.Modified, Stamp: f.Stamp}
	}

	hashers, ctx := errgroup.WithContext(ctx)
	hashers.SetLimit(l.threads)
	for _, i := range plan.Doubtful(l.listing) {
		hashers.Go(func() (err error) {
			l.listing.Listing[i].Digest, err = digest(ctx, l.files, listed[i])
			return err
		})
	}
	if err := hashers.Wait(); err != nil {
		return err
	}
	l.replan(l.distrust())
	return nil
}

// noteUnmatched points out a glob that finds nothing among others that do, since
// it may be misspelt.
func (l *landing) noteUnmatched(ctx context.Context) {
	for i, reader := range l.readers {
		if len(reader.Globs) == 1 || len(l.listed[i]) == 0 {
			continue
		}
		for _, glob := range reader.Globs {
			if found, err := l.files.List(ctx, []string{glob}); err == nil && len(found) == 0 {
				l.notice(fmt.Sprintf("%s: no file matches %s", display(l.name), column.QuoteText(glob)))
			}
		}
	}
}

// replan plans from the same listing. With a reason, it plans to read everything.
func (l *landing) replan(afresh string) {
	l.listing.Recipe, l.listing.Afresh = l.planned(), afresh
	l.plan = plan.Make(l.listing)
	l.outcome.Mode, l.outcome.Reason = string(l.plan.Mode), l.plan.Reason
}

func digest(ctx context.Context, files source.Files, file source.File) (string, error) {
	handle, err := files.Open(ctx, file)
	if err != nil {
		return "", err
	}
	defer handle.Close()
	return handle.Digest()
}

// retained reports whether the rows that stand are kept if the source has lost
// them. That is up to the recipe that landed them, so that a new one cannot lose
// them by the way, unless the new one adds retain to the same query.
func (l *landing) retained() bool {
	return l.was != nil && l.was.Retain || l.recipe.Retain && l.sameQuery()
}

func (l *landing) sameQuery() bool {
	return l.was != nil && strings.EqualFold(l.was.Source, l.recipe.Source) &&
		slices.Equal(strings.Fields(l.was.Query), strings.Fields(l.recipe.Query))
}

// planned describes the recipe to the planner.
func (l *landing) planned() plan.Recipe {
	retained := l.retained()
	return plan.Recipe{
		Whole: l.whole(), Database: l.isDatabase(), Keyed: l.recipe.Key != nil, Cursor: l.recipe.Cursor != "",
		ReadsPath: l.past.ReadsPath,
		HoldFiles: retained && l.past.Shape.RowWise,
		HoldKeys:  retained && l.recipe.Retain && l.recipe.Key != nil && !l.rekeyed(),
	}
}

func (l *landing) rekeyed() bool {
	return l.was != nil && !(len(l.was.Key) == len(l.recipe.Key) && !slices.ContainsFunc(l.was.Key, func(name string) bool { return !l.recipe.InKey(name) }))
}

// distrust returns why no landed row can be kept, whatever the listing says.
func (l *landing) distrust() string {
	next := l.next()
	switch {
	case l.base == nil:
		return "this is its first import"
	case l.redeclared:
		return "the declaration has changed"
	case l.stored.Suspect:
		return "the last VERIFY failed"
	case changedByOthers(l.base):
		return "another program has changed its files"
	case l.stored.SourceID != next.SourceID:
		return "its source has new settings"
	case l.isSpark():
		return "Spark cannot tell what changed"
	case l.volatile:
		return "the recipe uses the clock or randomness"
	case l.past.Database != l.database():
		return "its location names another database"
	case l.isDatabase() && l.recipe.OnError == recipe.Warn && l.rejects != nil && l.rejects.Rows() > 0:
		return "rows that were kept with a warning must be read again"
	case l.past.Tied:
		return "some rows broke duplicate_key, and no cursor tells which of them are left"
	}
	var moved []string
	for i, in := range next.Inputs {
		if !slices.Contains(l.stored.Inputs, in) {
			moved = append(moved, display(nameOf(l.inputs[i].table)))
		}
	}
	if len(moved) > 0 {
		return fmt.Sprintf("it reads %s, which changed", strings.Join(moved, ", "))
	}
	return ""
}
