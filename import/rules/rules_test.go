package rules_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"landfall/import/recipe"
	"landfall/import/rules"
	"landfall/import/scan"
	"landfall/import/spill"
	"landfall/lake"
	"landfall/lake/column"
	"landfall/lake/column/render"
	"landfall/lake/engine"
	"landfall/spec/seed"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var openEngine = sync.OnceValues(func() (*engine.DB, error) { return engine.Open(engine.Config{Threads: 1}) })

// A fixture is a log over one file, which has gone, so a reject keeps the raw text that it came with.
type fixture struct {
	t      *testing.T
	recipe *recipe.Recipe
	log    *rules.Log
	origin rules.Origin
	lease  *lake.Lease
	draft  *lake.Draft
}

func (f *fixture) Origin(int64) *rules.Origin { return &f.origin }

func (f *fixture) Reopen(context.Context, *rules.Origin) (*scan.RawRecordReader, error) {
	return nil, nil
}

func newFixture(t *testing.T, options string) *fixture {
	l, err := lake.Open(t.Context(), lake.Options{Workspace: t.TempDir()})
	must(t, err)
	f := &fixture{t: t, origin: rules.Origin{ID: 1, Path: "a.csv"}}
	f.lease, err = l.Lease(t.Context())
	must(t, err)
	f.recipe, err = recipe.Parse("DECLARE RECIPE main.t (id INT, n INT NOT NULL CHECK (n > 0)) SET (" + options + ") AS $$ SELECT 1 $$")
	must(t, err)
	f.draft = f.lease.Draft(nil, lake.Definition{Schema: "record", Name: "rejects", Columns: lake.RejectColumns})
	f.log = rules.NewLog(f.recipe, f, f.draft, spill.Space{Memory: 128 << 10, Workers: 1, TempDir: t.TempDir}, new(atomic.Int64))
	t.Cleanup(func() {
		f.log.Close()
		f.lease.Close()
		must(t, l.Close())
	})
	return f
}

// validate takes rows of text as "id,n", on lines from first on, and returns the lines of those that may land.
func (f *fixture) validate(first int64, rows ...string) ([]int64, error) {
	given := []column.Field{{Name: "id", Type: column.Varchar.Type()}, {Name: "n", Type: column.Varchar.Type()}}
	declared, err := f.recipe.Columns(given)
	must(f.t, err)
	v, err := rules.NewValidator(f.t.Context(), f.log, given, declared, openEngine)
	must(f.t, err)
	buffers, lines := column.NewBuffers(given), []int64(nil)
	for at, row := range rows {
		for i, value := range strings.Split(row, ",") {
			if buffers[i].AppendString(value); value == "" {
				buffers[i].SetNull(at)
			}
		}
		lines = append(lines, first+int64(at))
	}
	passed, err := v.Validate(f.t.Context(), rules.Rows{
		Batch: buffers.Batch(len(rows)), Origin: &f.origin, Lines: lines, Raw: func(row int) []byte { return []byte(rows[row]) },
	})
	return passed.Lines, errors.Join(err, v.Close())
}

func (f *fixture) expectRejects(passage rules.Passage, want ...string) {
	f.t.Helper()
	ctx := f.t.Context()
	must(f.t, errors.Join(f.log.Finish(ctx, passage), f.draft.Flush()))
	db, err := openEngine()
	must(f.t, err)
	from, release, err := f.lease.Select(ctx, db, f.draft.Table(), lake.Selection{})
	must(f.t, err)
	defer release()
	var got []string
	must(f.t, db.Each(ctx, "SELECT concat_ws(' ', line, rule, column_name, raw, kept) FROM ("+from+") ORDER BY line, rule", func(b column.Batch) error {
		for row := range b.Rows {
			got = append(got, render.Text(column.Varchar.Type(), b.Columns[0], row))
		}
		return nil
	}))
	var counted int64
	for _, count := range f.log.Counts() {
		counted += count.Rows
	}
	if !slices.Equal(got, want) || counted != int64(len(want)) {
		f.t.Errorf("the log counts %d, and the rejects are\n%.2000s\nwant\n%.2000s", counted, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestEachPolicyDecidesWhichRowsLand(t *testing.T) {
	for policy, want := range map[string][]int64{"reject": {1}, "warn": {1, 2, 3, 4}} {
		f, kept := newFixture(t, "key: id, on_error: "+policy), policy == "warn"
		got, err := f.validate(1, "1,1", "2,0", "3,", "4,x", ",0")
		if err != nil || !slices.Equal(got, want) || f.origin.Rejected.Load() != int64(5-len(want)) {
			t.Errorf("%s: lines %v land, want %v: %v", policy, got, want, err)
		}
		// A value that does not convert is not also blamed for being NULL, and a row without a key is never kept.
		f.expectRejects(rules.Passage{}, fmt.Sprint("2 check n 2,0 ", kept), fmt.Sprint("3 not_null n 3, ", kept),
			fmt.Sprint("4 cast_mismatch n 4,x ", kept), "5 check n ,0 false", "5 not_null id ,0 false")
	}
}

func TestAbortNamesTheEarliestRowWhicheverIsSeenFirst(t *testing.T) {
	f := newFixture(t, "on_error: abort")
	for _, first := range []int64{20, 10, 30} {
		if _, err := f.validate(first, "1,1", "2,0"); !errors.Is(err, rules.ErrAborted) {
			t.Fatalf("from line %d: %v", first, err)
		}
	}
	if _, err := f.validate(1, "1,1"); err != nil {
		t.Errorf("a worker with earlier rows was stopped: %v", err)
	}
	if err := f.log.Abort(); err == nil || !strings.Contains(err.Error(), "line 11") {
		t.Errorf("got %v, want line 11", err)
	}
}

func TestMaxRejectsStopsAsSoonAsItIsPassed(t *testing.T) {
	f := newFixture(t, "on_error: reject, max_rejects: 2")
	_, err := f.validate(1, "1,0", "2,0")
	must(t, err)
	if _, err = f.validate(3, "3,0"); !errors.As(err, new(*rules.LimitError)) {
		t.Errorf("got %v, want the limit", err)
	}
}

// The violations come in any order, and are too many for the log's memory and for its table of messages.
func TestLateVerdictsOnOneLineAreReconciled(t *testing.T) {
	const lines = 15_000
	f := newFixture(t, "key: id, on_error: warn")
	var all []rules.Violation
	var want []string
	for line := int64(1); line <= lines; line++ {
		add := func(rule string, kept bool) {
			v := rules.Violation{Origin: &f.origin, Line: line, Rule: rule, Column: "n", Raw: fmt.Append(nil, "r", line), Kept: kept, Message: fmt.Sprint(line)}
			if v.BeforeQuery = rule == scan.CastMismatch; !v.BeforeQuery {
				v.Row = uint64(line)
			}
			all = append(all, v, v) // Two readers find each.
		}
		add(scan.CastMismatch, true)
		want = append(want, fmt.Sprintf("%d cast_mismatch n r%[1]d %t", line, line%3 == 1))
		if line%3 > 0 { // The query drops the others.
			f.origin.Pass([]int64{line})
			add(rules.NotNull, true)
		}
		if line%3 == 2 {
			add(rules.DuplicateKey, false)
			want = append(want, fmt.Sprintf("%d duplicate_key n r%[1]d false", line))
		}
	}
	w := f.log.Writer()
	for _, i := range seed.Random(t).Perm(len(all)) {
		must(t, w.Add(all[i]))
	}
	must(t, w.Close())
	f.expectRejects(rules.Passage{Queried: true, Reread: true}, want...)
}
