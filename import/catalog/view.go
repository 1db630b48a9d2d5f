package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"landfall/import/recipe"
	"landfall/lake"
	"landfall/parser"
	"landfall/record"
)

// View is one commit of the workspace, with a transaction's changes on top. It is
// valid until the function that it was given to returns. Tables are looked up as
// they are needed, since there may be thousands. What it returns must not be edited.
type View struct {
	tx     *record.Tx
	lake   *lake.Lake
	staged *changes

	datasets []record.Dataset
	sources  []record.Source
	byID     map[int64]*record.Table    // those looked up so far, and those assumed
	assumed  map[parser.TableName]int64 // by folded name
}

// View calls fn with the workspace as the transaction sees it now.
func (t *Transaction) View(ctx context.Context, fn func(*View) error) error {
	return t.lake.Record().View(ctx, func(tx *record.Tx) error {
		v, err := newView(t.lake, tx, &t.staged)
		if err != nil {
			return err
		}
		return fn(v)
	})
}

// Exists reports whether a table of that name has landed, and whether a declaration of it is pending.
func (t *Transaction) Exists(ctx context.Context, name parser.TableName) (landed, pending bool, err error) {
	err = t.View(ctx, func(v *View) error {
		table, err := v.Lookup(name)
		landed = table != nil
		return err
	})
	return landed, t.pendingIndex(name) >= 0, err
}

func newView(l *lake.Lake, tx *record.Tx, staged *changes) (*View, error) {
	datasets, err := tx.Datasets()
	if err != nil {
		return nil, err
	}
	sources, err := tx.Sources()
	return &View{
		tx: tx, lake: l, staged: staged, byID: map[int64]*record.Table{}, assumed: map[parser.TableName]int64{},
		datasets: overlay(datasets, staged.datasets, func(d *record.Dataset) string { return parser.Fold(d.Name) }, strings.Compare),
		sources:  overlay(sources, staged.sources, func(s *record.Source) string { return parser.Fold(s.Name) }, strings.Compare),
	}, err
}

// overlay returns the committed items with the staged ones in their place, in the order of their keys.
func overlay[K comparable, T record.Dataset | record.Source | record.Check](committed []T, staged map[K]*T, key func(*T) K, compare func(a, b K) int) []T {
	if len(staged) == 0 {
		return committed
	}
	items := slices.DeleteFunc(committed, func(item T) bool { _, replaced := staged[key(&item)]; return replaced })
	for _, item := range staged {
		if item != nil {
			items = append(items, *item)
		}
	}
	slices.SortFunc(items, func(a, b T) int { return compare(key(&a), key(&b)) })
	return items
}

// SameCommit reports whether no table has changed between the taking of a lease and this view.
func (v *View) SameCommit(lease *lake.Lease) (bool, error) { return lease.IsLatest(v.tx) }

// Workspace returns the workspace's name, for messages.
func (v *View) Workspace() string { return v.lake.Name() }

// Datasets returns the datasets by name.
func (v *View) Datasets() []record.Dataset { return v.datasets }

// Sources returns the sources by name.
func (v *View) Sources() []record.Source { return v.sources }

// Checks returns the checks by dataset and name.
func (v *View) Checks() ([]record.Check, error) {
	checks, err := v.tx.Checks()
	return overlay(checks, v.staged.checks, func(c *record.Check) parser.TableName { return CheckName(c).Folded() }, compareNames), err
}

// CheckName returns a check's name, with its dataset.
func CheckName(c *record.Check) parser.TableName {
	return parser.TableName{Dataset: c.Dataset, Name: c.Name}
}

func compareNames(a, b parser.TableName) int {
	return cmp.Or(strings.Compare(a.Dataset, b.Dataset), strings.Compare(a.Name, b.Name))
}

// Dataset returns the dataset of that name, or an error with the code not_found.
func (v *View) Dataset(name string) (*record.Dataset, error) {
	return find(v.datasets, "dataset", name, func(d *record.Dataset) string { return d.Name })
}

// Source returns the source of that name, or an error with the code not_found.
func (v *View) Source(name string) (*record.Source, error) {
	return find(v.sources, "source", name, func(s *record.Source) string { return s.Name })
}

func find[T record.Dataset | record.Source](items []T, kind, name string, nameOf func(*T) string) (*T, error) {
	var known []string
	for i := range items {
		if strings.EqualFold(nameOf(&items[i]), name) {
			return &items[i], nil
		}
		known = append(known, nameOf(&items[i]))
	}
	return nil, notFound(kind, name, known)
}

