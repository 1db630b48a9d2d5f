// Package laketest proves things about a workspace, for tests. [Check] judges
// its catalog as an independent DuckLake reader would rely on it, and
// [EachFault] breaks each operation of a step in turn.
package laketest

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"landfall/lake"
	"landfall/lake/storage"
	"landfall/record"
)

// Check fails the test if the workspace breaks a rule of DuckLake's that would
// make other readers fail or, worse, answer wrongly. It covers every snapshot
// that has not expired, and reads the files with DuckDB.
func Check(t testing.TB, workspace string) {
	t.Helper()
	violations, err := Violations(t.Context(), workspace)
	if err != nil {
		t.Fatalf("check the catalog: %v", err)
	}
	for _, violation := range violations {
		t.Errorf("catalog: %s", violation)
	}
	if len(violations) > 0 {
		t.FailNow()
	}
}

// Violations returns what Check would report.
func Violations(ctx context.Context, workspace string) ([]string, error) {
	c := &checker{ctx: ctx}
	l, err := lake.Open(ctx, lake.Options{Workspace: workspace, WrapStore: func(s storage.Store) storage.Store {
		c.store = s
		return s
	}})
	if err != nil {
		return nil, err
	}
	defer l.Close()
	err = l.Record().View(ctx, func(tx *record.Tx) error {
		c.tx = tx
		for _, check := range []func() error{c.checkRows, c.checkSpelling, c.checkDataFiles, c.checkDeleteFiles, c.checkTableBounds} {
			if err := check(); err != nil || len(c.violations) > 0 { // each relies on those before it
				return err
			}
		}
		return nil
	})
	slices.Sort(c.violations)
	return c.violations, err
}

type checker struct {
	ctx        context.Context
	tx         *record.Tx
	store      storage.Store
	violations []string
}

func (c *checker) report(format string, args ...any) {
	c.violations = append(c.violations, fmt.Sprintf(format, args...))
}

func (c *checker) checkRows() error {
	for mistake, query := range catalogRules() {
		ids, err := record.Column[int64](c.tx.Query(query))
		if err != nil {
			return fmt.Errorf("%s: %w", mistake, err)
		}
		if len(ids) > 0 {
			c.report("%s: %v", mistake, slices.Compact(ids))
		}
	}
	return nil
}

func (c *checker) checkSpelling() error {
	const (
		name   = `"([^"]|"")*"`
		change = `(created_schema:` + name + `|created_table:` + name + `\.` + name +
			`|(dropped_schema|dropped_table|altered_table|inserted_into_table|deleted_from_table):\d+)`
	)
	for _, rule := range []struct{ what, query, pattern string }{
		{"type name", "SELECT DISTINCT column_type FROM ducklake_column",
			`boolean|u?int(8|16|32|64)|float(32|64)|decimal\(\d+,\d+\)|date|time|timestamp(tz|_ns)?|interval|varchar|json|blob|uuid|list|struct|map`},
		{"list of changes", "SELECT changes_made FROM ducklake_snapshot_changes", change + "(," + change + ")*"},
		{"data path", "SELECT value FROM ducklake_metadata WHERE key = 'data_path'", `(/|\w+://).*/`},
		{"directory", "SELECT path FROM ducklake_schema UNION SELECT path FROM ducklake_table", `[\w-]+/`},
	} {
		texts, err := record.Column[string](c.tx.Query(rule.query))
		if err != nil {
			return err
		}
		pattern := regexp.MustCompile("(?s)^(" + rule.pattern + ")$")
		for _, text := range texts {
			if !pattern.MatchString(text) {
				c.report("invalid %s %q", rule.what, text)
			}
		}
	}
	return nil
}
