package session

import (
	"slices"
	"strings"

	"landfall/import/analyze"
	"landfall/parser"
)

// DuckDB refuses most of what a plain statement must not do: the engine holds only
// views of the tables, and its settings are locked. It has no read-only directories,
// though, so this file refuses the statements that would write files or load code,
// and those that would make objects that seem to last.
//
// DuckDB tells a statement's type only after binding it, when EXPORT DATABASE has
// already made its directory, and that type hides what an EXPLAIN, a PREPARE or a
// WITH holds. So the guard asks DuckDB's parser which keywords a statement uses.

const (
	extensionHint = "Landfall loads no extensions; it has its own readers for files, object stores and databases"
	databaseHint  = "read a database with DECLARE SOURCE name SET (type: relational_db, location: '…')"
	datasetHint   = "write DECLARE DATASET or DROP DATASET"
	alterHint     = "ALTER changes only tables; declare or create anything else again"
	nestedHint    = "it cannot stand inside another statement; EXPLAIN takes a query, or IMPORT"
)

// A forbidden statement is one that uses all of these keywords or functions.
type forbidden struct {
	keywords []string
	hint     string
}

func forbid(keywords, hint string) forbidden { return forbidden{strings.Fields(keywords), hint} }

var forbiddenStatements = []forbidden{
	forbid("install", extensionHint),
	forbid("load", extensionHint),
	forbid("update extensions", extensionHint),
	forbid("attach", databaseHint),
	forbid("connect", databaseHint),
	forbid("pragma import_database", databaseHint),
	forbid("pragma copy_database", databaseHint),
	forbid("detach", "DROP SOURCE forgets a database"),
	forbid("export", "write EXPORT DATASET name TO 'file.duckdb', or COPY table TO 'file'"),
	forbid("checkpoint", "every commit is on disk already; VACUUM compacts the tables"),
	forbid("comment", "describe a dataset with DECLARE DATASET name SET (purpose: '…')"),
	forbid("create secret", "object stores use their usual environment variables, and a database source uses via"),
	forbid("create schema", datasetHint),
	forbid("drop schema", datasetHint),
	forbid("alter schema", datasetHint),
	forbid("alter database", datasetHint),
	forbid("alter view", alterHint),
	forbid("alter sequence", alterHint),
	forbid("begin", nestedHint),
	forbid("transaction", nestedHint),
	forbid("vacuum", nestedHint),
	forbid("json_execute_serialized_sql", "write the query itself"),
	forbid("json_serialize_plan", "EXPLAIN (FORMAT json) gives a query's plan"), // It binds any statement, also an EXPORT.
}

// watched holds the words without which the guard refuses nothing.
var watched = func() map[string]bool {
	words := map[string]bool{"create": true, "copy": true}
	for _, f := range forbiddenStatements {
		words[f.keywords[0]] = true
	}
	return words
}()

// guard returns an error if sql may not run. The paths of copies are checked elsewhere.
func (s *Session) guard(sql string, copies []parser.Copy) error {
	if !hasWatchedWord(sql) {
		return nil
	}
	// A reader's options are in Landfall's grammar, which DuckDB may not accept.
	readers, err := parser.FindReaders(sql)
	if err != nil {
		return err
	}
	sql, original := analyze.Rewrite(sql, readers, slices.Repeat([]string{"reader()"}, len(readers)))
	k := newKeywords(s.conn, sql)
	k.places["copy"] = slices.DeleteFunc(k.places["copy"], func(at int) bool {
		return slices.ContainsFunc(copies, func(c parser.Copy) bool { return c.Start == original(at) })
	})
	if err = refuseKeywords(k); k.err != nil {
		err = placed(k.err)
	}
	return moved(err, original)
}

func hasWatchedWord(sql string) bool {
	for word := range wordsIn(parser.FoldASCII(sql)) {
		if watched[word] {
			return true
		}
	}
	return false
}

func refuseKeywords(k *keywords) error {
	suspects := []string{"copy", "create"}
	for _, f := range forbiddenStatements {
		if k.spells(f.keywords...) {
			suspects = append(suspects, f.keywords[0])
		}
	}
	k.forgetNames(suspects)
	for _, f := range forbiddenStatements {
		if k.uses(f.keywords...) {
			return refusal(k.places[f.keywords[0]][0], f.hint, "%s is not available", strings.ToUpper(strings.Join(f.keywords, " ")))
		}
	}
	if k.uses("copy") {
		return refusal(k.places["copy"][0], copyUsage, "this form of COPY is not available")
	}
	// DuckDB lets an index be only on a table, and all of its tables are TEMP.
	if k.uses("create") && !k.uses("temp") && !k.uses("temporary") && !k.uses("index") {
		return refusal(k.places["create"][0], "tables come from recipes: write DECLARE RECIPE name AS $$ query $$, or CREATE TEMP for what need not last",
			"CREATE makes only TEMP objects")
	}
	return nil
}
