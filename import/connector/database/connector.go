package database

import (
	"context"

	"landfall/import/analyze"
	"landfall/import/connector"
	"landfall/import/pipeline"
	"landfall/import/plan"
	"landfall/import/recipe"
	"landfall/import/rules"
	"landfall/import/scan"
	"landfall/lake/cleanup"
	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
	"landfall/record"
)

// Kind is the source type relational_db.
type Kind struct{}

// Options implements connector.Kind.
func (Kind) Options() map[string]recipe.Setter { return nil }

// Resolve implements connector.Kind.
func (Kind) Resolve(source *record.Source, _ []parser.Option, dir string) error {
	err := checkLocation(source.Location, source.Driver)
	source.Location = resolveLocation(source.Location, dir)
	return err
}

// Connect implements connector.Kind.
func (Kind) Connect(source *record.Source, query string) (connector.Connector, error) {
	return &recipeQuery{Config{Location: source.Location, Via: source.Via, Driver: source.Driver}, query}, nil
}

// recipeQuery is a query that a database runs.
type recipeQuery struct {
	config Config
	sql    string
}

func (*recipeQuery) Analyze(context.Context, *recipe.Recipe, func() (*engine.DB, error)) (analyze.Analysis, error) {
	return analyze.Analysis{Why: "it reads a database"}, nil
}

func (q *recipeQuery) Inspect(context.Context, pipeline.Job, plan.Input) (plan.Source, error) {
	return plan.Source{Tracking: plan.ByKey, Identity: connector.Identity(q.config.Location)}, nil
}

func (q *recipeQuery) Load(ctx context.Context, job pipeline.Job, out *pipeline.Output) (pipeline.Loaded, error) {
	snapshot, err := Open(ctx, q.config)
	if err != nil {
		return pipeline.Loaded{}, err
	}
	defer snapshot.Close()
	query := Query{SQL: q.sql, Declared: job.Recipe.DeclaredType}
	if !job.Redeclared {
		query.Known = job.Previous.State.Used
	}
	if job.Plan.Mode == plan.Increment {
		return pipeline.Loaded{Used: query.Known}, increment(ctx, job, snapshot, query, out)
	}
	rows, err := snapshot.Query(ctx, query)
	if err != nil {
		return pipeline.Loaded{}, err
	}
	defer rows.Close()
	if err := out.Define(job, rows.Columns()); err != nil {
		return pipeline.Loaded{}, err
	}
	err = pipeline.Write(ctx, job, out, 1, func(ctx context.Context, s *pipeline.Sink) error { return putAll(ctx, rows, s) })
	return pipeline.Loaded{Used: out.Result}, err
}

func putAll(ctx context.Context, rows *Rows, s *pipeline.Sink) error {
	return rows.Each(func(batch *scan.Batch) error {
		return s.PutResult(ctx, rules.Rows{Batch: batch.Batch, Problems: batch.Problems, Raw: batch.Raw})
	})
}

func (q *recipeQuery) Probe(ctx context.Context, _ pipeline.Job, db *engine.DB, releases *cleanup.Stack) (connector.Bound, error) {
	snapshot, err := Open(ctx, q.config)
	if err != nil {
		return nil, err
	}
	releases.Add(func() { snapshot.Close() })
	rows, err := snapshot.Query(ctx, Query{SQL: q.sql})
	if err != nil {
		return nil, err
	}
	releases.Add(func() { rows.Close() })
	return connector.BindResult(db, rows.Columns(), func() (column.Batch, error) {
		batch, err := rows.Next()
		if err != nil {
			return column.Batch{}, err
		}
		return batch.Strictly("") // A probe has no rejects.
	}, releases), nil
}

func (*recipeQuery) Close() {}
