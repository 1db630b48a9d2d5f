package importer

import (
	"context"
	"errors"
	"sync/atomic"

	"landfall/import/database"
	"landfall/lake"
	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
	"landfall/record"
)

// Probe readies recipe SQL to run as a recipe would, on an engine of its own.
func (im *Importer) Probe(ctx context.Context, dataset string, p *parser.Probe) (*Bound, error) {
	j, err := im.startJob(ctx)
	if err != nil {
		return nil, err
	}
	b := &Bound{}
	b.undo.add(j.close)
	if err := b.probe(ctx, j, dataset, p); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Bound) probe(ctx context.Context, j *job, dataset string, p *parser.Probe) error {
	db, err := j.engine()
	if err != nil {
		return err
	}
	var q *query
	tables := map[int64]*lake.Table{}
	err = j.view(ctx, func(tx *record.Tx, c *catalog) (err error) {
		if q, err = newQuery(c, p.Source, p.Query); err != nil {
			return err
		}
		if err := q.analyze(ctx, j.engine); err != nil {
			return err
		}
		err = q.findInputs(c, parser.TableName{Dataset: dataset})
		for _, in := range q.inputs {
			if err == nil {
				tables[in.table.ID], err = j.Lake.Load(tx, in.table.LakeID)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	b.undo.add(q.closeFiles)
	if err := q.attach(ctx, j.lease, db, dataset, tables, &b.undo); err != nil {
		return err
	}
	if q.isDatabase() {
		err = b.bindResult(ctx, db, q)
	} else {
		err = b.bindReaders(ctx, j, db, q, true)
	}
	if err != nil {
		return err
	}
	if b.Conn, err = connect(ctx, db, dataset); err == nil {
		b.undo.add(b.Conn.Close)
	}
	return err
}

// bindResult binds a query that its source runs.
func (b *Bound) bindResult(ctx context.Context, db *engine.DB, q *query) error {
	run := q.probeDatabase
	if q.isSpark() {
		run = q.probeSpark
	}
	result, err := run(ctx, &b.undo)
	if err != nil {
		return err
	}
	from, release := db.Register(result, engine.Scan{Ordered: true})
	b.undo.add(release)
	b.sql, b.original = "FROM "+from, func(int) int { return -1 }
	return nil
}

func (q *query) probeDatabase(ctx context.Context, undo *cleanups) (*resultReader, error) {
	snapshot, err := q.openDatabase(ctx)
	if err != nil {
		return nil, err
	}
	undo.add(func() { snapshot.Close() })
	rows, err := snapshot.Query(ctx, database.Query{SQL: q.text})
	if err != nil {
		return nil, err
	}
	undo.add(func() { rows.Close() })
	return &resultReader{columns: rows.Columns(), next: func() (column.Batch, error) {
		batch, err := rows.Next()
		if err != nil {
			return column.Batch{}, err
		}
		return strictly(batch, "")
	}}, nil
}

// A resultReader shows a source's result to the engine, once.
type resultReader struct {
	columns []column.Field
	next    nextFunc
	started atomic.Bool
}

func (r *resultReader) Columns() []column.Field { return r.columns }

func (r *resultReader) Start(_ context.Context, projection []int) (engine.Pass, error) {
	if r.started.Swap(true) {
		return nil, errors.New("a database's result can be read only once")
	}
	next := nextFunc(func() (column.Batch, error) {
		all, err := r.next()
		if err != nil {
			return all, err
		}
		picked := column.Batch{Rows: all.Rows}
		for _, at := range projection {
			picked.Columns = append(picked.Columns, all.Columns[at])
		}
		return picked, nil
	})
	return cursorFunc(func() engine.Cursor { return next }), nil
}
