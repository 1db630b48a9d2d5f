package importer

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"landfall/import/catalog"
	"landfall/import/check"
	"landfall/import/pipeline"
	"landfall/import/recipe"
	"landfall/lake"
	"landfall/lake/publish"
	"landfall/parser"
)

// DeclareDataset creates a dataset, or changes its purpose.
func (im *Importer) DeclareDataset(ctx context.Context, d *parser.DeclareDataset) error {
	_, err := im.execute(ctx, func(s *statement) error { return s.txn.DeclareDataset(ctx, d) })
	return err
}

// DeclareRecipe lands a new or changed recipe: now, or inside a transaction at
// the next IMPORT, query or COMMIT. The same recipe again does nothing.
func (im *Importer) DeclareRecipe(ctx context.Context, d *parser.DeclareRecipe) ([]Outcome, error) {
	r, err := recipe.Compile(d)
	if err != nil {
		return nil, parser.Errorf(parser.Invalid, "%w", err)
	}
	return im.execute(ctx, func(s *statement) error {
		s.declares = d
		s.txn.Declare(catalog.Declaration{Recipe: r})
		if s.final {
			return nil
		}
		return s.txn.View(ctx, func(v *catalog.View) error { return checkAtOnce(ctx, s, v, r) })
	})
}

// checkAtOnce refuses what is wrong with a recipe whatever tables and files there will be when it lands.
func checkAtOnce(ctx context.Context, s *statement, v *catalog.View, r *recipe.Recipe) error {
	env := s.env(s.im.Budget())
	defer env.Engines.Return()
	t, err := declaredTask(v, s.txn, catalog.Declaration{Recipe: r})
	if t == nil {
		return err
	}
	defer t.close()
	return t.connect(ctx, v, env)
}

// DeclareCheck adds or changes a check, which runs before the commit.
func (im *Importer) DeclareCheck(ctx context.Context, d *parser.DeclareCheck) error {
	c, err := check.Compile(d)
	if err != nil {
		return err
	}
	_, err = im.execute(ctx, func(s *statement) error {
		engines := s.env(im.Budget()).Engines
		defer engines.Return()
		if err := check.Parse(ctx, engines.Serial, d.Query); err != nil {
			return err
		}
		return s.txn.DeclareCheck(ctx, c)
	})
	return err
}

// LandPending lands the declarations that an open transaction has put off.
func (im *Importer) LandPending(ctx context.Context) ([]Outcome, error) {
	if im.txn == nil || len(im.txn.Pending()) == 0 {
		return nil, nil
	}
	return im.execute(ctx, func(s *statement) error { return s.land(ctx, selection{}) })
}

// Drop removes a table, source, dataset or check that nothing depends on.
func (im *Importer) Drop(ctx context.Context, d *parser.Drop) error {
	_, err := im.execute(ctx, func(s *statement) error {
		if d.Kind == parser.DropTable {
			if err := s.readyToDrop(ctx, d); err != nil {
				return err
			}
		}
		err := s.txn.Drop(ctx, d.Kind, d.Name)
		if d.IfExists && parser.CodeOf(err) == parser.NotFound {
			return nil
		}
		return err
	})
	return err
}

// readyToDrop takes the table's lock and, without FORCE, makes sure that the source can give all its rows again.
func (s *statement) readyToDrop(ctx context.Context, d *parser.Drop) error {
	if landed, _, err := s.txn.Exists(ctx, d.Name); !landed {
		return err
	}
	if err := s.txn.Lock(ctx, d.Name); err != nil || d.Force {
		return err
	}
	return s.inspectEach(ctx, selection{tables: []parser.TableName{d.Name}}, func(t *task) error { return t.refuseToLoseRows(ctx) })
}

// RenameTable renames a table. The recipes and checks that read it must still work at the commit.
func (im *Importer) RenameTable(ctx context.Context, r *parser.RenameTable) ([]Outcome, error) {
	return im.execute(ctx, func(s *statement) error {
		if landed, pending, err := s.txn.Exists(ctx, r.Table); err != nil || r.IfExists && !landed && !pending {
			return err
		}
		return s.txn.RenameTable(ctx, r.Table, r.To)
	})
}

