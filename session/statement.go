package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	importer "landfall/import"
	"landfall/import/catalog"
	"landfall/import/plural"
	"landfall/import/views"
	"landfall/lake/column"
	"landfall/parser"
	"landfall/session/output"
)

// execute runs a statement, and leaves what it gives in s.result.
func (s *Session) execute(ctx context.Context, statement parser.Statement, text string) error {
	if _, isQuery := statement.(*parser.Query); !isQuery {
		s.closeScope()
	}
	if readsTables(statement) {
		if err := s.landPending(ctx); err != nil {
			return err
		}
	}
	im := s.importer
	switch statement := statement.(type) {
	case *parser.Query:
		return s.query(ctx, statement.SQL, nil)
	case *parser.Probe:
		return s.probe(ctx, statement, s.fetch)
	case *parser.ExportDataset:
		return s.exportDataset(ctx, statement)
	case *parser.Use:
		return s.use(ctx, statement.Dataset)
	case *parser.DeclareDataset:
		return withoutPlace(im.DeclareDataset(ctx, statement))
	case *parser.DeclareSource:
		return withoutPlace(s.declareSource(ctx, statement))
	case *parser.DeclareRecipe:
		statement.Table = s.qualify(statement.Table)
		outcomes, err := im.DeclareRecipe(ctx, statement)
		s.reportOutcomes(outcomes)
		return moved(err, func(offset int) int { return statement.QueryOffset + offset })
	case *parser.DeclareCheck:
		statement.Name = s.qualify(statement.Name)
		return moved(im.DeclareCheck(ctx, statement), func(offset int) int { return statement.QueryOffset + offset })
	case *parser.Import:
		return withoutPlace(s.importTables(ctx, statement))
	case *parser.Verify:
		return withoutPlace(s.verify(ctx, statement))
	case *parser.Restore:
		return s.restore(ctx, statement)
	case *parser.RenameTable:
		return s.rename(ctx, text, &statement.Table, func() ([]importer.Outcome, error) { return im.RenameTable(ctx, statement) })
	case *parser.RenameColumn:
		return s.rename(ctx, text, &statement.Table, func() ([]importer.Outcome, error) { return im.RenameColumn(ctx, statement) })
	case *parser.Drop:
		return withoutPlace(s.drop(ctx, statement))
	case *parser.Vacuum:
		return s.vacuum(ctx)
	case *parser.Begin:
		return im.Begin(ctx)
	case *parser.Commit:
		return s.report(im.Commit(ctx))
	case *parser.Rollback:
		return im.Rollback(ctx)
	}
	return fmt.Errorf("a session cannot run %T", statement)
}

// readsTables reports whether a statement must see the declarations before it as landed tables.
func readsTables(statement parser.Statement) bool {
	switch statement := statement.(type) {
	case *parser.Query, *parser.Probe, *parser.ExportDataset, *parser.Verify, *parser.Restore:
		return true
	case *parser.Import:
		return statement.Explain
	}
	return false
}

func (s *Session) qualify(table parser.TableName) parser.TableName {
	table.Dataset = cmp.Or(table.Dataset, s.dataset)
	return table
}

func (s *Session) use(ctx context.Context, dataset string) error {
	dataset, err := s.findDataset(ctx, dataset)
	if err == nil {
		s.dataset, s.used = dataset, dataset
	}
	return err
}

// findDataset returns a dataset's name as it was declared.
func (s *Session) findDataset(ctx context.Context, dataset string) (declared string, err error) {
	err = s.view(ctx, func(_ *catalog.Transaction, v *catalog.View) error {
		var known []string
		for _, d := range v.Datasets() {
			known = append(known, d.Name)
		}
		i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, dataset) })
		if strings.EqualFold(dataset, recordSchema) {
			return refusal(-1, "name its relations in full, as in record.imports", "the record is not a dataset")
		}
		if i < 0 {
			hint := cmp.Or(parser.DidYouMean(dataset, known), "make it with DECLARE DATASET "+parser.Quote(dataset))
			return parser.Errorf(parser.NotFound, "there is no dataset %s", parser.Quote(dataset)).WithHint(hint)
		}
		declared = known[i]
		return nil
	})
	return declared, err
}

func (s *Session) declareSource(ctx context.Context, source *parser.DeclareSource) error {
	dir, err := filepath.Abs(s.dir)
	if err != nil {
		return err
	}
	return s.importer.DeclareSource(ctx, source, dir)
}

