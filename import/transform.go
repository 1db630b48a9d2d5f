package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"landfall/import/recipe"
	"landfall/import/rules"
	"landfall/import/shape"
	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
)

// bytesPerWorker keeps a small import from paying for workers it cannot use.
const bytesPerWorker = 256 << 10

// transform runs a query over files or landed tables, by the cheapest of three ways.
func (a *attempt) transform(ctx context.Context) error {
	if a.shape.RowWise {
		if picks, plain := a.shape.Plain(a.feeds[0].scan.Columns()); plain {
			return a.selectOnly(ctx, a.feeds[0], picks)
		}
	}
	// Which of two rivals came first is decided by the order of the result.
	serial := a.shape.RowWise || a.shape.OrderMatters || a.recipe.ComparesRows() && a.recipe.OnError != recipe.Abort
	q, err := a.prepare(ctx, serial)
	if err == nil && !serial && a.mayAddFloats(q.result) {
		q, err = a.prepare(ctx, true)
	}
	if err == nil {
		err = a.define(q.result)
	}
	if err != nil {
		return err
	}
	if a.shape.RowWise {
		a.usedEngine = true
		return a.workers(ctx, a.workerCount(), func(ctx context.Context, s *sink) error { return a.rowWise(ctx, q.db, s) })
	}
	return a.workers(ctx, 1, func(ctx context.Context, s *sink) error {
		put := func(batch column.Batch) error { return s.putResult(ctx, rules.Rows{Batch: batch}) }
		if q.serial && a.threads > 1 {
			return q.eachAhead(ctx, put)
		}
		return q.conn.Each(ctx, q.sql, put)
	})
}

// prepared is a recipe's query, on an engine that sees its readers and tables.
type prepared struct {
	db     *engine.DB
	conn   *engine.Conn
	sql    string
	result []column.Field
	serial bool
}

// eachAhead runs the query on a goroutine of its own, some batches ahead of visit.
func (q prepared) eachAhead(ctx context.Context, visit func(column.Batch) error) error {
	const ahead = 8
	free, full := make(chan column.Buffers, ahead), make(chan column.Buffers, ahead)
	for range ahead {
		free <- column.NewBuffers(q.result)
	}
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error {
		defer close(full)
		return q.conn.Each(ctx, q.sql, func(batch column.Batch) error {
			select {
			case buffers := <-free:
				buffers.Take(batch, []column.Range{{To: batch.Rows}})
				full <- buffers
			case <-ctx.Done():
			}
			return ctx.Err()
		})
	})
	both.Go(func() error {
		for buffers := range full {
			if err := visit(buffers.Batch(buffers[0].Rows)); err != nil {
				return err
			}
			free <- buffers
		}
		return nil
	})
	return both.Wait()
}

// prepare binds the query. A serial one runs on one thread, where rows arrive in
// source order and so every run gives the same result.
func (a *attempt) prepare(ctx context.Context, serial bool) (q prepared, err error) {
	open := a.engineFor(a.inputRows())
	if q.serial = serial; serial {
		open = a.workerEngine
	}
	if q.db, err = open(); err != nil {
		return q, err
	}
	if err := a.attach(ctx, a.lease, q.db, a.name.Dataset, a.tables, &a.undo); err != nil {
		return q, err
	}
	from := make([]string, len(a.feeds))
	for i, f := range a.feeds {
		from[i] = a.register(q.db, feedReader{feed: f}, engine.Scan{})
	}
	sql, original := shape.Rewrite(a.text, a.calls, from)
	if q.conn, err = connect(ctx, q.db, a.name.Dataset); err != nil {
		return q, err
	}
	a.onEnd(q.conn.Close)
	q.sql = sql
	q.result, err = q.conn.Describe(ctx, sql)
	if refusal, ok := errors.AsType[*engine.Error](err); ok && refusal.Offset >= 0 {
		offset := original(refusal.Offset)
		err = &parser.Error{Offset: offset, Message: refusal.Message, Hint: a.valueless(refusal.Message, offset)}
	}
	return q, err
}

// valueless explains a refusal of text at an offset in the query, by the nearest
// column that is text only for lack of values.
func (a *attempt) valueless(refusal string, offset int) (hint string) {
	distance := func(t parser.Token) int { return max(t.Start-offset, offset-t.End()) }
	tokens := parser.Code(a.text)
	slices.SortStableFunc(tokens, func(x, y parser.Token) int { return distance(x) - distance(y) })
	var open []column.Field
	for _, f := range a.feeds {
		for _, c := range f.scan.Layout().Columns {
			if c.Open && !c.Declared && strings.Contains(refusal, "VARCHAR") {
				open = append(open, column.Field{Name: c.Name})
			}
		}
	}
	for _, t := range tokens {
		if at := column.Index(open, t.Value()); at >= 0 && t.IsName() {
			return fmt.Sprintf("the column %s has no values yet, so it is text; give it a type, as in types = {%s: 'BIGINT'}", open[at].Name, column.QuoteText(open[at].Name))
		}
	}
	return ""
}

