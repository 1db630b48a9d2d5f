package pipeline

import (
	"landfall/import/rules"
	"landfall/import/spill"
	"landfall/lake/column"
)

// A row's provenance is one number: its line in these low bits, and its file above them.
const lineBits = 40

// A resultTracer numbers the rows of a whole result so that the source row of each can be told from its number.
type resultTracer struct {
	origins []*rules.Origin // of the files of all readers
	// byNumber has every row's provenance, if the numbers must follow the order of
	// the result. Otherwise it is nil, and the provenance is itself the number.
	byNumber *spill.Array
}

// traceResult makes the rejects of the whole result show the source rows that they came from.
func (out *Output) traceResult(job Job, scans []*auditedScan) *resultTracer {
	r := &resultTracer{}
	for _, s := range scans {
		r.origins = append(r.origins, s.origins...)
	}
	if job.Recipe.ComparesRows() {
		r.byNumber = spill.NewArray(spill.Within(job.Env.Budget))
		out.releases.Add(r.byNumber.Close)
	}
	out.Whole.Trace = r.trace
	return r
}

// take removes a batch's last column, which is the provenance of the rows with these consecutive numbers.
func (r *resultTracer) take(batch *column.Batch, numbers []int64) error {
	last := batch.Columns[len(batch.Columns)-1]
	batch.Columns = batch.Columns[:len(batch.Columns)-1]
	provenance := numbers
	if r.byNumber != nil {
		provenance = make([]int64, len(numbers))
	}
	for i, value := range column.Values[int64](last) {
		if provenance[i] = value; last.IsNull(i) {
			provenance[i] = 0
		}
	}
	if r.byNumber == nil {
		return nil
	}
	return r.byNumber.Set(numbers[0], provenance)
}

// trace implements rules.Origin.Trace.
func (r *resultTracer) trace(number int64) (origin *rules.Origin, line int64, err error) {
	provenance := number
	if r.byNumber != nil {
		provenance, err = r.byNumber.At(number)
	}
	if provenance == 0 || err != nil {
		return nil, 0, err
	}
	return r.origins[provenance>>lineBits], provenance & (1<<lineBits - 1), nil
}
