package catalog

import (
	"context"
	"slices"
	"strings"

	"landfall/import/recipe"
	"landfall/lake"
	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
	"landfall/record"
)

// A rename cannot tell by looking whether a recipe or a check still works. So it makes
// those that it touches land or run again, and the commit needs them to succeed.

// RenameTable renames a table within its dataset. It keeps its rows, versions and record.
func (t *Transaction) RenameTable(ctx context.Context, from, to parser.TableName) error {
	if to.Dataset != "" && !strings.EqualFold(to.Dataset, from.Dataset) {
		return parser.Errorf(parser.Refused, "a table cannot move to another dataset; write RENAME TO %s", parser.Quote(to.Name))
	}
	to.Dataset = from.Dataset
	if err := t.lockToRename(ctx, from, to); err != nil {
		return err
	}
	return t.View(ctx, func(v *View) error {
		if other, err := v.Lookup(to); err != nil {
			return err
		} else if (other != nil || t.pendingIndex(to) >= 0) && !to.Equal(from) {
			return parser.Errorf(parser.Refused, "there is already a table named %s", to.Short())
		}
		table, err := v.Table(from)
		if d, found := t.Withdraw(from); found {
			declaration, renamed := *d.Recipe.DeclareRecipe, *d.Recipe
			declaration.Table, renamed.DeclareRecipe, d.Recipe = to, &declaration, &renamed
			if t.Declare(d); table == nil {
				return nil
			}
		}
		if err != nil {
			return err
		}
		to.Dataset = table.Dataset
		c := Change{To: *table}
		if c.From, err = v.Load(table); err != nil {
			return err
		}
		if err := setName(&c.To, to); err != nil {
			return err
		}
		// The lake holds rejects and hidden state as tables whose names end in this table's.
		renamePart := func(part *lake.Table) *lake.Draft {
			if part == nil {
				return nil
			}
			return t.lease.Rename(part, strings.TrimSuffix(part.Name, NameOf(table).String())+to.String())
		}
		c.Drafts = Drafts{t.lease.Rename(c.From.Rows, to.Name), renamePart(c.From.Rejects), renamePart(c.From.Hidden)}
		if err := t.retryShadowed(v, table, to); err != nil {
			return err
		}
		t.Stage(c)
		return t.retryReaders(v, table)
	})
}

// lockToRename locks a table and any new name for it. A lock creates the workspace,
// so a table that is neither landed nor pending is refused first.
func (t *Transaction) lockToRename(ctx context.Context, table parser.TableName, newName ...parser.TableName) error {
	if t.pendingIndex(table) < 0 {
		err := t.View(ctx, func(v *View) error {
			_, err := v.Table(table)
			return err
		})
		if err != nil {
			return err
		}
	}
	return t.Lock(ctx, append(newName, table)...)
}

// setName gives a table's row of the record another name, also in its statement.
func setName(t *record.Table, name parser.TableName) error {
	declaration, err := parser.ParseRecipe(t.Statement)
	if err == nil {
		declaration.Table = name
		t.Dataset, t.Name, t.Statement = name.Dataset, name.Name, declaration.SQL()
	}
	return err
}

// RenameColumn renames a column in all of a table's rows, so that the values of
// retained and closed rows go to the column of that name in its next recipe.
func (t *Transaction) RenameColumn(ctx context.Context, r *parser.RenameColumn, open func() (*engine.DB, error)) error {
	if err := t.lockToRename(ctx, r.Table); err != nil {
		return err
	}
	var c Change
	err := t.View(ctx, func(v *View) error {
		table, err := v.Table(r.Table)
		if parser.CodeOf(err) == parser.NotFound && t.pendingIndex(r.Table) >= 0 {
			return parser.Errorf(parser.Refused, "%s has not landed yet, so it has no column to rename", r.Table.Short()).WithHint("name the column in its query")
		} else if err != nil {
			return err
		}
		whole, err := v.Load(table)
		if err != nil || r.IfExists && column.Index(whole.Rows.Columns, r.From) < 0 && column.Index(whole.Rows.Columns, r.To) >= 0 {
			return err // An earlier run of the same script has renamed it.
		}
		c.From, c.To = whole, *table
		if err := t.retry(table, NameOf(table), *r); err != nil {
			return err
		}
		return t.retryReaders(v, table)
	})
	if err != nil || c.From == nil {
		return err
	}
	columns := c.From.Rows.Columns
	at, taken := column.Index(columns, r.From), column.Index(columns, r.To)
	switch {
	case at < 0:
		var names []string
		for _, f := range columns {
			names = append(names, f.Name)
		}
		return parser.Errorf(parser.NotFound, "%s has no column %s%s", r.Table.Short(), r.From, recipe.Suggest(r.From, names))
	case taken >= 0 && taken != at:
		return parser.Errorf(parser.Refused, "%s already has a column %s", r.Table.Short(), columns[taken].Name)
	}
	if c.Drafts.Rows, err = t.lease.RenameColumn(ctx, c.From.Rows, columns[at].Name, r.To, open); err == nil {
		t.Stage(c)
	}
	return err
}

// retryReaders makes the recipes and checks that read a table land and run again.
func (t *Transaction) retryReaders(v *View, table *record.Table) error {
	if _, before := t.staged.renamed[table.ID]; !before {
		t.staged.renamed[table.ID] = NameOf(table)
	}
	return t.retryWhere(v, table, func(*record.Table) bool { return true })
}

// retryShadowed retries the recipes in which a table's new name may so far have meant a table of main.
func (t *Transaction) retryShadowed(v *View, renamed *record.Table, to parser.TableName) error {
	shadowed, err := v.Lookup(parser.TableName{Dataset: record.MainDataset, Name: to.Name})
	if shadowed == nil || to.Dataset == record.MainDataset {
		return err
	}
	return t.retryWhere(v, shadowed, func(reader *record.Table) bool { return reader.Dataset == to.Dataset && reader.ID != renamed.ID })
}

// retryWhere retries the chosen ones among a table's readers.
func (t *Transaction) retryWhere(v *View, table *record.Table, chosen func(reader *record.Table) bool) error {
	tables, err := v.Tables()
	for _, reader := range tables {
		if err == nil && reads(reader, table.ID) && chosen(reader) {
			err = t.retry(reader, NameOf(table))
		}
	}
	return err
}

// retry makes a table land again after a rename, under its pending recipe or else its stored one.
func (t *Transaction) retry(table *record.Table, renamed parser.TableName, columns ...parser.RenameColumn) (err error) {
	d, pending := t.Withdraw(NameOf(table))
	if !pending {
		d.Renamed = renamed
		if d.Recipe, err = recipe.Parse(table.Statement); err != nil {
			return err
		}
	}
	d.Again, d.Columns = true, slices.Concat(d.Columns, columns)
	t.Declare(d)
	return nil
}