// mayAddFloats reports whether the result may hold a sum of floating-point
// numbers, whose last digits depend on the order of its terms.
func (a *attempt) mayAddFloats(result []column.Field) bool {
	floating := func(f column.Field) bool { return f.Type.Kind == column.Float || f.Type.Kind == column.Double }
	given := slices.Concat(a.inputColumns()...)
	for _, f := range a.feeds {
		given = append(given, f.scan.Columns()...)
	}
	return slices.ContainsFunc(result, floating) && slices.ContainsFunc(a.shape.Summed, func(name string) bool {
		namesakes := slices.DeleteFunc(slices.Clone(given), func(f column.Field) bool { return !strings.EqualFold(f.Name, name) })
		return len(namesakes) == 0 || slices.ContainsFunc(namesakes, floating)
	})
}

// inputRows guesses how many rows the query reads.
func (a *attempt) inputRows() int64 {
	const bytesPerRow = 8 // few, since a file may be packed
	rows := a.totalBytes / bytesPerRow
	for _, in := range a.inputs {
		rows += a.tables[in.table.ID].Rows()
	}
	return rows
}

func (a *attempt) register(db *engine.DB, r engine.Reader, scan engine.Scan) string {
	from, release := db.Register(r, scan)
	a.onEnd(release)
	return from
}

func (a *attempt) workerCount() int {
	if a.volatile {
		return 1 // one query, so that now() is one moment
	}
	return int(min(int64(a.threads), 1+a.totalBytes/bytesPerWorker))
}

// workers runs n of work, each with its own sink.
func (a *attempt) workers(ctx context.Context, n int, work func(context.Context, *sink) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	for range n {
		workers.Go(func() error {
			s, err := a.newSink(ctx)
			if err != nil {
				return err
			}
			if err = work(ctx, s); errors.Is(err, rules.ErrAborted) {
				err = nil // the others go on, in case they have an earlier bad row
			}
			return s.close(err)
		})
	}
	return workers.Wait()
}

// selectOnly serves a query that only selects and renames, without the engine.
func (a *attempt) selectOnly(ctx context.Context, f *feed, picks []shape.Pick) error {
	columns := f.scan.Columns()
	result, projection := make([]column.Field, len(picks)), make([]int, len(picks))
	for i, pick := range picks {
		result[i], projection[i] = column.Field{Name: pick.Name, Type: columns[pick.From].Type}, pick.From
	}
	if err := a.define(result); err != nil {
		return err
	}
	pass, err := f.start(projection, true)
	if err != nil {
		return err
	}
	return a.workers(ctx, a.workerCount(), func(ctx context.Context, s *sink) error {
		for c := f.newCursor(pass, projection); ctx.Err() == nil; {
			rows, file, err := c.rows()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err == nil {
				rows.Batch = c.pick(rows, file)
				err = s.put(ctx, rows)
			}
			if err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

// errAggregates means that a query binds, but not with a column for each row's
// origin. Its text cannot show that a subquery's sum(x) takes x from the reader.
var errAggregates = errors.New("it aggregates")

// rowWise streams one worker's share of the rows through a query of its own. Each
// row's file and line ride along in a last column.
func (a *attempt) rowWise(ctx context.Context, db *engine.DB, s *sink) error {
	f := a.feeds[0]
	conn, err := connect(ctx, db, a.name.Dataset)
	if err != nil {
		return err
	}
	defer conn.Close()
	sql := a.shape.Traced(a.register(db, feedReader{feed: f, traced: true}, engine.Scan{Ordered: true}), f.scan.Columns())

	statement, err := conn.Prepare(ctx, sql)
	if _, refused := errors.AsType[*engine.Error](err); refused {
		return errAggregates
	} else if err != nil {
		return err
	}
	defer statement.Close()
	rows, err := statement.Query(ctx)
	if err != nil {
		return err
	}

	var lines []int64
	var previous, survivors int64 = -1, 0
	defer func() { a.survivors.Add(survivors) }()
	for batch, err := range rows.Batches() {
		if err != nil {
			return err
		}
		last := len(batch.Columns) - 1
		origins := column.Values[int64](batch.Columns[last])
		batch.Columns = batch.Columns[:last]
		lines = slices.Grow(lines[:0], batch.Rows)[:batch.Rows]
		for from, row := 0, 0; row < batch.Rows; row++ {
			origin := origins[row]
			if lines[row] = origin & (1<<lineBits - 1); origin != previous {
				previous = origin
				survivors++
			}
			if row+1 < batch.Rows && origins[row+1]>>lineBits == origin>>lineBits {
				continue
			}
			run := rules.Rows{Batch: batch.Slice(from, row+1), Origin: f.origins[origin>>lineBits], Lines: lines[from : row+1]}
			if a.recipe.OnError == recipe.Warn {
				run.Origin.Pass(run.Lines)
			}
			if err := s.put(ctx, run); err != nil {
				return err
			}
			from = row + 1
		}
	}
	return nil
}
