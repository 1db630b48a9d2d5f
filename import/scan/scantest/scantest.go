// Package scantest checks a format by reading files as an import does.
package scantest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"landfall/import/scan"
	"landfall/import/source"
	"landfall/lake/column"
	"landfall/lake/column/render"
	"landfall/parser"
)

// Case is some files, and what reading them gives.
type Case struct {
	Name     string
	Options  string            // of the reader call, such as "header = false"
	Files    []string          // their contents, in source order
	Declared map[string]string // types, by column
	Only     []string          // the columns to read; nil for all

	Columns  string   // such as "id BIGINT, name VARCHAR"; empty to leave unchecked
	Rows     []string // such as "2: 1|Ada", with the line first
	Problems []string // a part of each, spelled "line rule column value | raw | message"
	Notice   string   // a part of one
	Err      string   // a part of the error
}

// inOrder is the number of workers that stands behind one ordered cursor.
const inOrder = 4

// Run checks each case with a reader function, such as read_json, under
// several block sizes and numbers of workers.
func Run(t *testing.T, function string, cases []Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			for _, way := range []struct{ blockSize, workers int }{{0, 1}, {1, 3}, {700, 2}, {40, inOrder}} {
				got, err := readAll(t, function, c, way.blockSize, way.workers)
				if c.check(t, got, err); t.Failed() {
					t.Fatalf("with %+v", way)
				}
			}
		})
	}
}

func (c Case) check(t *testing.T, got *result, err error) {
	if (err != nil) != (c.Err != "") || err != nil && !strings.Contains(err.Error(), c.Err) {
		t.Errorf("error: got %v, want %q", err, c.Err)
	}
	if err != nil {
		return
	}
	if c.Columns != "" && got.columns != c.Columns {
		t.Errorf("columns:\n got %s\nwant %s", got.columns, c.Columns)
	}
	if rows := ordered(got.rows); !slices.Equal(rows, c.Rows) {
		same := 0
		for same < min(len(rows), len(c.Rows)) && rows[same] == c.Rows[same] {
			same++
		}
		t.Errorf("rows after %d:\n got %.300q\nwant %.300q", same, rows[same:min(same+4, len(rows))], c.Rows[same:min(same+4, len(c.Rows))])
	}
	if problems := ordered(got.problems); !slices.EqualFunc(problems, c.Problems, strings.Contains) {
		t.Errorf("problems:\n got %.300q\nwant %q", problems, c.Problems)
	}
	if notices := strings.Join(got.notices, "\n"); !strings.Contains(notices, c.Notice) {
		t.Errorf("notices: got %q, want %q", notices, c.Notice)
	}
}

type result struct {
	sync.Mutex
	columns        string
	rows, problems []placed
	notices        []string
}

type placed struct {
	file int
	line int64
	text string
}

func (a placed) compare(b placed) int { return cmp.Or(a.file-b.file, cmp.Compare(a.line, b.line)) }

func ordered(all []placed) (texts []string) {
	slices.SortStableFunc(all, placed.compare)
	for _, p := range all {
		texts = append(texts, p.text)
	}
	return texts
}

func (c Case) request(t *testing.T, function string) (request scan.Request, err error) {
	dir := t.TempDir()
	for i, content := range c.Files {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint("file", i)), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	calls, err := parser.FindReaders(fmt.Sprintf("FROM %s(%s)", function, strings.TrimSuffix("'*', "+c.Options, ", ")))
	if err != nil {
		t.Fatal(err)
	}
	if request.Call, err = scan.ParseCall(calls[0], ""); err != nil {
		return request, err
	}
	if request.Source, err = source.OpenLocation(t.Context(), source.Options{Location: dir}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = request.Source.Close() })
	request.Star, request.Declared = c.Only == nil, func(name string) (column.Type, bool) {
		declared, err := column.Parse(c.Declared[name])
		return declared, err == nil
	}
	found, err := request.Source.Search(t.Context(), source.Search{Globs: request.Call.Globs})
	request.Files = found.Files
	return request, err
}

func readAll(t *testing.T, function string, c Case, blockSize, workers int) (*result, error) {
	request, err := c.request(t, function)
	if err != nil {
		return nil, err
	}
	got := &result{}
	request.BlockSize, request.Threads, request.Notice = blockSize, workers, func(notice string) {
		got.Lock()
		defer got.Unlock()
		got.notices = append(got.notices, notice)
	}
	opened, err := scan.Open(t.Context(), request)
	if err != nil {
		return nil, err
	}
	for err = got.drain(t, opened, c.projection(opened), workers); errors.Is(err, scan.ErrGuess); {
		if err = opened.Revise(t.Context(), c.projection(opened)); err == nil {
			err = got.drain(t, opened, c.projection(opened), workers)
		}
	}
	return got, err
}

func (c Case) projection(opened *scan.Scan) []int {
	projection := []int{}
	for i, f := range opened.Columns() {
		if c.Only == nil || slices.Contains(c.Only, f.Name) {
			projection = append(projection, i)
		}
	}
	return projection
}

func (r *result) drain(t *testing.T, opened *scan.Scan, projection []int, workers int) error {
	var fields []column.Field
	var names []string
	for _, i := range projection {
		f := opened.Columns()[i]
		fields, names = append(fields, f), append(names, f.Name+" "+f.Type.String())
	}
	r.columns, r.rows, r.problems = strings.Join(names, ", "), nil, nil
	pass, err := opened.Start(t.Context(), projection)
	if err != nil {
		return err
	}
	defer pass.Close()
	var group errgroup.Group
	alone := workers == inOrder
	if alone {
		workers = 1
	}
	for range workers {
		cursor := pass.CursorIn(alone)
		group.Go(func() error {
			batch, err := cursor.Next()
			for ; err == nil; batch, err = cursor.Next() {
				r.add(fields, batch)
			}
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		})
	}
	err = group.Wait()
	if alone && !slices.IsSortedFunc(r.rows, placed.compare) {
		t.Errorf("the rows came out of order: %v", r.rows)
	}
	return err
}

func (r *result) add(fields []column.Field, batch *scan.Batch) {
	r.Lock()
	defer r.Unlock()
	for row, line := range batch.Lines {
		values := make([]string, len(fields))
		for i, f := range fields {
			values[i] = render.Text(f.Type, batch.Columns[i], row)
		}
		r.rows = append(r.rows, placed{batch.File, line, fmt.Sprintf("%d: %s", line, strings.Join(values, "|"))})
	}
	for _, p := range batch.Problems {
		text := fmt.Sprintf("%d %s %s %s | %s | %s", p.Line, p.Rule, p.Column, p.Value, p.Raw, p.Message)
		r.problems = append(r.problems, placed{batch.File, p.Line, text})
	}
}
