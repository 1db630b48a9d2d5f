package importer

import (
	"context"
	"fmt"

	"landfall/lake"
	"landfall/lake/publish"
	"landfall/parser"
	"landfall/record"
)

// Vacuum compacts every table, and deletes the files that nothing uses.
func (im *Importer) Vacuum(ctx context.Context) (lake.Swept, error) {
	var names []parser.TableName
	err := im.view(ctx, func(_ *record.Tx, c *catalog) (err error) {
		names, err = c.tablesWhere(func(*record.Table) bool { return true })
		return err
	})
	for _, name := range names {
		if err = im.compact(ctx, name); err != nil {
			return lake.Swept{}, fmt.Errorf("%s: %w", display(name), err)
		}
	}
	if err == nil {
		err = publish.CatchUp(ctx, im.Lake)
	}
	if err != nil {
		return lake.Swept{}, err
	}
	return im.Lake.Sweep(ctx, 0)
}

// compact rewrites a table and its rejects. Their rows stay, and so does the version.
func (im *Importer) compact(ctx context.Context, name parser.TableName) error {
	release, err := im.Lake.Turn(ctx, name.Dataset, name.Name)
	if err != nil {
		return err
	}
	defer release()
	j, err := im.startJob(ctx)
	if err != nil {
		return err
	}
	defer j.close()

	var tables []*lake.Table
	err = im.Lake.Record().View(ctx, func(tx *record.Tx) error {
		t, err := tx.Table(name.Dataset, name.Name)
		if t == nil {
			return err // dropped meanwhile
		}
		for _, id := range []int64{t.LakeID, t.RejectsID} {
			if id != 0 {
				table, err := im.Lake.Load(tx, id)
				if err != nil {
					return err
				}
				tables = append(tables, table)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	var drafts []*lake.Draft
	for _, table := range tables {
		draft, err := im.Lake.Compact(ctx, j.lease, table, true, j.engine)
		if err != nil {
			return err
		}
		if draft != nil && draft.Changed() {
			drafts = append(drafts, draft)
		}
	}
	if len(drafts) == 0 {
		return nil
	}
	return im.Lake.Commit(ctx, drafts, func(*record.Tx) error { return nil })
}
