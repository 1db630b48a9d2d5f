// Package analyze judges a recipe's query from DuckDB's own parse tree: what it
// reads, whether it can run over part of its input, and which columns it passes
// on unchanged. A wrong yes would land a wrong table, so whatever is not known
// to be safe gets a no.
package analyze

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
)

// placeholder stands for reader n as placeholder(n).
const placeholder = engine.FunctionPrefix + "reader"

// Version identifies this analyser. Raise it with any change that can alter a
// Analysis or a Plan, so that stored ones are worked out again.
const Version = 6

// Analysis says what a query reads, and how its result depends on that. It is stored as JSON.
type Analysis struct {
	RowWise  bool               `json:"rowWise"`            // Each result row comes from one row of the one reader, and from no other.
	Why      string             `json:"why,omitempty"`      // It says why the query is not row-wise, as in "it uses LIMIT".
	Volatile bool               `json:"volatile,omitempty"` // The query uses the clock or randomness.
	Tables   []parser.TableName `json:"tables,omitempty"`   // These are the names that it reads as tables, which may not exist.

	OrderMatters bool     `json:"orderMatters,omitempty"` // Rows that arrive in another order may give another result, rounding aside.
	Aggregates   []string `json:"aggregates,omitempty"`   // These are the aggregate and window functions that it calls.
	UsesMacros   bool     `json:"usesMacros,omitempty"`   // Some of the Aggregates are macros.
	Sorts        bool     `json:"sorts,omitempty"`        // The query ends in ORDER BY.
	UsesUnnamed  bool     `json:"usesUnnamed,omitempty"`  // It may use columns that it does not name, as * does.
	Summarises   bool     `json:"summarises,omitempty"`   // It aggregates its one reader, so it gives no row before it has read all.

	// The methods answer from these fields, which are exported only to be stored.
	Lineage   []lineage `json:"lineage,omitempty"`
	Selection []item    `json:"selection,omitempty"`
	Trace     [2]string `json:"trace,omitzero"`    // This is the query that also selects provenance, before and after its reader.
	Mark      string    `json:"mark,omitempty"`    // This name stands in Trace for the column of provenance.
	RowName   string    `json:"rowName,omitempty"` // This is the reader's alias, if the query also uses that as a value.
}

// Analyze judges query, whose reader calls are readers. Neither they nor its
// tables need exist. It refuses, with a *parser.Error, anything but one query
// that reads only its readers and landed tables. It calls open unless the query
// is a bare SELECT *.
func Analyze(ctx context.Context, open func() (*engine.DB, error), query string, readers []parser.ReaderCall) (Analysis, error) {
	if err := refuseInternalCalls(query); err != nil {
		return Analysis{}, err
	}
	sql, original := Rewrite(query, readers, placeholders(len(readers)))
	if s, ok := bareStar(sql); ok && len(readers) == 1 && !readers[0].Aliased {
		return s, nil
	}
	db, err := open()
	if err != nil {
		return Analysis{}, err
	}
	conn, err := db.Connect()
	if err != nil {
		return Analysis{}, err
	}
	defer conn.Close()
	s, err := (&analyzer{ctx: ctx, conn: conn}).analyze(sql, len(readers))
	if fault, ok := errors.AsType[*parser.Error](err); ok {
		fault.Offset = original(fault.Offset)
	}
	return s, err
}

func placeholders(readers int) []string {
	calls := make([]string, readers)
	for i := range calls {
		calls[i] = fmt.Sprintf("%s(%d)", placeholder, i)
	}
	return calls
}

func refuseInternalCalls(query string) error {
	if !strings.Contains(strings.ToLower(query), engine.FunctionPrefix) {
		return nil
	}
	tokens := parser.Code(query)
	for i := 1; i < len(tokens); i++ {
		name := tokens[i-1]
		if tokens[i].Is("(") && name.IsName() && parser.FoldASCII(name.Value()) == placeholder {
			return &parser.Error{Offset: name.Start, Message: "a recipe cannot call " + placeholder}
		}
	}
	return nil
}

// An analyzer parses and inspects queries on one connection.
type analyzer struct {
	ctx       context.Context
	conn      *engine.Conn
	functions map[string]*function // fetched on first use
	// onlyAggregates means that functions lists only those, and every other name is known to be a scalar function.
	onlyAggregates bool
}

