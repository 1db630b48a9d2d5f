package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/import/recipe"
	"landfall/import/rules"
	"landfall/parser"
	"landfall/record"
)

// reservedDatasets are the record's own, and the engine's catalogs.
var reservedDatasets = []string{"record", "temp", "system", "memory", "information_schema", "pg_catalog"}

// DeclareDataset creates a dataset, or changes its purpose.
func (im *Importer) DeclareDataset(ctx context.Context, d *parser.DeclareDataset) error {
	if slices.Contains(reservedDatasets, strings.ToLower(d.Name)) {
		return fmt.Errorf("the name %s is reserved; choose another for the dataset", d.Name)
	}
	dataset := record.Dataset{Name: d.Name}
	if err := recipe.Apply("a dataset", d.Options, map[string]recipe.Setter{"purpose": recipe.Text(&dataset.Purpose)}); err != nil {
		return err
	}
	return im.update(ctx, func(tx *record.Tx, c *catalog) error {
		old, err := c.dataset(d.Name)
		if err == nil {
			dataset.Name = old.Name
		} else if err := im.Lake.CreateSchema(tx, d.Name); err != nil {
			return err
		}
		dataset.Statement = (&parser.DeclareDataset{Name: dataset.Name, Options: d.Options}).SQL()
		if old != nil && *old == dataset {
			return nil
		}
		return tx.SaveDataset(dataset)
	})
}

// DeclareRecipe lands a new or changed recipe. The same one again does nothing.
func (im *Importer) DeclareRecipe(ctx context.Context, d *parser.DeclareRecipe) ([]Outcome, error) {
	r, err := recipe.Compile(d)
	if err != nil {
		return nil, err
	}
	return im.land(ctx, []parser.TableName{d.Table}, func(g *group, c *catalog) error {
		old, err := c.tx.Table(d.Table.Dataset, d.Table.Name)
		if err != nil || old != nil && old.Identity == d.Identity {
			return err
		}
		return g.add(ctx, c, old, r)
	})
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
