package files

import (
	"context"
	"errors"
	"slices"
	"sync"

	"landfall/import/convert"
	"landfall/import/pipeline"
	"landfall/import/plan"
	"landfall/import/scan"
	"landfall/lake/column"
)

// Only a table's own column types are taken as given. The type of a column that
// the query takes apart or computes with is provisional. If a value does not fit
// it, those types are inferred again. They stand only if the query then fails,
// or gives the table other types.
//
// Every value fits text, so no value shows that the one that made a column text has
// been mended. A replace reads all rows anyway, and so infers such columns again.

// reinference is how far one import has come with that.
type reinference struct {
	stage      stage
	textStands bool // The query needs the text, though its values now allow another type.

	mu      sync.Mutex
	notices []string // They wait until the new types are known to stand.
}

type stage uint8

const (
	oldTypesProvisional stage = iota
	tryingNewTypes
	oldTypesStand
)

// prepare sets up a request that has its Known layout. passedOn reports whether
// the query passes a column on unchanged.
func (r *reinference) prepare(job pipeline.Job, request *scan.Request, passedOn func(name string) bool) {
	switch r.stage {
	case oldTypesProvisional:
		request.Provisional = func(name string) bool { return !passedOn(name) }
		if !r.retriesText(job) {
			return
		}
		request.Known.Columns = slices.Clone(request.Known.Columns)
		for i, c := range request.Known.Columns {
			if isInferredText(c) && !passedOn(c.Name) {
				request.Known.Columns[i].Target = convert.Inferred(c.Locale)
				request.WasText = append(request.WasText, c.Name)
			}
		}
	case tryingNewTypes:
		request.Known.Columns = slices.Clone(request.Known.Columns)
		for i, c := range request.Known.Columns {
			if !c.Declared && !passedOn(c.Name) {
				request.Known.Columns[i].Target = convert.Inferred(convert.Locale{})
			}
		}
		request.Notice = func(notice string) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.notices = append(r.notices, notice)
		}
	}
}

// retriesText reports whether provisional text is inferred again. Under retain, the value that made it text may be in a file that has gone.
func (r *reinference) retriesText(job pipeline.Job) bool {
	return job.Plan.Mode == plan.Replace && !job.Recipe.Retain && !r.textStands
}

func isInferredText(c scan.Column) bool {
	return !c.Declared && !c.Open && c.Type.Kind == column.Varchar
}

// changedText reports whether a column that was text has been given another type. The readers may be nil.
func (r *readers) changedText() bool {
	return r != nil && slices.ContainsFunc(r.each, func(reader *pipeline.Reader) bool {
		return slices.ContainsFunc(reader.Scan.Columns(), func(f column.Field) bool {
			return f.Type.Kind != column.Varchar && slices.Contains(reader.Scan.WasText, f.Name)
		})
	})
}

// judge takes the outcome of an attempt, and returns it or a restart. After a
// restart for one of its own causes, the readers must be opened again.
func (r *reinference) judge(ctx context.Context, job pipeline.Job, opened *readers, out *pipeline.Output, failure error) (reopen bool, err error) {
	_, restarts := errors.AsType[*plan.Restart](failure)
	unsuited := func() bool {
		return failure != nil || !keepsTypes(pipeline.QueryColumns(job.Previous.Rows, job.Previous.Recipe), out.Columns)
	}
	switch {
	case errors.Is(failure, scan.ErrProvisional):
		r.stage = tryingNewTypes
		return true, &plan.Restart{Cause: plan.InferAgain}
	case restarts || ctx.Err() != nil:
		return false, failure
	case opened.changedText() && unsuited():
		r.textStands = true
		return true, &plan.Restart{Cause: plan.WrongGuess}
	case r.stage != tryingNewTypes:
		return false, failure
	case unsuited():
		r.stage = oldTypesStand
		return true, &plan.Restart{Cause: plan.OldTypesStand}
	}
	for _, notice := range r.notices {
		job.Env.Notice(notice)
	}
	r.notices = nil
	return false, nil
}

// keepsTypes reports whether every column that a table had is still there, with its type.
func keepsTypes(was, now []column.Field) bool {
	return !slices.ContainsFunc(was, func(c column.Field) bool {
		at := column.Index(now, c.Name)
		return at < 0 || !now[at].Type.Equal(c.Type)
	})
}
