package keys

import (
	"cmp"
	"context"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"landfall/import/rules"
	"landfall/lake"
	"landfall/lake/column"
)

// A place is where a row is stored, and the source that it came from.
type place struct {
	file   *lake.DataFile
	pos    int64
	source *Source
}

// fresh reports whether this import read the row from the source.
func (p place) fresh() bool { return p.file.New && p.source.Read }

// A row is one result row of a query that begins with file, pos, source and line.
type row struct {
	place
	line int64

	rest []arrow.Array // the columns after line
	at   int
}

func (r *row) null(i int) bool    { return r.rest[i].IsNull(r.at) }
func (r *row) number(i int) int64 { return r.rest[i].(*array.Int64).Value(r.at) }
func (r *row) text(i int) string  { return r.rest[i].(*array.String).Value(r.at) }

// each visits the rows of such a query over table. A row is valid only meanwhile.
func (t *Table) each(ctx context.Context, table *lake.Table, query string, visit func(*row) error) error {
	var r row
	return t.conn.Each(ctx, query, func(batch column.Batch) error {
		numbers := func(i int) []int64 { return column.Values[int64](batch.Columns[i]) }
		files, positions, sources, lines := numbers(0), numbers(1), numbers(2), numbers(3)
		r.rest = batch.Columns[4:]
		for r.at = range batch.Rows {
			if r.source == nil || r.source.ID != sources[r.at] {
				r.source = t.Sources[sources[r.at]]
			}
			r.file, r.pos, r.line = table.Files[files[r.at]], positions[r.at], lines[r.at]
			if err := visit(&r); err != nil {
				return err
			}
		}
		return nil
	})
}

// reject takes a row that was written out of the count of those that land.
func (t *Table) reject(r *row) error {
	if r.fresh() {
		t.result.Rejected++
	}
	return cmp.Or(t.Log.Abort(), t.Log.CountRejected(&r.source.Origin, 1))
}

// broke describes a rule over these columns that a row breaks.
func (r *row) broke(rule, columns, value, raw, message string) rules.Break {
	return rules.Break{
		Origin: &r.source.Origin, Line: r.line, Rule: rule, Column: columns,
		Value: value, Raw: []byte(raw), ProvisionalRaw: r.source.Path != "", Message: message,
	}
}

// label names some columns in a reject, as the table spells them.
func (t *Table) label(names []string) string {
	spelled := make([]string, len(names))
	for i, f := range t.fields(names) {
		spelled[i] = f.Name
	}
	return strings.Join(spelled, ", ")
}
