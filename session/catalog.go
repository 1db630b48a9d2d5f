package session

import (
	"context"

	"landfall/lake"
	"landfall/lake/column"
	"landfall/record"
)

// Catalog is what a workspace holds, for completion and listings.
type Catalog struct {
	Datasets []record.Dataset
	Sources  []record.Source
	Tables   []Table
}

// Table is a landed table.
type Table struct {
	record.Table
	Columns []column.Field
}

// Catalog reads the catalog, without starting the query engine.
func (s *Session) Catalog(ctx context.Context) (Catalog, error) {
	var catalog Catalog
	err := s.lake.Record().View(ctx, func(tx *record.Tx) (err error) {
		if catalog.Datasets, err = tx.Datasets(); err != nil {
			return err
		}
		if catalog.Sources, err = tx.Sources(); err != nil {
			return err
		}
		tables, err := tx.Tables()
		if err != nil {
			return err
		}
		columns, err := lake.Columns(tx)
		for _, t := range tables {
			catalog.Tables = append(catalog.Tables, Table{Table: t, Columns: columns[t.LakeID]})
		}
		return err
	})
	return catalog, err
}

func datasetNames(tx *record.Tx) ([]string, error) {
	datasets, err := tx.Datasets()
	var names []string
	for _, d := range datasets {
		names = append(names, d.Name)
	}
	return names, err
}
