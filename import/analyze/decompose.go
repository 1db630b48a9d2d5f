package analyze

import (
	"cmp"
	"slices"
	"strings"

	"landfall/lake/column"
)

// maxInlined bounds the uses of WITH entries, which can double with each entry.
const maxInlined = 200

// A decomposer builds a Plan.
type decomposer struct {
	*binder
	plan    *Plan
	steps   map[string]StepID // by canonical text
	totals  map[string]StepID // by the alias of the table that stands for it
	inlined int

	scansReaderOnce bool
}

// Plan takes the query apart, or else returns why it cannot, as a clause.
func (q *Query) Plan() (_ *Plan, why string, err error) {
	b := q.binder
	b.err = nil
	d := &decomposer{binder: b, plan: &Plan{Frozen: map[int]string{}, Prefix: b.prefix}, steps: map[string]StepID{}, totals: map[string]StepID{}}
	switch {
	case b.analysis.Why == whyPivots:
		d.fail(obstacle(whyPivots))
	case q.tree == nil || q.Provenance:
		d.fail(unfamiliar)
	case b.collates():
		d.fail(obstacle("it uses COLLATE"))
	default:
		d.plan.Columns = d.describe(q.written)
		tree := d.inline(q.tree)
		d.scansReaderOnce = len(d.Readers) == 1 && (&tracer{}).readerUses(tree) == 1
		d.plan.Root = d.step(tree)
	}
	if d.err != nil {
		return nil, obstacleOf(d.err), b.ctx.Err()
	}
	return d.plan, "", nil
}

// inline returns a copy of q with a subquery in place of each use of a WITH entry.
func (d *decomposer) inline(q *node) *node {
	q = q.clone()
	q.walk(func(n *node) bool {
		if n.isQuery() {
			n.fields["cte_map"] = objectNode("map", listNode())
		}
		if n.cte == nil || d.err != nil {
			return d.err == nil
		}
		if d.inlined++; d.inlined > maxInlined {
			d.fail(unfamiliar)
		} else if body := queryOf(n); body == nil || body.kind() == "RECURSIVE_CTE_NODE" {
			d.fail(obstacle("it is recursive"))
		} else {
			table := d.subquery(d.inline(body), n.name())
			if aliases := n.cte.get("value", "aliases"); len(aliases.list()) > 0 {
				table = d.subquery(d.query("FROM _0", table.with("column_name_alias", aliases)), n.name())
			}
			*n = *table.with("column_name_alias", n.get("column_name_alias"))
		}
		return false
	})
	return q
}

// freeze notes that the tables under n must not change.
func (d *decomposer) freeze(n *node, why string) {
	n.walk(func(n *node) bool {
		if n.kind() == "BASE_TABLE" {
			d.plan.Frozen[n.table] = cmp.Or(d.plan.Frozen[n.table], why)
		}
		return true
	})
}

// varies reports whether the rows of n can change.
func (d *decomposer) varies(n *node) bool {
	return n.contains(func(n *node) bool {
		_, isReader := n.reader()
		return isReader || n.kind() == "BASE_TABLE" || d.totals[n.text("alias")] != 0
	})
}

func (d *decomposer) step(q *node) StepID {
	if d.err != nil {
		return 0
	}
	text := q.canonical()
	if d.steps[text] == 0 {
		d.steps[text] = d.newStep(q)
	}
	return d.steps[text]
}

