package shape

import (
	"regexp"
	"slices"
)

// A route is a way by which a reader's column reaches a result unchanged. A
// star route, with no From, carries many columns under their own names.
type route struct {
	Reader   int
	From, To string   `json:",omitempty"`
	Except   []string `json:",omitempty"` // of a star: names that it does not carry
	Patterns []string `json:",omitempty"` // of a star: what COLUMNS('…') asks of a name

	position int // of To in the result, from 1; 0 if unknown
}

func (r route) isStar() bool { return r.From == "" }

// carries reports whether the route may end in a column of that name.
func (r route) carries(name string) bool {
	if !r.isStar() {
		return same(r.To, name)
	}
	return !includes(r.Except, name) && !slices.ContainsFunc(r.Patterns, func(p string) bool { return !matches(p, name) })
}

func matches(pattern, name string) bool {
	matched, _ := regexp.MatchString(pattern, name)
	return matched
}

type routes []route

// renamed returns the routes that end in the column from, now ending in to.
func (rs routes) renamed(from, to string, position int) (found routes) {
	for _, r := range rs {
		if !r.carries(from) {
			continue
		}
		if r.isStar() {
			r.From = from
		}
		found = append(found, route{Reader: r.Reader, From: r.From, To: to, position: position})
	}
	return found
}

// without returns the routes to all but the named columns.
func (rs routes) without(names ...string) (kept routes) {
	for _, r := range rs {
		r.position = 0
		if r.isStar() {
			r.Except = slices.Concat(r.Except, names)
		} else if includes(names, r.To) {
			continue
		}
		kept = append(kept, r)
	}
	return kept
}

func (rs routes) matching(pattern string) (kept routes) {
	for _, r := range rs {
		if r.isStar() {
			r.Patterns = append(slices.Clip(r.Patterns), pattern)
		} else if !matches(pattern, r.To) {
			continue
		}
		kept = append(kept, r)
	}
	return kept
}

// aliased applies a list of column names, as in t(a, b), which goes by position.
func (rs routes) aliased(names []string) (kept routes) {
	if len(names) == 0 {
		return rs
	}
	for _, r := range rs {
		if r.position == 0 {
			continue
		}
		if r.position <= len(names) {
			r.To = names[r.position-1]
		} else if includes(names, r.To) {
			continue
		}
		if r.To != "" {
			kept = append(kept, r)
		}
	}
	return kept
}

// distinct drops repeats, which would otherwise double with each WITH entry.
func (rs routes) distinct() (kept routes) {
	type key struct {
		reader   int
		from, to string
	}
	seen := map[key]bool{}
	for _, r := range rs {
		if k := (key{r.Reader, fold(r.From), fold(r.To)}); !seen[k] {
			seen[k] = true
			kept = append(kept, r)
		}
	}
	return kept
}

// A binding is one table of a FROM clause.
type binding struct {
	name   string
	routes routes
	merged []string // USING columns, for which an unqualified name means another table's
	hidden bool     // it is only tested, as by a SEMI JOIN
}

// visible returns the routes to the columns that the qualifier, or none, can reach.
func visible(bindings []binding, qualifier string, except func(table string) []string) (found routes) {
	for _, b := range bindings {
		switch {
		case b.hidden:
		case qualifier == "":
			found = append(found, b.routes.without(slices.Concat(b.merged, except(b.name))...)...)
		case same(qualifier, b.name):
			found = append(found, b.routes.without(except(b.name)...)...)
		}
	}
	return found
}

// A router finds routes. It knows no table's columns, and relies on the query
// being valid: a name that a reader has, and that is not ambiguous, is that reader's.
type router struct {
	entries map[*node]routes // by WITH entry
}

func (r *router) query(q *node) routes {
	switch q.kind() {
	case "SELECT_NODE":
		return selected(q.list("select_list"), r.bindings(q.get("from_table"))).distinct()
	case "SET_OPERATION_NODE":
		return r.setOperation(q).distinct()
	default:
		return nil
	}
}

func (r *router) setOperation(q *node) routes {
	branches := q.list("children")
	if len(branches) == 0 {
		return nil
	}
	found := r.query(branches[0])
	for _, branch := range branches[1:] {
		switch names := resultNames(branches[0]); {
		case q.text("setop_type") == "UNION_BY_NAME":
			found = slices.Concat(found, r.query(branch).without())
		case q.text("setop_type") == "UNION" && names != nil:
			found = slices.Concat(found, r.query(branch).aliased(names))
		}
	}
	return found
}

