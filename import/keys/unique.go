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

// enforceUnique walks the rows that share a value, in source order. A row that
// is rejected claims none of its values, so with several UNIQUE rules each
// verdict depends on those before it, and no single query can give them.
func (t *Table) enforceUnique(ctx context.Context) error {
	if len(t.Recipe.Rules.Uniques) == 0 {
		return nil
	}
	table := t.Draft.Table()
	rows, err := t.suspects(ctx, table, !t.Redeclared, t.Recipe.Rules.Uniques...)
	if err != nil || rows == "" {
		return err
	}
	w := uniqueWalk{Table: t, log: t.Log.Writer(), losers: lake.RowSet{}, listed: map[*Source]bool{}}
	var values []string
	for _, columns := range t.Recipe.Rules.Uniques {
		w.rules = append(w.rules, uniqueRule{columns: columns})
		values = append(values, fmt.Sprintf("CASE WHEN %s THEN dense_rank() OVER (ORDER BY %s) END, %s",
			t.list(columns, "%s IS NOT NULL", " AND "), t.list(columns, "%s", ", "), t.spelled(columns)))
	}
	for _, s := range t.Sources {
		w.listed[s] = s.File.NonUnique && t.Recipe.OnError == recipe.Warn
	}
	err = t.each(ctx, table, fmt.Sprintf("SELECT file, pos, source, line, %s, %s FROM %s ORDER BY rank, line, file, pos",
		t.spelledRow(), strings.Join(values, ", "), rows), w.visit)
	if err = errors.Join(err, w.log.Close()); err != nil {
		return err
	}
	return t.Draft.Delete(ctx, w.losers)
}

type uniqueWalk struct {
	*Table
	rules  []uniqueRule
	log    *rules.Writer
	losers lake.RowSet
	listed map[*Source]bool // its kept rows are among the rejects already
}

type uniqueRule struct {
	columns []string
	claimed []uint64 // a bit for each repeated value, by its rank among them
}

func (u *uniqueRule) bit(value int64) (word *uint64, mask uint64) {
	if missing := int(value/64) + 1 - len(u.claimed); missing > 0 {
		u.claimed = append(u.claimed, make([]uint64, missing)...)
	}
	return &u.claimed[value/64], 1 << (value % 64)
}

// visit takes a row's raw text, then the rank and text of its value for each rule.
func (w *uniqueWalk) visit(r row) error {
	kept, broken := w.Recipe.OnError == recipe.Warn, false
	for i := range w.rules {
		if r.null(1 + 2*i) {
			continue
		}
		if word, mask := w.rules[i].bit(r.number(1 + 2*i)); *word&mask == 0 || w.listed[r.source] {
			continue
		}
		broken = true
		b := w.broke(r, rules.Unique, w.rules[i].columns, r.text(2+2*i), r.text(0), "an earlier row has this value")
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
		if err := w.Log.Abort(); err != nil {
			return err
		}
		w.losers.Add(r.file, r.pos)
		return w.reject(r)
	}
	for i := range w.rules {
		if !r.null(1 + 2*i) {
			word, mask := w.rules[i].bit(r.number(1 + 2*i))
			*word |= mask
		}
	}
	return nil
}
