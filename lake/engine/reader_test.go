package engine_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"landfall/lake/column"
	"landfall/lake/engine"
)

func TestReaderIsAskedOnlyForWhatIsUsed(t *testing.T) {
	db, conn := connect(t, engine.Config{Threads: 2})
	m := remember(t, conn, "SELECT i AS a, i % 2 AS b, 'x' || i AS c FROM range(10000) t(i)")
	from, _ := db.Register(m, engine.Scan{})
	expect(t, conn, "SELECT c FROM "+from+" WHERE b = 1 AND c > 'x9997'", "x9999")
	if len(m.projection) != 2 {
		t.Errorf("projection is %v, want b and c", m.projection)
	}
	expect(t, conn, "SELECT count(*) FROM "+from, "10000")
	expect(t, conn, "SELECT count(*) FROM "+from+" x JOIN "+from+" y USING (a)", "10000")
	expect(t, conn, "PIVOT (SELECT b, a FROM "+from+") ON b USING max(a)", "9998,9999")
}

func TestReaderFailuresComeBackAsThemselves(t *testing.T) {
	db, conn := connect(t, engine.Config{Threads: 2})
	m := remember(t, conn, "FROM range(500000)")
	from, release := db.Register(m, engine.Scan{})
	broken := errors.New("broken")
	m.failure = func() error { return fmt.Errorf("line 3: %w", broken) }
	for _, sql := range []string{"FROM " + from, "SELECT sum(range) FROM " + from} {
		if _, err := collect(t.Context(), conn, sql); !errors.Is(err, broken) {
			t.Errorf("%s: got %v", sql, err)
		}
	}
	m.failure = func() error { panic("a bug") }
	expectError(t, conn, "FROM "+from, "a bug")
	m.fields = []column.Field{{Name: "range", Type: column.Varchar.Type()}}
	mistyped, _ := db.RegisterBatch(&engine.BatchReader{Fields: m.fields, Batch: m.all})
	expectError(t, conn, "FROM "+mistyped, `"range" VARCHAR`)
	release()
	expectError(t, conn, "FROM "+from, "no longer open")
	if m.open.Load() != 0 {
		t.Errorf("%d passes are still open", m.open.Load())
	}
}

func TestTextMustBeUTF8(t *testing.T) {
	db, conn := connect(t, engine.Config{Threads: 1})
	reader := &engine.BatchReader{Fields: []column.Field{{Name: "v", Type: column.Varchar.Type()}}}
	buffers := column.NewBuffers(reader.Fields)
	buffers[0].AppendString("caf\xe9")
	reader.Batch = buffers.Batch(1)
	from, _ := db.RegisterBatch(reader)
	expectError(t, conn, "FROM "+from, `"caf\xe9" is not UTF-8`)
	buffers[0].SetNull(0)
	reader.Batch = buffers.Batch(1)
	expect(t, conn, "SELECT count(v) FROM "+from, "0")
}

func TestStatementSeesEachNewBatch(t *testing.T) {
	db, conn := connect(t, engine.Config{Threads: 2})
	reader := &engine.BatchReader{Fields: []column.Field{{Name: "n", Type: column.Int64.Type()}}}
	from, _ := db.RegisterBatch(reader)
	statement, err := conn.Prepare(t.Context(), "SELECT count(*) FROM "+from+" WHERE n % 2 = 0")
	must(t, err)
	defer statement.Close()
	for _, size := range []int64{0, 10, 5000, 2} {
		reader.Batch = remember(t, conn, fmt.Sprintf("FROM range(%d)", size)).all
		rows, err := statement.Query(t.Context())
		must(t, err)
		batch, err := rows.Next()
		must(t, err)
		if got := column.Values[int64](batch.Columns[0])[0]; got != size/2 {
			t.Errorf("counted %d of %d rows", got, size)
		}
	}
}

// A counter is an endless Reader of 0, 1, 2…
type counter struct {
	buffers column.Buffers
	next    atomic.Int64
	closed  atomic.Bool
	first   func() // called before the first batch, if set
}

func (c *counter) Columns() []column.Field {
	return []column.Field{{Name: "n", Type: column.Int64.Type()}}
}
func (c *counter) Start(context.Context, []int) (engine.Pass, error) { return c, nil }
func (c *counter) Cursor() engine.Cursor                             { return c }
func (c *counter) Close() error                                      { c.closed.Store(true); return nil }