// RenameColumn renames a column. The table's recipe, and those that read it, must still work at the commit.
func (im *Importer) RenameColumn(ctx context.Context, r *parser.RenameColumn) ([]Outcome, error) {
	return im.execute(ctx, func(s *statement) error {
		if landed, _, err := s.txn.Exists(ctx, r.Table); err != nil || r.IfExists && !landed {
			return err
		}
		engines := s.env(im.Budget()).Engines
		defer engines.Return()
		return s.txn.RenameColumn(ctx, r, engines.Parallel)
	})
}

// Restore makes tables equal to earlier versions. at is the statement's timestamp,
// if it has one, and ALL means the tables of dataset, or with "" of the workspace.
func (im *Importer) Restore(ctx context.Context, r *parser.Restore, at time.Time, dataset string) ([]Outcome, error) {
	return im.execute(ctx, func(s *statement) error {
		chosen := selection{tables: []parser.TableName{r.Table}, all: r.All, dataset: dataset}
		restored, err := s.txn.Restore(ctx, r, chosen.choose, at, s.notice)
		for _, done := range restored {
			s.outcomes = append(s.outcomes, Outcome{Import: done})
		}
		if err != nil {
			return err
		}
		if len(restored) == 0 {
			s.notice("no table has changed since then")
		}
		return s.txn.View(ctx, func(v *catalog.View) (err error) {
			for _, done := range restored {
				err = errors.Join(err, s.checkRestoredInputs(v, parser.TableName{Dataset: done.Dataset, Name: done.Table}))
			}
			return err
		})
	})
}

// checkRestoredInputs looks for inputs of a restored recipe that have been renamed since.
// If the old name is free, the next import fails, which is worth a notice. If it
// is taken, that import would silently read another table, so the RESTORE is refused.
func (s *statement) checkRestoredInputs(v *catalog.View, name parser.TableName) error {
	table, err := v.Table(name)
	if err != nil || len(table.Inputs) == 0 {
		return err
	}
	state, err := pipeline.DecodeState(table.ImportState)
	if err != nil || len(state.Analysis.Tables) != len(table.Inputs) {
		return err
	}
	for i, written := range state.Analysis.Tables {
		input, err := v.TableByID(table.Inputs[i].TableID)
		if err != nil {
			return err
		}
		meant, err := v.Resolve(written, name)
		fact := fmt.Sprintf("the restored recipe of %s reads %s, which is now named %s", name.Short(), written, catalog.NameOf(input).Short())
		switch {
		case parser.CodeOf(err) == parser.NotFound:
			s.notice(fact + "; declare the recipe anew before the next import")
		case err != nil:
			return err
		case meant.ID != input.ID && !strings.EqualFold(input.Name, written.Name):
			return parser.Errorf(parser.Refused, "%s, while another table has the old name", fact).WithHint("declare the old recipe anew instead")
		}
	}
	return nil
}

// Vacuum compacts every table, forgets the earlier versions, and deletes the files that nothing uses.
func (im *Importer) Vacuum(ctx context.Context) (lake.Collected, error) {
	switch {
	case im.InTransaction():
		return lake.Collected{}, parser.Errorf(parser.Refused, "VACUUM cannot run inside a transaction").WithHint("run it after the COMMIT")
	case im.DryRun:
		im.notice("a dry run does not vacuum")
		return lake.Collected{}, nil
	}
	engines := im.engines.Borrow(im.Budget(), im.Lake.ReadDirs())
	defer engines.Return()
	busy, err := catalog.Compact(ctx, im.Lake, engines.Parallel)
	for _, name := range busy {
		im.notice("VACUUM passed over " + name.Short() + ", which another command is changing")
	}
	if err == nil {
		err = publish.CatchUp(ctx, im.Lake)
	}
	if err != nil {
		return lake.Collected{}, err
	}
	return im.Lake.CollectGarbage(ctx, 0)
}
