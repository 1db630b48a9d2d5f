package files

import (
	"context"
	"slices"

	"landfall/import/pipeline"
	"landfall/import/plan"
	"landfall/import/scan"
	"landfall/import/source"
	"landfall/record"
)

// Load runs the query over the files that the plan reads.
func (q *query) Load(ctx context.Context, job pipeline.Job, out *pipeline.Output) (pipeline.Loaded, error) {
	loaded, err := q.load(ctx, job, out)
	reopen, err := q.reinference.judge(ctx, job, q.opened, out, err)
	if reopen {
		q.opened = nil
	}
	return loaded, err
}

func (q *query) load(ctx context.Context, job pipeline.Job, out *pipeline.Output) (loaded pipeline.Loaded, err error) {
	if q.opened == nil || !q.opened.serve(job) {
		if err := q.guard(ctx, job); err != nil {
			return loaded, err
		}
		if q.opened, err = q.openReaders(ctx, job); err != nil {
			return loaded, err
		}
	}
	out.RawRecords = func(ctx context.Context, f record.File) (*scan.RawRecordReader, error) {
		return q.rawRecords(ctx, job, f)
	}
	if q.opened.idle {
		loaded.Used, loaded.ReadsPath = job.Previous.State.Used, job.Previous.State.ReadsPath
		err = out.Define(job, pipeline.QueryColumns(job.Previous.Rows, job.Recipe))
	} else {
		loaded, err = pipeline.Transform(ctx, job, q.calls, q.opened.each, out)
	}
	if err != nil {
		return loaded, q.opened.learnFrom(ctx, err)
	}
	if (job.Analysis.RowWise || loaded.Basis.Kind != "") && len(q.calls) > 0 && !q.opened.idle {
		r := q.opened.each[0]
		loaded.Used, loaded.ReadsPath = r.UsedColumns(), r.Scan.ReadsPath(r.Used)
	}
	loaded.Layouts = q.opened.layouts()
	listed := 0
	for i, l := range slices.Backward(q.listings) {
		if listed += len(l.Files); len(l.Files) == 0 {
			loaded.Unmatched = q.noMatch(i)
		}
	}
	loaded.Overlap = listed > len(job.Source.Listing)
	return loaded, nil
}

// rawRecords reads a file again, for the text of rejects that were found late.
func (q *query) rawRecords(ctx context.Context, job pipeline.Job, f record.File) (*scan.RawRecordReader, error) {
	file, reader := q.find(f.Path)
	request := q.request(job, reader, []source.File{file})
	request.Known, request.Declared = q.opened.layouts()[reader], declaredTypes(job.Recipe, q.opened.lineage, reader)
	request.Notice, request.Progress, request.Resumes = nil, nil, nil
	opened, err := scan.Open(ctx, request)
	if err != nil {
		return nil, err
	}
	return opened.RawRecords(ctx, 0)
}

func (q *query) request(job pipeline.Job, reader int, files []source.File) scan.Request {
	resumes := map[string]*scan.Resume{}
	for _, was := range job.Plan.Resumed {
		resumes[was.Path] = q.resumes[was.Path]
	}
	return scan.Request{
		Call: q.options[reader], Source: q.files, Files: files, Resumes: resumes, Star: job.Analysis.Star(reader),
		Threads: job.Env.Budget.Threads, BlockSize: job.Env.BlockSize, Notice: job.Env.Notice,
		Progress: func(bytes int64) { job.Env.Progress.Bytes.Add(bytes) },
	}
}

// planned returns those of a reader's files that the plan reads.
func (q *query) planned(p plan.Plan, reader int) []source.File {
	wanted := make(map[string]bool, len(p.Read))
	for _, f := range p.Read {
		wanted[f.Path] = true
	}
	return slices.DeleteFunc(slices.Clone(q.listings[reader].Files), func(f source.File) bool { return !wanted[f.Path] })
}