func (c *counter) Next() (column.Batch, error) {
	if c.buffers == nil {
		c.buffers = column.NewBuffers(c.Columns())
		if c.first != nil {
			c.first()
		}
	}
	c.buffers.Reset()
	for range 5000 {
		column.Append(c.buffers[0], c.next.Add(1)-1)
	}
	return c.buffers.Batch(5000), nil
}

func TestConnectionsStreamSideBySideInOrder(t *testing.T) {
	const workers = 3
	db, _ := connect(t, engine.Config{Threads: 1})
	var started, done sync.WaitGroup
	started.Add(workers)
	for range workers {
		done.Go(func() {
			c := &counter{first: func() { started.Done(); started.Wait() }}
			from, _ := db.Register(c, engine.Scan{Ordered: true})
			var seen int64
			err := db.Each(t.Context(), "SELECT n * 2 FROM "+from, func(batch column.Batch) error {
				for _, n := range column.Values[int64](batch.Columns[0]) {
					if n != 2*seen {
						return fmt.Errorf("row %d is %d", seen, n)
					}
					seen++
				}
				if ahead := c.next.Load() - seen; ahead > 500_000 {
					return fmt.Errorf("the reader is %d rows ahead", ahead)
				}
				if seen > 2_000_000 {
					return io.EOF
				}
				return nil
			})
			if !errors.Is(err, io.EOF) || !c.closed.Load() {
				t.Errorf("ended with %v; closed %v", err, c.closed.Load())
			}
		})
	}
	done.Wait()
}

func TestClosingRowsClosesThePass(t *testing.T) {
	db, conn := connect(t, engine.Config{Threads: 4})
	for range 50 {
		c := &counter{}
		from, _ := db.Register(c, engine.Scan{Ordered: true})
		rows, err := conn.Query(t.Context(), "FROM "+from+" JOIN range(10) ON n % 10 = range")
		must(t, err)
		_, err = rows.Next()
		must(t, err)
		if rows.Close(); !c.closed.Load() {
			t.Fatal("the pass is still open")
		}
	}
}

// The queries never end by themselves.
func TestCancellingStopsAQuery(t *testing.T) {
	for _, threads := range []int{1, 2} {
		db, conn := connect(t, engine.Config{Threads: threads})
		from, _ := db.Register(&counter{}, engine.Scan{Ordered: true})
		for _, sql := range []string{
			"SELECT max(hash(range)) FROM range(1e15::BIGINT)", "FROM range(1e15::BIGINT) WHERE hash(range) = 1",
			"SELECT sum(n) FROM " + from, "PIVOT (SELECT n % 2 AS k FROM " + from + ") ON k",
		} {
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
			if _, err := collect(ctx, conn, sql); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s: %v", sql, err)
			}
			cancel()
			expect(t, conn, "SELECT count(*) FROM range(100000) WHERE range >= 0", "100000")
		}
	}
}

func TestReaderIsTheProbeSideOfAJoin(t *testing.T) {
	db, conn := connect(t, engine.Config{Threads: 1})
	for _, join := range []string{"range(100000) JOIN @ ON n = range", "@ LEFT JOIN range(100000) ON n = range", "@ WHERE n IN (FROM range(100000))"} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		from, _ := db.Register(&counter{}, engine.Scan{Ordered: true})
		_, err := collect(ctx, conn, "FROM "+strings.Replace(join, "@", from, 1)+" LIMIT 1")
		cancel()
		must(t, err)
	}
}

// BenchmarkThroughAndBack sends rows like TPC-H's lineitem through two queries at once.
func BenchmarkThroughAndBack(b *testing.B) {
	for _, threads := range []int{1, 2} {
		b.Run(fmt.Sprint("threads=", threads), func(b *testing.B) {
			db, conn := connect(b, engine.Config{Threads: threads})
			must(b, conn.Exec(b.Context(), "CALL dbgen(sf = 0.05)"))
			m := remember(b, conn, "FROM lineitem")
			from, _ := db.RegisterBatch(&engine.BatchReader{Fields: m.fields, Batch: m.all})
			for b.Loop() {
				var workers errgroup.Group
				for range 2 {
					workers.Go(func() error {
						return db.Each(b.Context(), "SELECT *, l_quantity * 2 FROM "+from, func(column.Batch) error { return nil })
					})
				}
				must(b, workers.Wait())
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(2*b.N*m.all.Rows), "ns/row")
		})
	}
}

func BenchmarkOpen(b *testing.B) {
	for b.Loop() {
		db, err := engine.Open(engine.Config{Confined: true})
		must(b, err)
		must(b, db.Close())
	}
}
