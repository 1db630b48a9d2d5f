package engine

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"landfall/lake/column"
)

// interruptEvery is how often a cancelled statement is told to stop. Once is
// not enough: DuckDB forgets an interrupt whenever it starts a statement.
const interruptEvery = 20 * time.Millisecond

// This setting limits how far a streaming query runs ahead of its caller. With a
// small buffer, rows are still in the processor's cache when they are read.
const bufferSetting, bufferSize = "max_streaming_buffer_size", "1MiB"

// Conn is a connection, for one goroutine and one statement at a time: starting
// a statement closes the Rows of the one before.
type Conn struct {
	db     *DB
	handle mapping.Connection
	id     int64
	run    atomic.Pointer[run] // the latest; readers take their context from it
	rows   *Rows               // the open result, if any
	caster *caster             // set if a caster opened this connection
}

// Connect opens a connection.
func (db *DB) Connect() (*Conn, error) {
	c := &Conn{db: db}
	if mapping.Connect(db.handle, &c.handle) == mapping.StateError {
		return nil, errors.New("cannot connect to the query engine")
	}
	var client mapping.ClientContext
	mapping.ConnectionGetClientContext(c.handle, &client)
	c.id = takeConnectionID(client)
	db.conns.put(c.id, c)
	if err := c.Exec(context.Background(), "SET "+bufferSetting+" = '"+bufferSize+"'"); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func takeConnectionID(client mapping.ClientContext) int64 {
	defer mapping.DestroyClientContext(&client)
	return int64(mapping.ClientContextGetConnectionId(client))
}

// Close ends the connection. Closing it again does nothing.
func (c *Conn) Close() {
	c.closeRows()
	c.db.conns.remove(c.id)
	mapping.Disconnect(&c.handle)
}

func (c *Conn) closeRows() {
	if c.rows != nil {
		c.rows.Close()
	}
}

// Exec runs any number of statements and discards their results.
func (c *Conn) Exec(ctx context.Context, sql string) error {
	var result mapping.Result
	defer mapping.DestroyResult(&result)
	return c.runWhole(ctx, sql, 0, &result)
}

// checkText refuses SQL that C would cut short.
func checkText(sql string) error {
	if at := strings.IndexByte(sql, 0); at >= 0 {
		return &Error{Message: "SQL cannot hold a NUL character; write chr(0)", Offset: at}
	}
	return nil
}

// Describe returns the columns of a query's result. It starts the query only if
// the data decides them, as in a PIVOT that does not list its values.
func (c *Conn) Describe(ctx context.Context, sql string) ([]column.Field, error) {
	statement, err := c.Prepare(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer statement.Close()
	if types := statement.types(); len(types) != 1 || types[0].id != mapping.TypeInvalid {
		return statement.Fields()
	}
	rows, err := statement.Query(ctx)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	return rows.Columns(), nil
}

// Query runs one statement and streams its result.
func (c *Conn) Query(ctx context.Context, sql string) (*Rows, error) {
	statement, err := c.Prepare(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer statement.Close() // the result keeps what it needs
	return statement.Query(ctx)
}

// A run is the time for which a connection works under one context.
type run struct {
	db     *DB
	caller context.Context
	ctx    context.Context // for readers; also cancelled when the run ends
	end    func()          // after it returns, the connection gets no more interrupts
}

func (c *Conn) begin(ctx context.Context) (*run, error) {
	c.closeRows()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ended, quiet := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(quiet)
		c.interruptUntil(ended)
	})
	readerCtx, cancel := context.WithCancel(ctx)
	r := &run{db: c.db, caller: ctx, ctx: readerCtx, end: func() {
		cancel()
		close(ended)
		if !stop() {
			<-quiet
		}
	}}
	c.run.Store(r)
	return r, nil
}

func (c *Conn) interruptUntil(ended <-chan struct{}) {
	for {
		mapping.Interrupt(c.handle)
		select {
		case <-ended:
			return
		case <-time.After(interruptEvery):
		}
	}
}

// error turns DuckDB's message into the reason why the run failed.
func (r *run) error(message string) error {
	err := r.db.decodeError(message)
	if r.caller.Err() != nil {
		return r.caller.Err()
	}
	return err
}

// MeasureProgress makes Progress work for the statements to come.
func (c *Conn) MeasureProgress(ctx context.Context) error {
	return c.Exec(ctx, "SET enable_progress_bar_print = false; SET enable_progress_bar = true")
}

// Progress returns the share of the running statement that is done, or 0 if
// that is unknown. Any goroutine may call it while the connection is open.
func (c *Conn) Progress() float64 {
	progress := mapping.QueryProgress(c.handle)
	percent, _, _ := mapping.QueryProgressTypeMembers(&progress)
	return max(percent, 0) / 100
}
