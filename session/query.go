package session

import (
	"context"
	"errors"
	"slices"
	"strings"

	"landfall/import/bind"
	"landfall/import/views"
	"landfall/lake/engine"
	"landfall/parser"
)

const dryRunWritesNothing = "a dry run writes no file, so this statement was skipped"

// A consumer runs SQL that is ready for the engine, and takes its result.
type consumer func(ctx context.Context, conn *engine.Conn, sql string) error

func (s *Session) startEngine() error {
	if s.db != nil {
		return nil
	}
	db, err := engine.Open(s.importer.Budget().Config())
	if err != nil {
		return err
	}
	conn, err := db.Connect()
	if err == nil {
		err = conn.Lock(context.Background())
	}
	if err != nil {
		return errors.Join(err, db.Close())
	}
	s.db, s.conn, s.namespace = db, conn, views.NewNamespace(db, conn)
	return nil
}

// query runs a statement in DuckDB's SQL. If use is nil, its rows become those of
// the session's result. What it opens stays open until that result is closed.
func (s *Session) query(ctx context.Context, sql string, use consumer) error {
	if err := s.startEngine(); err != nil {
		return err
	}
	code := words(parser.Code(sql))
	if err := s.checkWords(ctx, code); err != nil {
		return err
	}
	// Leading comments become blanks, so that DuckDB and the guard agree on which word comes first.
	if start := code.at(0).Start; start > 0 {
		sql = strings.Repeat(" ", start) + sql[start:]
	}
	names := views.NamesIn(code)
	// TEMP views and the like that read files or versions are made again, to see those as they are now.
	var statements []string
	replaced, _ := defines(code)
	for _, d := range s.temps.reach(names) {
		if d.again != "" && d.object != replaced && !code.at(0).Is("drop", "deallocate") {
			statements = append(statements, d.again)
		}
	}
	statements = append(statements, sql)
	if s.options.DryRun && !code.at(0).Is("prepare") && slices.ContainsFunc(statements, writesFile) {
		s.notice(dryRunWritesNothing)
		return nil
	}
	versions := make([][]parser.Replacement, len(statements))
	if !s.readsNoTable(code, names) {
		var err error
		if versions, err = s.openTables(ctx, names, statements); err != nil {
			return err
		}
	}
	if use == nil {
		use = s.fetcher(code, names)
	}
	if names.Has("drop") || names.Has("alter") {
		s.namespace.Doubt()
	}
	for i, again := range statements[:len(statements)-1] {
		if err := s.run(ctx, again, versions[i], exec); err != nil {
			return withoutPlace(err)
		}
	}
	if err := s.run(ctx, sql, versions[len(statements)-1], use); err != nil {
		return s.advise(ctx, code, err)
	}
	s.temps.note(sql, code, s.dataset)
	return nil
}

func writesFile(sql string) bool {
	return slices.ContainsFunc(parser.FindCopies(sql), func(c parser.Copy) bool { return !c.From })
}

// run checks sql and the files that it writes, opens those that it reads, and gives it to use.
func (s *Session) run(ctx context.Context, sql string, versions []parser.Replacement, use consumer) error {
	sql, unversioned := parser.Replace(sql, versions)
	copies := parser.FindCopies(sql)
	if err := s.guard(sql, copies); err != nil {
		return moved(err, unversioned)
	}
	edits, use, err := s.rewriteCopies(ctx, sql, copies, use)
	if err != nil {
		return moved(err, unversioned)
	}
	sql, uncopied := parser.Replace(sql, edits)
	unedited := func(offset int) int { return unversioned(uncopied(offset)) }
	budget := s.importer.Budget()
	bound, err := bind.Plain(ctx, s.db, sql, s.lake.Workspace(), bind.Options{
		TempDir: budget.TempDir, Threads: budget.Threads, Notice: s.notice,
		Progress: func(bytes int64) { s.importer.Progress.Bytes.Add(bytes) },
	})
	if err != nil {
		return moved(err, unedited)
	}
	s.result.onClose(bound.Close)
	s.result.explain = func(err error) error {
		return moved(moved(s.reword(ctx, bound.Explain(ctx, err)), bound.Original), unedited)
	}
	return s.result.explain(bound.Run(ctx, func(sql string) error { return use(ctx, s.conn, sql) }))
}

// exec is the consumer that discards the result.
func exec(ctx context.Context, conn *engine.Conn, sql string) error { return conn.Exec(ctx, sql) }

// probe runs recipe SQL on the importer's engine, since a recipe sees no
// setting, variable or TEMP object.
func (s *Session) probe(ctx context.Context, probe *parser.Probe, use consumer) error {
	inStatement := func(offset int) int { return probe.QueryOffset + offset }
	bound, err := s.importer.Probe(ctx, s.dataset, probe)
	if err != nil {
		return moved(err, inStatement)
	}
	s.result.onClose(bound.Close)
	s.result.explain = func(err error) error { return moved(moved(placed(err), bound.Original), inStatement) }
	return s.result.explain(bound.Run(ctx, func(sql string) error { return retrying(use)(ctx, bound.Conn, sql) }))
}