func (d *decomposer) newStep(q *node) StepID {
	distinct := q.modifier("DISTINCT")
	unlimited := q.modifier("LIMIT") == nil
	// distinctOf groups rows by all their columns, and keeps q's ORDER BY where that still binds.
	distinctOf := func(all *node) StepID {
		grouped := d.query("FROM _0 GROUP BY ALL", d.subquery(all.with("modifiers", listNode()), ""))
		if order := q.modifier("ORDER"); order != nil {
			sorted := grouped.with("modifiers", listNode(order))
			if d.Sorted || d.attempt(func() { d.describe(d.exactSQL(sorted)) }) {
				grouped = sorted
				d.describe(d.exactSQL(grouped))
			}
		}
		return d.step(grouped)
	}
	switch operation := q.text("setop_type"); {
	case !d.varies(q):
		return d.plan.add(Step{Fixed: d.exactSQL(q)})
	case q.kind() == "SELECT_NODE" && unlimited && distinct != nil && !distinct.has("distinct_on_targets"):
		return distinctOf(q)
	case q.kind() == "SELECT_NODE":
		if rest := d.splitTotals(q); rest != nil {
			return d.step(rest)
		}
		return d.plan.add(Step{Select: d.selectStep(q)})
	case !strings.HasPrefix(operation, "UNION") || !unlimited:
		d.freeze(q, "it uses "+operation)
		return d.plan.add(Step{Fixed: d.exactSQL(q)})
	case !q.flag("setop_all"):
		return distinctOf(q.with("setop_all", &node{scalar: true}))
	default:
		union := &Union{ByName: operation == "UNION_BY_NAME"}
		for _, branch := range q.list("children") {
			union.Inputs = append(union.Inputs, d.step(branch))
		}
		return d.plan.add(Step{Union: union})
	}
}

func (d *decomposer) selectStep(q *node) *Select {
	s := &Select{Template: d.template(q), From: d.from(q.get("from_table"))}
	for child := range q.children("from_table") {
		d.freeze(child, "a subquery in an expression reads it")
	}
	distinct, limit, windows := q.modifier("DISTINCT"), q.modifier("LIMIT"), q.expressions(isWindow)
	if d.aggregatesInSubquery(q) {
		s.Partitioned = true
		return s
	}
	if s.Partitioned = d.isGrouped(q) || len(windows) > 0 || distinct != nil || limit != nil; !s.Partitioned || limit != nil {
		return s
	}

	// Any expression that all of these partition by will do.
	d.attempt(func() {
		r := d.resolver(q, nil)
		var partitions [][]*node
		if d.isGrouped(q) {
			partitions = r.groupingSets()
		}
		for _, w := range windows {
			partitions = append(partitions, mapped(w.list("partitions"), r.resolve))
		}
		if distinct != nil {
			partitions = append(partitions, mapped(distinct.list("distinct_on_targets"), r.resolveTarget))
		}
		keys := slices.DeleteFunc(partitions[0], func(key *node) bool {
			unusable := func(n *node) bool { return d.combinesRows(n) || isStar(n) || isUnnest(n) || n.isQuery() }
			return key.contains(unusable) || slices.ContainsFunc(partitions[1:], func(others []*node) bool {
				return !slices.Contains(mapped(others, r.identity), r.identity(key))
			})
		})
		if len(keys) == 0 {
			return
		}
		query := r.over(keys)
		d.describe(d.exactSQL(query))
		if fragments, template := mapped(keys, d.fragment), d.template(query); d.err == nil {
			s.Keys, s.KeyQuery = fragments, template
		}
	})
	return s
}

// aggregatesInSubquery reports whether a SELECT makes one group of its rows only because a subquery
// has an aggregate of its columns. That shows in its refusing to return one of those as it is.
func (d *decomposer) aggregatesInSubquery(q *node) bool {
	suspect := func(n *node) bool { return n.class() == "SUBQUERY" && n.contains(d.isAggregate) }
	if d.isGrouped(q) || len(q.with("from_table", nil).with("where_clause", nil).expressions(suspect)) == 0 {
		return false
	}
	widened := q.with("select_list", listNode(append(slices.Clip(q.list("select_list")), d.expression("#1"))...))
	return !d.attempt(func() { d.columnsOf(d.subquery(widened, ""), nil) })
}

