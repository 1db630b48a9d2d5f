package engine

import (
	"context"
	"errors"
	"io"
	"iter"

	"landfall/lake/column"
)

// Batches yields the remaining batches, or an error, and then closes r.
func (r *Rows) Batches() iter.Seq2[column.Batch, error] {
	return func(yield func(column.Batch, error) bool) {
		defer r.Close()
		for {
			batch, err := r.Next()
			if errors.Is(err, io.EOF) || !yield(batch, err) || err != nil {
				return
			}
		}
	}
}

// Each runs one statement and calls f with each batch, until f fails.
func (c *Conn) Each(ctx context.Context, sql string, f func(column.Batch) error) error {
	rows, err := c.Query(ctx, sql)
	if err != nil {
		return err
	}
	for batch, err := range rows.Batches() {
		if err == nil {
			err = f(batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Each is Conn.Each on a connection of its own. A query that runs out of memory
// before its first batch is run again, as by Conn.Retrying.
func (db *DB) Each(ctx context.Context, sql string, f func(column.Batch) error) error {
	conn, err := db.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	begun := false
	return conn.RetryingIf(func() bool { return !begun }, func() error {
		return conn.Each(ctx, sql, func(batch column.Batch) error {
			begun = true
			return f(batch)
		})
	})
}
