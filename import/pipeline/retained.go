package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/import/keys"
	"landfall/lake"
	"landfall/parser"
	"landfall/record"
)

// Irreplaceable counts the rows that no source can give again: those that retain
// has kept, and those that history has closed.
type Irreplaceable struct{ Retained, Closed int64 }

// CountIrreplaceable counts such rows of a table with these source files.
func CountIrreplaceable(table *lake.Table, files []record.File) Irreplaceable {
	rows := table.RowsBySource()
	n := Irreplaceable{Closed: rows[keys.Closed]}
	for _, f := range files {
		if f.State != record.Standing {
			n.Retained += rows[f.ID]
		}
	}
	return n
}

// Any reports whether there is such a row.
func (n Irreplaceable) Any() bool { return n.Retained+n.Closed > 0 }

func (n Irreplaceable) String() string {
	switch {
	case n.Closed == 0:
		return fmt.Sprintf("retained rows (%d)", n.Retained)
	case n.Retained == 0:
		return fmt.Sprintf("closed rows (%d)", n.Closed)
	default:
		return fmt.Sprintf("retained rows (%d) and closed rows (%d)", n.Retained, n.Closed)
	}
}

// ProtectIrreplaceable refuses a job that would lose retained or closed rows:
// because its recipe drops the option that keeps them, or because they can no
// longer be told from the other rows.
func ProtectIrreplaceable(job Job) error {
	old, was := job.Previous.Rows, job.Previous.Recipe
	if old == nil {
		return nil
	}
	if job.Redeclared {
		n := CountIrreplaceable(old, job.Plan.Keep)
		var dropped []string
		if n.Retained > 0 && !job.Recipe.Retain {
			dropped = append(dropped, "retain")
		}
		if n.Closed > 0 && !job.Recipe.History {
			dropped = append(dropped, "history")
		}
		if dropped != nil {
			return parser.Errorf(parser.Refused, "the table holds %s that exist nowhere else; keep %s: true, or DROP TABLE %s FORCE to give them up",
				n, strings.Join(dropped, ": true and "), job.Name.Short())
		}
	}
	if HasForeignWrites(old) && (was.Retain || was.History) {
		return parser.Errorf(parser.Refused, "another program has changed its files, so rows that exist nowhere else cannot be told from the rest; "+
			"copy them out, then DROP TABLE %s FORCE", job.Name.Short())
	}
	return nil
}

// HasForeignWrites reports whether another DuckLake client has changed a table's files.
func HasForeignWrites(t *lake.Table) bool {
	return t.RowsOf(func(source int64) bool { return source == lake.UnknownSource }) > 0
}

// dropLostFiles lets a table that failed VERIFY be mended, and returns what can
// be read of it. A replace opens the old files only to keep retained or closed rows.
func dropLostFiles(ctx context.Context, job Job, out *Output) (*lake.Table, error) {
	old := job.Previous
	if !old.FailedVerify || !job.Recipe.Retains(old.Recipe) && !old.Recipe.History {
		return old.Rows, nil
	}
	lost, err := lostFiles(ctx, job.Env.Lease, old.Rows)
	if err != nil {
		return nil, err
	}
	if err := refuseIrreplaceable(job, old.Rows, lost); err != nil {
		return nil, err
	}
	if old.Recipe.DeleteWhen != "" && old.Hidden != nil {
		tombstones, err := lostFiles(ctx, job.Env.Lease, old.Hidden)
		if err := cmp.Or(err, refuseIrreplaceable(job, old.Hidden, tombstones)); err != nil {
			return nil, err
		}
	}
	readable := old.Rows.Only(slices.DeleteFunc(slices.Clone(old.Rows.Files), func(f *lake.DataFile) bool { return slices.Contains(lost, f) })...)
	out.Table.DropFiles(lost...)
	if old.Rejects != nil {
		lost, err = lostFiles(ctx, job.Env.Lease, old.Rejects)
		out.Rejects.DropFiles(lost...)
	}
	return readable, err
}

// refuseIrreplaceable fails if one of a table's lost files holds retained or closed rows.
func refuseIrreplaceable(job Job, t *lake.Table, lost []*lake.DataFile) error {
	for _, file := range lost {
		if n := CountIrreplaceable(t.Only(file), job.Previous.Files); n.Any() {
			return fmt.Errorf("%s%s is lost or damaged, and holds %s that exist nowhere else; restore it, or DROP TABLE %s FORCE",
				job.Env.Lake.DataPath(), file.Path, n, job.Name.Short())
		}
	}
	return nil
}

func lostFiles(ctx context.Context, lease *lake.Lease, t *lake.Table) (lost []*lake.DataFile, _ error) {
	for _, file := range t.Files {
		if err := lease.Check(ctx, t.Only(file)); errors.Is(err, lake.ErrUnusable) {
			lost = append(lost, file)
		} else if err != nil {
			return nil, err
		}
	}
	return lost, nil
}
