package importer

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"landfall/import/convert"
	"landfall/import/database"
	"landfall/import/keys"
	"landfall/import/plan"
	"landfall/import/read"
	"landfall/import/rules"
	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/record"
)

const (
	keysPerFetch = 50_000

	// Asking by key costs more per row than a plain scan, so an increment gives
	// way to a replace once it has fetched this share of a large table.
	fetchShare    = 4
	alwaysFetched = 200_000
)

func (q *query) openDatabase(ctx context.Context) (*database.Snapshot, error) {
	return database.Open(ctx, database.Config{Location: q.source.Location, Via: q.source.Via, Driver: q.source.Driver})
}

func (a *attempt) fromDatabase(ctx context.Context) error {
	snapshot, err := a.openDatabase(ctx)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	query := database.Query{SQL: a.text, Declared: a.recipe.DeclaredType}
	if !a.redeclared {
		query.Known = a.past.Used
	}
	if a.plan.Mode == plan.Increment {
		return a.increment(ctx, snapshot, query)
	}
	rows, err := snapshot.Query(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	a.memo.Used = rows.Columns()
	if err := a.define(rows.Columns()); err != nil {
		return err
	}
	return a.workers(ctx, 1, func(ctx context.Context, s *sink) error { return s.putAll(ctx, rows) })
}

func (s *sink) putAll(ctx context.Context, rows *database.Rows) error {
	for {
		batch, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = s.putResult(ctx, rules.Rows{Batch: batch.Batch, Problems: batch.Problems, Raw: batch.Raw})
		}
		if err != nil {
			return err
		}
	}
}

// increment compares every key and cursor with the table's, and fetches the rows
// that differ, all in one snapshot.
func (a *attempt) increment(ctx context.Context, snapshot *database.Snapshot, query database.Query) error {
	columns, err := snapshot.Describe(ctx, query)
	if err != nil {
		return err
	}
	if !column.EqualFields(columns, a.past.Used) {
		return afresh("the database's columns have changed")
	}
	if err := a.define(columns); err != nil {
		return err
	}
	versions, err := a.newVersions(ctx, snapshot, query)
	if err != nil {
		return err
	}
	defer versions.close()
	a.readable = a.base
	held := a.holdingSource()
	t := a.keys()
	db, err := t.Engine()
	if err != nil {
		return err
	}
	key := versions.fields[:len(a.recipe.Key)]
	listing := keys.Listing{Key: key, Rows: func() int64 { return versions.count }, From: a.register(db, versions, engine.Scan{Ordered: true})}

	return a.workers(ctx, 1, func(ctx context.Context, s *sink) error {
		wanted := column.NewBuffers(key)
		fetch := func() error {
			if wanted[0].Rows == 0 {
				return nil
			}
			if s.numbered > max(alwaysFetched, a.base.Rows()/fetchShare) {
				return afresh("so many rows differ that reading them all is cheaper")
			}
			defer wanted.Reset()
			rows, err := snapshot.Fetch(ctx, query, key, wanted.Batch(wanted[0].Rows))
			if err != nil {
				return err
			}
			defer rows.Close()
			return s.putAll(ctx, rows)
		}
		err := t.EndDiffering(ctx, listing, held, func(more column.Batch, ranges []column.Range) error {
			for i, buffer := range wanted {
				buffer.AppendRanges(more.Columns[i], ranges...)
			}
			if wanted[0].Rows < keysPerFetch {
				return nil
			}
			return fetch()
		})
		if err != nil {
			return err
		}
		return fetch()
	})
}

// holdingSource adds a source for the rows whose keys leave in this increment.
func (a *attempt) holdingSource() *keys.Source {
	if !a.recipe.Retain {
		return nil
	}
	file := record.File{ID: a.memo.NextFileID, State: record.Rewritten}
	a.memo.NextFileID++
	a.plan.Keep = append(a.plan.Keep, file)
	a.sources[file.ID] = &keys.Source{Origin: rules.Origin{ID: file.ID, Rank: -1}, File: file}
	return a.sources[file.ID]
}

// versions shows the engine every key in the database, then its cursor in the
// table's type. A cursor that does not convert is NULL, so its row is fetched.
type versions struct {
	open   func() (*database.Rows, error)
	rows   *database.Rows
	count  int64
	fields []column.Field
	from   []int // positions in rows, beside fields
	cursor *convert.Caster
	picks  []int
}

func (a *attempt) newVersions(ctx context.Context, snapshot *database.Snapshot, query database.Query) (v *versions, err error) {
	v = &versions{}
	for _, name := range append(slices.Clip(a.recipe.Key), a.recipe.Cursor) {
		f := a.result[column.Index(a.result, name)]
		if !slices.Contains(query.Only, f.Name) {
			query.Only = append(query.Only, f.Name)
		}
		v.fields, v.from = append(v.fields, f), append(v.from, slices.Index(query.Only, f.Name))
	}
	cursor := &v.fields[len(v.fields)-1]
	declared := a.columns[column.Index(a.columns, cursor.Name)].Type
	if v.cursor, err = convert.NewCaster(cursor.Type, declared); err != nil {
		return nil, err
	}
	v.open = func() (*database.Rows, error) { return snapshot.Query(ctx, query) }
	*cursor = column.Field{Name: cursor.Name + " as a cursor", Type: declared}
	return v, nil
}

func (v *versions) Columns() []column.Field { return v.fields }

func (v *versions) Start(_ context.Context, projection []int) (_ engine.Pass, err error) {
	v.close()
	v.picks, v.count = projection, 0
	v.rows, err = v.open()
	return cursorFunc(func() engine.Cursor { return v }), err
}

func (v *versions) close() {
	if v.rows != nil {
		v.rows.Close()
		v.rows = nil
	}
}

func (v *versions) Next() (column.Batch, error) {
	batch, err := v.rows.Next()
	if err != nil {
		if errors.Is(err, io.EOF) {
			v.close() // the snapshot has one connection, and fetches come next
		}
		return column.Batch{}, err
	}
	v.count += int64(batch.Rows)
	key := v.fields[:len(v.fields)-1]
	if slices.ContainsFunc(batch.Problems, func(p read.Problem) bool { return p.Row < 0 || column.Index(key, p.Column) >= 0 }) {
		return column.Batch{}, afresh("some key cannot be read, so its row cannot be asked for")
	}
	columns := make([]arrow.Array, len(v.picks))
	for i, at := range v.picks {
		if columns[i] = batch.Columns[v.from[at]]; at == len(key) {
			columns[i], _ = v.cursor.Cast(columns[i])
		}
	}
	return column.Batch{Rows: batch.Rows, Columns: columns}, nil
}
