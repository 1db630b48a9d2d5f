package importer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"landfall/import/recipe"
	"landfall/parser"
	"landfall/record"
)

const mainDataset = "main"

// A catalog is what has been declared, as one transaction sees it. Tables are
// looked up as they are needed, since there may be thousands.
type catalog struct {
	tx       *record.Tx
	datasets []record.Dataset
	sources  []record.Source
}

func loadCatalog(tx *record.Tx) (*catalog, error) {
	datasets, err := tx.Datasets()
	if err != nil {
		return nil, err
	}
	sources, err := tx.Sources()
	return &catalog{tx, datasets, sources}, err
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

// tablesWhere returns the names of the tables that match.
func (c *catalog) tablesWhere(match func(*record.Table) bool) (names []parser.TableName, err error) {
	tables, err := c.tx.Tables()
	for i := range tables {
		if match(&tables[i]) {
			names = append(names, nameOf(&tables[i]))
		}
	}
	return names, err
}

func (c *catalog) tablesOf(dataset string) ([]parser.TableName, error) {
	return c.tablesWhere(func(t *record.Table) bool { return strings.EqualFold(t.Dataset, dataset) })
}

func (c *catalog) table(name parser.TableName) (*record.Table, error) {
	if t, err := c.tx.Table(name.Dataset, name.Name); t != nil || err != nil {
		return t, err
	}
	if _, err := c.dataset(name.Dataset); err != nil {
		return nil, err
	}
	others, err := c.tablesOf(name.Dataset)
	missing := &missingError{kind: "table", name: display(name)}
	for _, other := range others {
		missing.known = append(missing.known, other.Name)
	}
	return nil, cmp.Or[error](err, missing)
}

// resolve finds a table that the recipe of user reads. As in a query, a bare name
// is looked for in user's dataset and then in main. Its own name did not exist
// when it was declared, and goes on meaning main's table.
func (c *catalog) resolve(name, user parser.TableName) (*record.Table, error) {
	if name.Dataset != "" {
		return c.table(name)
	}
	name.Dataset = user.Dataset
	datasets := []string{user.Dataset, mainDataset}
	if strings.EqualFold(name.Name, user.Name) {
		slices.Reverse(datasets)
	}
	for _, dataset := range datasets {
		if t, err := c.tx.Table(dataset, name.Name); t != nil || err != nil {
			return t, err
		}
	}
	return c.table(name)
}

// checkInputs makes sure that a table's inputs exist and do not read it in turn.
func (c *catalog) checkInputs(t *record.Table) error {
	seen := map[int64]bool{}
	var visit func(inputs []record.Input, path string) error
	visit = func(inputs []record.Input, path string) error {
		for _, input := range inputs {
			next, err := c.tx.TableByID(input.TableID)
			if next == nil {
				return cmp.Or(err, record.ErrConflict)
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
	err = im.view(ctx, func(_ *record.Tx, c *catalog) (err error) {
		names, err = c.tablesOf(dataset)
		return err
	})
	return names, err
}
