package session

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"landfall/import/views"
	"landfall/lake/engine"
)

// DuckDB streams only a prepared statement, and plans that twice, which doubles
// the cost of a tiny one. So a statement runs in one step wherever its whole
// result is sure to be small: it gives no rows, or it ends within quickLimit.
// The words in this file choose only how a statement runs, never whether it may.
const (
	quickQuery = 5 * time.Millisecond  // after a query this quick, the next is tried in one step
	quickLimit = 15 * time.Millisecond // a try that takes longer is stopped, and the query is streamed
)

var (
	// changeWords start the statements that give no rows, unless they say RETURNING.
	changeWords = strings.Fields("insert update delete merge truncate create drop alter set reset copy")
	// unrepeatable names what a query that was stopped and run again would do twice.
	unrepeatable = strings.Fields("nextval setseed random insert update delete merge copy read_text read_blob")
	// tableWords lists the words without which a SELECT or an INSERT reads no table.
	tableWords = strings.Fields("from table describe desc show summarize pivot pivot_wider unpivot pivot_longer using")
)

// fetcher returns the consumer that makes a statement's rows those of the session's result.
// names holds the statement's names, and those of the definitions that it uses.
func (s *Session) fetcher(code words, names *views.Names) consumer {
	var limit time.Duration
	switch first := code.at(0); {
	case first.Is(changeWords...) && !names.Spells("returning"):
	case first.Is("select", "from", "with", "values") && s.lastWasQuick && !slices.ContainsFunc(unrepeatable, names.Has):
		limit = quickLimit
	default:
		return s.fetch
	}
	return func(ctx context.Context, conn *engine.Conn, sql string) error {
		if strings.Contains(sql, ";") { // only preparing it makes sure that it is one statement
			return s.fetch(ctx, conn, sql)
		}
		err := s.fetchWith(ctx, conn, func() (*engine.TextRows, error) { return conn.QueryWhole(ctx, sql, limit) })
		if errors.Is(err, engine.ErrTooSlow) {
			return s.fetch(ctx, conn, sql)
		}
		return err
	}
}

// readsNoTable reports whether a statement can run without a look at the workspace.
func (s *Session) readsNoTable(code words, names *views.Names) bool {
	return code.at(0).Is("select", "values", "insert", "set") && s.namespace.InUse() == s.dataset &&
		names.NamesItsTables() && !slices.ContainsFunc(tableWords, names.Spells)
}
