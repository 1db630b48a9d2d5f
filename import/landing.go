package importer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"landfall/import/plan"
	"landfall/import/read"
	"landfall/import/recipe"
	"landfall/import/rules"
	"landfall/import/shape"
	"landfall/lake"
	"landfall/lake/column"
	"landfall/parser"
	"landfall/record"
)

// A memo is what a table's last import left for the next. It is stored as JSON,
// so its fields are part of the workspace's format.
type memo struct {
	Shape      shape.Shape
	Volatile   bool           // the query, or a CHECK, uses the clock or randomness
	Layouts    []read.Layout  // one per reader: the types and readings that are fixed
	Used       []column.Field // the columns that a row-wise query takes from its reader, or a database's
	ReadsPath  bool
	Database   string // which one, less anything secret
	NextFileID int64
}

// A landing is one table's part in a statement.
type landing struct {
	*group
	*query
	name   parser.TableName
	recipe *recipe.Recipe

	// The table as it stands. All are zero before its first import.
	stored        record.Table
	was           *recipe.Recipe
	past          memo
	base, rejects *lake.Table
	known         []record.File

	redeclared bool
	widened    bool // past.Layouts now suits the new recipe
	volatile   bool
	passing    shape.Shape // shape, given the columns that its readers and tables have now
	listing    plan.Input
	plan       plan.Plan
	landed     *attempt // the one that succeeded
	outcome    Outcome
	begun      int64 // the import's id, once the record has it
}

func newLanding(ctx context.Context, g *group, c *catalog, stored *record.Table, declared *recipe.Recipe) (l *landing, err error) {
	l = &landing{group: g, recipe: declared, redeclared: declared != nil, past: memo{NextFileID: 1}}
	if stored != nil {
		l.stored, l.name = *stored, nameOf(stored)
		if l.was, err = recipe.Parse(stored.Statement); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(stored.Memo, &l.past); err != nil {
			return nil, fmt.Errorf("read the record of %s: %w", display(l.name), err)
		}
	} else {
		dataset, err := c.dataset(declared.Table.Dataset)
		if err != nil {
			return nil, err
		}
		l.name = parser.TableName{Dataset: dataset.Name, Name: declared.Table.Name}
		l.stored = record.Table{Dataset: l.name.Dataset, Name: l.name.Name}
	}
	if declared == nil {
		l.recipe = l.was
	}
	if l.query, err = newQuery(c, l.recipe.Source, l.recipe.Query); err != nil {
		return nil, err
	}
	g.undo.add(l.closeFiles)
	l.shape, l.volatile = l.past.Shape, l.past.Volatile
	if l.redeclared {
		if err := l.judge(ctx); err != nil {
			return nil, err
		}
	}
	if err := l.findInputs(c, l.name); err != nil {
		if missing, ok := errors.AsType[*missingError](err); ok && missing.name == display(l.name) {
			return nil, fmt.Errorf("recipes cannot form a cycle: %s reads %[1]s", missing.name)
		}
		return nil, err
	}
	next := l.next()
	return l, c.checkInputs(&next)
}

// judge finds a new recipe's shape, and refuses options that it cannot honour.
func (l *landing) judge(ctx context.Context) error {
	if l.isSpark() {
		return refuseForSpark(l.recipe)
	}
	if err := l.analyze(ctx, l.workerEngine); err != nil {
		return err
	}
	l.volatile = l.shape.Volatile
	if checks := l.recipe.Rules.Checks; len(checks) > 0 {
		probe := &query{text: "SELECT 1 FROM 'row' WHERE " + rules.Condition(checks)}
		var err error
		if probe.calls, err = parser.FindReaders(probe.text); err == nil {
			err = probe.analyze(ctx, l.workerEngine)
		}
		if err != nil {
			return fmt.Errorf("in a CHECK: %s", err.Error()) // its offset is not in the user's text
		}
		if !probe.shape.RowWise || len(probe.shape.Tables) > 0 {
			return errors.New("a CHECK may look only at the columns of its own row")
		}
		l.volatile = l.volatile || probe.shape.Volatile
	}
	return l.checkRetain()
}

func (l *landing) checkRetain() error {
	if whole := l.whole(); l.recipe.Retain && l.recipe.Key == nil && whole != "" {
		return fmt.Errorf("retain needs a key, or a row-wise recipe over files, and this one is not: %s", whole)
	}
	return nil
}

func (l *landing) load(tx *record.Tx) (err error) {
	if l.stored.ID == 0 {
		return nil
	}
	if l.base, err = l.Lake.Load(tx, l.stored.LakeID); err != nil {
		return err
	}
	if l.stored.RejectsID != 0 {
		if l.rejects, err = l.Lake.Load(tx, l.stored.RejectsID); err != nil {
			return err
		}
	}
	l.known, err = tx.Files(l.stored.ID)
	return err
}

