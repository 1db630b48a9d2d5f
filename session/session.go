// Package session runs statements against one workspace, and returns their results.
//
// Landfall's own statements go to the importer. Any other runs on the query
// engine, where each landed table that it may read is a view. Package shell
// prints the results, and adds scripts and dot commands.
package session

import (
	"context"
	"errors"
	"fmt"
	"os"

	importer "landfall/import"
	"landfall/import/views"
	"landfall/lake"
	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/lake/parallel"
	"landfall/lake/publish"
	"landfall/parser"
	"landfall/record"
)

const (
	mainDataset  = record.MainDataset
	recordSchema = views.RecordSchema
)

// Options says where a Session keeps its data, and what it may use.
type Options struct {
	lake.Options
	Memory  int64 // bytes; 0 for the default
	Threads int   // 0 for one per core

	SingleTransaction bool // nothing is committed before End

	// OnNotice, if it is set, gets each notice as it arises, from any goroutine but one at a time.
	OnNotice func(string)
	// MeasureQueries makes Progress tell how far a query has come, at a small cost for each.
	MeasureQueries bool
	// KeepBytes bounds the last result that is kept for the table _ and for Last; 0 for 4 MB.
	KeepBytes int
}

// Session holds what lasts from one statement to the next. It runs one at a time.
type Session struct {
	options  Options
	lake     *lake.Lake
	importer *importer.Importer
	scratch  string // a workspace that is removed with the session, or ""
	dataset  string // in use
	used     string // the dataset that USE named, to which ALL is limited; "" before any USE
	dir      string // from which a source's relative location starts; "" for the current directory

	result   *Result // of the running or latest statement
	last     *Kept   // the latest result with rows that was read to its end, or nil
	running  runningQuery
	measured *engine.Conn // the connection that has been told to measure its progress

	db        *engine.DB // nil until a statement needs it
	conn      *engine.Conn
	namespace *views.Namespace
	temps     definitions

	idleScope    *openScope // that the query before has left open, or nil
	lastWasQuick bool       // the latest query gave its first rows within quickQuery
}

// Open starts a session. It creates no workspace, and does not start the query engine.
func Open(ctx context.Context, options Options) (*Session, error) {
	l, scratch, err := openLake(ctx, options.Options)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(scratch))
	}
	s := &Session{scratch: scratch, options: options, lake: l, dataset: mainDataset, temps: definitions{}}
	s.result = &Result{session: s}
	s.importer = importer.New(l, importer.Options{
		Memory: options.Memory, Threads: options.Threads, SingleTransaction: options.SingleTransaction, DryRun: options.DryRun, Notice: s.notice,
	})
	if options.DryRun {
		return s, nil
	}
	// A crash, or a move of the workspace, can leave published metadata behind the record.
	if err := publish.CatchUp(ctx, l); err != nil {
		s.notice(fmt.Sprintf("published tables may be out of date: %v", err))
	}
	return s, nil
}

// openLake opens the workspace. A dry run must not create one, so where there is none it gets a scratch directory.
func openLake(ctx context.Context, options lake.Options) (l *lake.Lake, scratch string, err error) {
	if l, err = lake.Open(ctx, options); err != nil || !options.DryRun || l.Record().Exists() {
		return l, "", err
	}
	if err = l.Close(); err == nil {
		scratch, err = os.MkdirTemp("", "landfall-dry-run-")
	}
	if err == nil {
		l, err = lake.Open(ctx, lake.Options{Workspace: scratch, StandsFor: l.Name()})
	}
	return l, scratch, err
}

// Close ends the session and removes its temporary files.
func (s *Session) Close() error {
	s.result.Close()
	s.closeScope()
	var err error
	if s.db != nil {
		err = s.db.Close()
	}
	return errors.Join(err, s.importer.Close(), s.lake.Close(), os.RemoveAll(s.scratch))
}

// Dataset returns the name of the dataset in use.
func (s *Session) Dataset() string { return s.dataset }

// Workspace returns the workspace's directory, which may not exist yet.
func (s *Session) Workspace() string { return s.lake.Name() }

// SetDirectory says where the relative location of a source starts from now on. "" is the current directory.
func (s *Session) SetDirectory(dir string) { s.dir = dir }

// Execute runs one statement, and closes the result of the one before. It always
// returns a result, since a statement that fails may have something to report,
// as VERIFY does. parser.CodeOf tells the kind of its error. ctx applies until
// the result is closed.
func (s *Session) Execute(ctx context.Context, text string) (*Result, error) {
	result := s.newResult(ctx)
	statement, err := parser.Parse(text)
	if err == nil {
		err = parallel.Catch(func() error { return s.execute(ctx, statement, text) })
	}
	if result.rows == nil {
		result.Close()
	}
	return result, failure(ctx, err)
}

// Describe returns the columns that a query or a PROBE gives.
func (s *Session) Describe(ctx context.Context, text string) (columns []column.Field, err error) {
	defer s.newResult(ctx).Close()
	statement, err := parser.Parse(text)
	if err != nil {
		return nil, err
	}
	describe := func(ctx context.Context, conn *engine.Conn, sql string) (err error) {
		columns, err = conn.Describe(ctx, sql)
		return err
	}
	if probe, ok := statement.(*parser.Probe); ok {
		err = s.probe(ctx, probe, describe)
	} else {
		err = s.query(ctx, text, describe)
	}
	return columns, failure(ctx, err)
}

// say adds a line to the summary of the running statement.
func (s *Session) say(format string, args ...any) {
	s.result.Summary = append(s.result.Summary, fmt.Sprintf(format, args...))
}

// notice gives a notice of the running statement. Any goroutine may call it.
func (s *Session) notice(text string) {
	s.result.noticesMu.Lock()
	defer s.result.noticesMu.Unlock()
	s.result.Notices = append(s.result.Notices, text)
	if s.options.OnNotice != nil {
		s.options.OnNotice(text)
	}
}
