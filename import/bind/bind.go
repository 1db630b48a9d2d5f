// Package bind opens the files that a plain query or a probe reads, and
// rewrites the query so that the engine reads them through Landfall's readers.
//
//	bound, err := bind.Plain(ctx, db, sql, workspace, bind.Options{})
//	defer bound.Close()
//	err = bound.Run(ctx, func(sql string) error { return conn.Exec(ctx, sql) })
//
// An import can start again when a value does not fit a guessed type, but rows
// that have been shown cannot be taken back. So types are inferred from every
// row before the query runs, with two exceptions. An aggregate runs on a guess,
// since it gives no row until it has read them all. A LIMIT over large files
// checks the guess on just the rows that it needs.
package bind

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"landfall/import/analyze"
	"landfall/import/scan"
	"landfall/import/source"
	"landfall/lake/cleanup"
	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
)

// Options is what the readers may use, and whom they tell. The zero value works.
type Options struct {
	Threads  int               // 0 for one per core
	TempDir  func() string     // for downloads and unpacked files; may be nil
	Notice   func(string)      // may be nil
	Progress func(bytes int64) // is called with each further amount read; may be nil
}

// Query is SQL whose readers are to be opened.
type Query struct {
	Options
	SQL      string
	Calls    []parser.ReaderCall // as parser.FindReaders gives them
	Files    source.Files        // where the globs are matched; the caller closes it
	Location string              // of Files, for messages; "" for the current directory
	Format   string              // the source's type, such as "csv", if that decides how FROM 'glob' is read

	// Analysis is the query's analysis. If it is nil, the query may use every column in any way.
	Analysis *analyze.Analysis
	// SourceOrder gives even an aggregate its rows in source order, as a recipe would get them.
	// Its types are then never a guess, since Binding shows them.
	SourceOrder bool

	firstRows int64 // if not 0, the query needs no more than so many rows of its one reader
	onDisk    bool  // A relative path of Files is one of the current directory, where the engine can read it too.
}

// Bound is a query whose readers are open, until it is closed.
type Bound struct {
	sql      string
	original func(offset int) int // nil if sql is the user's own text
	guessing *strictReader        // the reader, if any, whose types only the query's own run will check
	releases cleanup.Stack
	files    source.Files // closed after the readers; nil if they are the caller's
	query    Query
	readers  []*strictReader // beside query.Calls

	// native is the query with DuckDB's own scan for some readers, or "". See nativeScan.
	native         string
	nativeOriginal func(offset int) int
	bypassed       []*strictReader // the readers that it leaves out
}

// Plain binds any statement of the user's, whose readers see the current
// directory. Wildcards pass over the workspace.
func Plain(ctx context.Context, db *engine.DB, sql, workspace string, options Options) (*Bound, error) {
	calls, err := parser.FindReaders(sql)
	if err != nil || len(calls) == 0 {
		return &Bound{sql: sql}, err
	}
	q := Query{Options: options, SQL: sql, Calls: calls, Files: source.Anywhere(source.Options{Workspace: workspace, TempDir: options.TempDir}), onDisk: true}
	if q.Analysis, q.firstRows = analyzeLimit(ctx, db, sql, calls); q.Analysis == nil {
		q.Analysis = analyzeQuery(ctx, db, sql, calls)
	}
	bound, err := Readers(ctx, db, q)
	if err != nil {
		q.Files.Close()
		return nil, err
	}
	bound.files = q.Files
	return bound, nil
}

// analyzeQuery returns nil for what no recipe could be, such as a COPY or a query of the record.
func analyzeQuery(ctx context.Context, db *engine.DB, sql string, calls []parser.ReaderCall) *analyze.Analysis {
	analysis, err := analyze.Analyze(ctx, func() (*engine.DB, error) { return db, nil }, sql, calls)
	if err != nil {
		return nil
	}
	return &analysis
}

// Readers opens the readers of q on db.
func Readers(ctx context.Context, db *engine.DB, q Query) (*Bound, error) {
	b := &Bound{query: q}
	from, native := make([]string, len(q.Calls)), make([]string, len(q.Calls))
	for i := range q.Calls {
		reader, err := q.open(ctx, db, i)
		if err != nil {
			b.Close()
			return nil, err
		}
		if b.readers = append(b.readers, reader); reader.guessed {
			b.guessing = reader
		}
		var release func()
		from[i], release = db.Register(reader, engine.Scan{Ordered: reader.ordered})
		b.releases.Add(release)
		if native[i] = cmp.Or(q.nativeScan(ctx, db, reader), from[i]); native[i] != from[i] {
			b.bypassed = append(b.bypassed, reader)
		}
	}
	if len(b.bypassed) > 0 {
		b.native, b.nativeOriginal = analyze.Rewrite(q.SQL, q.Calls, native)
	}
	b.sql, b.original = analyze.Rewrite(q.SQL, q.Calls, from)
	return b, nil
}

