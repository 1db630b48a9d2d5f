package engine

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"landfall/lake/column"
)

var errClosed = errors.New("the query's result is closed")

// Rows is a result that is computed as it is read.
type Rows struct {
	conn    *Conn
	run     *run
	result  mapping.Result
	types   []vectorType
	fields  []column.Field
	buffers column.Buffers
	ended   error // io.EOF, or why there are no more rows
}

// Query runs the statement. ctx applies until the rows end or are closed.
func (s *Statement) Query(ctx context.Context) (*Rows, error) {
	r, err := s.start(ctx)
	if err != nil {
		return nil, err
	}
	if r.fields, err = storedFields(r.types); err != nil {
		r.Close()
		return nil, err
	}
	r.buffers = column.NewBuffers(r.fields)
	return r, nil
}

// start runs the statement, for a caller that will fetch its chunks.
func (s *Statement) start(ctx context.Context) (*Rows, error) {
	run, err := s.conn.begin(ctx)
	if err != nil {
		return nil, err
	}
	r := &Rows{conn: s.conn, run: run}
	s.conn.rows = r
	if executeStreaming(s.handle, &r.result) == mapping.StateError {
		return nil, r.end(run.error(mapping.ResultError(&r.result)))
	}
	r.types = resultTypes(&r.result)
	return r, nil
}

func resultTypes(result *mapping.Result) []vectorType {
	types := make([]vectorType, mapping.ColumnCount(result))
	for i := range types {
		at := mapping.IdxT(i)
		types[i] = takeType(mapping.ColumnName(result, at), mapping.ColumnLogicalType(result, at))
	}
	return types
}

// Columns returns the result's columns.
func (r *Rows) Columns() []column.Field { return r.fields }

// hasResult reports whether the rows are an answer, not the count or flag with
// which DuckDB acknowledges a statement such as CREATE. Ask before Next.
func (r *Rows) hasResult() bool {
	return mapping.ResultReturnType(r.result) == mapping.ResultTypeQueryResult
}

// Next returns one or more rows, valid until it is called again, or io.EOF.
func (r *Rows) Next() (column.Batch, error) {
	chunk, err := r.fetch()
	if err != nil {
		return column.Batch{}, err
	}
	defer mapping.DestroyDataChunk(&chunk)
	rows := int(mapping.DataChunkGetSize(chunk))
	r.buffers.Reset()
	for i, buffer := range r.buffers {
		vector := mapping.DataChunkGetVector(chunk, mapping.IdxT(i))
		if err := unload(buffer, &r.types[i], vector, []column.Range{{To: rows}}); err != nil {
			return column.Batch{}, r.end(fmt.Errorf("column %s: %w", column.QuoteName(r.fields[i].Name), err))
		}
	}
	return r.buffers.Batch(rows), nil
}

// fetch returns the next chunk, for the caller to destroy, or io.EOF.
func (r *Rows) fetch() (mapping.DataChunk, error) {
	if r.ended != nil {
		return mapping.DataChunk{}, r.ended
	}
	if err := r.run.caller.Err(); err != nil {
		return mapping.DataChunk{}, r.end(err)
	}
	chunk := fetchChunk(r.result)
	if chunk.Ptr != nil {
		return chunk, nil
	}
	if message := mapping.ResultError(&r.result); message != "" {
		return chunk, r.end(r.run.error(message))
	}
	return chunk, r.end(io.EOF)
}

// Close stops the query. Once it returns, no Reader is in use on its behalf.
func (r *Rows) Close() { _ = r.end(errClosed) }

func (r *Rows) end(reason error) error {
	if r.ended != nil {
		return r.ended
	}
	r.ended, r.conn.rows = reason, nil
	r.run.end()
	unfinished := !errors.Is(reason, io.EOF)
	if unfinished {
		mapping.Interrupt(r.conn.handle)
	}
	mapping.DestroyResult(&r.result)
	if unfinished {
		// DuckDB keeps an unfinished query alive until the connection's next statement.
		var result mapping.Result
		mapping.Query(r.conn.handle, "SELECT 1", &result)
		mapping.DestroyResult(&result)
	}
	return reason
}

// drain runs a statement to its end, which commits it.
func (r *Rows) drain() error {
	for {
		chunk, err := r.fetch()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		mapping.DestroyDataChunk(&chunk)
	}
}
