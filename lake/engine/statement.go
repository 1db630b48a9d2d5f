package engine

import (
	"context"
	"strings"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"landfall/lake/column"
)

// Statement is a bound statement, which can run many times.
type Statement struct {
	conn   *Conn
	handle mapping.PreparedStatement
}

// Prepare binds exactly one statement. A PIVOT that does not list its values
// reads its input here, to find them.
func (c *Conn) Prepare(ctx context.Context, sql string) (*Statement, error) {
	if err := checkText(sql); err != nil {
		return nil, err
	}
	run, err := c.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer run.end()
	var steps mapping.ExtractedStatements
	count := mapping.ExtractStatements(c.handle, sql, &steps)
	defer mapping.DestroyExtracted(&steps)
	if message := mapping.ExtractStatementsError(steps); message != "" {
		return nil, run.error(message)
	}
	if count == 0 || count > 1 && c.hasSeparator(sql) {
		return nil, &Error{Message: "expected exactly one statement", Offset: -1}
	}
	// DuckDB expands some statements into several steps, of which the last gives the result.
	for i := range count - 1 {
		if err := c.runStep(run, steps, i); err != nil {
			return nil, err
		}
	}
	return c.prepareStep(run, steps, count-1)
}

// hasSeparator reports whether a semicolon in sql stands between statements. A
// parenthesis in its place is a syntax error, except in a literal or comment.
func (c *Conn) hasSeparator(sql string) bool {
	return c.Parse(strings.ReplaceAll(strings.TrimRight(sql, "; \t\r\n"), ";", ")")) != nil
}

// Parse returns an error unless DuckDB's grammar accepts sql. It binds and runs nothing.
func (c *Conn) Parse(sql string) error {
	var steps mapping.ExtractedStatements
	defer mapping.DestroyExtracted(&steps)
	if mapping.ExtractStatements(c.handle, sql, &steps) > 0 {
		return nil
	}
	return c.db.decodeError(mapping.ExtractStatementsError(steps))
}

func (c *Conn) prepareStep(run *run, steps mapping.ExtractedStatements, i mapping.IdxT) (*Statement, error) {
	s := &Statement{conn: c}
	if mapping.PrepareExtractedStatement(c.handle, steps, i, &s.handle) == mapping.StateError {
		defer s.Close()
		return nil, run.error(mapping.PrepareError(s.handle))
	}
	return s, nil
}

func (c *Conn) runStep(run *run, steps mapping.ExtractedStatements, i mapping.IdxT) error {
	s, err := c.prepareStep(run, steps, i)
	if err != nil {
		return err
	}
	defer s.Close()
	var result mapping.Result
	defer mapping.DestroyResult(&result)
	if mapping.ExecutePrepared(s.handle, &result) == mapping.StateError {
		return run.error(mapping.ResultError(&result))
	}
	return nil
}

// Fields returns the statement's result columns as a table would store them,
// or an error that names a column that no table can, and a cast for it.
func (s *Statement) Fields() ([]column.Field, error) { return storedFields(s.types()) }

func (s *Statement) types() []vectorType {
	types := make([]vectorType, mapping.PreparedStatementColumnCount(s.handle))
	for i := range types {
		at := mapping.IdxT(i)
		types[i] = takeType(mapping.PreparedStatementColumnName(s.handle, at), mapping.PreparedStatementColumnLogicalType(s.handle, at))
	}
	return types
}

// Close frees the statement. Rows that it has returned stay open.
func (s *Statement) Close() { mapping.DestroyPrepare(&s.handle) }
