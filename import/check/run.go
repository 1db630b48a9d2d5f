package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"landfall/import/catalog"
	"landfall/import/recipe"
	"landfall/import/views"
	"landfall/lake/engine"
	"landfall/parser"
	"landfall/record"
)

// shownRows is how many of a check's rows its message has.
const shownRows = 5

// RunDue runs the checks that must run before the transaction commits, and notes
// their results in it. Their engine may read only the directories allowed.
func RunDue(ctx context.Context, txn *catalog.Transaction, budget engine.Budget, allowed []string) (failures []*Failure, err error) {
	if !txn.MayNeedChecks() {
		return nil, nil
	}
	// Views of the record must not be left on an engine that recipes will use.
	var pool engine.Pool
	engines := pool.Borrow(budget, allowed)
	defer func() {
		engines.Return()
		err = errors.Join(err, pool.Close())
	}()
	err = txn.View(ctx, func(v *catalog.View) error {
		due, err := txn.StartChecks(v)
		if len(due) == 0 {
			return err
		}
		db, err := engines.Parallel()
		if err != nil {
			return err
		}
		conn, err := db.Connect()
		if err != nil {
			return err
		}
		defer conn.Close()
		r := runner{txn, v, db, conn, views.NewNamespace(db, conn)}
		for _, c := range due {
			f := &Failure{Check: c}
			f.Check.FailedRows, f.Check.CheckedAt = 0, time.Now()
			if f.Err = conn.Retrying(func() error { return r.run(ctx, f) }); ctx.Err() != nil {
				return ctx.Err()
			}
			if f.Check.Status = record.StatusOK; f.Err != nil || f.Check.FailedRows > 0 {
				f.Check.Status, failures = record.StatusFailed, append(failures, f)
			}
			txn.NoteResult(f.Check)
			if f.Err != nil && c.Status == "" { // The declaration or rename is then a mistake, whatever the severity.
				f.Check.Severity = Error
			}
		}
		return nil
	})
	return failures, err
}

// A runner runs checks on one view of the workspace.
type runner struct {
	txn       *catalog.Transaction
	view      *catalog.View
	db        *engine.DB
	conn      *engine.Conn
	namespace *views.Namespace
}

// run fills in what a check reads, and the rows that it finds.
func (r runner) run(ctx context.Context, f *Failure) error {
	c := &f.Check
	if err := r.findReads(ctx, c); err != nil {
		return err
	}
	scope, err := r.namespace.Enter(ctx, r.view, views.Request{Lease: r.txn.Lease(), Names: views.NamesIn(parser.Code(c.Query)), Dataset: c.Dataset, Unattended: true})
	if err != nil {
		return err
	}
	defer scope.Close()
	replacements, err := scope.Versions(ctx, r.view, c.Query)
	if err != nil {
		return err
	}
	sql, _ := parser.Replace(c.Query, replacements)
	count, err := r.conn.Strings(ctx, "SELECT count(*) FROM ("+sql+"\n)")
	if err != nil {
		return err
	}
	if c.FailedRows, err = strconv.ParseInt(count[0][0], 10, 64); err != nil || c.FailedRows == 0 {
		return err
	}
	first := fmt.Sprintf("SELECT coalesce(COLUMNS(*)::VARCHAR, 'NULL') FROM (%s\n) LIMIT %d", sql, shownRows)
	columns, err := r.conn.Describe(ctx, first)
	if err != nil {
		return err
	}
	rows, err := r.conn.Strings(ctx, first)
	f.FirstRows = spellRows(columns, rows)
	return err
}

func (r runner) findReads(ctx context.Context, c *record.Check) error {
	shape, err := analyzeQuery(ctx, func() (*engine.DB, error) { return r.db, nil }, c.Query)
	if err != nil {
		return err
	}
	var tables []*record.Table
	volatile := shape.Volatile
	for _, name := range shape.Tables {
		if name.Dataset == maskedRecord {
			if !slices.Contains(views.Relations, parser.Fold(name.Name)) {
				return parser.Errorf(parser.NotFound, "the record has no relation named %s%s", name.Name, recipe.Suggest(name.Name, views.Relations))
			}
			volatile = true
			continue
		}
		table, err := r.view.Resolve(name, parser.TableName{Dataset: c.Dataset})
		if err != nil {
			return err
		}
		tables = append(tables, table)
	}
	c.Volatile = volatile
	return r.txn.NoteReads(r.view, c, tables)
}
