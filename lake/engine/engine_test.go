package engine_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"landfall/lake/column"
	"landfall/lake/engine"
)

func connect(t testing.TB, config engine.Config) (*engine.DB, *engine.Conn) {
	t.Helper()
	db, err := engine.Open(config)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	conn, err := db.Connect()
	must(t, err)
	return db, conn
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A memory is a Reader of rows that it holds, which it copies into reused
// buffers as real readers do.
type memory struct {
	fields    []column.Field
	all       column.Batch
	batchRows int
	failure   func() error // called in place of the end, if set

	open       atomic.Int64 // passes
	projection []int        // the latest
}

func collect(ctx context.Context, conn *engine.Conn, sql string) (*memory, error) {
	rows, err := conn.Query(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	buffers, count := column.NewBuffers(rows.Columns()), 0
	for {
		batch, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return &memory{fields: rows.Columns(), all: buffers.Batch(count), batchRows: 3001}, nil
		}
		if err != nil {
			return nil, err
		}
		for i, b := range buffers {
			b.AppendRanges(batch.Columns[i], column.Range{To: batch.Rows})
		}
		count += batch.Rows
	}
}

func remember(t testing.TB, conn *engine.Conn, sql string) *memory {
	t.Helper()
	m, err := collect(t.Context(), conn, sql)
	must(t, err)
	return m
}

// expect compares a result with want: rows split by ";" and values by ",".
func expect(t *testing.T, conn *engine.Conn, sql, want string) {
	t.Helper()
	m := remember(t, conn, sql)
	lines := make([]string, m.all.Rows)
	for row := range lines {
		var values []string
		for _, c := range m.all.Columns {
			values = append(values, c.ValueStr(row))
		}
		lines[row] = strings.Join(values, ",")
	}
	if got := strings.Join(lines, ";"); got != want {
		t.Errorf("%s\n got %.300s\nwant %s", sql, got, want)
	}
}

func expectError(t *testing.T, conn *engine.Conn, sql, want string) {
	t.Helper()
	if _, err := collect(t.Context(), conn, sql); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got error %v, want %q", sql, err, want)
	}
}

func (m *memory) Columns() []column.Field { return m.fields }

func (m *memory) Start(_ context.Context, projection []int) (engine.Pass, error) {
	m.open.Add(1)
	m.projection = projection
	p := &memoryPass{memory: m, source: column.Batch{Rows: m.all.Rows}}
	for _, at := range projection {
		p.projected = append(p.projected, m.fields[at])
		p.source.Columns = append(p.source.Columns, m.all.Columns[at])
	}
	return p, nil
}

type memoryPass struct {
	*memory
	projected []column.Field
	source    column.Batch
	taken     atomic.Int64
}

func (p *memoryPass) Close() error {
	p.open.Add(-1)
	return nil
}

func (p *memoryPass) Cursor() engine.Cursor { return &memoryCursor{p, column.NewBuffers(p.projected)} }

type memoryCursor struct {
	*memoryPass
	buffers column.Buffers
}

func (c *memoryCursor) Next() (column.Batch, error) {
	from := int(c.taken.Add(int64(c.batchRows))) - c.batchRows
	if from >= c.source.Rows {
		if c.failure != nil {
			return column.Batch{}, c.failure()
		}
		return column.Batch{}, io.EOF
	}
	// A spare first row gives the arrays an offset.
	batch := c.buffers.Take(c.source, []column.Range{{To: 1}, {From: from, To: min(from+c.batchRows, c.source.Rows)}})
	return batch.Slice(1, batch.Rows), nil
}