func (s *Session) importTables(ctx context.Context, statement *parser.Import) error {
	for i, table := range statement.Tables {
		statement.Tables[i] = s.qualify(table)
	}
	if !statement.Explain {
		return s.report(s.importer.Import(ctx, statement, s.used))
	}
	plans, err := s.importer.Explain(ctx, statement, s.used)
	if err != nil {
		return err
	}
	rows := newListing("table_name VARCHAR, mode VARCHAR, reason VARCHAR, new_files INTEGER, changed_files INTEGER, gone_files INTEGER")
	for _, e := range plans {
		p := e.Plan
		rows.add(s.listed(e.Table, statement.All), string(p.Mode), p.Reason, fmt.Sprint(p.New), fmt.Sprint(p.Changed), fmt.Sprint(p.Gone))
	}
	s.result.rows = rows
	return nil
}

// listed spells a table's name in a result. Under ALL, a table outside the dataset in use has its dataset too.
func (s *Session) listed(table parser.TableName, all bool) string {
	if all && !strings.EqualFold(table.Dataset, s.dataset) {
		return table.Dataset + "." + table.Name
	}
	return table.Name
}

func (s *Session) verify(ctx context.Context, statement *parser.Verify) error {
	statement.Table = s.qualify(statement.Table)
	verdicts, err := s.importer.Verify(ctx, statement, s.used)
	rows := newListing("table_name VARCHAR, missing_rows BIGINT, extra_rows BIGINT")
	for _, v := range verdicts {
		rows.add(s.listed(v.Table, statement.All), fmt.Sprint(v.Missing), fmt.Sprint(v.Extra))
		if name := v.Table.Within(s.dataset); v.Missing+v.Extra > 0 {
			err = errors.Join(err, parser.Errorf(parser.CheckFailed, "%s differs from its source: %s missing, %s extra", name, plural.Count(v.Missing, "row"), plural.Number(v.Extra)).
				WithHint("IMPORT "+name+" now reads the whole source, and mends it"))
		}
	}
	if len(verdicts) > 0 || err == nil {
		s.result.rows = rows
	}
	return err
}

func (s *Session) restore(ctx context.Context, r *parser.Restore) (err error) {
	var at time.Time
	if r.Timestamp != "" {
		if err := s.startEngine(); err != nil {
			return err
		}
		if at, err = views.Time(ctx, s.conn, column.QuoteText(r.Timestamp)); err != nil {
			return withoutPlace(placed(err))
		}
	}
	r.Table = s.qualify(r.Table)
	return s.report(s.importer.Restore(ctx, r, at, s.used))
}

// rename renames a landed table or one of its columns, or leaves a TEMP table to the engine.
func (s *Session) rename(ctx context.Context, text string, table *parser.TableName, landed func() ([]importer.Outcome, error)) error {
	if temporary, err := s.isTempTable(ctx, *table); err != nil {
		return err
	} else if temporary {
		return s.query(ctx, text, s.fetch)
	}
	if strings.EqualFold(table.Dataset, recordSchema) {
		return readOnly(-1, *table)
	}
	*table = s.qualify(*table)
	return s.report(landed())
}

func (s *Session) drop(ctx context.Context, drop *parser.Drop) error {
	if drop.Kind == parser.DropTable {
		temporary, err := s.isTempTable(ctx, drop.Name)
		if err != nil {
			return err
		}
		if temporary {
			return s.conn.Exec(ctx, "DROP TABLE temp.main."+column.QuoteName(drop.Name.Name))
		}
		if strings.EqualFold(drop.Name.Dataset, recordSchema) {
			return readOnly(-1, drop.Name)
		}
	}
	if drop.Kind == parser.DropTable || drop.Kind == parser.DropCheck {
		drop.Name = s.qualify(drop.Name)
	}
	if err := s.importer.Drop(ctx, drop); err != nil {
		return err
	}
	if drop.Kind == parser.DropDataset && strings.EqualFold(drop.Name.Name, s.dataset) {
		s.dataset, s.used = mainDataset, ""
	}
	return nil
}

func (s *Session) vacuum(ctx context.Context) error {
	swept, err := s.importer.Vacuum(ctx)
	if err == nil {
		s.say("vacuum: deleted %s, %s", plural.Count(swept.Files, "file"), output.Bytes(swept.Bytes))
	}
	return err
}