// next returns the table's record as it is to be, but for what the import finds.
func (l *landing) next() record.Table {
	t := l.stored
	if l.redeclared {
		declaration := *l.recipe.DeclareRecipe
		declaration.Table = l.name
		t.Statement, t.Identity, t.Query = declaration.SQL(), declaration.Identity, declaration.Query
		t.Settings, t.Publish = l.recipe.Settings(), l.recipe.Publish
	}
	t.Source, t.SourceID, t.Suspect, t.Inputs = "", 0, false, nil
	if l.source != nil {
		t.Source, t.SourceID = l.source.Name, l.source.ID
	}
	for _, in := range l.inputs {
		version := in.table.Version
		if upstream := l.landingOf(in.table.ID); upstream != nil {
			version = upstream.outcome.Version
		}
		t.Inputs = append(t.Inputs, record.Input{TableID: in.table.ID, Version: version})
	}
	return t
}

// run takes the table as far as its commit.
func (l *landing) run(ctx context.Context) error {
	l.outcome.Import = record.Import{Dataset: l.name.Dataset, Table: l.name.Name, StartedAt: time.Now(), Version: l.stored.Version}
	label := display(l.name)
	l.progress.Table.Store(&label)
	defer func() { l.outcome.Duration = time.Since(l.outcome.StartedAt) }()

	if err := l.makePlan(ctx); err != nil {
		return err
	}
	if l.plan.Mode == plan.Unchanged {
		l.outcome.TableRows = l.base.Rows()
		return nil
	}
	err := l.Lake.Record().UpdateLightly(ctx, func(tx *record.Tx) error { return tx.BeginImport(&l.outcome.Import, l.lease.ID()) })
	if err != nil {
		return err
	}
	l.begun = l.outcome.ID
	if l.landed, err = l.carryOut(ctx); err == nil {
		err = l.landed.finish(ctx)
	}
	if limit, ok := errors.AsType[*rules.LimitError](err); ok && l.landed != nil {
		limit.Worst = l.landed.log.Counts()
	}
	if err != nil {
		return err
	}
	if l.stored.ID != 0 {
		l.tables[l.stored.ID] = l.landed.table.Table()
	}
	return nil
}

// save writes the landing's part of the commit.
func (l *landing) save(tx *record.Tx, c *catalog) error {
	if l.source != nil {
		if now, _ := c.source(l.source.Name); now == nil || now.ID != l.source.ID {
			return errSourceRedeclared
		}
	}
	t, files := l.stored, l.plan.Keep
	var read []record.File
	if l.plan.Mode != plan.Unchanged {
		var err error
		if t, err = l.landed.record(); err != nil {
			return err
		}
		if _, err := c.dataset(t.Dataset); err != nil {
			return err
		}
		if err := c.checkInputs(&t); err != nil {
			return err
		}
		if err := tx.SaveTable(&t); err != nil {
			return err
		}
		files, read = l.landed.kept, l.landed.read
	}
	l.outcome.Status = record.StatusOK
	if err := tx.EndImport(&l.outcome.Import); err != nil {
		return err
	}
	return tx.ChangeFiles(t.ID, l.outcome.ID, fileChanges(l.known, files, read))
}

// fileChanges returns what turns the known files into those kept and those read.
func fileChanges(known, kept, read []record.File) record.FileChanges {
	changes := record.FileChanges{Read: read}
	left := make(map[int64]*record.File, len(known))
	for i := range known {
		left[known[i].ID] = &known[i]
	}
	for _, f := range kept {
		was := left[f.ID]
		if was == nil || was.Stamp != f.Stamp || was.State != f.State || was.Rejected != f.Rejected ||
			was.NonUnique != f.NonUnique || was.Outdated != f.Outdated || !slices.Equal(was.BeatenBy, f.BeatenBy) {
			changes.Updated = append(changes.Updated, f)
		}
		delete(left, f.ID)
	}
	for _, f := range read {
		delete(left, f.ID)
	}
	for id := range left {
		changes.Ended = append(changes.Ended, id)
	}
	return changes
}

func (l *landing) failure(message string) record.Import {
	failed := record.Import{
		ID: l.begun, Dataset: l.name.Dataset, Table: l.name.Name, Status: record.StatusFailed, Error: message,
		Mode: l.outcome.Mode, Reason: l.outcome.Reason, Version: l.stored.Version,
		StartedAt: l.outcome.StartedAt, Duration: time.Since(l.outcome.StartedAt),
	}
	if l.base != nil {
		failed.TableRows = l.base.Rows()
	}
	return failed
}

// blame names the table in an error. A place in a stored recipe means nothing in
// the statement that is running, so it is dropped.
func (l *landing) blame(err error) error {
	if placed, ok := errors.AsType[*parser.Error](err); ok {
		if l.redeclared {
			return placed
		}
		placed.Offset = -1
	}
	return fmt.Errorf("%s: %w", display(l.name), err)
}
