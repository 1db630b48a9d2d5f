package session

import (
	"context"

	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
)

// views is the schemas and views by which the engine knows the workspace. They
// stay after a statement, since the next often wants the same, and making one
// costs about as much as a small query.
type views struct {
	inUse   string
	schemas map[string]bool             // false for one that may or may not exist
	queries map[parser.TableName]string // "" for one that may or may not exist
}

func newViews(inUse string) views {
	return views{inUse, map[string]bool{mainDataset: true, inUse: true}, map[parser.TableName]string{}}
}

// doubt allows for a statement that may have dropped some of the views.
func (v *views) doubt() {
	for name := range v.queries {
		v.queries[name] = ""
	}
}

// become changes the engine, of which v tells, to have just what is wanted.
// Wherever it is interrupted, v stays true.
func (v *views) become(ctx context.Context, conn *engine.Conn, wanted views) error {
	if err := v.dropUnwanted(ctx, conn, wanted); err != nil {
		return err
	}
	for name := range wanted.schemas {
		if !v.schemas[name] {
			err := conn.Exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+schemaSQL(name))
			if v.schemas[name] = err == nil; err != nil {
				return err
			}
		}
	}
	if v.inUse != wanted.inUse {
		v.inUse = ""
		if err := conn.Exec(ctx, "USE "+schemaSQL(wanted.inUse)); err != nil {
			return err
		}
		v.inUse = wanted.inUse
	}
	for name, query := range wanted.queries {
		if v.queries[name] == query {
			continue
		}
		v.queries[name] = ""
		// The statement binds the view, so binding it here would read each footer twice.
		if err := conn.Exec(ctx, "CREATE VIEW "+viewSQL(name)+" WITH (defer_binding) AS "+query); err != nil {
			return err
		}
		v.queries[name] = query
	}
	return nil
}

func (v *views) dropUnwanted(ctx context.Context, conn *engine.Conn, wanted views) error {
	for name, query := range v.queries {
		if query != "" && query == wanted.queries[name] {
			continue
		}
		v.queries[name] = ""
		if err := conn.Exec(ctx, "DROP VIEW IF EXISTS "+viewSQL(name)); err != nil {
			return err
		}
		delete(v.queries, name)
	}
	for name := range v.schemas {
		if wanted.schemas[name] {
			continue
		}
		v.schemas[name] = false
		if err := conn.Exec(ctx, "DROP SCHEMA IF EXISTS "+schemaSQL(name)); err != nil {
			return err
		}
		delete(v.schemas, name)
	}
	return nil
}

func schemaSQL(name string) string { return "memory." + column.QuoteName(name) }

func viewSQL(name parser.TableName) string {
	return schemaSQL(name.Dataset) + "." + column.QuoteName(name.Name)
}