// resultNames returns the names of q's columns, with "" for any that DuckDB
// will make up, or nil if their number is not known.
func resultNames(q *node) (names []string) {
	if branches := q.list("children"); len(branches) > 0 && q.text("setop_type") != "UNION_BY_NAME" {
		return resultNames(branches[0])
	}
	for _, item := range q.list("select_list") {
		if expands(item) {
			return nil
		}
		names = append(names, itemName(item))
	}
	return names
}

// expands reports whether an item of a select list may be several columns.
func expands(item *node) bool {
	return item.contains(func(n *node) bool {
		return isStar(n) || includes([]string{"unnest", "unlist"}, n.text("function_name"))
	})
}

func itemName(item *node) string {
	names := item.texts("column_names")
	if item.text("alias") != "" || len(names) == 0 {
		return item.text("alias")
	}
	return names[len(names)-1]
}

func (r *router) bindings(table *node) []binding {
	if table.kind() != "JOIN" {
		return []binding{{name: table.name(), routes: r.table(table).aliased(table.texts("column_name_alias"))}}
	}
	left, right := r.bindings(table.get("left")), r.bindings(table.get("right"))
	all, joinType := slices.Concat(left, right), table.text("join_type")
	for i := range all {
		onLeft := i < len(left)
		if joinType == "FULL" || joinType == "OUTER" || onLeft == (joinType == "RIGHT") {
			all[i].merged = slices.Concat(all[i].merged, table.texts("using_columns"))
		}
		all[i].hidden = all[i].hidden || !onLeft && (joinType == "SEMI" || joinType == "ANTI")
	}
	return all
}

func (r *router) table(table *node) routes {
	if index, ok := table.reader(); ok {
		return routes{{Reader: index}}
	}
	if table.cte == nil {
		return r.query(table.get("subquery", "node"))
	}
	found, known := r.entries[table.cte]
	if !known {
		found = r.query(table.cte.get("value", "query_node")).aliased(table.cte.texts("value", "aliases"))
		if r.entries == nil {
			r.entries = map[*node]routes{}
		}
		r.entries[table.cte] = found
	}
	return found
}

func selected(items []*node, bindings []binding) (found routes) {
	var taken []string // DuckDB renames a later column that has an earlier one's name
	counting := true
	for i, item := range items {
		position := 0
		if counting = counting && !expands(item); counting {
			position = i + 1
		}
		name := itemName(item)
		if qualifier, from, ok := columnReference(item); ok && !includes(taken, name) {
			found = append(found, visible(bindings, qualifier, func(string) []string { return nil }).renamed(from, name, position)...)
		} else if isStar(item) && name == "" {
			found = append(found, starRoutes(item, bindings).without(taken...)...)
		}
		taken = append(taken, name)
		for _, replaced := range item.list("replace_list") {
			taken = append(taken, replaced.text("key"))
		}
	}
	return found
}

// columnReference takes apart name or qualifier.name.
func columnReference(item *node) (qualifier, name string, ok bool) {
	switch names := item.texts("column_names"); len(names) {
	case 1:
		return "", names[0], true
	case 2:
		return names[0], names[1], true
	default:
		return "", "", false
	}
}

func starRoutes(star *node, bindings []binding) routes {
	renames := star.list("rename_list")
	gone := star.texts("exclude_list")
	for _, replaced := range star.list("replace_list") {
		gone = append(gone, replaced.text("key"))
	}
	all := visible(bindings, star.text("relation_name"), func(table string) []string {
		except := slices.Clone(gone)
		for _, excluded := range star.list("qualified_exclude_list") {
			if same(excluded.text("table"), table) {
				except = append(except, excluded.text("column"))
			}
		}
		return except
	})
	if picker := star.get("expr"); picker.class() == "CONSTANT" {
		return all.matching(picker.text("literal", "text"))
	} else if picker != nil {
		return nil
	}
	var moved routes
	var sources []string
	for _, rename := range renames {
		from := rename.text("key", "column")
		sources = append(sources, from)
		if rename.text("key", "table") == "" {
			moved = append(moved, all.renamed(from, rename.text("value"), 0)...)
		}
	}
	return append(all.without(sources...), moved...)
}
