package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"landfall/import/recipe"
	"landfall/import/spark"
	"landfall/lake/column"
	"landfall/lake/parquet"
)

const rowsStayAway = "a Spark recipe's rows do not pass through Landfall"

func (q *query) isSpark() bool { return q.source != nil && q.source.Type == sparkSource }

// refuseForSpark names all in a declaration that only a look at each row could honour.
func refuseForSpark(r *recipe.Recipe) error {
	var names []string
	for name, used := range map[string]bool{
		"CHECK": len(r.Rules.Checks) > 0, "UNIQUE": len(r.Rules.Uniques) > 0,
		"on_error: " + string(r.OnError): r.OnError != recipe.Abort, "max_rejects": r.MaxRejects.String() != "",
		"key": r.Key != nil, "cursor": r.Cursor != "", "retain": r.Retain, "history": r.History,
	} {
		if used {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil
	}
	slices.Sort(names)
	return fmt.Errorf("%s, so it cannot have %s; declare a second recipe for that, which reads this table", rowsStayAway, strings.Join(names, ", "))
}

// prepareOnSpark returns the query in a session that lasts until undo runs.
func (q *query) prepareOnSpark(ctx context.Context, undo *cleanups) (*spark.Query, error) {
	session, err := spark.Open(ctx, q.source.Location, q.source.Via)
	if err != nil {
		return nil, err
	}
	undo.add(session.Close)
	return session.Prepare(ctx, q.text)
}

// fromSpark has the cluster write the draft's files.
func (a *attempt) fromSpark(ctx context.Context) error {
	query, err := a.prepareOnSpark(ctx, &a.undo)
	if err != nil {
		return err
	}
	if err := a.define(query.Columns); err != nil {
		return err
	}
	if err := a.checkSparkRules(); err != nil {
		return err
	}
	delivery, err := a.table.Delivery(ctx)
	if err != nil {
		return err
	}
	written, err := query.Write(ctx, delivery.URL, delivery.Columns)
	if err != nil {
		return err
	}
	found, err := delivery.Adopt(ctx, a.resultSource.ID)
	if err != nil {
		return err
	}
	if found.Rows != written {
		return fmt.Errorf("the cluster wrote %d rows to %s, and %d are there; the lake must be an object store, or a directory that every executor shares",
			written, delivery.URL, found.Rows)
	}
	a.resultSource.File.Rows = written
	a.accepted.Store(written)
	a.progress.Rows.Store(written)
	return a.checkNotNull(delivery.Columns, found)
}

// checkSparkRules allows the rules for columns that the files' footers can prove.
func (a *attempt) checkSparkRules() error {
	for _, rule := range a.recipe.Rules.Columns {
		i := column.Index(a.columns, rule.Name)
		if given, declared := a.result[i].Type, a.columns[i].Type; !given.Equal(declared) {
			return fmt.Errorf("%s, so column %s cannot be converted from %s to %s; cast it in the query", rowsStayAway, rule.Name, given, declared)
		} else if rule.NotNull && declared.Kind.IsNested() {
			return fmt.Errorf("%s, so column %s, a %s, cannot be NOT NULL", rowsStayAway, rule.Name, declared.Kind)
		}
	}
	return nil
}

func (a *attempt) checkNotNull(columns []column.Field, found parquet.Summary) error {
	for _, rule := range a.recipe.Rules.Columns {
		id := columns[column.Index(columns, rule.Name)].ID
		for _, leaf := range found.Leaves {
			if rule.NotNull && leaf.ID == id && leaf.Nulls > 0 {
				return fmt.Errorf("not_null: column %s is NULL in %d of %d rows; filter or fill them in the query", rule.Name, leaf.Nulls, found.Rows)
			}
		}
	}
	return nil
}

func (q *query) probeSpark(ctx context.Context, undo *cleanups) (*resultReader, error) {
	query, err := q.prepareOnSpark(ctx, undo)
	if err != nil {
		return nil, err
	}
	rows, err := query.Rows(ctx)
	return &resultReader{columns: query.Columns, next: rows.Next}, err
}
