package analyze

import (
	"slices"
	"strings"

	"landfall/lake/engine"
	"landfall/parser"
)

const readHint = "a recipe reads only its source, with read_csv and the other readers, and landed tables"

var (
	// generators are the table functions that read nothing but their arguments.
	generators = []string{placeholder, "range", "generate_series", "unnest", "json_each", "json_tree", "repeat", "repeat_row"}
	// engineSchemas hold no landed table.
	engineSchemas = []string{"record", "system", "temp", "memory", "information_schema", "pg_catalog"}
	// clockColumns are functions that are written, and parsed, as columns.
	clockColumns = []string{"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
	// sessionFunctions see what the user has set, or run SQL that is given as text.
	sessionFunctions = []string{"getvariable", "json_serialize_plan"}
	// clockFunctions read the clock, though DuckDB calls them consistent.
	clockFunctions = []string{"current_localtime", "current_localtimestamp"}
)

// An inspector visits a whole query, to list what it reads, refuse what it may not,
// and tie each use of a WITH entry to that entry.
type inspector struct {
	*analyzer
	tables   []parser.TableName
	volatile bool
	samples  bool

	orderMatters bool
	aggregates   []string
	usesMacros   bool
}

// A scope is the WITH entries that a name may mean, the innermost last.
type scope []*node

func (s scope) with(entry *node) scope { return append(slices.Clip(s), entry) }

func (s scope) find(name string) *node {
	for _, entry := range slices.Backward(s) {
		if same(entry.text("key"), name) {
			return entry
		}
	}
	return nil
}

// walkScopes calls visit on n and all below it, with the WITH entries that each sees. A query comes after its own entries.
func (n *node) walkScopes(ctes scope, visit func(*node, scope)) {
	for _, entry := range n.list("cte_map", "map") {
		entry.get("value").walkScopes(ctes, visit)
		ctes = ctes.with(entry)
	}
	visit(n, ctes)
	for child := range n.children("cte_map") {
		child.walkScopes(ctes, visit)
	}
}

func (s *inspector) visit(n *node, ctes scope) error {
	if err := s.inspect(n, ctes); err != nil {
		return err
	}
	s.inspectOrder(n)
	for _, entry := range n.list("cte_map", "map") {
		if err := s.visit(entry.get("value"), ctes); err != nil {
			return err
		}
		ctes = ctes.with(entry)
	}
	for child := range n.children("cte_map") {
		inner := ctes
		if n.kind() == "RECURSIVE_CTE_NODE" && child == n.get("right") {
			inner = ctes.with(&node{fields: map[string]*node{"key": n.get("cte_name")}})
		}
		if err := s.visit(child, inner); err != nil {
			return err
		}
	}
	return nil
}

func (s *inspector) inspect(n *node, ctes scope) error {
	if sample := n.get("sample"); sample != nil {
		s.samples = true
		s.volatile = s.volatile || !sample.flag("repeatable")
	}
	switch kind := n.kind(); {
	case n.isQuery() && kind != "SELECT_NODE" && kind != "SET_OPERATION_NODE" && kind != "RECURSIVE_CTE_NODE":
		return errNotOneQuery()
	case kind == "BASE_TABLE":
		return s.inspectTable(n, ctes)
	case kind == "SHOW_REF" && !n.has("query"):
		return n.refuse(readHint, "a recipe cannot use SHOW")
	case kind == "TABLE_FUNCTION" && !includes(generators, n.text("function", "function_name")):
		return n.refuse(readHint, "a recipe cannot read from %s()", n.text("function", "function_name"))
	case n.class() == "PARAMETER":
		return n.refuse("write the value in its place", "a recipe cannot take parameters")
	case n.class() == "COLUMN_REF":
		names := n.texts("column_names")
		s.volatile = s.volatile || includes(clockColumns, names[len(names)-1])
	case n.class() == "FUNCTION" || n.class() == "WINDOW":
		return s.inspectCall(n)
	}
	return nil
}

func (s *inspector) inspectTable(n *node, ctes scope) error {
	path := n.texts("qualified_name", "path")
	table := parser.TableName{Name: path[len(path)-1]}
	if len(path) > 1 {
		table.Dataset = path[len(path)-2]
	}
	if table.Dataset == "" || same(table.Dataset, "recurring") {
		if n.cte = ctes.find(table.Name); n.cte != nil {
			return nil
		}
	}
	if len(path) > 2 || includes(engineSchemas, table.Dataset) {
		return n.refuse(readHint, "a recipe cannot read %s", strings.Join(path, "."))
	}
	n.table = slices.IndexFunc(s.tables, func(t parser.TableName) bool { return same(t.Dataset, table.Dataset) && same(t.Name, table.Name) })
	if n.table < 0 {
		n.table, s.tables = len(s.tables), append(s.tables, table)
	}
	return nil
}

func (s *inspector) inspectCall(n *node) error {
	name := parser.FoldASCII(n.text("function_name"))
	f, err := s.function(n)
	switch {
	case err != nil:
		return err
	case f.refused || slices.Contains(sessionFunctions, name) || strings.HasPrefix(name, engine.FunctionPrefix) && name != placeholder:
		return n.refuse("a recipe sees only its source and landed tables", "a recipe cannot call %s()", name)
	case f.volatile || slices.Contains(clockFunctions, name) || name == "age" && len(n.list("arguments")) != 2:
		s.volatile = true
	}
	return nil
}
