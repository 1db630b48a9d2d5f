package scan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"landfall/import/format"
)

// RawRecordReader finds the records of one file by their lines.
type RawRecordReader struct {
	worker *worker
	chunk  *format.Chunk
}

// RawRecords reads a file again, for rejects that were found late.
func (s *Scan) RawRecords(ctx context.Context, file int) (*RawRecordReader, error) {
	sc := s.newScheduler(ctx, s.current(), nil)
	sc.next, sc.end, sc.named = file, file+1, func(string) bool { return false }
	return &RawRecordReader{worker: sc.newWorker(), chunk: &format.Chunk{}}, ctx.Err()
}

// At returns the record that starts on a line, which is not before the last one asked for.
func (r *RawRecordReader) At(line int64) ([]byte, error) {
	for {
		row, found := slices.BinarySearch(r.chunk.Lines, line)
		if found {
			return r.chunk.Raw(row), nil
		}
		p, err := morsel{}, io.EOF
		if row == len(r.chunk.Lines) {
			p, err = r.worker.next()
		}
		if sc := r.worker.scheduler; errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("%s has no record on line %d", sc.scan.Files[sc.end-1].Path, line)
		} else if err != nil {
			return nil, err
		}
		r.chunk = p.Chunk
	}
}

// Close releases the file.
func (r *RawRecordReader) Close() error {
	r.worker.scheduler.close()
	return nil
}
