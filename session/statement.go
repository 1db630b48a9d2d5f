package session

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"landfall/lake/column"
	"landfall/parser"
	"landfall/record"
	"landfall/session/output"
)

func (s *Session) execute(ctx context.Context, statement parser.Statement) error {
	switch statement := statement.(type) {
	case *parser.Query:
		return s.query(ctx, statement.SQL, s.printer.Print)
	case *parser.Probe:
		return s.probe(ctx, statement, s.printer.Print)
	case *parser.Use:
		return s.use(ctx, statement.Dataset)
	case *parser.DeclareDataset:
		return withoutPlace(s.importer.DeclareDataset(ctx, statement))
	case *parser.DeclareSource:
		return withoutPlace(s.declareSource(ctx, statement))
	case *parser.DeclareRecipe:
		return s.declareRecipe(ctx, statement)
	case *parser.Import:
		return withoutPlace(s.importTables(ctx, statement))
	case *parser.Verify:
		return withoutPlace(s.verify(ctx, s.qualify(statement.Table)))
	case *parser.Drop:
		return withoutPlace(s.drop(ctx, statement))
	case *parser.Vacuum:
		return s.vacuum(ctx)
	}
	return fmt.Errorf("a session cannot run %T", statement)
}

func (s *Session) qualify(table parser.TableName) parser.TableName {
	table.Dataset = cmp.Or(table.Dataset, s.dataset)
	return table
}

func (s *Session) use(ctx context.Context, dataset string) error {
	return s.lake.Record().View(ctx, func(tx *record.Tx) error {
		known, err := datasetNames(tx)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, dataset) })
		if strings.EqualFold(dataset, recordSchema) {
			return refusal(-1, "name its relations in full, as in record.imports", "the record is not a dataset")
		}
		if i < 0 {
			hint := cmp.Or(suggest(dataset, known), "make it with DECLARE DATASET "+parser.Quote(dataset))
			return refusal(-1, hint, "there is no dataset %s", parser.Quote(dataset))
		}
		s.dataset = known[i]
		return nil
	})
}

func (s *Session) declareSource(ctx context.Context, source *parser.DeclareSource) error {
	dir, err := filepath.Abs(filepath.Dir(s.script))
	if err != nil {
		return err
	}
	return s.importer.DeclareSource(ctx, source, dir)
}

func (s *Session) declareRecipe(ctx context.Context, recipe *parser.DeclareRecipe) error {
	recipe.Table = s.qualify(recipe.Table)
	outcomes, err := s.importer.DeclareRecipe(ctx, recipe)
	if err != nil {
		return moved(err, func(offset int) int { return recipe.QueryOffset + offset })
	}
	if len(outcomes) == 0 {
		s.say("%s: already declared", s.short(recipe.Table))
	}
	s.reportOutcomes(outcomes)
	return nil
}

func (s *Session) importTables(ctx context.Context, statement *parser.Import) (err error) {
	tables := statement.Tables
	for i := range tables {
		tables[i] = s.qualify(tables[i])
	}
	if statement.All {
		if tables, err = s.importer.Tables(ctx, s.dataset); err != nil {
			return err
		}
	}
	if statement.Explain {
		return s.explain(ctx, tables)
	}
	if len(tables) == 0 {
		s.say("the dataset %s has no tables to import", parser.Quote(s.dataset))
		return nil
	}
	outcomes, err := s.importer.Import(ctx, tables)
	if err == nil {
		s.reportOutcomes(outcomes)
	}
	return err
}

func (s *Session) explain(ctx context.Context, tables []parser.TableName) error {
	plans, err := s.importer.Explain(ctx, tables)
	if err != nil {
		return err
	}
	rows := make([]string, len(plans))
	for i, p := range plans {
		rows[i] = fmt.Sprintf("(%s, %s, %s, %d, %d, %d)",
			column.QuoteText(p.Table), column.QuoteText(p.Mode), column.QuoteText(p.Reason), p.NewFiles, p.ChangedFiles, p.GoneFiles)
	}
	sql := fmt.Sprintf("FROM (VALUES %s) AS t(table_name, mode, reason, new_files, changed_files, gone_files) LIMIT %d",
		cmp.Or(strings.Join(rows, ", "), "('', '', '', 0, 0, 0)"), len(rows))
	return s.print(ctx, sql)
}

func (s *Session) verify(ctx context.Context, table parser.TableName) error {
	missing, extra, err := s.importer.Verify(ctx, table)
	if err != nil {
		return err
	}
	sql := fmt.Sprintf("SELECT %s AS table_name, %d::BIGINT AS missing_rows, %d::BIGINT AS extra_rows", column.QuoteText(table.Name), missing, extra)
	if err := s.print(ctx, sql); err != nil || missing == 0 && extra == 0 {
		return err
	}
	return refusal(-1, "IMPORT "+s.short(table)+" now reads the whole source, and mends it",
		"%s differs from its source: %s missing, %s extra", s.short(table), output.Counted(missing, "row"), output.Count(extra))
}

// print shows the result of SQL of our own, which reads no table.
func (s *Session) print(ctx context.Context, sql string) error {
	if err := s.startEngine(); err != nil {
		return err
	}
	return s.printer.Print(ctx, s.conn, sql)
}

func (s *Session) drop(ctx context.Context, drop *parser.Drop) error {
	if drop.Kind == parser.DropTable {
		temporary, err := s.isTempTable(ctx, drop.Name)
		if err != nil {
			return err
		}
		if temporary {
			s.lastTempTable = parser.TableName{}
			return s.conn.Exec(ctx, "DROP TABLE temp.main."+column.QuoteName(drop.Name.Name))
		}
		if strings.EqualFold(drop.Name.Dataset, recordSchema) {
			return readOnly(-1, drop.Name)
		}
		drop.Name = s.qualify(drop.Name)
	}
	if err := s.importer.Drop(ctx, drop); err != nil {
		return err
	}
	if drop.Kind == parser.DropDataset && strings.EqualFold(drop.Name.Name, s.dataset) {
		s.dataset = mainDataset
	}
	return nil
}

func (s *Session) vacuum(ctx context.Context) error {
	swept, err := s.importer.Vacuum(ctx)
	if err == nil {
		s.say("vacuum: deleted %s, %s", output.Counted(swept.Files, "file"), output.Bytes(swept.Bytes))
	}
	return err
}
