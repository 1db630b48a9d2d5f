package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/import/analyze"
	"landfall/import/catalog"
	"landfall/import/connector"
	"landfall/import/pipeline"
	"landfall/import/plan"
	"landfall/import/recipe"
	"landfall/import/rules"
	"landfall/import/scan"
	"landfall/parser"
	"landfall/record"
)

// A task is one table's part in a statement. This file makes it from the catalog, and run.go runs it.
type task struct {
	declaration catalog.Declaration // zero unless the table has a new recipe
	stored      *catalog.Table      // as it stands; for a new table, only its ID is set
	next        record.Table        // as it is to be
	source      *record.Source      // nil if it reads only landed tables
	connector   connector.Connector
	inputs      []input // beside job.Inputs
	job         pipeline.Job

	done    chan struct{} // closed once it has run
	waited  time.Duration // for other tasks to free their threads
	err     error
	result  *pipeline.Result // nil if nothing had to be read
	outcome Outcome
}

// An input is a table that a recipe reads, and its task if the statement imports it too.
type input struct {
	table *record.Table
	task  *task
}

func storedTask(table *record.Table) *task {
	return &task{stored: &catalog.Table{Table: *table}, next: *table, job: pipeline.Job{Name: catalog.NameOf(table)}, done: make(chan struct{})}
}

// declaredTask returns nil for a declaration that changes nothing.
func declaredTask(v *catalog.View, txn *catalog.Transaction, d catalog.Declaration) (*task, error) {
	r := d.Recipe
	table, err := v.Lookup(r.Table)
	if err != nil || table != nil && table.Identity == r.Identity && !d.Again {
		return nil, err
	}
	if table == nil {
		dataset, err := v.Dataset(r.Table.Dataset)
		if err != nil {
			return nil, err
		}
		table = &record.Table{ID: txn.NewID(), Dataset: dataset.Name, Name: r.Table.Name}
	}
	t := storedTask(table)
	t.declaration, t.job.Recipe, t.job.Redeclared = d, r, true
	declaration := *r.DeclareRecipe
	declaration.Table = t.job.Name
	t.next.Statement, t.next.Identity, t.next.Query = declaration.SQL(), r.Identity, r.Query
	t.next.Settings, t.next.Publish, t.next.KeepVersions, t.next.KeepFor = r.Settings(), r.Publish, r.KeepVersions, r.KeepFor
	return t, nil
}

// prepare finds the task's source and inputs, or sets its err.
func (t *task) prepare(ctx context.Context, v *catalog.View, env pipeline.Env) {
	if t.err = t.connect(ctx, v, env); t.err == nil {
		t.err = t.resolveInputs(v)
	}
}

// connect reads what is stored of the table, and analyses its query unless the stored analysis still holds.
func (t *task) connect(ctx context.Context, v *catalog.View, env pipeline.Env) (err error) {
	job, old := &t.job, &t.job.Previous
	if old.State, err = pipeline.DecodeState(t.stored.ImportState); err != nil {
		return fmt.Errorf("read the table's stored state: %w", err)
	}
	if t.stored.Statement != "" {
		if old.Recipe, err = recipe.Parse(t.stored.Statement); err != nil {
			return err
		}
		old.Recipe.RenameColumns(t.declaration.Columns)
	}
	if !job.Redeclared {
		job.Recipe = old.Recipe
	}
	t.next.Source, t.next.SourceID, t.next.Suspect = "", 0, false
	if name := job.Recipe.Source; name != "" {
		if t.source, err = v.Source(name); err != nil {
			return err
		}
		t.next.Source, t.next.SourceID = t.source.Name, t.source.ID
	}
	if t.connector, err = connect(t.source, job.Recipe.Query); err != nil {
		t.connector = nil
		return err
	}
	if job.Analysis = old.State.Analysis; !job.Redeclared && old.State.AnalysisVersion == analyze.Version {
		return nil
	}
	old.State.Basis = plan.Basis{} // Another analysis may take the query apart otherwise.
	if job.Analysis, err = t.connector.Analyze(ctx, job.Recipe, env.Engines.Serial); err != nil {
		return err
	}
	job.Analysis, err = pipeline.AnalyzeRules(ctx, job.Recipe, job.Analysis, env.Engines.Serial)
	return err
}

