package spark

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/import/analyze"
	"landfall/import/connector"
	"landfall/import/pipeline"
	"landfall/import/plan"
	"landfall/import/recipe"
	"landfall/lake/cleanup"
	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/lake/parquet"
	"landfall/parser"
	"landfall/record"
)

const rowsStayAway = "a Spark recipe's rows do not pass through Landfall"

// Kind is the source type spark.
type Kind struct{}

// Options implements connector.Kind.
func (Kind) Options() map[string]recipe.Setter { return nil }

// Resolve implements connector.Kind.
func (Kind) Resolve(source *record.Source, _ []parser.Option, _ string) error {
	if source.Driver != "" {
		return errors.New("driver needs type: relational_db")
	}
	return checkLocation(source.Location)
}

// Connect implements connector.Kind.
func (Kind) Connect(source *record.Source, query string) (connector.Connector, error) {
	return &recipeQuery{source, query}, nil
}

// recipeQuery is a query that a cluster runs.
type recipeQuery struct {
	source *record.Source
	sql    string
}

// Analyze refuses the rules and options that need a look at each row.
func (*recipeQuery) Analyze(_ context.Context, r *recipe.Recipe, _ func() (*engine.DB, error)) (analyze.Analysis, error) {
	analysis := analyze.Analysis{Why: "it runs on Spark"}
	if r == nil {
		return analysis, nil
	}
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
		return analysis, nil
	}
	slices.Sort(names)
	return analysis, parser.Errorf(parser.Invalid, "%s, so it cannot have %s; declare a second recipe for that, which reads this table", rowsStayAway, strings.Join(names, ", "))
}

func (q *recipeQuery) Inspect(context.Context, pipeline.Job, plan.Input) (plan.Source, error) {
	return plan.Source{Tracking: plan.Untracked, Identity: connector.Identity(q.source.Location)}, nil
}

// prepare returns the query in a session that lasts until releases run.
func (q *recipeQuery) prepare(ctx context.Context, releases *cleanup.Stack) (*Query, error) {
	session, err := Open(ctx, q.source.Location, q.source.Via)
	if err != nil {
		return nil, err
	}
	releases.Add(session.Close)
	return session.Prepare(ctx, q.sql)
}

func (q *recipeQuery) Load(ctx context.Context, job pipeline.Job, out *pipeline.Output) (none pipeline.Loaded, err error) {
	var releases cleanup.Stack
	defer releases.Run()
	query, err := q.prepare(ctx, &releases)
	if err != nil {
		return none, err
	}
	if err := out.Define(job, query.Columns); err != nil {
		return none, err
	}
	if err := checkColumnRules(job.Recipe, out); err != nil {
		return none, err
	}
	external, err := out.Table.ExternalWrite(ctx)
	if err != nil {
		return none, err
	}
	written, err := query.Write(ctx, external.URL, external.Columns)
	if err != nil {
		return none, err
	}
	found, err := external.AddFiles(ctx, out.Whole.ID)
	if err != nil {
		return none, err
	}
	if found.Rows != written {
		return none, fmt.Errorf("the cluster wrote %d rows to %s, and %d are there; the lake must be an object store, or a directory that every executor shares",
			written, external.URL, found.Rows)
	}
	out.CountWritten(written)
	job.Env.Progress.Rows.Store(written)
	return none, checkNotNull(job.Recipe, external.Columns, found)
}

// checkColumnRules allows the rules that the files' footers can prove.
func checkColumnRules(r *recipe.Recipe, out *pipeline.Output) error {
	for _, rule := range r.Rules.Columns {
		i := column.Index(out.Columns, rule.Name)
		if given, declared := out.Result[i].Type, out.Columns[i].Type; !given.Equal(declared) {
			return fmt.Errorf("%s, so column %s cannot be converted from %s to %s; cast it in the query", rowsStayAway, rule.Name, given, declared)
		} else if rule.NotNull && declared.Kind.IsNested() {
			return fmt.Errorf("%s, so column %s, a %s, cannot be NOT NULL", rowsStayAway, rule.Name, declared.Kind)
		}
	}
	return nil
}

func checkNotNull(r *recipe.Recipe, columns []column.Field, found parquet.Summary) error {
	for _, rule := range r.Rules.Columns {
		id := columns[column.Index(columns, rule.Name)].ID
		for _, leaf := range found.Leaves {
			if rule.NotNull && leaf.ID == id && leaf.Nulls > 0 {
				return parser.Errorf(parser.RuleBroken, "not_null: column %s is NULL in %d of %d rows; filter or fill them in the query", rule.Name, leaf.Nulls, found.Rows)
			}
		}
	}
	return nil
}

func (q *recipeQuery) Probe(ctx context.Context, _ pipeline.Job, db *engine.DB, releases *cleanup.Stack) (connector.Bound, error) {
	query, err := q.prepare(ctx, releases)
	if err != nil {
		return nil, err
	}
	rows, err := query.Rows(ctx)
	if err != nil {
		return nil, err
	}
	return connector.BindResult(db, query.Columns, rows.Next, releases), nil
}

func (*recipeQuery) Close() {}
