package catalog

import (
	"context"
	"slices"
	"strings"

	"landfall/parser"
	"landfall/record"
)

// Drop removes a table, source, dataset or check that nothing depends on. If there
// is none of that name, the error has the code not_found.
func (t *Transaction) Drop(ctx context.Context, kind parser.DropKind, name parser.TableName) error {
	return t.View(ctx, func(v *View) error {
		switch kind {
		case parser.DropTable:
			return t.dropTable(v, name)
		case parser.DropSource:
			return t.dropSource(v, name.Name)
		case parser.DropDataset:
			return t.dropDataset(v, name.Name)
		default:
			return t.dropCheck(v, name)
		}
	})
}

func (t *Transaction) dropTable(v *View, name parser.TableName) error {
	_, wasPending := t.Withdraw(name)
	table, err := v.Table(name)
	if wasPending && parser.CodeOf(err) == parser.NotFound {
		return nil
	} else if err != nil {
		return err
	}
	if err := v.refuseTableInUse(table); err != nil {
		return err
	}
	dropped := &stagedTable{committed: table, dropped: true}
	if earlier := t.staged.tables[table.ID]; earlier != nil {
		dropped.committed = earlier.committed
	}
	t.staged.tables[table.ID] = dropped
	// A recipe that read the table must land again, even if it is declared once more as it was.
	for i, d := range t.staged.pending {
		if reader, err := v.Lookup(d.Recipe.Table); err != nil {
			return err
		} else if reader != nil && reads(reader, table.ID) {
			t.staged.pending[i].Again = true
		}
	}
	delete(t.staged.names, name.Folded())
	return nil
}

func (t *Transaction) dropSource(v *View, name string) error {
	source, err := v.Source(name)
	if err != nil {
		return err
	}
	t.staged.sources[parser.Fold(name)] = nil
	return v.refuseSourceInUse(source.Name)
}

func (t *Transaction) dropDataset(v *View, name string) error {
	dataset, err := v.Dataset(name)
	if err != nil {
		return err
	}
	if dataset.Name == record.MainDataset {
		return parser.Errorf(parser.Refused, "the dataset main always exists, and cannot be dropped")
	}
	t.staged.datasets[parser.Fold(name)] = nil
	return v.refuseDatasetInUse(dataset.Name)
}

func (t *Transaction) dropCheck(v *View, name parser.TableName) error {
	checks, err := v.Checks()
	var known []string
	for _, c := range checks {
		if CheckName(&c).Equal(name) {
			t.staged.checks[name.Folded()] = nil
			return nil
		}
		known = append(known, CheckName(&c).Short())
	}
	if err != nil {
		return err
	}
	return notFound("check", name.Short(), known)
}

func (v *View) refuseTableInUse(t *record.Table) error {
	return v.refuseInUse("table "+NameOf(t).Short(),
		func(user *record.Table) bool { return reads(user, t.ID) && !v.isPending(user) },
		func(c *record.Check) bool { return slices.Contains(c.Reads, t.ID) })
}

func (v *View) refuseSourceInUse(name string) error {
	return v.refuseInUse("source "+parser.Quote(name), func(t *record.Table) bool { return readsSource(name)(t) && !v.isPending(t) }, nil)
}

func (v *View) refuseDatasetInUse(name string) error {
	return v.refuseInUse("dataset "+parser.Quote(name),
		func(t *record.Table) bool { return strings.EqualFold(t.Dataset, name) },
		func(c *record.Check) bool { return strings.EqualFold(c.Dataset, name) })
}

// isPending reports whether a table has a new recipe to land, which decides what it needs.
func (v *View) isPending(t *record.Table) bool {
	return slices.ContainsFunc(v.staged.pending, func(d Declaration) bool {
		return d.Recipe.Table.Equal(NameOf(t)) && d.Recipe.Identity != t.Identity
	})
}

func readsSource(name string) func(*record.Table) bool {
	return func(t *record.Table) bool { return strings.EqualFold(t.Source, name) }
}

// refuseInUse fails if some table or check is a user of the thing to be dropped.
func (v *View) refuseInUse(thing string, table func(*record.Table) bool, check func(*record.Check) bool) error {
	users, err := v.users(table, check)
	if users == "" {
		return err
	}
	return parser.Errorf(parser.Refused, "%s cannot be dropped while recipes or checks depend on it; first drop %s", thing, users)
}

// users lists the tables and checks that match, for a message. The test for checks may be nil.
func (v *View) users(table func(*record.Table) bool, check func(*record.Check) bool) (string, error) {
	tables, err := v.Tables()
	if err != nil {
		return "", err
	}
	var names []string
	for _, t := range tables {
		if table(t) {
			names = append(names, NameOf(t).Short())
		}
	}
	checks, err := v.Checks()
	for _, c := range checks {
		if check != nil && check(&c) {
			names = append(names, "the check "+CheckName(&c).Short())
		}
	}
	return strings.Join(names, ", "), err
}
