package files

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"landfall/import/analyze"
	"landfall/import/pipeline"
	"landfall/import/plan"
	"landfall/import/recipe"
	"landfall/import/scan"
	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
)

// blockSizeFor returns the bytes that a reader takes at a time, or 0 for its default.
func blockSizeFor(job pipeline.Job) int {
	switch {
	case job.Env.Budget.Memory > 0 && !job.Analysis.RowWise:
		return 64 << 10 // DuckDB needs the room, and a reader that keeps rows in order holds many blocks.
	case len(job.Recipe.Rules.Checks) > 0:
		return 1 << 20 // The query of a CHECK runs once for each batch.
	default:
		return 0
	}
}

// readers is a query's reader calls, opened for one plan. They serve every attempt
// at that plan, so each attempt starts from the types that the last one learned.
type readers struct {
	mode    plan.Mode
	rowWise bool
	files   int

	each     []*pipeline.Reader
	lineage  analyze.Analysis // the analysis, given the columns that the readers and tables have now
	known    []scan.Layout    // what earlier imports fixed
	idle     bool             // files have only gone, so there is nothing to read
	inferred bool             // every row has been looked at, so the types are no longer a guess
}

// serve reports whether the readers were opened for this job's plan. A new plan
// always has another mode, another analysis or more files to read.
func (r *readers) serve(job pipeline.Job) bool {
	return r.mode == job.Plan.Mode && r.rowWise == job.Analysis.RowWise && r.files == len(job.Plan.Read)
}

func (r *readers) layouts() []scan.Layout {
	if r.idle {
		return r.known
	}
	layouts := make([]scan.Layout, len(r.each))
	for i, reader := range r.each {
		layouts[i] = reader.Scan.Layout()
	}
	return layouts
}

// openReaders opens each reader on its share of the files that the plan reads.
func (q *query) openReaders(ctx context.Context, job pipeline.Job) (*readers, error) {
	r, err := q.openKnowing(ctx, job, job.Previous.State.Layouts, !job.Redeclared)
	if err != nil || !carriesRows(job) || len(r.each) != len(r.known) {
		return r, err
	}
	// Rows that are carried over may need wider types than today's files do.
	wide := make([]scan.Layout, len(r.each))
	for i, reader := range r.each {
		if err := reader.Scan.InferTypes(ctx, reader.Scan.EveryColumn()); err != nil {
			return nil, err
		}
		wide[i] = reader.Scan.Covering(r.known[i])
	}
	return q.openKnowing(ctx, job, wide, true)
}

// carriesRows reports whether a new recipe may have to keep rows that it cannot read.
func carriesRows(job pipeline.Job) bool {
	old := job.Previous
	return job.Redeclared && old.Rows != nil &&
		(pipeline.CountIrreplaceable(old.Rows, job.Plan.Keep).Retained > 0 || old.Recipe.History && job.Recipe.History)
}

// openKnowing opens the readers with the known layouts if those are binding. Which
// columns the query passes on depends on which there are, so it may take two tries.
func (q *query) openKnowing(ctx context.Context, job pipeline.Job, known []scan.Layout, binding bool) (*readers, error) {
	r := &readers{mode: job.Plan.Mode, rowWise: job.Analysis.RowWise, files: len(job.Plan.Read), lineage: job.Analysis, known: known}
	if r.idle = len(q.calls) > 0 && len(job.Plan.Read) == 0 && job.Plan.Mode != plan.Replace && job.Previous.State.Basis.Kind == ""; r.idle {
		return r, nil
	}
	if err := q.openScans(ctx, job, r, binding); err != nil {
		return nil, err
	}
	var columns [][]column.Field
	for _, reader := range r.each {
		columns = append(columns, reader.Scan.Columns())
	}
	var fewer bool
	if r.lineage, fewer = job.Analysis.Resolve(columns, job.InputColumns()); fewer {
		return r, q.openScans(ctx, job, r, binding)
	}
	return r, nil
}

