package session

import (
	"time"

	importer "landfall/import"
	"landfall/import/plan"
	"landfall/import/plural"
	"landfall/lake/column"
	"landfall/parser"
)

// topRules is how many broken rules an outcome lists.
const topRules = 3

// reportOutcomes adds what an import did to the result, and to its summary.
func (s *Session) reportOutcomes(outcomes []importer.Outcome) {
	s.result.Outcomes = append(s.result.Outcomes, outcomes...)
	for _, o := range outcomes {
		name, held := parser.TableName{Dataset: o.Dataset, Name: o.Table}.Within(s.dataset), plural.Count(o.TableRows, "row")
		switch {
		case o.AlreadyDeclared:
			s.say("%s: already declared", name)
			continue
		case o.Mode == string(plan.Unchanged):
			s.say("%s: unchanged; holds %s", name, held)
			continue
		case o.Mode == string(plan.Restore):
			s.say("%s: %s, as version %d; holds %s", name, o.Reason, o.Version, held)
			continue
		}
		s.say("%s: %s, %s landed, %s rejected, %s superseded, %s removed%s; holds %s (%v)", name, o.Mode,
			plural.Number(o.LandedRows), plural.Number(o.RejectedRows), plural.Number(o.SupersededRows), plural.Number(o.RemovedRows), netChange(o),
			held, o.Duration.Round(time.Millisecond))
		if len(o.Broken) > 0 {
			s.reportBroken(o)
		}
	}
}

func (s *Session) reportBroken(o importer.Outcome) {
	for _, broken := range o.Broken[:min(len(o.Broken), topRules)] {
		rule := broken.Rule
		if broken.Column != "" {
			rule += " on " + broken.Column
		}
		s.say("  %s: %s", rule, plural.Count(broken.Rows, "row"))
	}
	if more := len(o.Broken) - topRules; more > 0 {
		s.say("  and %d more", more)
	}
	s.say("  see: SELECT file, line, column_name, rule, value FROM record.rejects WHERE dataset = %s AND table_name = %s;",
		column.QuoteText(o.Dataset), column.QuoteText(o.Table))
}

// netChange spells the net counts that are known. Unless rows were matched by key, it leaves out counts that only repeat the others.
func netChange(o importer.Outcome) string {
	byKey := o.Mode == string(plan.Merge) || o.Mode == string(plan.Increment)
	if o.InsertedRows == nil || !byKey && *o.InsertedRows == o.LandedRows && *o.DeletedRows == o.RemovedRows {
		return ""
	}
	updated := ""
	if o.UpdatedRows != nil {
		updated = plural.Number(*o.UpdatedRows) + " updated, "
	}
	return "; net " + plural.Number(*o.InsertedRows) + " inserted, " + updated + plural.Number(*o.DeletedRows) + " deleted"
}
