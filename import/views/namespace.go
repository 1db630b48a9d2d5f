package views

import (
	"context"

	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
	"landfall/record"
)

// Namespace is the schemas and views by which one connection knows the workspace.
// They stay after a statement, since the next often wants the same, and making
// one costs about as much as a small query.
type Namespace struct {
	db   *engine.DB
	conn *engine.Conn
	have objects
}

// NewNamespace returns the namespace of a connection to an engine that has no views yet.
func NewNamespace(db *engine.DB, conn *engine.Conn) *Namespace {
	return &Namespace{db, conn, newObjects(record.MainDataset)}
}

// objects is what an engine has, or should have.
type objects struct {
	inUse   string
	schemas map[string]bool             // false for one that may or may not exist
	queries map[parser.TableName]string // "" for one that may or may not exist
}

func newObjects(inUse string) objects {
	return objects{inUse, map[string]bool{record.MainDataset: true, inUse: true}, map[parser.TableName]string{}}
}

// InUse returns the dataset in which the connection looks for a bare name, or "" if that is unknown.
func (n *Namespace) InUse() string { return n.have.inUse }

// Doubt makes the next Enter create all views anew. Call it after a statement that may have dropped one.
func (n *Namespace) Doubt() {
	for name := range n.have.queries {
		n.have.queries[name] = ""
	}
}

// become creates and drops schemas and views until the engine has just what is wanted.
// Each is marked as doubtful while it changes, so an interrupt cannot make o wrong.
func (o *objects) become(ctx context.Context, conn *engine.Conn, wanted objects) error {
	if err := o.dropUnwanted(ctx, conn, wanted); err != nil {
		return err
	}
	for name := range wanted.schemas {
		if !o.schemas[name] {
			err := conn.Exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+schemaSQL(name))
			if o.schemas[name] = err == nil; err != nil {
				return err
			}
		}
	}
	if o.inUse != wanted.inUse {
		o.inUse = ""
		if err := conn.Exec(ctx, "USE "+schemaSQL(wanted.inUse)); err != nil {
			return err
		}
		o.inUse = wanted.inUse
	}
	for name, query := range wanted.queries {
		if o.queries[name] == query {
			continue
		}
		o.queries[name] = ""
		// The statement binds the view, so binding it here would read each footer twice.
		if err := conn.Exec(ctx, "CREATE VIEW "+SQLName(name)+" WITH (defer_binding) AS "+query); err != nil {
			return err
		}
		o.queries[name] = query
	}
	return nil
}

func (o *objects) dropUnwanted(ctx context.Context, conn *engine.Conn, wanted objects) error {
	for name, query := range o.queries {
		if query != "" && query == wanted.queries[name] {
			continue
		}
		o.queries[name] = ""
		if err := conn.Exec(ctx, "DROP VIEW IF EXISTS "+SQLName(name)); err != nil {
			return err
		}
		delete(o.queries, name)
	}
	for name := range o.schemas {
		if wanted.schemas[name] {
			continue
		}
		o.schemas[name] = false
		if err := conn.Exec(ctx, "DROP SCHEMA IF EXISTS "+schemaSQL(name)); err != nil {
			return err
		}
		delete(o.schemas, name)
	}
	return nil
}

func schemaSQL(name string) string { return "memory." + column.QuoteName(name) }

// SQLName returns the full name of the view of a table.
func SQLName(name parser.TableName) string {
	return schemaSQL(name.Dataset) + "." + column.QuoteName(name.Name)
}
