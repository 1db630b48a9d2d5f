package keys

import (
	"cmp"

	"landfall/import/rules"
)

// verdicts counts the rows that were written and then lost.
type verdicts struct {
	Result
	log  *rules.Log
	rows *draftRows
}

// reject counts a row as rejected. Under on_error: abort, it returns the error for the rule that the row broke.
func (v *verdicts) reject(id int64) error {
	if v.rows.isFresh(id) {
		v.Rejected++
	}
	return cmp.Or(v.log.Abort(), v.log.CountRejected(&v.rows.source(id).Origin, 1))
}

// violation describes a rule over these columns that a row breaks.
func (v *verdicts) violation(row *resultRow, rule, columns, value, raw, message string) rules.Violation {
	s, line := v.rows.source(row.id), row.line
	if s.File.LinesMoved && s.Retained() {
		line = 0 // Its file has gone, so nothing can tell.
	}
	return rules.Violation{
		Origin: &s.Origin, Line: line, Rule: rule, Column: columns,
		Value: value, Raw: []byte(raw), ProvisionalRaw: s.Path != "", Message: message,
	}
}
