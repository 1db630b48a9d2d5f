// Package check runs the declared checks: queries for rows that should not exist.
// They run before a commit, on the tables as the transaction would leave them.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"landfall/import/analyze"
	"landfall/import/catalog"
	"landfall/import/plural"
	"landfall/import/recipe"
	"landfall/import/views"
	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
	"landfall/record"
)

// The severities of a check.
const (
	Error = "error" // its rows stop the commit
	Warn  = "warn"  // they are only a notice
)

// Compile checks a declaration's options, and returns the check as the record has it before its first run.
func Compile(d *parser.DeclareCheck) (record.Check, error) {
	c := record.Check{Dataset: d.Name.Dataset, Name: d.Name.Name, Severity: Error, Statement: d.SQL(), Identity: d.Identity, Query: d.Query}
	if err := recipe.Apply("a check", d.Options, map[string]recipe.Setter{"severity": recipe.OneOf(&c.Severity, Error, Warn)}); err != nil {
		return c, parser.Errorf(parser.Invalid, "%w", err)
	}
	return c, nil
}

// Parse refuses what is not one query over tables. They need not exist yet.
func Parse(ctx context.Context, open func() (*engine.DB, error), query string) error {
	_, err := analyzeQuery(ctx, open, query)
	return err
}

// analyzeQuery tells which tables a query reads, in any version, and whether it uses the clock.
func analyzeQuery(ctx context.Context, open func() (*engine.DB, error), query string) (analyze.Analysis, error) {
	if readers, err := parser.FindReaders(query); err != nil {
		return analyze.Analysis{}, err
	} else if len(readers) > 0 {
		return analyze.Analysis{}, parser.Errorf(parser.Invalid, "a check reads tables, not files").At(readers[0].Start).WithHint("land the file with a recipe, and read that table")
	}
	refs, err := parser.FindVersions(query)
	if err != nil {
		return analyze.Analysis{}, err
	}
	// Each version becomes its table, beside the expressions that choose it.
	replacements := make([]parser.Replacement, len(refs))
	for i, ref := range refs {
		replacements[i] = views.Subquery(query, ref, "SELECT "+strings.Join(append(ref.Arguments, "*"), ", ")+" FROM "+ref.Table.String())
	}
	sql, unversioned := parser.Replace(query, replacements)
	sql, unmasked := parser.Replace(sql, maskRecord(sql))
	shape, err := analyze.Analyze(ctx, open, sql, nil)
	if refusal, ok := errors.AsType[*parser.Error](err); ok {
		reword(refusal)
		if refusal.Offset >= 0 {
			refusal.Offset = unversioned(unmasked(refusal.Offset))
		}
	}
	for _, ref := range refs { // These mean landed tables, even where a CTE has the same name.
		shape.Tables = append(shape.Tables, ref.Table)
	}
	return shape, err
}

// reword makes the analyser's refusal, which speaks of a recipe, speak of a check.
func reword(refusal *parser.Error) {
	const recipe = "a recipe "
	if rest, found := strings.CutPrefix(refusal.Message, recipe); found {
		refusal.Message = "a check " + rest
	}
	if strings.HasPrefix(refusal.Hint, recipe) {
		refusal.Hint = "a check sees only the landed tables that it names, and the record"
	}
}

// maskedRecord stands for the record's schema, which the analyser refuses to recipes.
const maskedRecord = " record "

func maskRecord(sql string) (replacements []parser.Replacement) {
	code := parser.Code(sql)
	for i, t := range code[:max(len(code)-1, 0)] {
		if t.IsName() && strings.EqualFold(t.Value(), views.RecordSchema) && code[i+1].Is(".") {
			replacements = append(replacements, parser.Replacement{Span: parser.Span{Start: t.Start, End: t.End()}, Text: column.QuoteName(maskedRecord)})
		}
	}
	return replacements
}

// Failure is a check that returned rows, or whose query could not run.
type Failure struct {
	Check     record.Check
	FirstRows []string
	Err       error // why it could not run
}

func (f *Failure) Error() string {
	name := catalog.CheckName(&f.Check).Short()
	if f.Err != nil {
		return fmt.Sprintf("the check %s cannot run: %v", name, f.Err)
	}
	rows := plural.Count(f.Check.FailedRows, "row")
	if f.Check.FailedRows > int64(len(f.FirstRows)) {
		rows += fmt.Sprint("; the first ", len(f.FirstRows))
	}
	return fmt.Sprintf("the check %s found %s: %s", name, rows, strings.Join(f.FirstRows, ", "))
}

// spellRows writes each row as (name = value, …).
func spellRows(columns []column.Field, rows [][]string) []string {
	const longest = 80 // characters of a value
	spelled := make([]string, len(rows))
	for i, row := range rows {
		values := slices.Clone(row)
		for at, value := range values {
			if short := fmt.Sprintf("%.*s", longest, value); short != value {
				value = short + "…"
			}
			values[at] = columns[at].Name + " = " + value
		}
		spelled[i] = "(" + strings.Join(values, ", ") + ")"
	}
	return spelled
}

// Record notes the last run of checks that stopped a commit. The commit's own
// error says as much, so a failure to write this is not reported.
func Record(ctx context.Context, db *record.DB, failures []*Failure) {
	if !db.Exists() { // It has no check to update, and a write would create it.
		return
	}
	_ = db.UpdateNoSync(ctx, func(tx *record.Tx) error {
		checks, err := tx.Checks()
		for _, c := range checks {
			for _, f := range failures {
				if err == nil && c.Dataset == f.Check.Dataset && c.Name == f.Check.Name && c.Identity == f.Check.Identity {
					c.Status, c.FailedRows, c.CheckedAt = f.Check.Status, f.Check.FailedRows, f.Check.CheckedAt
					err = tx.SaveCheck(c)
				}
			}
		}
		return err
	})
}
