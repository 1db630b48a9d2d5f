package keys

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"landfall/import/recipe"
	"landfall/import/rules"
	"landfall/lake"
)

func (t *Table) enforceUnique(ctx context.Context) error {
	if t.Recipe.Rules.Uniques == nil {
		return nil
	}
	losers, err := t.walkUnique(ctx, t.Draft.Table(), nil, func(*Source) bool { return true })
	if err != nil {
		return err
	}
	return t.Draft.Delete(ctx, losers)
}

// walkUnique goes through the rows that share a value, in source order. A row
// that is rejected claims none of its values, so with several UNIQUE rules each
// verdict depends on those before it, and no single query can give them.
// It passes over the absent rows, and logs and returns only the chosen sources' rejects.
func (t *Table) walkUnique(ctx context.Context, table *lake.Table, absent lake.RowSet, chosen func(*Source) bool) (lake.RowSet, error) {
	suspects, err := t.uniqueSuspects(ctx, table)
	if err != nil || len(suspects) == 0 {
		return nil, err
	}
	rows, err := t.rows(ctx, table, lake.Selection{Rows: suspects})
	if err != nil {
		return nil, err
	}
	w := uniqueWalk{Table: t, log: t.Log.OrderedWriter(ctx), absent: absent, chosen: chosen, losers: lake.RowSet{}, listed: map[*Source]bool{}}
	var values, numbered []string
	for i, columns := range t.Recipe.Rules.Uniques {
		w.rules = append(w.rules, uniqueRule{label: t.label(columns)})
		values = append(values, fmt.Sprintf("n%d, %s", i, t.spelled(columns)))
		numbered = append(numbered, fmt.Sprintf("LEFT JOIN (SELECT *, row_number() OVER () AS n%d FROM (SELECT DISTINCT %s FROM suspects)) USING (%[2]s)",
			i, t.list(columns, "%s", ", ")))
	}
	for _, s := range t.Sources {
		w.listed[s] = s.File.NonUnique && t.Recipe.OnError == recipe.Warn
	}
	err = t.each(ctx, table, fmt.Sprintf(`
		WITH suspects AS NOT MATERIALIZED %s
		SELECT file, pos, source, line, %s, %s FROM suspects %s JOIN %s USING (source) ORDER BY rank, line, file, pos`,
		rows, t.spelledRow(), strings.Join(values, ", "), strings.Join(numbered, " "), t.ranks), w.visit)
	return w.losers, errors.Join(err, w.log.Close())
}

func (t *Table) uniqueSuspects(ctx context.Context, table *lake.Table) (lake.RowSet, error) {
	if t.isSettled(table) {
		return nil, nil
	}
	suspects := lake.RowSet{}
	for _, names := range t.Recipe.Rules.Uniques {
		only, err := t.sieve(ctx, table, t.fields(names))
		if err == nil {
			err = t.findRepeats(ctx, table, t.fields(names), only, suspects)
		}
		if err != nil {
			return nil, err
		}
	}
	return suspects, nil
}

type uniqueWalk struct {
	*Table
	rules  []uniqueRule
	log    *rules.Writer
	absent lake.RowSet
	chosen func(*Source) bool
	losers lake.RowSet
	listed map[*Source]bool // its kept rows are among the rejects already
}

type uniqueRule struct {
	label   string
	claimed rules.Bits // repeated values, by their numbers
}

// visit takes a row's raw text, then for each rule a number for its value, unless
// that has a NULL, and the value's text.
func (w *uniqueWalk) visit(r *row) error {
	if w.absent.Has(r.file, r.pos) {
		return nil
	}
	kept, broken := w.Recipe.OnError == recipe.Warn, false
	for i := range w.rules {
		if r.null(1+2*i) || !w.rules[i].claimed.Has(r.number(1+2*i)) || w.listed[r.source] {
			continue
		}
		if !w.chosen(r.source) {
			return nil
		}
		broken = true
		b := r.broke(rules.Unique, w.rules[i].label, r.text(2+2*i), r.text(0), "an earlier row has this value")
		b.Kept = kept
		if err := w.log.Add(b); err != nil {
			return err
		}
	}
	if broken {
		r.source.File.NonUnique, w.result.Conflicts = true, true
	}
	if broken && !kept {
		if w.Redeclared && r.source.Held() {
			return errors.New("some retained rows break UNIQUE, and they exist nowhere else; " + howToLetGo)
		}
		w.losers.Add(r.file, r.pos)
		return w.reject(r)
	}
	for i := range w.rules {
		if !r.null(1 + 2*i) {
			w.rules[i].claimed.Set(r.number(1 + 2*i))
		}
	}
	return nil
}
