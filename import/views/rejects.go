package views

import (
	"context"
	"fmt"

	"landfall/import/catalog"
	"landfall/lake"
	"landfall/lake/column"
	"landfall/parser"
	"landfall/record"
)

// rejects returns a query for record.rejects, which is the rejects of every table.
func (sc *Scope) rejects(ctx context.Context, v *catalog.View) (string, error) {
	tables, err := v.Tables()
	if err != nil {
		return "", err
	}
	var parts []string
	add := func(owner *record.Table, rejects *lake.Table) error {
		query, err := sc.selectRows(ctx, rejects)
		parts = append(parts, fmt.Sprintf("SELECT %s AS dataset, %s AS table_name, * FROM (%s)", column.QuoteText(owner.Dataset), column.QuoteText(owner.Name), query))
		return err
	}
	for _, owner := range tables {
		rejects, err := v.Rejects(owner)
		if err == nil && rejects != nil && len(rejects.Files) > 0 {
			err = add(owner, rejects)
		}
		if err != nil {
			return "", err
		}
	}
	if len(parts) == 0 {
		err = add(&record.Table{}, &lake.Table{Columns: lake.RejectColumns})
	}
	return parser.UnionAll(parts...), err
}