func notFound(kind, name string, known []string) error {
	return parser.Errorf(parser.NotFound, "there is no %s named %s%s", kind, name, recipe.Suggest(name, known))
}

// Assume makes this view show a table as it is about to be declared.
func (v *View) Assume(t *record.Table) { v.byID[t.ID], v.assumed[NameOf(t).Folded()] = t, t.ID }

// TableByID returns a table, or nil if there is none.
func (v *View) TableByID(id int64) (t *record.Table, err error) {
	if t, known := v.byID[id]; known {
		return t, nil
	}
	switch s := v.staged.tables[id]; {
	case s == nil:
		t, err = v.tx.TableByID(id)
	case !s.dropped:
		t = &s.Table.Table
	}
	if err == nil {
		v.byID[id] = t
	}
	return t, err
}

// Lookup returns the table of that name, or nil if there is none.
func (v *View) Lookup(name parser.TableName) (*record.Table, error) {
	folded := name.Folded()
	if id := cmp.Or(v.assumed[folded], v.staged.names[folded]); id != 0 {
		return v.TableByID(id)
	}
	t, err := v.tx.Table(name.Dataset, name.Name)
	if t == nil || v.staged.tables[t.ID] != nil { // A staged one was dropped or renamed.
		return nil, err
	}
	return t, nil
}

// Table returns the table of that name, or an error with the code not_found.
func (v *View) Table(name parser.TableName) (*record.Table, error) {
	if t, err := v.Lookup(name); t != nil || err != nil {
		return t, err
	}
	if _, err := v.Dataset(name.Dataset); err != nil {
		return nil, err
	}
	return nil, v.noTable(name.Short(), name.Dataset)
}

// noTable returns the error for a table that none of these datasets has.
func (v *View) noTable(name string, datasets ...string) error {
	tables, err := v.Tables()
	var known []string
	for _, t := range tables {
		if slices.ContainsFunc(datasets, func(dataset string) bool { return strings.EqualFold(t.Dataset, dataset) }) {
			known = append(known, t.Name)
		}
	}
	return cmp.Or(err, notFound("table", name, known))
}

// Resolve finds a table that is read on behalf of reader. As in a query, a bare name
// is looked for in the reader's dataset and then in main. A recipe's own name did
// not exist when it was declared, and goes on meaning main's table.
func (v *View) Resolve(name, reader parser.TableName) (*record.Table, error) {
	if name.Dataset != "" {
		return v.Table(name)
	}
	datasets := []string{reader.Dataset, record.MainDataset}
	if strings.EqualFold(name.Name, reader.Name) {
		slices.Reverse(datasets)
	}
	for _, dataset := range datasets {
		if t, err := v.Lookup(parser.TableName{Dataset: dataset, Name: name.Name}); t != nil || err != nil {
			return t, err
		}
	}
	return nil, v.noTable(name.String(), datasets...)
}

// Tables returns all tables, by dataset and name.
func (v *View) Tables() ([]*record.Table, error) {
	committed, err := v.tx.Tables()
	return v.withStaged(committed, func(*record.Table) bool { return true }), err
}

// TablesNamed returns the tables of any dataset that have one of these folded names.
func (v *View) TablesNamed(names []string) ([]*record.Table, error) {
	committed, err := v.tx.TablesNamed(names)
	return v.withStaged(committed, func(t *record.Table) bool { return slices.Contains(names, parser.Fold(t.Name)) }), err
}

// withStaged returns those of the committed and the staged tables that are wanted, as the view has them.
func (v *View) withStaged(committed []record.Table, wanted func(*record.Table) bool) (tables []*record.Table) {
	ids := slices.AppendSeq(slices.Collect(maps.Values(v.assumed)), maps.Values(v.staged.names))
	for i := range committed {
		id := committed[i].ID
		if _, known := v.byID[id]; !known && v.staged.tables[id] == nil {
			v.byID[id] = &committed[i]
		}
		ids = append(ids, id)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if t, _ := v.TableByID(id); t != nil && wanted(t) { // None of these needs a query.
			tables = append(tables, t)
		}
	}
	slices.SortFunc(tables, func(a, b *record.Table) int { return compareNames(NameOf(a).Folded(), NameOf(b).Folded()) })
	return tables
}
