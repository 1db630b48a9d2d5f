// Package export writes results in the formats that the query engine's COPY
// lacks: a workbook for a spreadsheet program, and a DuckDB database.
package export

import (
	"fmt"
	"os"
	"path/filepath"

	"landfall/record/durable"
)

// ReplaceFile has write make a file at a temporary path, and then moves that to
// path. So a reader finds the old file or the whole new one, whatever fails.
func ReplaceFile(path string, write func(temporary string) error) error {
	old, missing := os.Stat(path)
	if missing == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("cannot replace %s: it is not a regular file", path)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	// A directory also catches the files that a writer makes beside its own.
	dir, err := os.MkdirTemp(filepath.Dir(path), ".landfall-export-")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer os.RemoveAll(dir)
	temporary := filepath.Join(dir, "new")
	if err := write(temporary); err != nil {
		return err
	}
	if missing == nil {
		if err := os.Chmod(temporary, old.Mode().Perm()); err != nil {
			return err
		}
	}
	return durable.Rename(temporary, path)
}
