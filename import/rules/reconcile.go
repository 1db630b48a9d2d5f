package rules

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"landfall/import/read"
	"landfall/import/recipe"
	"landfall/lake"
	"landfall/lake/column"
	"landfall/lake/engine"
)

// Way is how rows came to the rules.
type Way struct {
	Queried bool // a query stood between them and their reader
	Reread  bool // some file has more than one reader
}

// Reconcile makes the rejects of each row agree. Under warn a row may be judged
// before the query, after it and among its key's rows, each time in ignorance of
// the others. So one that is turned away late was listed as kept, and a value that
// did not convert was blamed again for being NULL. And two readers of one file each
// list its bad rows.
func (l *Log) Reconcile(ctx context.Context, lease *lake.Lease, open func() (*engine.DB, error), way Way, origin func(source int64) *Origin) error {
	judgedTwice := l.broke(DuplicateKey) || way.Queried && l.broke(read.CastMismatch) && l.broke(NotNull, Check)
	if due := l.recipe.OnError == recipe.Warn && judgedTwice || way.Reread && len(l.counts) > 0; !due {
		return nil
	}
	if err := l.rejects.Flush(); err != nil {
		return err
	}
	db, err := open()
	if err != nil {
		return err
	}
	added := l.rejects.Table().Written()
	rejects, release, err := lease.Select(ctx, db, added, lake.Selection{Provenance: true})
	if err != nil {
		return err
	}
	defer release()

	clear(l.counts)
	w := l.Writer()
	f := filler{add: w.Add, reopen: func(_ context.Context, source int64) (*Origin, *read.Raws, error) { return origin(source), nil, nil }}
	distinct := ""
	if way.Reread {
		distinct = "DISTINCT"
	}
	query := fmt.Sprintf(`
		SELECT %[1]s, coalesce(line, 0), column_name, rule, value, raw, message, bool_and(kept) OVER (PARTITION BY %[1]s, line)
		FROM (SELECT %[6]s * EXCLUDE (%[7]s, %[8]s) FROM (%[2]s))
		QUALIFY rule NOT IN ('%[3]s', '%[4]s') OR NOT bool_or(rule = '%[5]s') OVER (PARTITION BY %[1]s, line, column_name)
		ORDER BY 1, 2`, column.QuoteName(lake.SourceColumn), rejects, NotNull, Check, read.CastMismatch,
		distinct, column.QuoteName(lake.FileColumn), column.QuoteName(lake.RowColumn))
	err = db.Each(ctx, query, func(batch column.Batch) error { return f.fill(ctx, batch) })
	l.rejects.DropFiles(added.Files...)
	return errors.Join(err, w.Close())
}

// broke reports whether some row broke one of these rules.
func (l *Log) broke(rules ...string) bool {
	return slices.ContainsFunc(l.Counts(), func(c Count) bool { return slices.Contains(rules, c.Rule) })
}
