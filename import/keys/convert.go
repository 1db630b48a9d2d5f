package keys

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"landfall/import/recipe"
	"landfall/lake"
	"landfall/lake/bitset"
	"landfall/lake/column"
)

const howToLetGo = "keep the declaration as it was, or DROP TABLE … FORCE to give them up"

// A loss is some converted rows whose value in one column did not survive.
type loss struct {
	rows bitset.Set
	err  error
}

// convert returns a scratch table with the draft's columns, and the rows that an old
// table has under the chosen sources. Columns are matched by name. Unless lossy is
// set, r from now on refuses to copy a row that has lost a value.
func convert(ctx context.Context, r *draftRows, sql *sqlSession, in Input, old *lake.Table, chosen func(int64) bool, lossy bool) (*lake.Table, error) {
	if old.RowsOf(chosen) == 0 {
		return nil, nil
	}
	from, err := sql.selectFrom(ctx, old, lake.Selection{Sources: chosen})
	if err != nil {
		return nil, err
	}
	draft := r.newScratch(sql.env.Lease, r.columns)
	// Tombstones have their table's columns, but keep the names that those had before a rename.
	columns, names := in.Rows.Base.Columns, make([]string, len(old.Columns))
	for i := range names {
		names[i] = column.QuoteName(columns[i].Name)
	}
	values, lost := project(columns, r.schema, in)
	w, lostIn, written := draft.Writer(), make([]bitset.Set, len(old.Columns)), int64(0)
	query := fmt.Sprintf("SELECT %s, %s, %s, %s FROM (%s) AS old(%s)", lake.SourceColumn, lake.LineColumn, lost, values, from, strings.Join(names, ", "))
	err = sql.conn.Each(ctx, query, func(batch column.Batch) error {
		for row, at := 0, batch.Columns[2].(*array.Int32); at.NullN() < batch.Rows && row < batch.Rows; row++ {
			if at.IsValid(row) {
				lostIn[at.Value(row)].Add(written + int64(row))
			}
		}
		written += int64(batch.Rows)
		sources, lines := column.Values[int64](batch.Columns[0]), column.Values[int64](batch.Columns[1])
		return w.WriteMixed(column.Batch{Rows: batch.Rows, Columns: batch.Columns[3:]}, sources, lines)
	})
	if err := cmp.Or(err, w.Close(), draft.Flush()); err != nil {
		return nil, err
	}
	table := draft.Table().Written()
	for at, rows := range lostIn {
		if rows != nil && !lossy {
			r.losses = append(r.losses, loss{r.Nth(table, rows), lossIn(columns[at], r.columns)})
		}
	}
	return table, nil
}

// newScratch starts a draft that is only read back, and is discarded when r is closed.
func (r *draftRows) newScratch(lease *lake.Lease, columns []column.Field) *lake.Draft {
	draft := lease.Draft(r.draft.Table().Only(), lake.Definition{Columns: columns, HasLineNumbers: true, Scratch: true})
	r.scratch = append(r.scratch, draft)
	return draft
}

func lossIn(was column.Field, columns []column.Field) error {
	const loss = "rows that only retain or history holds would lose their values in column"
	now := column.Index(columns, was.Name)
	if now < 0 {
		return fmt.Errorf("%s %s, which the query no longer returns; %s", loss, was.Name, howToLetGo)
	}
	return fmt.Errorf("%s %s, which was %s and would be %s; give it a type that holds them in the list of rules", loss, was.Name, was.Type, columns[now].Type)
}

// project returns SQL that makes the schema's columns out of others by name, and
// SQL for the position among those others of a value that would be lost.
func project(from []column.Field, to schema, in Input) (values, lost string) {
	used, items := make([]bool, len(from)), make([]string, len(to.columns))
	var losses strings.Builder
	for i, c := range to.columns {
		at, value := column.Index(from, c.Name), column.QuoteName(c.Name)
		switch {
		case at < 0 && i == to.validFrom():
			value = fmt.Sprintf("make_timestamp(%d::BIGINT)::TIMESTAMPTZ", in.Now.UnixMicro())
		case at < 0:
			value = "NULL::" + c.Type.String()
		case !from[at].Type.Equal(c.Type):
			was := from[at].Type
			if !in.Redeclared {
				value, was = asLists(value, was, c.Type)
			}
			cast := fmt.Sprintf("TRY_CAST(%s AS %s)", value, c.Type)
			fmt.Fprintf(&losses, " WHEN TRY_CAST(%s AS %s) IS DISTINCT FROM %s THEN %d", cast, was, value, at)
			value = cast
		}
		if at >= 0 {
			used[at] = true
		}
		items[i] = fmt.Sprintf("%s AS c%d", value, i)
	}
	for at, c := range from {
		ofHistory := in.hadHistory() && (c.Name == recipe.ValidFrom || c.Name == recipe.ValidTo)
		if !used[at] && !ofHistory {
			fmt.Fprintf(&losses, " WHEN %s IS NOT NULL THEN %d", column.QuoteName(c.Name), at)
		}
	}
	if losses.Len() == 0 {
		return strings.Join(items, ", "), "NULL::INTEGER"
	}
	return strings.Join(items, ", "), "CASE" + losses.String() + " END"
}
