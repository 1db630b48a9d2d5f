package scan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"landfall/import/convert"
	"landfall/import/format"
	"landfall/import/infer"
	"landfall/lake/column"
)

// inferenceRules is the version of the rules of inference. Raise it with any
// change after which a stored type may be one that misreads its values, and
// teach infer.Stats.Correct to tell.
const inferenceRules = 1

// correctKnown mends the columns that earlier rules misread, as by taking 12E3
// for a number. All other stored types stand, since a first import might now
// give others: their files may be gone, or may have values that were rejected.
func (s *Scan) correctKnown(ctx context.Context) error {
	if s.Known.Rules >= inferenceRules || len(s.Files) == 0 {
		return nil
	}
	s.Known.Rules = inferenceRules
	suspect := func(c Column) bool {
		return !c.Open && (c.Type.Kind.IsNumber() || c.Type.Kind == column.Struct || c.Type.Kind == column.List)
	}
	if s.reader.Family == format.Typed || !slices.ContainsFunc(s.Known.Columns, suspect) {
		return nil
	}
	request := s.Request
	request.Present = s.Known
	request.Known, request.Notice, request.Progress, request.Lenient, request.Call.options.Union = Layout{}, nil, nil, true, true
	fresh, err := Open(ctx, request)
	if _, unreadable := errors.AsType[*Error](err); unreadable {
		return nil // No file has columns, which the scan itself will report.
	} else if err != nil {
		return err
	}
	names := map[string]bool{}
	for _, c := range s.Known.Columns {
		names[fold(c.Name)] = suspect(c)
	}
	if err := fresh.inferAll(ctx, names, trustNone); err != nil {
		return err
	}
	fresh.weighPoints()
	s.Known.Columns = slices.Clone(s.Known.Columns)
	for i, c := range s.Known.Columns {
		if at, found := fresh.schema.find(c.Name); found && suspect(c) {
			s.Known.Columns[i].Target = s.corrected(c, fresh.schema.slots[at].stats)
		}
	}
	return nil
}

func (s *Scan) corrected(c Column, stats *infer.Stats) convert.Target {
	target := stats.Correct(c.Target)
	if !target.Type.Equal(c.Type) {
		notice := fmt.Sprintf("the column %s changes from %s to %s, since an earlier release misread it", c.Name, c.Type, target.Type)
		if warning, ok := stats.WhyText(); ok {
			notice += fmt.Sprintf("; it has %s: %s", s.quote(warning), warning.Reason)
		}
		s.tell("corrected "+c.Name, notice)
	}
	return target
}
