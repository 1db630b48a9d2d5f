package importer

import (
	"context"
	"errors"
	"slices"
	"strings"

	"landfall/import/recipe"
	"landfall/lake"
	"landfall/parser"
	"landfall/record"
)

// A group is the tables of one statement, as they stood at one commit.
type group struct {
	*job
	landings []*landing            // in dependency order
	tables   map[int64]*lake.Table // by record id: those that the landings read
	undo     cleanups
}

// A chooser adds a statement's tables to a group.
type chooser func(*group, *catalog) error

func named(ctx context.Context, names []parser.TableName) chooser {
	return func(g *group, c *catalog) error {
		for _, name := range names {
			t, err := c.table(name)
			if err != nil {
				return err
			}
			if g.landingOf(t.ID) == nil {
				if err := g.add(ctx, c, t, nil); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// Import lands tables in dependency order, in one commit.
func (im *Importer) Import(ctx context.Context, names []parser.TableName) ([]Outcome, error) {
	return im.land(ctx, names, named(ctx, names))
}

// errSourceRedeclared makes a statement start again, under the new settings.
var errSourceRedeclared = errors.New("its source was declared anew meanwhile")

func (im *Importer) land(ctx context.Context, names []parser.TableName, choose chooser) (outcomes []Outcome, err error) {
	release, err := im.takeTurns(ctx, names)
	if err != nil {
		return nil, err
	}
	defer release()
	for tries := 3; tries > 0; tries-- {
		err = im.withGroup(ctx, choose, func(g *group) (err error) {
			outcomes, err = g.land(ctx)
			return err
		})
		if !errors.Is(err, errSourceRedeclared) {
			break
		}
	}
	if err == nil && len(outcomes) > 0 {
		err = im.tidy(ctx)
	}
	return outcomes, err
}

// takeTurns waits for the tables in one order, so that no two commands deadlock.
func (im *Importer) takeTurns(ctx context.Context, names []parser.TableName) (func(), error) {
	folded := make([]parser.TableName, len(names))
	for i, name := range names {
		folded[i] = parser.TableName{Dataset: record.Fold(name.Dataset), Name: record.Fold(name.Name)}
	}
	slices.SortFunc(folded, func(a, b parser.TableName) int { return strings.Compare(a.String(), b.String()) })
	var turns cleanups
	for _, name := range slices.Compact(folded) {
		release, err := im.Lake.Turn(ctx, name.Dataset, name.Name)
		if err != nil {
			turns.run()
			return nil, err
		}
		turns.add(release)
	}
	return turns.run, nil
}

func (im *Importer) withGroup(ctx context.Context, choose chooser, use func(*group) error) error {
	j, err := im.startJob(ctx)
	if err != nil {
		return err
	}
	defer j.close()
	g := &group{job: j, tables: map[int64]*lake.Table{}}
	defer g.undo.run()
	err = im.view(ctx, func(tx *record.Tx, c *catalog) error {
		if err := choose(g, c); err != nil {
			return err
		}
		return g.load(tx)
	})
	if err != nil {
		return err
	}
	return use(g)
}

// add puts a table in the group, under its stored recipe or a new one.
func (g *group) add(ctx context.Context, c *catalog, stored *record.Table, declared *recipe.Recipe) error {
	l, err := newLanding(ctx, g, c, stored, declared)
	if err == nil {
		g.landings = append(g.landings, l)
	}
	return err
}

func (g *group) landingOf(tableID int64) *landing {
	if i := slices.IndexFunc(g.landings, func(l *landing) bool { return l.stored.ID == tableID }); i >= 0 {
		return g.landings[i]
	}
	return nil
}

func (g *group) load(tx *record.Tx) (err error) {
	g.sortByDependency()
	for _, l := range g.landings {
		if err := l.load(tx); err != nil {
			return err
		}
		for _, in := range l.inputs {
			if g.tables[in.table.ID] == nil {
				if g.tables[in.table.ID], err = g.Lake.Load(tx, in.table.LakeID); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (g *group) sortByDependency() {
	var sorted []*landing
	seen := map[*landing]bool{nil: true}
	var visit func(*landing)
	visit = func(l *landing) {
		if seen[l] {
			return
		}
		seen[l] = true
		for _, in := range l.inputs {
			visit(g.landingOf(in.table.ID))
		}
		sorted = append(sorted, l)
	}
	for _, l := range g.landings {
		visit(l)
	}
	g.landings = sorted
}

func (g *group) land(ctx context.Context) ([]Outcome, error) {
	for i, l := range g.landings {
		if err := l.run(ctx); err != nil {
			g.recordFailure(ctx, g.landings[:i+1], l, err)
			return nil, l.blame(err)
		}
	}
	if err := g.commit(ctx); err != nil {
		if !errors.Is(err, record.ErrInDoubt) {
			g.recordFailure(ctx, g.landings, nil, err)
		}
		return nil, err
	}
	outcomes := make([]Outcome, len(g.landings))
	for i, l := range g.landings {
		outcomes[i] = l.outcome
	}
	return outcomes, nil
}