// resolveInputs finds the tables that the names in the query stand for.
func (t *task) resolveInputs(v *catalog.View) (err error) {
	var tables []*record.Table
	if t.job.Inputs, tables, err = resolveInputs(v, t.job.Analysis, t.job.Name); err != nil {
		return err
	}
	t.next.Inputs = nil
	for _, table := range tables {
		t.inputs = append(t.inputs, input{table: table})
		t.next.Inputs = append(t.next.Inputs, record.Input{TableID: table.ID, Version: table.Version})
	}
	// After a rename, a bare name could fall through to a table of main.
	if renamed := t.declaration.Renamed; renamed.Name != "" && !renamed.Equal(t.job.Name) &&
		!slices.ContainsFunc(tables, func(table *record.Table) bool { return catalog.NameOf(table).Equal(renamed) }) {
		return errors.New("it would read another table")
	}
	return nil
}

// resolveInputs returns a query's inputs, without their rows, and beside them their tables.
func resolveInputs(v *catalog.View, analysis analyze.Analysis, reader parser.TableName) (inputs []pipeline.Input, tables []*record.Table, err error) {
	for _, name := range analysis.Tables {
		table, err := v.Resolve(name, reader)
		if err != nil {
			return nil, nil, err
		}
		if name.Dataset == "" {
			name.Dataset = reader.Dataset
		}
		input := pipeline.Input{As: name}
		if declared, err := recipe.Parse(table.Statement); err == nil {
			input.Key = declared.UniqueKey()
		}
		inputs, tables = append(inputs, input), append(tables, table)
	}
	return inputs, tables, nil
}

// load reads the lists of files of the table and its inputs.
func (t *task) load(v *catalog.View, tasks map[int64]*task) (err error) {
	old := &t.job.Previous
	if t.stored.Version > 0 {
		if t.stored, err = v.Load(&t.stored.Table); err != nil {
			return err
		}
		old.Rows, old.Rejects, old.Hidden, old.Files, old.FailedVerify = t.stored.Rows, t.stored.Rejects, t.stored.Hidden, t.stored.Files, t.stored.Suspect
		old.SourceMoved = t.source != nil && t.source.ID != t.stored.SourceID && t.source.Location != old.State.Location
	}
	for i := range t.inputs {
		in, loaded := &t.inputs[i], &t.job.Inputs[i]
		if in.task = tasks[in.table.ID]; in.task != nil { // It comes earlier, so it is loaded.
			in.table, loaded.Rows = &in.task.stored.Table, in.task.stored.Rows
		} else if loaded.Rows, err = v.Rows(in.table); err != nil {
			return err
		}
		at := slices.IndexFunc(t.stored.Inputs, func(was record.Input) bool { return was.TableID == in.table.ID })
		if at >= 0 && t.stored.Inputs[at].Version == in.table.Version {
			loaded.BuiltOn = loaded.Rows
		} else if at >= 0 {
			if loaded.BuiltOn, err = v.RowsAt(in.table, t.stored.Inputs[at].Version); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitInputs waits for the tasks that this one reads, and fails if one of them has.
func (t *task) awaitInputs() error {
	for _, in := range t.inputs {
		if in.task != nil {
			if <-in.task.done; in.task.err != nil {
				return fmt.Errorf("not imported, because %s failed", in.task.job.Name.Short())
			}
		}
	}
	return nil
}

func (t *task) close() {
	if t.connector != nil {
		t.connector.Close()
	}
}

// blame names the table in the task's error. A place in the query is kept only if
// the running statement's own text declares it.
func (t *task) blame(declares *parser.DeclareRecipe) error {
	name := t.job.Name.Short()
	if placed, ok := errors.AsType[*parser.Error](t.err); ok && placed.Offset >= 0 {
		if declares != nil && t.job.Redeclared && declares == t.job.Recipe.DeclareRecipe {
			return placed
		}
		placed.Offset = -1
	}
	if renamed := t.declaration.Renamed; renamed.Name != "" {
		return parser.Errorf(parser.Refused, "the rename in %s leaves the recipe of %s wrong: %s", renamed.Short(), name, strings.TrimSpace(t.err.Error())).
			WithHint("between BEGIN and COMMIT, rename and then declare that recipe anew")
	}
	_, badRow := errors.AsType[*scan.Error](t.err)
	if _, tooMany := errors.AsType[*rules.LimitError](t.err); badRow || tooMany {
		return parser.Errorf(parser.RuleBroken, "%s: %w", name, t.err)
	}
	return fmt.Errorf("%s: %w", name, t.err)
}