func (q *query) openScans(ctx context.Context, job pipeline.Job, r *readers, binding bool) error {
	settings, was := job.Recipe, job.Previous.Recipe
	r.each = make([]*pipeline.Reader, len(q.calls))
	for i := range q.calls {
		request := q.request(job, i, q.planned(job.Plan, i))
		request.Declared = declaredTypes(settings, r.lineage, i)
		request.Lenient = settings.OnError != recipe.Abort && !settings.Retain
		request.BlockSize = cmp.Or(request.BlockSize, blockSizeFor(job))
		// A new recipe starts over, unless the old columns are all that is left to go by.
		mayBeEmpty := settings.Retains(was) || settings.AllowEmpty && q.hadGlobs(was, i)
		if i < len(r.known) && (binding || len(request.Files) == 0 && mayBeEmpty) {
			request.Known = r.known[i]
		} else if len(request.Files) == 0 {
			return q.noMatch(i)
		} else if i < len(r.known) {
			request.Present = r.known[i]
		}
		request.IsKey = func(name string) bool {
			return slices.ContainsFunc(r.lineage.PassedAs(i, name), settings.MustBeDistinct)
		}
		if !job.Redeclared {
			q.reinference.prepare(job, &request, func(name string) bool { return len(r.lineage.PassedAs(i, name)) > 0 })
		}
		opened, err := scan.Open(ctx, request)
		if err != nil {
			return err
		}
		r.each[i] = &pipeline.Reader{Scan: opened, TableName: func(name string) string { return tableName(settings, r.lineage, i, name) }}
	}
	return nil
}

// hadGlobs reports whether a reader looked for the same files in the last recipe, which may be nil.
func (q *query) hadGlobs(was *recipe.Recipe, reader int) bool {
	if was == nil || !strings.EqualFold(was.Source, q.source.Name) {
		return false
	}
	calls, _ := parser.FindReaders(was.Query) // It was checked when it was declared.
	return reader < len(calls) && slices.Equal(calls[reader].Globs, q.calls[reader].Globs)
}

// declaredTypes gives a reader the types of the columns that the query passes on.
// If it passes one on twice, text is the type from which both can be made.
func declaredTypes(r *recipe.Recipe, lineage analyze.Analysis, reader int) func(string) (column.Type, bool) {
	return func(name string) (found column.Type, ok bool) {
		for _, as := range lineage.PassedAs(reader, name) {
			t, declared := r.DeclaredType(as)
			if declared && ok && !t.Equal(found) {
				return column.Varchar.Type(), true
			}
			if declared {
				found, ok = t, true
			}
		}
		return found, ok
	}
}

// tableName is what the table, and so its rules, call a column of a reader.
func tableName(r *recipe.Recipe, lineage analyze.Analysis, reader int, name string) string {
	passed := lineage.PassedAs(reader, name)
	if i := slices.IndexFunc(passed, func(as string) bool { _, ok := r.DeclaredType(as); return ok }); i >= 0 {
		return passed[i]
	}
	if len(passed) > 0 {
		return passed[0]
	}
	return name
}

// learnFrom improves the readers' types after a failure. It returns a restart if
// another attempt will go differently, and otherwise the failure. The engine may
// have refused the query only because a type was guessed wrong.
func (r *readers) learnFrom(ctx context.Context, failure error) error {
	_, refused := errors.AsType[*engine.Error](failure)
	again := errors.Is(failure, scan.ErrGuess)
	if r.inferred || !again && !refused {
		return failure
	}
	r.inferred = refused || len(r.each) > 1
	for _, reader := range r.each {
		before, columns, improve := slices.Clone(reader.Scan.Columns()), reader.Used, reader.Scan.Revise
		if r.inferred {
			columns, improve = reader.Scan.EveryColumn(), reader.Scan.InferTypes
		}
		if err := improve(ctx, columns); err != nil {
			return err
		}
		reader.Used = nil // New columns may have moved them.
		again = again || !column.EqualFields(before, reader.Scan.Columns())
	}
	if again {
		return &plan.Restart{Cause: plan.WrongGuess}
	}
	return failure
}