// groupingSets returns the keys of each set that a SELECT groups by.
func (r resolver) groupingSets() (sets [][]*node) {
	keys := r.groupKeys()
	if len(r.q.list("group_sets")) < 2 || r.err != nil {
		return [][]*node{keys}
	}
	for _, set := range r.q.list("group_sets") {
		sets = append(sets, mapped(set.items, func(number *node) *node { return keys[offset(number.text())] }))
	}
	return sets
}

// over returns a query for other items, with the same FROM and WHERE.
func (r resolver) over(items []*node) *node {
	q := r.selecting(r.q.get("from_table"), items...)
	if where := r.q.get("where_clause"); where != nil {
		return q.with("where_clause", r.resolve(where))
	}
	return q
}

func (d *decomposer) template(q *node) Template {
	if q.get("from_table").kind() == "EMPTY" {
		return Template{Before: d.exactSQL(q)}
	}
	gap := d.hiddenName() + " gap"
	table := d.query("FROM t").get("from_table").with("table_name", textNode(gap)).with("qualified_name", objectNode("path", textsNode(gap)))
	before, after, _ := strings.Cut(d.exactSQL(q.with("from_table", table)), column.QuoteName(gap))
	return Template{before, after}
}

func (d *decomposer) from(table *node) *From {
	alias := ""
	if name := table.name(); name != "" || table.has("column_name_alias") {
		alias = "AS " + column.QuoteName(name)
	}
	if aliases := table.texts("column_name_alias"); len(aliases) > 0 {
		alias += "(" + strings.Join(mapped(aliases, column.QuoteName), ", ") + ")"
	}
	switch kind := table.kind(); {
	case kind == "EMPTY":
		return &From{}
	case d.totals[table.name()] != 0:
		return &From{Input: d.totals[table.name()], Alias: alias}
	case kind == "BASE_TABLE":
		return &From{Input: d.scan(table), Alias: alias}
	case kind == "JOIN" && table.name() == "":
		return d.join(table)
	case kind == "SUBQUERY" && d.varies(table) && d.attempt(func() { d.columnsOf(table, nil) }):
		return &From{Input: d.step(queryOf(table)), Alias: alias}
	}
	d.freeze(table, "a lateral subquery or a PIVOT reads it")
	return &From{SQL: strings.TrimPrefix(d.exactSQL(d.query("SELECT 1 FROM _0", table)), "SELECT 1 FROM ")}
}

func (d *decomposer) scan(table *node) StepID {
	name := strings.Join(mapped(table.texts("qualified_name", "path"), column.QuoteName), ".")
	if d.steps[name] == 0 {
		used := d.analysis.SortColumns(d.Text, d.Tables[table.table].Columns)
		d.steps[name] = d.plan.add(Step{Scan: &Scan{Table: table.table, Name: name, Columns: describeFields(used)}})
	}
	return d.steps[name]
}

func (d *decomposer) join(n *node) *From {
	left, right := n.get("left"), n.get("right")
	j := &From{Left: d.from(left), Right: d.from(right), Type: n.text("join_type"), Natural: n.text("ref_type") == "NATURAL"}
	if n.text("ref_type") == "CROSS" {
		j.Type = "CROSS"
	}
	if using := n.texts("using_columns"); len(using) > 0 {
		j.Condition = "USING (" + strings.Join(mapped(using, column.QuoteName), ", ") + ")"
	} else if condition := n.get("condition"); condition != nil {
		j.Condition = "ON " + d.withReaders(d.fragment(d.withExactSums(condition)))
		d.freeze(condition, "a subquery in an expression reads it")
	}
	switch j.Type {
	case "INNER", "CROSS":
	case "LEFT", "SEMI", "ANTI":
		if right.kind() == "JOIN" {
			d.freeze(right, "it is in a join on the right of a "+j.Type+" JOIN")
		}
	case "RIGHT":
		d.freeze(left, "it is on the left of a RIGHT JOIN")
	default:
		d.freeze(n, "it is in a "+j.Type+" JOIN")
	}
	return j
}

func mapped[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}
