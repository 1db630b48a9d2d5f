package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/parser"
	"landfall/record"
)

// Drop removes a table, a source or a dataset that no recipe depends on.
func (im *Importer) Drop(ctx context.Context, d *parser.Drop) error {
	var drop func(*record.Tx, *catalog, *parser.Drop) (func() error, error)
	switch d.Kind {
	case parser.DropTable:
		release, err := im.Lake.Turn(ctx, d.Name.Dataset, d.Name.Name)
		if err != nil {
			return err
		}
		defer release()
		drop = im.dropTable
	case parser.DropSource:
		drop = dropSource
	case parser.DropDataset:
		drop = im.dropDataset
	}
	// Look before writing, so that a refusal creates no workspace.
	err := im.view(ctx, func(tx *record.Tx, c *catalog) error {
		_, err := drop(tx, c, d)
		return err
	})
	if err == nil {
		err = im.update(ctx, func(tx *record.Tx, c *catalog) error {
			do, err := drop(tx, c, d)
			if err != nil {
				return err
			}
			return do()
		})
	}
	if _, missing := errors.AsType[*missingError](err); missing && d.IfExists {
		return nil
	}
	if err != nil {
		return err
	}
	return im.tidy(ctx)
}

func (im *Importer) dropTable(tx *record.Tx, c *catalog, d *parser.Drop) (func() error, error) {
	t, err := c.table(d.Name)
	if err != nil {
		return nil, err
	}
	err = c.refuseInUse("table "+display(nameOf(t)), func(user *record.Table) bool {
		return slices.ContainsFunc(user.Inputs, func(in record.Input) bool { return in.TableID == t.ID })
	})
	if err != nil {
		return nil, err
	}
	if !d.Force {
		if err := im.refuseToLoseRows(tx, t); err != nil {
			return nil, err
		}
	}
	return func() error {
		ids := slices.DeleteFunc([]int64{t.LakeID, t.RejectsID}, func(id int64) bool { return id == 0 })
		if err := im.Lake.DropTables(tx, ids...); err != nil {
			return err
		}
		return tx.DropTable(t.ID)
	}, nil
}

func dropSource(tx *record.Tx, c *catalog, d *parser.Drop) (func() error, error) {
	s, err := c.source(d.Name.Name)
	if err != nil {
		return nil, err
	}
	if err := c.refuseInUse("source "+parser.Quote(s.Name), readsSource(s.Name)); err != nil {
		return nil, err
	}
	return func() error { return tx.DropSource(s.Name) }, nil
}

func (im *Importer) dropDataset(tx *record.Tx, c *catalog, d *parser.Drop) (func() error, error) {
	dataset, err := c.dataset(d.Name.Name)
	if err != nil {
		return nil, err
	}
	if dataset.Name == mainDataset {
		return nil, errors.New("the dataset main always exists, and cannot be dropped")
	}
	if err := c.refuseInUse("dataset "+parser.Quote(dataset.Name), func(t *record.Table) bool { return t.Dataset == dataset.Name }); err != nil {
		return nil, err
	}
	return func() error {
		if err := im.Lake.DropSchema(tx, dataset.Name); err != nil {
			return err
		}
		return tx.DropDataset(dataset.Name)
	}, nil
}

func readsSource(name string) func(*record.Table) bool {
	return func(t *record.Table) bool { return strings.EqualFold(t.Source, name) }
}

// users lists the tables that match for a message, or returns "" if none does.
func (c *catalog) users(match func(*record.Table) bool) (string, error) {
	tables, err := c.tablesWhere(match)
	names := make([]string, len(tables))
	for i, name := range tables {
		names[i] = display(name)
	}
	return strings.Join(names, ", "), err
}

// refuseInUse fails if some table is a user of the thing to be dropped.
func (c *catalog) refuseInUse(thing string, isUser func(*record.Table) bool) error {
	users, err := c.users(isUser)
	if users == "" {
		return err
	}
	return fmt.Errorf("%s cannot be dropped while recipes depend on it; first drop %s", thing, users)
}
