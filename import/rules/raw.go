package rules

import (
	"context"

	"landfall/import/scan"
)

// Files finds the files that rejects came from. They need not be among those
// that this import read.
type Files interface {
	Origin(id int64) *Origin
	// Reopen returns a reader of an origin's records, or nil if it is no longer there.
	Reopen(context.Context, *Origin) (*scan.RawRecordReader, error)
}

// A rawFinder completes the rejects that were found after their text had gone by.
// It reads their files a second time, which spares every good row the cost of
// carrying its text along.
type rawFinder struct {
	files  Files
	origin *Origin
	raws   *scan.RawRecordReader
}

// complete takes each origin's rejects together, in the order of their lines.
func (f *rawFinder) complete(ctx context.Context, v *Violation) (err error) {
	if f.origin != v.Origin {
		f.close()
		f.origin = v.Origin
		f.raws, err = f.files.Reopen(ctx, v.Origin)
	}
	if err == nil && f.raws != nil {
		v.Raw, err = f.raws.At(v.Line)
	}
	return err
}

func (f *rawFinder) close() {
	if f.raws != nil {
		f.raws.Close()
		f.raws = nil
	}
}
