package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/import/recipe"
	"landfall/parser"
	"landfall/record"
)

const mainDataset = "main"

// A catalog is what had been declared at one commit.
type catalog struct {
	datasets []record.Dataset
	sources  []record.Source
	tables   []record.Table
}

func loadCatalog(tx *record.Tx) (*catalog, error) {
	var c catalog
	var errs [3]error
	c.datasets, errs[0] = tx.Datasets()
	c.sources, errs[1] = tx.Sources()
	c.tables, errs[2] = tx.Tables()
	return &c, errors.Join(errs[:]...)
}

func (im *Importer) view(ctx context.Context, fn func(*record.Tx, *catalog) error) error {
	return im.Lake.Record().View(ctx, withCatalog(fn))
}

func (im *Importer) update(ctx context.Context, fn func(*record.Tx, *catalog) error) error {
	return im.Lake.Record().Update(ctx, withCatalog(fn))
}

func withCatalog(fn func(*record.Tx, *catalog) error) func(*record.Tx) error {
	return func(tx *record.Tx) error {
		c, err := loadCatalog(tx)
		if err != nil {
			return err
		}
		return fn(tx, c)
	}
}

// missingError says that nothing of that name has been declared.
type missingError struct {
	kind, name string
	known      []string
}

func (e *missingError) Error() string {
	return fmt.Sprintf("there is no %s named %s%s", e.kind, e.name, recipe.Suggest(e.name, e.known))
}

func find[T record.Dataset | record.Source](items []T, kind, name string, nameOf func(*T) string) (*T, error) {
	var known []string
	for i := range items {
		if strings.EqualFold(nameOf(&items[i]), name) {
			return &items[i], nil
		}
		known = append(known, nameOf(&items[i]))
	}
	return nil, &missingError{kind, name, known}
}

func (c *catalog) dataset(name string) (*record.Dataset, error) {
	return find(c.datasets, "dataset", name, func(d *record.Dataset) string { return d.Name })
}

func (c *catalog) source(name string) (*record.Source, error) {
	return find(c.sources, "source", name, func(s *record.Source) string { return s.Name })
}

func (c *catalog) lookUp(name parser.TableName) *record.Table {
	for i := range c.tables {
		if t := &c.tables[i]; strings.EqualFold(t.Name, name.Name) && strings.EqualFold(t.Dataset, name.Dataset) {
			return t
		}
	}
	return nil
}

func (c *catalog) table(name parser.TableName) (*record.Table, error) {
	if t := c.lookUp(name); t != nil {
		return t, nil
	}
	if _, err := c.dataset(name.Dataset); err != nil {
		return nil, err
	}
	var known []string
	for _, t := range c.tables {
		if strings.EqualFold(t.Dataset, name.Dataset) {
			known = append(known, t.Name)
		}
	}
	return nil, &missingError{"table", display(name), known}
}

// resolve finds a table that the recipe of user reads. As in a query, a bare name
// is looked for in user's dataset and then in main. Its own name did not exist
// when it was declared, and goes on meaning main's table.
func (c *catalog) resolve(name, user parser.TableName) (*record.Table, error) {
	if name.Dataset == "" {
		name.Dataset = user.Dataset
		inMain := c.lookUp(parser.TableName{Dataset: mainDataset, Name: name.Name})
		if inMain != nil && (c.lookUp(name) == nil || strings.EqualFold(name.Name, user.Name)) {
			return inMain, nil
		}
	}
	return c.table(name)
}

func (c *catalog) byID(id int64) *record.Table {
	if i := slices.IndexFunc(c.tables, func(t record.Table) bool { return t.ID == id }); i >= 0 {
		return &c.tables[i]
	}
	return nil
}

// checkInputs makes sure that a table's inputs exist and do not read it in turn.
func (c *catalog) checkInputs(t *record.Table) error {
	seen := map[int64]bool{}
	var visit func(inputs []record.Input, path string) error
	visit = func(inputs []record.Input, path string) error {
		for _, input := range inputs {
			next := c.byID(input.TableID)
			if next == nil {
				return record.ErrConflict
			}
			through := path + " reads " + display(nameOf(next))
			if next.ID == t.ID {
				return fmt.Errorf("recipes cannot form a cycle: %s", through)
			}
			if !seen[next.ID] {
				seen[next.ID] = true
				if err := visit(next.Inputs, through+", which"); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return visit(t.Inputs, display(nameOf(t)))
}

func nameOf(t *record.Table) parser.TableName {
	return parser.TableName{Dataset: t.Dataset, Name: t.Name}
}

// display spells a table's name for a message.
func display(name parser.TableName) string {
	if strings.EqualFold(name.Dataset, mainDataset) {
		name.Dataset = ""
	}
	return name.String()
}

// Tables returns the tables of a dataset.
func (im *Importer) Tables(ctx context.Context, dataset string) (names []parser.TableName, err error) {
	err = im.view(ctx, func(_ *record.Tx, c *catalog) error {
		for i := range c.tables {
			if strings.EqualFold(c.tables[i].Dataset, dataset) {
				names = append(names, nameOf(&c.tables[i]))
			}
		}
		return nil
	})
	return names, err
}
