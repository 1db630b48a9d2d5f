package incremental

import (
	"cmp"
	"fmt"
	"strings"

	"landfall/import/analyze"
	"landfall/lake"
	"landfall/parser"
)

func (r *Run) stateRows() string { return parser.UnionAll(r.stateAdded...) }

const (
	// Smaller groups are not stored. Computing those that a change touches takes no longer than finding them in the state would.
	leastRowsPerGroup = 4
	sampleRows        = 100_000
)

// isStored reports whether the state has a step's totals, or is to have them.
func (r *Run) isStored(l ledger, input parts) bool {
	switch {
	case len(l.Keys) == 0:
		return true
	case !r.building:
		return r.state != "" && r.number("SELECT count(*) FROM ("+l.stored(r.state)+" LIMIT 1)") > 0
	case !r.streams(l.Input):
		return true // A sample would cost as much as all of the rows.
	}
	sample, n := r.store(fmt.Sprintf("SELECT hash(%s) AS keys FROM (%s) LIMIT %d", list(l.keys()), input.current, sampleRows))
	seen := r.number("SELECT count(DISTINCT keys) FROM " + sample)
	// Among n rows from many groups, about n² / 2 / groups repeat an earlier key.
	repeats := n - seen
	groups := max(seen, seen*n/(2*repeats+1))
	r.err = cmp.Or(r.err, r.conn.ExpectGroups(r.ctx, input.rows, groups))
	return 4*repeats >= n || groups*leastRowsPerGroup < input.rows
}

// streams reports whether a step gives its first rows without reading all of its input.
func (r *Run) streams(id analyze.StepID) bool {
	switch s := r.plan.Step(id); {
	case s.Union != nil:
		return r.streams(s.Union.Inputs[0])
	case s.Select != nil:
		from := s.Select.From
		for from.Left != nil {
			from = from.Left
		}
		return !s.Select.Partitioned && r.streams(from.Input)
	default:
		return s.Scan != nil
	}
}

// asSelect returns the step as a SELECT, whose groups can be computed again without any state.
func (l ledger) asSelect() *analyze.Select {
	const gap = "\x00"
	before, after, _ := strings.Cut(l.summarize(gap, ""), gap)
	return &analyze.Select{
		Template: analyze.Template{Before: before, After: after}, From: &analyze.From{Input: l.Input, Alias: "AS rows"},
		Partitioned: true, Keys: l.keys(), KeyQuery: analyze.Template{Before: "SELECT " + list(l.keys()) + " FROM "},
	}
}

// totals adds the totals of the added rows to the stored ones, and takes those of
// the removed rows away. It computes again only the groups that this leaves in doubt.
func (r *Run) totals(l ledger) parts {
	input := r.step(l.Input)
	if !r.isStored(l, input) {
		return r.selection(l.asSelect())
	}
	if r.building {
		table, _ := r.store(l.summarize("("+input.current+")", ""))
		r.stateAdded = append(r.stateAdded, l.toStore(r.plan, "FROM "+table))
		return unchanged("FROM "+table, input.rows)
	}
	if input.isUnchanged() {
		return unchanged(l.stored(r.state), input.rows)
	}

	version, doubt, columns := r.name("version"), r.name("doubt"), analyze.QuotedNames(l.columns())
	var summaries []string
	if input.removed != "" {
		summaries = append(summaries, l.summarize("("+input.removed+")", "-", fromRemoved+" AS "+version))
	}
	if input.added != "" {
		summaries = append(summaries, l.summarize("("+input.added+")", "", fromAdded+" AS "+version))
	}
	changes, _ := r.store(parser.UnionAll(summaries...))
	inGroupsOf := func(table string) string {
		return " JOIN " + table + " ON " + r.matching(mapped(l.keys(), func(key string) string { return "rows." + key }), table, l.keys())
	}
	touched := inGroupsOf(changes)
	old, oldRows := r.store("FROM (" + l.stored(r.state, lake.FileColumn, lake.RowColumn) + ") AS rows SEMI" + touched)
	merged, newRows := r.store(l.merge(fmt.Sprintf("(SELECT %s, %s AS %s FROM %s UNION ALL FROM %s)", columns, fromStored, version, old, changes),
		version+" <> "+fromRemoved, l.inDoubt(version)+" AS "+doubt))

	remaining := fmt.Sprintf("FROM %s WHERE (%s > 0 OR %t)", merged, quoted(l.Measures[0].Column), len(l.Keys) == 0)
	p := parts{kept: "FROM (" + l.stored(r.state) + ") AS rows ANTI" + touched, size: size{input.rows, oldRows + newRows}}
	p.added = fmt.Sprintf("SELECT %s %s AND NOT %s", columns, remaining, doubt)
	if doubtful, count := r.store(remaining + " AND " + doubt); count > 0 {
		again, _ := r.store(l.summarize("(FROM ("+input.current+") AS rows SEMI"+inGroupsOf(doubtful)+")", ""))
		p.added = parser.UnionAll(p.added, "FROM "+again)
	}
	if oldRows > 0 {
		p.removed = fmt.Sprintf("SELECT %s FROM %s", columns, old)
		r.stateRemoved = append(r.stateRemoved, fmt.Sprintf("SELECT %s, %s FROM %s", lake.FileColumn, lake.RowColumn, old))
	}
	p.current = parser.UnionAll(p.kept, p.added)
	r.stateAdded = append(r.stateAdded, l.toStore(r.plan, p.added))
	return p
}
