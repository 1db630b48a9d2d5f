package incremental

import (
	"fmt"
	"slices"
	"strings"

	"landfall/import/analyze"
	"landfall/parser"
)

// parts is the rows of a step, as queries. Only removed and added can be "", for no rows.
type parts struct {
	current              string // kept + added, in its cheapest form
	kept, removed, added string
	size
}

// size estimates the work below a step.
type size struct{ rows, changed int64 }

func (s size) share() float64 { return float64(s.changed) / float64(max(s.rows, 1)) }

func unchanged(query string, rows int64) parts {
	return parts{current: query, kept: query, size: size{rows: rows}}
}

func (p parts) isUnchanged() bool { return p.removed == "" && p.added == "" }

func (r *Run) step(id analyze.StepID) parts {
	p, known := r.parts[id]
	if known {
		return p
	}
	switch s := r.plan.Step(id); {
	case s.Scan != nil:
		p = r.scan(s.Scan)
	case s.Union != nil:
		p = r.union(s.Union)
	case s.Select != nil:
		p = r.selection(s.Select)
	case s.Totals != nil:
		p = r.totals(r.ledger(id))
	default:
		p = unchanged(s.Fixed, 0)
	}
	r.parts[id] = p
	return p
}

// rewrittenShare is the share of changed rows past which a table was probably
// written again, with most rows as they were.
const rewrittenShare = 0.1

func (r *Run) scan(s *analyze.Scan) parts {
	used := func(query string) string {
		if query == "" {
			return ""
		}
		return fmt.Sprintf("SELECT %s FROM (%s)", analyze.QuotedNames(s.Columns), query)
	}
	current := used("FROM " + s.Name)
	if s.Table >= len(r.changes) {
		return unchanged(current, 0)
	}
	c := r.changes[s.Table]
	if c.Changed == 0 {
		return unchanged(current, c.Rows)
	}
	p := parts{current, used(c.Kept), used(c.Removed), used(c.Added), size{c.Rows, c.Changed}}
	if p.kept == "" {
		p.kept = current + " WHERE false"
	}
	if p.removed != "" && p.added != "" && p.share() > rewrittenShare {
		net := r.net(s.Columns, p.removed, p.added, true)
		p.kept, p.removed, p.added, p.changed = parser.UnionAll(p.kept, net.common()), net.removed(), net.added(), net.removedRows+net.addedRows
	} else if p.removed != "" && r.rereadsChanges() {
		// Removed rows may lie all over the table, so that each reading of them is a scan of it.
		table, _ := r.store(p.removed)
		p.removed = "FROM " + table
	}
	return p
}

// rereadsChanges reports whether a rule may read the changed rows of its input more than once.
func (r *Run) rereadsChanges() bool {
	return slices.ContainsFunc(r.plan.Steps, func(s analyze.Step) bool {
		return s.Select != nil && s.Select.Partitioned || s.Totals != nil && r.state == ""
	})
}

// union passes each input's changes on. Every input stands in every part, if only
// with no rows, since the inputs decide the columns' types together.
func (r *Run) union(u *analyze.Union) (p parts) {
	operator := "UNION ALL"
	if u.ByName {
		operator += " BY NAME"
	}
	inputs := mapped(u.Inputs, r.step)
	part := func(of func(parts) string) string {
		queries := mapped(inputs, of)
		if strings.Join(queries, "") == "" {
			return ""
		}
		for i, query := range queries {
			if query == "" {
				queries[i] = "FROM (" + inputs[i].current + ") WHERE false"
			}
		}
		return parser.Union(operator, queries...)
	}
	p.current, p.kept = part(func(p parts) string { return p.current }), part(func(p parts) string { return p.kept })
	p.removed, p.added = part(func(p parts) string { return p.removed }), part(func(p parts) string { return p.added })
	for _, input := range inputs {
		p.rows, p.changed = p.rows+input.rows, p.changed+input.changed
	}
	return p
}

// clauses is the rows of a FROM clause, as other FROM clauses with the same names.
type clauses struct {
	current, old, kept string
	removed, added     []string
	size
}

func (r *Run) from(f *analyze.From) (c clauses) {
	if f.Left != nil {
		return r.join(f)
	} else if f.Input == 0 {
		return clauses{current: f.SQL, old: f.SQL, kept: f.SQL}
	}
	p := r.step(f.Input)
	table := func(query string) string { return "(" + query + ") " + f.Alias }
	c = clauses{current: table(p.current), old: table(parser.UnionAll(p.kept, p.removed)), kept: table(p.kept), size: p.size}
	if p.removed != "" {
		c.removed = []string{table(p.removed)}
	}
	if p.added != "" {
		c.added = []string{table(p.added)}
	}
	return c
}

