package session

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"landfall/lake"
	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
	"landfall/record"
)

// views shows one commit of the workspace to one statement.
type views struct {
	session  *Session
	conn     *engine.Conn
	lease    *lake.Lease // keeps that commit's files until the statement ends
	names    names       // in the statement
	schemas  []string    // made for the statement
	inMain   []string    // views made in the one schema that cannot be dropped
	releases []func()

	known []parser.TableName // every table and relation
	// Why a table, by its lower-case name, has no view. That is an error only
	// if the statement does read it: the name may be a column's.
	failures map[string]error
}

// mount makes a view of each table that a statement with these names may read.
// Making only those keeps the cost of a query apart from the number of tables.
func (s *Session) mount(ctx context.Context, names names) (*views, error) {
	lease, err := s.lake.Lease(ctx)
	if err != nil {
		return nil, err
	}
	v := &views{session: s, conn: s.conn, lease: lease, names: names, failures: map[string]error{}}
	err = s.lake.Record().View(ctx, func(tx *record.Tx) error {
		if err := v.mountSchemas(ctx, tx); err != nil {
			return err
		}
		v.mountRelations(ctx, tx)
		return v.mountTables(ctx, tx)
	})
	if err != nil {
		v.close()
		return nil, withoutPlace(err)
	}
	return v, nil
}

func (v *views) wantsSchema(name string) bool {
	return v.names[everyName] || v.names.has(name) || strings.EqualFold(name, v.session.dataset)
}

func (v *views) mountSchemas(ctx context.Context, tx *record.Tx) error {
	datasets, err := datasetNames(tx)
	if err != nil {
		return err
	}
	for _, name := range append(datasets, recordSchema, v.session.dataset) {
		if name == mainDataset || !v.wantsSchema(name) || slices.Contains(v.schemas, name) {
			continue
		}
		if err := v.conn.Exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+schemaSQL(name)); err != nil {
			return err
		}
		v.schemas = append(v.schemas, name)
	}
	if v.session.dataset == mainDataset {
		return nil
	}
	return v.conn.Exec(ctx, "USE "+schemaSQL(v.session.dataset))
}

func schemaSQL(name string) string { return "memory." + column.QuoteName(name) }

func (v *views) mountRelations(ctx context.Context, tx *record.Tx) {
	for _, name := range lake.Relations {
		relation := parser.TableName{Dataset: recordSchema, Name: name}
		v.known = append(v.known, relation)
		if v.names[everyName] || v.names.has(recordSchema) && (v.names.has(name) || v.names[everyTable]) {
			query, release, err := v.lease.Relation(ctx, v.session.db, tx, name)
			v.create(ctx, relation, query, release, err)
		}
	}
}

func (v *views) mountTables(ctx context.Context, tx *record.Tx) error {
	tables, err := tx.Tables()
	if err != nil {
		return err
	}
	db := v.session.db
	for _, t := range tables {
		name := parser.TableName{Dataset: t.Dataset, Name: t.Name}
		v.known = append(v.known, name)
		read := v.names.has(t.Name)
		if !v.wantsSchema(t.Dataset) || !read && !v.names[everyTable] && !v.names[everyName] {
			continue
		}
		stored, err := v.session.lake.Load(tx, t.LakeID)
		if err != nil {
			return err
		}
		if read {
			query, release, err := v.lease.Select(ctx, db, stored, lake.Selection{})
			v.create(ctx, name, query, release, err)
		} else { // only listed, so its files need not be opened or fetched
			query, release := db.TableSQL(engine.Table{Columns: stored.Columns}, engine.Extras{})
			v.create(ctx, name, query, release, nil)
		}
	}
	return ctx.Err()
}

// create makes a view of a query, unless getting the query failed with err.
func (v *views) create(ctx context.Context, name parser.TableName, query string, release func(), err error) {
	view := schemaSQL(name.Dataset) + "." + column.QuoteName(name.Name)
	if err == nil {
		v.releases = append(v.releases, release)
		if name.Dataset == mainDataset {
			v.inMain = append(v.inMain, view)
		}
		// The statement binds the view, so binding it here would read each footer twice.
		err = v.conn.Exec(ctx, "CREATE OR REPLACE VIEW "+view+" WITH (defer_binding) AS "+query)
	}
	if err != nil {
		v.failures[strings.ToLower(name.Name)] = withoutPlace(err)
	}
}

// close drops the views, even after an interrupt, so that no later statement
// can see this commit or a table that has since been dropped.
func (v *views) close() {
	var statements []string
	if v.session.dataset != mainDataset {
		statements = append(statements, "USE "+schemaSQL(mainDataset))
	}
	for _, view := range v.inMain {
		statements = append(statements, "DROP VIEW IF EXISTS "+view)
	}
	for _, schema := range v.schemas {
		statements = append(statements, "DROP SCHEMA IF EXISTS "+schemaSQL(schema)+" CASCADE")
	}
	if len(statements) > 0 {
		// This fails only once the engine is broken, which the next statement reports.
		_ = v.conn.Exec(context.Background(), strings.Join(statements, ";"))
	}
	for _, release := range v.releases {
		release()
	}
	v.lease.Close()
}

var noSuchTable = regexp.MustCompile(`(?s)^Catalog Error: Table with name (.+?) does not exist`)

// explain rewords the engine's error for a missing table, since the engine
// knows only the few that have views, and its advice to install an extension.
func (v *views) explain(err error) error {
	var failure *engine.Error
	if !errors.As(err, &failure) {
		return err
	}
	if name, _, found := strings.Cut(failure.Message, " is not in the catalog, but it exists in the "); found {
		return refusal(failure.Offset, extensionHint, "%s is not available", strings.TrimPrefix(name, "Catalog Error: "))
	}
	match := noSuchTable.FindStringSubmatch(failure.Message)
	if match == nil {
		return placed(err)
	}
	name := strings.Trim(match[1], `"`)
	if cause := v.failures[strings.ToLower(name)]; cause != nil {
		return cause
	}
	return refusal(failure.Offset, cmp.Or(v.suggest(name), "SHOW TABLES lists the tables, and DECLARE RECIPE makes one"), "the table %s does not exist", name)
}

func (v *views) suggest(name string) string {
	var spellings []string
	written := map[string]string{}
	for _, table := range v.known {
		for _, spelling := range []string{table.Name, table.Dataset + "." + table.Name} {
			if written[spelling] == "" || table.Dataset == v.session.dataset {
				spellings, written[spelling] = append(spellings, spelling), v.session.short(table)
			}
		}
	}
	if nearest := parser.Nearest(name, spellings); nearest != "" {
		return "did you mean " + written[nearest] + "?"
	}
	return ""
}
