package session

import (
	"context"
	"slices"
	"strings"

	"landfall/import/views"
	"landfall/lake/column"
	"landfall/parser"
)

// object identifies a TEMP view, a TEMP macro or a prepared statement.
type object struct{ kind, name string }

var objectKinds = []string{"view", "macro", "prepare"}

// A definition is SQL that the engine keeps, and binds when a later statement names it.
type definition struct {
	object
	names *views.Names // that it may refer to
	again string       // a statement that defines it again; "" unless it reads or writes files, or reads versions
}

type definitions map[object]*definition

// reach adds to found the names that it leads to through definitions, and
// returns those definitions, each after the ones that it uses.
func (defs definitions) reach(found *views.Names) []*definition {
	var order []*definition
	seen := map[*definition]bool{}
	var visit func(*views.Names)
	visit = func(from *views.Names) {
		for _, d := range defs {
			if !seen[d] && from.Has(d.name) {
				seen[d] = true
				visit(d.names)
				order = append(order, d)
			}
		}
	}
	visit(found)
	for _, d := range order {
		found.Include(d.names)
	}
	return order
}

// note records the definition that a statement has just made or dropped, if any.
func (defs definitions) note(sql string, code words, dataset string) {
	if code.at(0).Is("drop", "deallocate") {
		delete(defs, drops(code))
		return
	}
	defined, rest := defines(code)
	if defined.kind == "" || rest.at(0).Is("if") && defs[defined] != nil {
		return
	}
	d := &definition{object: defined, names: views.NamesIn(code)}
	d.names.Add(dataset)
	readers, _ := parser.FindReaders(sql) // It has run, so these parse.
	versions, _ := parser.FindVersions(sql)
	if len(readers)+len(versions)+len(parser.FindCopies(sql)) > 0 {
		d.again = sql
		if defined.kind != "prepare" {
			kind := sql[afterCreate(code).at(0).Start:rest.at(0).Start]
			d.again = "CREATE OR REPLACE TEMP " + kind + " " + sql[rest.skip("if", "not", "exists").at(0).Start:]
		}
	}
	defs[defined] = d
}

// defines returns the object that a statement defines, if any, and the words after its kind.
func defines(code words) (object, words) {
	if code.at(0).Is("create") {
		code = afterCreate(code).skip("recursive")
	} else if !code.at(0).Is("prepare") {
		return object{}, nil
	}
	return objectAt(code), code.from(1)
}

// afterCreate returns the words of a CREATE statement from the kind of its object on.
func afterCreate(code words) words {
	return code.skip("create", "or", "replace", "local", "temp", "temporary")
}

// drops returns the object that a DROP or a DEALLOCATE removes, if any.
func drops(code words) object {
	if code.at(0).Is("deallocate") {
		return object{"prepare", strings.ToLower(code.skip("deallocate", "prepare").at(0).Value())}
	}
	return objectAt(code.from(1))
}

// objectAt reads a kind and a name, as in VIEW IF NOT EXISTS v.
func objectAt(code words) object {
	kind := strings.ToLower(code.at(0).Text)
	if kind == "function" {
		kind = "macro"
	}
	if !slices.Contains(objectKinds, kind) {
		return object{}
	}
	return object{kind, strings.ToLower(code.from(1).skip("table", "if", "not", "exists").name().Name)}
}

// isTempTable reports whether a name, as written, is that of a TEMP table.
func (s *Session) isTempTable(ctx context.Context, table parser.TableName) (bool, error) {
	if s.db == nil || table.Dataset != "" && !strings.EqualFold(table.Dataset, "temp") {
		return false, nil
	}
	rows, err := s.conn.Strings(ctx,
		"SELECT 1 FROM system.main.duckdb_tables() WHERE temporary AND lower(table_name) = lower("+column.QuoteText(table.Name)+")")
	return len(rows) > 0, err
}
