package keys

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"landfall/import/recipe"
	"landfall/lake"
	"landfall/lake/column"
	"landfall/record"
)

// keepHeld keeps the rows that only retain holds, less those whose key is back
// in the file that it had left. When the table's columns change it rewrites them.
func (t *Table) keepHeld(ctx context.Context) error {
	if t.Base == nil {
		return nil
	}
	returned, err := t.returned(ctx)
	if err != nil {
		return err
	}
	if t.Draft.Continues() {
		err = t.dropReturned(ctx, returned)
	} else {
		err = t.carry(ctx, t.isHeld, "NOT "+returned)
	}
	if err != nil || !t.Rekeyed || t.Recipe.Key == nil {
		return err
	}
	return t.refuseKeyless(ctx)
}

func (t *Table) isHeld(source int64) bool {
	s := t.Sources[source]
	return s != nil && s.Held()
}

func (t *Table) isRewritten(source int64) bool {
	s := t.Sources[source]
	return s != nil && s.File.State == record.Rewritten
}

// returned is a condition on a row named old: its file was rewritten, and the
// present content has its key.
func (t *Table) returned(ctx context.Context) (string, error) {
	var ids []string
	for id := range t.Sources {
		if t.isRewritten(id) {
			ids = append(ids, fmt.Sprint(id))
		}
	}
	if len(ids) == 0 || t.Rekeyed {
		return "false", nil
	}
	fresh, err := t.rows(ctx, t.Draft.Table().Written(), lake.Selection{Sources: func(id int64) bool { return t.Sources[id].Read }})
	return fmt.Sprintf(`EXISTS (
		FROM %s AS fresh JOIN %s AS here ON here.source = fresh.source JOIN %[2]s AS there ON there.place = here.place
		WHERE there.source IN (%s) AND there.source = old.source AND %s)`,
		fresh, t.ranks, strings.Join(ids, ", "), t.list(t.Recipe.Key, "fresh.%[1]s = old.%[1]s", " AND ")), err
}

func (t *Table) dropReturned(ctx context.Context, returned string) error {
	if returned == "false" {
		return nil
	}
	table := t.Draft.Table()
	rows, err := t.rows(ctx, table, lake.Selection{Sources: t.isRewritten})
	if err != nil {
		return err
	}
	back := lake.RowSet{}
	err = t.each(ctx, table, "SELECT file, pos, source, line FROM "+rows+" AS old WHERE "+returned, func(r *row) error {
		back.Add(r.file, r.pos)
		return nil
	})
	if err != nil {
		return err
	}
	return t.Draft.Delete(ctx, back)
}

func (t *Table) refuseKeyless(ctx context.Context) error {
	if err := t.Draft.Flush(); err != nil {
		return err
	}
	rows, err := t.rows(ctx, t.Draft.Table(), lake.Selection{Sources: t.isHeld})
	if err != nil {
		return err
	}
	query := "SELECT 1 FROM " + rows + " WHERE " + t.list(t.Recipe.Key, "%s IS NULL", " OR ") + " LIMIT 1"
	return t.conn.Each(ctx, query, func(column.Batch) error {
		return errors.New("some retained rows have no value for the new key, and they exist nowhere else; " + howToLetGo)
	})
}

// forfeitHeld deletes the retained rows that win their key and then break UNIQUE.
// No later run will see such a row, so it must not keep its key from another.
// That one claims values of its own, so this goes on until no more are lost.
func (t *Table) forfeitHeld(ctx context.Context) error {
	if t.Recipe.Key == nil || t.Recipe.Rules.Uniques == nil || t.Recipe.OnError != recipe.Reject || !hasRows(t.Draft.Table(), t.isHeld) {
		return nil
	}
	for {
		table, superseded := t.Draft.Table(), lake.RowSet{}
		_, err := t.eachLoser(ctx, table, func(loser place, _ *Source) error {
			superseded.Add(loser.file, loser.pos)
			return nil
		})
		if err != nil {
			return err
		}
		lost, err := t.walkUnique(ctx, table, superseded, (*Source).Held)
		if err != nil || len(lost) == 0 {
			return err
		}
		t.result.Forfeits = true
		if err := t.Draft.Delete(ctx, lost); err != nil {
			return err
		}
	}
}

func hasRows(table *lake.Table, sources func(int64) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(table.RowsBySource())), sources)
}
