package keys

import (
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"landfall/import/keys/rowstore"
	"landfall/import/recipe"
	"landfall/import/rules"
	"landfall/import/spill"
	"landfall/lake"
	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/record"
	"landfall/spec/seed"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An export is a keyed table of (id, value) over one file, which is rewritten for each import.
type export struct {
	t      *testing.T
	env    Env
	recipe *recipe.Recipe
	table  *lake.Table
	files  []record.File
}

func newExport(t *testing.T, options string, memory int64) *export {
	l, err := lake.Open(t.Context(), lake.Options{Workspace: t.TempDir()})
	must(t, err)
	lease, err := l.Lease(t.Context())
	must(t, err)
	t.Cleanup(func() {
		lease.Close()
		must(t, l.Close())
	})
	r, err := recipe.Parse("DECLARE RECIPE main.t SET (" + options + ") AS $$ SELECT 1 $$")
	must(t, err)
	return &export{t: t, recipe: r, env: Env{Lease: lease, Budget: engine.NewBudget(memory, 2, l.TempDir)}}
}

// land imports rows in the given order, and returns the net counts and how many rows are in the files that it wrote.
func (e *export) land(ids []int64, values map[int64]int64) (counts [3]int64, written int64) {
	t, ctx := e.t, e.t.Context()
	columns := []column.Field{{Name: "id", Type: column.Int64.Type()}, {Name: "value", Type: column.Int64.Type()}}
	file := record.File{ID: int64(len(e.files) + 1), Path: "a.csv", Size: int64(len(ids)), Rows: int64(len(ids))}
	in := Input{
		Recipe: e.recipe, Known: slices.Clone(e.files), Now: time.Unix(file.ID, 0), Sources: map[int64]*Source{},
		Rows: Part{e.table, e.env.Lease.Draft(e.table, lake.Definition{Schema: "main", Name: "t", Columns: e.recipe.TableColumns(columns), HasLineNumbers: true})},
		Log:  rules.NewLog(e.recipe, nil, nil, spill.Within(e.env.Budget), new(atomic.Int64)),
	}
	for i := range e.files {
		if in.Previous, e.files[i].State = e.recipe, record.Rewritten; !e.recipe.Retain {
			in.Ending = append(in.Ending, e.files[i].ID)
		}
	}
	e.files = append(e.files, file)
	for rank, f := range e.files {
		if e.recipe.Retain || f.ID == file.ID {
			in.Sources[f.ID] = &Source{Origin: rules.Origin{ID: f.ID, Path: f.Path, Rank: rank}, File: f, Read: f.ID == file.ID}
		}
	}
	table := Open(in, e.env)
	defer table.Close()
	must(t, table.IndexStoredRows(ctx))
	w, err := table.Writer(ctx)
	must(t, err)
	var line int64
	for part := range slices.Chunk(ids, 1000) {
		buffers, lines := column.NewBuffers(columns), []int64(nil)
		for _, id := range part {
			line++
			column.Append(buffers[0], id)
			column.Append(buffers[1], values[id])
			lines = append(lines, line)
		}
		must(t, w.Write(ctx, buffers.Batch(len(part)), file.ID, lines))
	}
	must(t, w.Close())
	_, err = table.Resolve(ctx)
	must(t, err)
	changes, err := table.Finish(ctx)
	must(t, err)
	e.table = in.Rows.Draft.Table()
	for _, f := range e.table.Written().Files {
		written += f.Rows()
	}
	return [3]int64{*changes.Inserted, *changes.Updated, *changes.Deleted}, written
}

// rows returns each stored row as its source, then its values. The NULL of an open valid_to is 0.
func (e *export) rows() map[[5]int64]int {
	store, found := rowstore.New(e.env.Lease, 1), map[[5]int64]int{}
	live, err := store.Rows(e.t.Context(), e.table, nil)
	must(e.t, err)
	must(e.t, store.Scan(e.t.Context(), rowstore.Scan{Rows: live, Columns: positions(len(e.table.Columns)), Compact: true}, func(int) func(*rowstore.Block) error {
		return func(b *rowstore.Block) error {
			for at, id := range b.IDs {
				row := [5]int64{store.Source(id)}
				for i, values := range b.Columns {
					if values.IsValid(at) {
						row[i+1] = column.Values[int64](values)[at]
					}
				}
				found[row]++
			}
			return nil
		}
	}))
	return found
}

// With the smallest budget, the index holds none of the stored rows, and with the next only some.
func TestARewrittenExportWritesOnlyWhatDiffers(t *testing.T) {
	for _, options := range []string{"key: id", "key: id, history: true", "key: id, retain: true"} {
		for _, memory := range []int64{16 << 10, 256 << 10, 0} {
			t.Run(fmt.Sprint(options, " in ", memory), func(t *testing.T) { testRewrites(t, newExport(t, options, memory)) })
		}
	}
}

func testRewrites(t *testing.T, e *export) {
	const size, changes = 20_000, 100
	random, values, want := seed.Random(t), map[int64]int64{}, map[[5]int64]int{}
	for id := range int64(size) {
		values[id] = 0
	}
	stored := map[int64][5]int64{} // the current row of each key
	for night := int64(1); night <= 4; night++ {
		ids := slices.Sorted(maps.Keys(values))
		if night == 3 {
			random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
		}
		counts, written := e.land(ids, values)

		var wantCounts [3]int64
		maps.DeleteFunc(want, func(row [5]int64, _ int) bool { return row[0] != Closed })
		now := time.Unix(night, 0).UnixMicro()
		for id, row := range stored {
			if value, stays := values[id]; stays && value == row[2] || !stays && e.recipe.Retain {
				continue
			} else if delete(stored, id); stays {
				wantCounts[0], wantCounts[1] = wantCounts[0]-1, wantCounts[1]+1
			} else {
				wantCounts[2]++
			}
			if e.recipe.History {
				want[[5]int64{Closed, id, row[2], row[3], now}]++
			}
		}
		for id, value := range values {
			row, kept := stored[id]
			if !kept {
				if wantCounts[0]++; e.recipe.History {
					row[3] = now
				}
			}
			stored[id] = [5]int64{night, id, value, row[3]}
		}
		for _, row := range stored {
			want[row]++
		}
		if got := e.rows(); !maps.Equal(got, want) || counts != wantCounts || night > 1 && written > 6*changes {
			t.Fatalf("night %d: %d rows, want %d; counts %v, want %v; %d rows were written", night, len(got), len(want), counts, wantCounts, written)
		}

		for i := range int64(changes) {
			delete(values, ids[random.IntN(len(ids))])
			values[ids[random.IntN(len(ids))]], values[night*size+i] = night, 0
		}
	}
}
