package scan

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"landfall/lake/column"
)

// Batch is some rows of one file. It is valid until its cursor's next call.
type Batch struct {
	column.Batch
	File     int       // in Request.Files
	Lines    []int64   // on which each row starts
	Problems []Problem // by line

	// Raw returns a row as it stands in its source, without the line end.
	Raw func(row int) []byte
}

// Strictly returns the batch's rows, or its first problem as an error. file is "" for a database's result.
func (b *Batch) Strictly(file string) (column.Batch, error) {
	if len(b.Problems) > 0 {
		return column.Batch{}, &Error{File: file, Problem: b.Problems[0]}
	}
	return b.Batch, nil
}

// FileResult says how much of one file was read.
type FileResult struct {
	Digest      string
	Bytes, Rows int64 // Rows counts malformed records too, and all those of a rejected file
	LastLine    int64 // on which its last row starts
}

// Pass is one read of a scan's files.
type Pass struct {
	scheduler *scheduler
	digests   []string
	lastLines []int64
	rows      []atomic.Int64

	stop    context.CancelFunc
	workers sync.WaitGroup // the goroutines behind ordered cursors
}

// Start begins a read of the projected columns. Passes are independent of each other.
func (s *Scan) Start(ctx context.Context, projection []int) (*Pass, error) {
	m := s.current()
	for i, h := range s.headers {
		if s.Lenient || s.unites() {
			break
		}
		if mismatch := s.bind(m, i, h.columns, projection).mismatch; mismatch != "" {
			return nil, &Error{File: s.Files[i].Path, Problem: mismatched(mismatch)}
		}
	}
	if err := s.review(m, projection); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	p := &Pass{scheduler: s.newScheduler(ctx, m, slices.Clone(projection)), stop: stop}
	p.digests, p.rows = make([]string, len(s.Files)), make([]atomic.Int64, len(s.Files))
	p.lastLines = make([]int64, len(s.Files))
	p.scheduler.notice, p.scheduler.progress, p.scheduler.finish = s.tellOfFile, s.Progress, p.finish
	return p, nil
}

func (p *Pass) finish(file int, in *input) (err error) {
	p.lastLines[file] = in.lastLine.Load()
	if in.count(in.size); !p.scheduler.scan.NoDigests {
		p.digests[file], err = in.digest()
	}
	return err
}

// Close releases the files that are still open, once no cursor is in use.
func (p *Pass) Close() error {
	p.stop()
	p.workers.Wait()
	p.scheduler.close()
	p.tellOfResult()
	return nil
}

// Files returns a result for each of Request.Files, once every cursor has ended.
func (p *Pass) Files() []FileResult {
	results := make([]FileResult, len(p.digests))
	for i := range results {
		results[i] = FileResult{Digest: p.digests[i], Bytes: p.scheduler.scan.Files[i].Size, Rows: p.rows[i].Load(), LastLine: p.lastLines[i]}
	}
	return results
}
