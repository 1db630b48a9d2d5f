package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"landfall/lake/column"
	"landfall/lake/engine"
)

// storageVersion is the oldest DuckDB that opens an exported database.
const storageVersion = "v1.0.0"

// attachedAs is the engine's name for the database while it is written. It has
// a space, so that it is unlikely to be taken for a dataset's.
const attachedAs = `"landfall export"`

// Table is a table to export.
type Table struct {
	Name string
	From string // what follows FROM in a query of its rows
}

// Database replaces the file at path with a DuckDB database that holds the tables.
func Database(ctx context.Context, conn *engine.Conn, tables []Table, path string) error {
	return ReplaceFile(path, func(temporary string) error {
		script := fmt.Sprintf("ATTACH %s AS %s (TYPE duckdb, STORAGE_VERSION '%s');", column.QuoteText(temporary), attachedAs, storageVersion)
		for _, t := range tables {
			script += fmt.Sprintf("CREATE TABLE %s.main.%s AS FROM %s;", attachedAs, column.QuoteName(t.Name), t.From)
		}
		// DETACH alone would not report a checkpoint that fails, as on a full disk.
		err := conn.Exec(ctx, script+"CHECKPOINT "+attachedAs)
		if err := cmp.Or(err, conn.Exec(context.WithoutCancel(ctx), "DETACH DATABASE IF EXISTS "+attachedAs)); err != nil {
			return err
		}
		// DuckDB would replay the old file's log on the new file.
		if err := os.Remove(path + ".wal"); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}