// join pairs the changed rows of the left with all of the right, and the kept
// rows of the left with the changed rows of the right.
func (r *Run) join(f *analyze.From) clauses {
	left, right := r.from(f.Left), r.from(f.Right)
	join := func(a, joinType, b string) string {
		if f.Natural {
			joinType = "NATURAL " + joinType
		}
		if f.Right.Left != nil {
			b = "(" + b + ")"
		}
		return fmt.Sprintf("%s %s JOIN %s %s", a, joinType, b, f.Condition)
	}
	each := func(lefts []string, b string) []string {
		return mapped(lefts, func(a string) string { return join(a, f.Type, b) })
	}
	c := clauses{
		current: join(left.current, f.Type, right.current), old: join(left.old, f.Type, right.old), kept: join(left.kept, f.Type, right.kept),
		removed: each(left.removed, right.old), added: each(left.added, right.current),
	}
	c.rows = max(left.rows, right.rows)
	c.changed = int64((left.share() + right.share()) * float64(c.rows))
	r.afford(c.changed)

	switch {
	case len(right.removed)+len(right.added) == 0:
	case f.Type == "INNER" || f.Type == "CROSS" || f.Type == "RIGHT":
		withKept := func(b string) string { return join(left.kept, f.Type, b) }
		c.removed, c.added = append(c.removed, mapped(right.removed, withKept)...), append(c.added, mapped(right.added, withKept)...)
	default:
		// A left row that matches a changed row may gain or lose its last match, so it is joined again.
		p := r.step(f.Right.Input)
		changed := "(" + parser.UnionAll(p.removed, p.added) + ") " + f.Right.Alias
		touched := join(left.kept, "SEMI", changed)
		c.kept = join(join(left.kept, "ANTI", changed), f.Type, right.kept)
		c.removed, c.added = append(c.removed, join(touched, f.Type, right.old)), append(c.added, join(touched, f.Type, right.current))
	}
	return c
}

// selection passes changed rows through a SELECT that works row by row.
func (r *Run) selection(s *analyze.Select) parts {
	from := r.from(s.From)
	switch {
	case len(from.removed)+len(from.added) == 0:
		return unchanged(s.Over(from.current), from.rows)
	case s.Partitioned:
		return r.partitions(s, from)
	}
	return parts{
		s.Over(from.current), s.Over(from.kept),
		parser.UnionAll(mapped(from.removed, s.Over)...), parser.UnionAll(mapped(from.added, s.Over)...), from.size,
	}
}

// partitions computes the groups or partitions that a change touches, as they were and as they are.
func (r *Run) partitions(s *analyze.Select, from clauses) parts {
	p := parts{current: s.Over(from.current), size: from.size}
	touched := ""
	if p.kept = "FROM (" + p.current + ") WHERE false"; len(s.Keys) > 0 {
		names := make([]string, len(s.Keys))
		for i := range names {
			names[i] = r.name("key", i)
		}
		changed := parser.UnionAll(mapped(slices.Concat(from.removed, from.added), s.KeyQuery.Over)...)
		keys, count := r.store(fmt.Sprintf("SELECT DISTINCT * FROM (%s) AS changed(%s)", changed, list(names)))
		if count == 0 {
			return unchanged(p.current, p.rows)
		}
		condition := " JOIN " + keys + " ON " + r.matching(s.Keys, keys, names)
		touched, p.kept = " SEMI"+condition, s.Over(from.kept+" ANTI"+condition)
	}

	if s.From.Input == 0 {
		p.changed = r.number("SELECT count(*) FROM (" + r.limited("SELECT 1 FROM "+from.current+touched) + ")")
		p.removed, p.added = s.Over(from.old+touched), s.Over(from.current+touched)
	} else { // Both versions can share one scan.
		input := r.step(s.From.Input)
		rows, count := r.store(r.limited("FROM " + from.kept + touched))
		with := func(changed string) string {
			return s.Over("(" + parser.UnionAll("FROM "+rows, changed) + ") " + s.From.Alias)
		}
		p.changed, p.removed, p.added = count+from.changed, with(input.removed), with(input.added)
	}
	r.afford(p.changed)
	return p
}
