package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"landfall/import/format"
	"landfall/import/scan"
	"landfall/import/source"
	"landfall/lake/column"
)

// Query is a recipe's SQL, and what is known of its columns.
type Query struct {
	SQL string
	// Declared gives the types that columns must arrive in. It may be nil.
	Declared func(name string) (column.Type, bool)
	// Known is the types of an earlier import. Where the database does not fix a
	// type, the column keeps its known one, or gets a wider one if a value needs it.
	Known []column.Field
	// Only, if set, is the columns to read, in order.
	Only []string
}

// Snapshot is a database at one moment. It runs one query at a time, and
// closing Rows before their end ends it.
type Snapshot struct {
	backend    backend
	login      source.Login
	aggregates map[string][]int64 // the results of measure, by their SQL

	busy   sync.Mutex // held while the backend is in use
	latest *Rows
}

var errBusy = errors.New("a database runs one query at a time, and the last has rows left")

// Describe returns the columns that Query and Fetch give.
func (s *Snapshot) Describe(ctx context.Context, q Query) ([]column.Field, error) {
	selected, err := s.plan(ctx, q)
	return selected.fields(), err
}

// Query returns a query's rows. It reads none until the first call to Next.
func (s *Snapshot) Query(ctx context.Context, q Query) (*Rows, error) {
	selected, err := s.plan(ctx, q)
	if err != nil {
		return nil, err
	}
	return s.rows(ctx, selected)
}

// Fetch returns the rows of a query that have the given keys, NULL matching NULL.
func (s *Snapshot) Fetch(ctx context.Context, q Query, key []column.Field, keys column.Batch) (*Rows, error) {
	selected, err := s.plan(ctx, q)
	if err != nil {
		return nil, err
	}
	wanted, err := newKeySet(selected.columns, key, keys)
	if err != nil {
		return nil, err
	}
	selected.where = wanted.condition
	rows, err := s.rows(ctx, selected)
	if err == nil {
		rows.wanted = wanted
	}
	return rows, err
}

// Close ends the snapshot, and any query that is running.
func (s *Snapshot) Close() error {
	if s.latest != nil {
		s.latest.Close()
	}
	return s.backend.close()
}

// plan chooses the name and type of every column that a query selects. Where the
// database does not fix a type, it first runs aggregates over the column's values.
func (s *Snapshot) plan(ctx context.Context, q Query) (selection, error) {
	if !s.busy.TryLock() {
		return selection{}, errBusy
	}
	selected := selection{sql: strings.TrimRight(q.SQL, "; \t\r\n"), whole: q.Only == nil}
	described, err := s.backend.describe(ctx, selected.sql)
	s.busy.Unlock()
	if err != nil {
		return selection{}, s.userError(ctx, err)
	}
	if selected.width = len(described); selected.width == 0 {
		return selection{}, errNotAQuery
	}
	refs, err := resolveColumns(described, q)
	if err != nil {
		return selection{}, err
	}
	aggregation, ends := selected, make([]int, len(refs))
	for i, at := range refs {
		aggregation.columns = append(aggregation.columns, described[at.index].typeAggregates(at)...)
		ends[i] = len(aggregation.columns)
	}
	measured, err := s.measure(ctx, aggregation)
	if err != nil {
		return selection{}, err
	}
	start := 0
	for i, at := range refs {
		selected.columns = append(selected.columns, at.finish(described[at.index].decoder(at, measured[start:ends[i]])))
		start = ends[i]
	}
	return selected, nil
}

// measure runs a selection of BIGINT aggregates, and returns their values, with 0 for NULL.
func (s *Snapshot) measure(ctx context.Context, aggregation selection) ([]int64, error) {
	aggregation.whole = false
	if found, ok := s.aggregates[aggregation.wrapped()]; ok || len(aggregation.columns) == 0 {
		return found, nil
	}
	rows, err := s.rows(ctx, aggregation)
	if err != nil {
		return nil, err
	}
	found := make([]int64, len(aggregation.columns))
	err = rows.Each(func(batch *scan.Batch) error {
		for i, values := range batch.Columns {
			if values.IsValid(0) {
				found[i] = column.Values[int64](values)[0]
			}
		}
		return nil
	})
	if err == nil {
		s.aggregates[aggregation.wrapped()] = found
	}
	return found, err
}

// userError returns a backend's error as the user should see it. A dropped
// connection must never pass for the end of the rows.
func (s *Snapshot) userError(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New(strings.TrimSuffix(strings.TrimSuffix(err.Error(), "EOF"), "unexpected ") + "the connection to the database was dropped")
	}
	if message := s.login.Redact(err.Error()); message != err.Error() {
		return errors.New(message)
	}
	return err
}

// resolveColumns names a query's columns, numbering repeats as DuckDB does, and picks those wanted.
func resolveColumns(described []resultColumn, q Query) ([]columnRef, error) {
	refs, taken := make([]columnRef, len(described)), map[string]bool{}
	for i, n := range described {
		name := n.name()
		if name == "" {
			name = format.PositionalName(i)
		}
		for base, repeat := name, 1; taken[strings.ToLower(name)]; repeat++ {
			name = fmt.Sprintf("%s_%d", base, repeat)
		}
		taken[strings.ToLower(name)] = true
		refs[i] = columnRef{index: i, name: name, ref: reference(i)}
		if q.Declared != nil {
			if t, ok := q.Declared(name); ok {
				refs[i].declared = t
			}
		}
		if at := column.Index(q.Known, name); at >= 0 {
			refs[i].known = q.Known[at].Type
		}
	}
	if q.Only == nil {
		return refs, nil
	}
	picked := make([]columnRef, len(q.Only))
	for i, name := range q.Only {
		at := slices.IndexFunc(refs, func(s columnRef) bool { return strings.EqualFold(s.name, name) })
		if at < 0 {
			return nil, fmt.Errorf("the query has no column %s", column.QuoteName(name))
		}
		picked[i] = refs[at]
	}
	return picked, nil
}
