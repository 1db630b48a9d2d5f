package parser

import "slices"

// UnionAll returns a query for the rows of all the queries that are not "", or "" if there is none.
func UnionAll(queries ...string) string { return Union("UNION ALL", queries...) }

// Union is UnionAll with another associative operator, such as UNION ALL BY NAME.
// It nests the queries evenly, since DuckDB limits the depth of a query.
func Union(operator string, queries ...string) string {
	queries = slices.DeleteFunc(slices.Clone(queries), func(query string) bool { return query == "" })
	switch half := len(queries) / 2; len(queries) {
	case 0:
		return ""
	case 1:
		return queries[0]
	default:
		return "FROM ((" + Union(operator, queries[:half]...) + ") " + operator + " (" + Union(operator, queries[half:]...) + "))"
	}
}
