package session

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"landfall/import/catalog"
	"landfall/import/plural"
	"landfall/import/views"
	"landfall/lake/engine"
	"landfall/parser"
	"landfall/session/export"
)

// copyToWorksheet returns the edits that leave only the query of a COPY to a
// workbook, and the consumer that writes that query's rows to path.
func (s *Session) copyToWorksheet(ctx context.Context, sql string, c parser.Copy, path string) ([]parser.Replacement, consumer, error) {
	if code := parser.Code(sql); code[0].Start != c.Start || code[len(code)-1].End() != c.End {
		return nil, nil, refusal(c.Start, "write COPY (query) TO 'file.xlsx' (SHEET 'name', HEADER true)", "a COPY to a workbook must be a statement of its own, with its options in parentheses")
	}
	sheet := export.Sheet{Header: true}
	for _, option := range c.Options {
		var err error
		switch option.Name {
		case "format":
		case "sheet":
			sheet.Name, err = s.constant(ctx, sql, option.Value)
		case "header":
			sheet.Header, err = s.flag(ctx, sql, option)
		default:
			err = parser.Errorf(parser.Invalid, "unknown option %s for a workbook", strings.ToUpper(option.Name)).At(option.Start).WithHint("it takes SHEET and HEADER")
		}
		if err != nil {
			return nil, nil, err
		}
	}
	from, selection := c.Source, "*"
	if source := words(parser.Code(c.Source.In(sql))); source[0].Is("(") {
		from, selection = parser.Span{Start: from.Start + 1, End: from.End - 1}, ""
	} else if at := slices.IndexFunc(source, func(t parser.Token) bool { return t.Is("(") }); at >= 0 {
		open := source[at]
		from, selection = parser.Span{Start: from.Start, End: from.Start + open.Start}, sql[from.Start+open.End():from.End-1]
	}
	if selection != "" {
		selection = "SELECT " + selection + " FROM "
	}
	edits := []parser.Replacement{{Span: parser.Span{Start: c.Start, End: from.Start}, Text: selection}, {Span: parser.Span{Start: from.End, End: c.End}}}
	return edits, func(ctx context.Context, conn *engine.Conn, sql string) error {
		rows, err := conn.QueryText(ctx, sql)
		if err != nil {
			return err
		}
		defer rows.Close()
		if len(rows.Columns()) == 0 {
			return refusal(-1, copyUsage, "COPY needs a query")
		}
		return export.Worksheet(rows, sheet, resolve(path, maxLinks))
	}, nil
}

// flag returns the value of an option such as HEADER or HEADER false.
func (s *Session) flag(ctx context.Context, sql string, option parser.CopyOption) (bool, error) {
	if option.Value.In(sql) == "" {
		return true, nil
	}
	text, err := s.constant(ctx, sql, option.Value)
	if err != nil {
		return false, err
	}
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, parser.Errorf(parser.Invalid, "%s must be true or false", strings.ToUpper(option.Name)).At(option.Value.Start)
	}
	return on, nil
}

// exportDataset writes a dataset's tables, as of one commit, to a DuckDB database.
func (s *Session) exportDataset(ctx context.Context, statement *parser.ExportDataset) error {
	path := localPath(statement.Path)
	if err := s.CheckDestination(path); err != nil {
		return err
	}
	dataset, err := s.findDataset(ctx, statement.Dataset)
	if err != nil {
		return err
	}
	if err := s.startEngine(); err != nil {
		return err
	}
	if s.options.DryRun {
		s.notice(dryRunWritesNothing)
		return nil
	}
	var tables []export.Table
	err = s.view(ctx, func(txn *catalog.Transaction, v *catalog.View) error {
		all, err := v.Tables()
		names := views.NamesIn(nil)
		names.Add(dataset)
		for _, t := range all {
			if t.Dataset == dataset {
				names.Add(t.Name)
				tables = append(tables, export.Table{Name: t.Name, From: views.SQLName(catalog.NameOf(t))})
			}
		}
		if err != nil {
			return err
		}
		scope, err := s.newScope(ctx, txn, v, names)
		if err == nil {
			s.result.onClose(scope.Close)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := s.conn.Retrying(func() error { return export.Database(ctx, s.conn, tables, resolve(path, maxLinks)) }); err != nil {
		return withoutPlace(err)
	}
	s.say("%s: exported %s to %s", parser.Quote(dataset), plural.Count(len(tables), "table"), statement.Path)
	return nil
}
