package importer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"landfall/import/keys"
	"landfall/lake"
	"landfall/record"
)

// Retained and closed rows are held: no source can give them again. This file
// counts them, and refuses whatever would lose them.

// heldRows counts the rows that no source can give again.
func heldRows(table *lake.Table, files []record.File) (retained, closed int64) {
	rows := table.RowsBySource()
	for _, f := range files {
		if f.State != record.Standing {
			retained += rows[f.ID]
		}
	}
	return retained, rows[keys.Closed]
}

func describeHeld(retained, closed int64) string {
	switch {
	case closed == 0:
		return fmt.Sprintf("retained rows (%d)", retained)
	case retained == 0:
		return fmt.Sprintf("closed rows (%d)", closed)
	default:
		return fmt.Sprintf("retained rows (%d) and closed rows (%d)", retained, closed)
	}
}

func (im *Importer) refuseToLoseRows(tx *record.Tx, t *record.Table) error {
	table, err := im.Lake.Load(tx, t.LakeID)
	if err != nil {
		return err
	}
	files, err := tx.Files(t.ID)
	if err != nil {
		return err
	}
	if retained, closed := heldRows(table, files); retained+closed > 0 {
		return fmt.Errorf("table %s holds %s that exist nowhere else; to give them up, DROP TABLE %[1]s FORCE",
			display(nameOf(t)), describeHeld(retained, closed))
	}
	return nil
}

// refuseToLetGo stops a declaration that drops the option which holds some rows.
func (a *attempt) refuseToLetGo() error {
	if !a.redeclared || a.base == nil {
		return nil
	}
	retained, closed := heldRows(a.base, a.plan.Keep)
	var dropped []string
	if retained > 0 && !a.recipe.Retain {
		dropped = append(dropped, "retain")
	}
	if closed > 0 && !a.recipe.History {
		dropped = append(dropped, "history")
	}
	if dropped != nil {
		return fmt.Errorf("the table holds %s that exist nowhere else; keep %s: true, or DROP TABLE %s FORCE to give them up",
			describeHeld(retained, closed), strings.Join(dropped, ": true and "), display(a.name))
	}
	return nil
}

// refuseToGuess stops a replace that could not tell held rows from the others.
func (a *attempt) refuseToGuess() error {
	if !changedByOthers(a.base) || !a.was.Retain && !a.was.History {
		return nil
	}
	return fmt.Errorf("another program has changed its files, so rows that exist nowhere else cannot be told from the rest; "+
		"copy them out, then DROP TABLE %s FORCE", display(a.name))
}

func changedByOthers(t *lake.Table) bool { return t != nil && t.RowsBySource()[lake.UnknownSource] > 0 }

// dropLostFiles lets a table that failed VERIFY be mended. A replace never opens
// the old files, unless retain or history makes it keep some of their rows.
func (a *attempt) dropLostFiles(ctx context.Context) error {
	a.readable = a.base
	if !a.stored.Suspect || !a.retained() && !a.was.History {
		return nil
	}
	lost, err := a.lostFiles(ctx, a.base)
	if err != nil {
		return err
	}
	for file := range lost {
		if retained, closed := heldRows(a.base.Only(file), a.known); retained+closed > 0 {
			return fmt.Errorf("%s%s is lost or damaged, and holds %s that exist nowhere else; restore it, or DROP TABLE %s FORCE",
				a.Lake.DataPath(), file.Path, describeHeld(retained, closed), display(a.name))
		}
	}
	a.readable = a.base.Only(slices.DeleteFunc(slices.Clone(a.base.Files), func(f *lake.DataFile) bool { return lost[f] })...)
	a.table.DropFiles(slices.Collect(maps.Keys(lost))...)
	if a.rejects != nil {
		lost, err = a.lostFiles(ctx, a.rejects)
		a.rejected.DropFiles(slices.Collect(maps.Keys(lost))...)
	}
	return err
}

func (j *job) lostFiles(ctx context.Context, t *lake.Table) (map[*lake.DataFile]bool, error) {
	lost := map[*lake.DataFile]bool{}
	for _, file := range t.Files {
		if err := j.lease.Check(ctx, t.Only(file)); errors.Is(err, lake.ErrUnusable) {
			lost[file] = true
		} else if err != nil {
			return nil, err
		}
	}
	return lost, nil
}