func (a *analyzer) analyze(sql string, readers int) (Analysis, error) {
	statement, err := a.parse(sql)
	pivots := errors.Is(err, errNotSerializable)
	if pivots {
		statement, _, err = a.parsePivots(sql)
	}
	if err != nil {
		return Analysis{}, err
	}
	query := statement.get("node")
	found := inspector{analyzer: a}
	if err := found.visit(query, nil); err != nil {
		if fault, ok := errors.AsType[*parser.Error](err); ok && pivots {
			fault.Offset = -1 // it points into the stand-in
		}
		return Analysis{}, err
	}
	s := Analysis{Volatile: found.volatile, Tables: found.tables, OrderMatters: found.orderMatters, Aggregates: found.aggregates, UsesMacros: found.usesMacros}
	s.Sorts = query.modifier("ORDER") != nil
	s.UsesUnnamed = pivots || usesUnnamed(query)
	if pivots {
		s.Why = whyPivots
		return s, nil
	}
	s.Lineage = slices.DeleteFunc(new(lineageFinder).query(query), func(r lineage) bool { return r.Reader < 0 })
	switch {
	case readers == 0:
		s.Why = "it reads no files"
	case readers > 1:
		s.Why = "it has more than one reader"
	case found.samples:
		s.Why = "it takes a sample"
	default:
		s.Selection, s.Summarises = plainSelection(query), a.summarises(query)
		err = a.trace(statement, &s)
	}
	s.RowWise = s.Why == ""
	return s, err
}

// Star reports whether a * carries that reader's columns to the result.
func (s Analysis) Star(reader int) bool {
	return slices.ContainsFunc(s.Lineage, func(r lineage) bool { return r.Reader == reader && r.isStar() && r.Patterns == nil })
}

// PassedAs returns the result columns that are, unchanged, the named column of
// that reader. The reader must have such a column. It is exact only after Resolve.
func (s Analysis) PassedAs(reader int, name string) []string {
	var names []string
	for _, r := range s.Lineage {
		switch {
		case r.Reader != reader:
		case r.isStar() && r.carries(name):
			names = append(names, name)
		case !r.isStar() && same(r.From, name):
			names = append(names, r.To)
		}
	}
	slices.Sort(names)
	return slices.CompactFunc(names, same)
}

// Resolve completes the lineage, now that the columns of each reader and each of
// Tables are known. Of two columns of one name in a subquery only the first keeps
// that name, so the other is not passed on. It reports whether any was dropped.
func (s Analysis) Resolve(readers, tables [][]column.Field) (_ Analysis, cut bool) {
	has := func(shadow lineage, name string) bool {
		columns, at := readers, shadow.Reader
		if at < 0 {
			columns, at = tables, landed(at)
		}
		return slices.ContainsFunc(columns[at], func(f column.Field) bool { return same(f.Name, name) })
	}
	var kept lineages
	for _, r := range s.Lineage {
		isCut := func(name string) bool {
			return slices.ContainsFunc(r.ShadowedBy, func(shadow lineage) bool {
				return has(shadow, cmp.Or(shadow.From, name)) && (!shadow.isStar() || shadow.carries(name))
			})
		}
		if !r.isStar() && isCut(r.From) {
			cut = true
			continue
		}
		for _, f := range readers[r.Reader] {
			if r.isStar() && len(r.ShadowedBy) > 0 && r.carries(f.Name) && isCut(f.Name) {
				r.Except, cut = append(slices.Clip(r.Except), f.Name), true
			}
		}
		kept = append(kept, r)
	}
	s.Lineage = kept
	return s, cut
}

// WithProvenance returns a row-wise query over another table in place of its reader.
// That has the reader's columns, and a last one that the result also gets. The
// function from is told that column's name, which none of the other tables has.
// The query no longer sorts, and a join may give its rows in any order.
func (s Analysis) WithProvenance(from func(provenance string) string, reader []column.Field, tables ...[]column.Field) string {
	taken := strings.ReplaceAll(s.Trace[0]+s.Trace[1], s.Mark, "")
	provenance := HiddenName(taken, append(tables, reader)...)
	rename := strings.NewReplacer(s.Mark, provenance)
	table := from(provenance)
	if s.RowName != "" {
		// Unless a column has that name, RowName means the whole row, provenance and all.
		// A column added under the name takes precedence, and leaves the provenance out.
		added := column.QuoteName(s.RowName)
		if slices.ContainsFunc(reader, func(f column.Field) bool { return same(f.Name, s.RowName) }) {
			added = column.QuoteName(rowMark(provenance))
		}
		table = fmt.Sprintf("(SELECT *, struct_pack(*COLUMNS(* EXCLUDE (%s))) AS %s FROM %s)", column.QuoteName(provenance), added, table)
		rename = strings.NewReplacer(column.QuoteName(rowMark(s.Mark)), added, s.Mark, provenance)
	}
	return rename.Replace(s.Trace[0]) + table + rename.Replace(s.Trace[1])
}

// rowMark stands, in a stored trace, for the column that WithProvenance adds for RowName.
func rowMark(mark string) string { return mark + " row" }

// same reports whether DuckDB takes two names for one.
func same(a, b string) bool {
	return len(a) == len(b) && strings.EqualFold(a, b) && parser.FoldASCII(a) == parser.FoldASCII(b)
}

func includes(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return same(other, name) })
}
