package pipeline

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"landfall/import/convert"
	"landfall/import/keys"
	"landfall/import/plan"
	"landfall/import/recipe"
	"landfall/import/rules"
	"landfall/import/scan"
	"landfall/import/spill"
	"landfall/lake"
	"landfall/lake/cleanup"
	"landfall/lake/column"
	"landfall/lake/publish"
	"landfall/record"
)

// Output is where one attempt puts its rows: drafts that nobody else sees.
type Output struct {
	Table   *lake.Draft // nil until Define
	Rejects *lake.Draft
	Hidden  *lake.Draft // nil unless the attempt keeps hidden state for the next refresh
	Log     *rules.Log

	// Sources has the files that are read, and for rules across rows, all of the table's.
	Sources map[int64]*keys.Source
	// Whole is the source of rows that no one file accounts for. It is nil if there are none.
	Whole *keys.Source
	// RawRecords opens a file again, for the text of a reject that was found late.
	RawRecords func(context.Context, record.File) (*scan.RawRecordReader, error)

	Result  []column.Field // as the query gives them
	Columns []column.Field // as they are declared

	releases   cleanup.Stack // frees the memory and temporary files of the attempt
	now        time.Time
	currencies map[string]*convert.Currency // by the names of the number columns that the query gives as text
	keyed      *keys.Table                  // nil until Keyed
	readable   *lake.Table                  // set by Keyed: the table as it stood, less any files that are lost
	accepted   atomic.Int64                 // rows that were written
	refused    atomic.Int64                 // rows of the query's result that broke a rule
}

// Loaded is what a connector learned while it filled an Output.
type Loaded struct {
	Layouts   []scan.Layout // see State for these four
	Used      []column.Field
	ReadsPath bool
	Basis     plan.Basis

	// In the mode Changes, these count the rows of the whole result that stay as they are.
	UnreadRows, UnreadRejected int64

	Filtered  bool  // a row-wise query ran, and may have dropped rows
	Survivors int64 // the source rows that it did not drop
	Overlap   bool  // some file has more than one reader
	Unmatched error // names the first reader that found no file
}

// NewOutput starts an attempt at a job.
func NewOutput(job Job) *Output {
	out := &Output{now: time.Now(), Sources: map[int64]*keys.Source{}}
	files := job.Plan.Read
	if job.Recipe.ComparesRows() || job.Plan.Mode == plan.Replace || job.Plan.FromState {
		files = slices.Concat(job.Plan.Keep, files)
		slices.SortFunc(files, plan.Order)
	}
	for rank, f := range files {
		out.Sources[f.ID] = &keys.Source{Origin: rules.Origin{ID: f.ID, Path: f.Path, Rank: rank}, File: f}
	}
	for _, f := range job.Plan.Keep {
		if job.Plan.FromState {
			out.Sources[f.ID].Read = true
		}
	}
	if retainer := out.Sources[job.Plan.Retainer]; retainer != nil {
		retainer.Rank = -1
	}
	for _, f := range job.Plan.Read {
		if out.Sources[f.ID].Read = true; f.Path == "" {
			out.Whole = out.Sources[f.ID]
		}
	}

	rejects := lake.Definition{Schema: "record", Name: "rejects of " + job.Name.String(), Columns: lake.RejectColumns}
	out.Rejects = job.Env.Lease.Draft(job.Previous.Rejects, rejects)
	out.Log = rules.NewLog(job.Recipe, out, out.Rejects, spill.Within(job.Env.Budget), &job.Env.Progress.Rejected)
	out.releases.Add(out.Log.Close)
	job.Env.Progress.restart(job.Bytes())
	return out
}

// Define starts the table's draft, once the columns of the query's result are known.
func (out *Output) Define(job Job, result []column.Field) (err error) {
	r := job.Recipe
	if out.Columns, err = r.Columns(result); err != nil {
		return err
	}
	if err := publish.Check(r.Publish, out.Columns); err != nil {
		return err
	}
	out.Result, out.currencies = result, currenciesOf(job, result, out.Columns)
	out.Table = job.Env.Lease.Draft(job.Previous.Rows, lake.Definition{
		Schema: job.Name.Dataset, Name: job.Name.Name, Columns: r.TableColumns(out.Columns),
		HasLineNumbers: r.ComparesRows(), Published: r.Publish != nil,
	})
	if job.Plan.Mode != plan.Replace && !out.Table.Continues() {
		return &plan.Restart{Cause: plan.TableColumns}
	}
	return nil
}

// QueryColumns returns the columns of a table that its recipe's query gave.
func QueryColumns(table *lake.Table, r *recipe.Recipe) []column.Field {
	return table.Columns[:len(table.Columns)-len(r.TableColumns(nil))]
}

// CountWritten notes rows of the whole result that another engine wrote to the draft.
func (out *Output) CountWritten(rows int64) {
	out.Whole.File.Rows += rows
	out.accepted.Add(rows)
}

// Discard removes all that the attempt wrote.
func (out *Output) Discard() {
	out.releases.Run()
	for _, draft := range []*lake.Draft{out.Table, out.Rejects, out.Hidden} {
		if draft != nil {
			draft.Discard()
		}
	}
}

// Origin implements rules.Files.
func (out *Output) Origin(id int64) *rules.Origin { return &out.Sources[id].Origin }

// Reopen implements rules.Files.
func (out *Output) Reopen(ctx context.Context, origin *rules.Origin) (*scan.RawRecordReader, error) {
	s := out.Sources[origin.ID]
	if s.Retained() || out.RawRecords == nil {
		return nil, nil
	}
	return out.RawRecords(ctx, s.File)
}