// open opens one reader call, and infers its types as far as the query needs.
func (q *Query) open(ctx context.Context, db *engine.DB, reader int) (*strictReader, error) {
	request, err := q.request(ctx, reader)
	if err != nil {
		return nil, err
	}
	opened, err := q.openPruned(ctx, db, reader, request)
	if err != nil {
		return nil, err
	}
	r := &strictReader{scan: opened, ordered: true, parallel: true}
	if q.Analysis == nil {
		return r, r.inferTypes(ctx)
	}
	if !q.Analysis.UsesUnnamed {
		r.named = parser.Identifiers(q.SQL)
	}
	r.ordered = q.Analysis.RowWise || q.Analysis.OrderMatters && (q.SourceOrder || !q.Analysis.Summarises)
	switch {
	case q.Analysis.Summarises && !q.Analysis.UsesUnnamed && !q.SourceOrder:
		r.guessed = true
		return r, nil
	case q.firstRows > 0 && isLarge(opened.Files):
		return r, r.inferFromFirst(ctx, q.firstRows)
	}
	return r, r.inferTypes(ctx)
}

// request checks a reader call's options and lists its files.
func (q *Query) request(ctx context.Context, reader int) (request scan.Request, err error) {
	request = scan.Request{
		Source: q.Files, Star: q.Analysis != nil && q.Analysis.Star(reader), NoDigests: true,
		Threads: cmp.Or(q.Threads, runtime.GOMAXPROCS(0)), Notice: q.Notice, Progress: q.Progress,
	}
	call := q.Calls[reader]
	if request.Call, err = scan.ParseCall(call, q.Format); err != nil {
		return request, err
	}
	found, err := q.Files.Search(ctx, source.Search{Globs: request.Call.Globs, Latest: request.Call.Latest})
	missing := slices.IndexFunc(found.Unmatched, source.Glob.IsPath)
	switch request.Files = found.Files; {
	case err != nil:
	case len(found.Dangling) > 0:
		err = fmt.Errorf("%s is a symbolic link that points nowhere", found.Dangling[0])
	case len(found.Files) == 0:
		err = q.noMatch(call.Globs...).At(call.Start)
	case found.PassedOver != "":
		err = parser.Errorf(parser.NotFound, "the latest archive, %s, has no file that matches; name an older one to read that", found.PassedOver).At(call.Start)
	case missing >= 0 && !request.Call.Latest: // Under latest, the older archives are not looked into.
		err = q.noMatch(found.Unmatched[missing].Text).At(call.Start)
	}
	return request, err
}

func (q *Query) noMatch(globs ...string) *parser.Error {
	quoted := make([]string, len(globs))
	for i, glob := range globs {
		quoted[i] = column.QuoteText(source.Login{Location: glob}.Redact(glob))
	}
	place := ""
	if q.Location != "" {
		place = " under " + q.Location
	}
	return parser.Errorf(parser.NotFound, "no file matches %s%s", strings.Join(quoted, " or "), place)
}

// Run gives use the SQL for the engine. If that fails while a type is still a
// guess, which is before any row is given, it infers the types and tries again.
// If it fails with DuckDB's own scan, our reader has the last word.
func (b *Bound) Run(ctx context.Context, use func(sql string) error) error {
	if b.native != "" {
		if err := use(b.native); err == nil || ctx.Err() != nil {
			b.original = b.nativeOriginal
			return err
		}
		b.bypassed = nil
	}
	err := use(b.sql)
	if err == nil || b.guessing == nil || b.guessing.readAll.Load() || ctx.Err() != nil {
		return err
	}
	if err := b.guessing.inferTypes(ctx); err != nil {
		return err
	}
	return use(b.sql)
}

// Original turns an offset in the engine's SQL into one in the user's text. It leaves -1 as it is.
func (b *Bound) Original(offset int) int {
	if b.original == nil || offset < 0 {
		return offset
	}
	return b.original(offset)
}

// Close releases the readers.
func (b *Bound) Close() {
	b.releases.Run()
	if b.files != nil {
		b.files.Close()
		b.files = nil
	}
}

// Text returns the query as the user wrote it.
func (b *Bound) Text() string { return b.query.SQL }

// Binding shows the readers of a query with SourceOrder to an engine, for the query to be rewritten.
func (b *Bound) Binding(db *engine.DB) analyze.Binding {
	binding := analyze.Binding{Text: b.query.SQL, Calls: b.query.Calls}
	for _, r := range b.readers {
		from, release := db.Register(r, engine.Scan{Ordered: r.ordered})
		b.releases.Add(release)
		binding.Readers = append(binding.Readers, analyze.Reader{Columns: r.Columns(), From: func(bool, string) string { return from }})
	}
	return binding
}

// Replace makes Run give the rewritten query, in which no offset is the user's.
func (b *Bound) Replace(sql string) {
	b.sql, b.original, b.native = sql, func(int) int { return -1 }, ""
}
