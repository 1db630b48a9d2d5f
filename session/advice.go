package session

import (
	"context"
	"slices"
	"strings"

	"landfall/parser"
)

// This file reads a statement's words to name a likely mistake. Nothing in the
// workspace depends on it: guard.go and DuckDB decide what may be written.

var (
	ownVerbs    = strings.Fields("DECLARE IMPORT PROBE VERIFY RESTORE VACUUM USE BEGIN START COMMIT END ROLLBACK ABORT")
	engineVerbs = strings.Fields(`SELECT FROM WITH VALUES TABLE PIVOT UNPIVOT PIVOT_WIDER PIVOT_LONGER DESCRIBE DESC SUMMARIZE SHOW CALL COPY
		PREPARE EXECUTE DEALLOCATE ANALYZE INSERT UPDATE DELETE MERGE TRUNCATE EXPLAIN CREATE ALTER DROP SET RESET PRAGMA EXPORT`)
	// forbiddenVerbs start statements that the guard refuses with a hint. They are not offered for a misspelt word.
	forbiddenVerbs = strings.Fields("INSTALL LOAD FORCE ATTACH CONNECT DETACH CHECKPOINT COMMENT")
)

// checkWords returns an error for a mistake that DuckDB would run, or report in its own terms.
func (s *Session) checkWords(ctx context.Context, code words) error {
	code = explained(code)
	verb, kind := code.at(0), code.from(1).skip("or", "replace", "global", "session", "local").at(0)
	switch {
	case verb.Is("create", "alter", "drop") && kind.Is("recipe", "source", "dataset", "database"):
		return refusal(kind.Start, "write DECLARE DATASET, SOURCE or RECIPE to make or change one; DROP TABLE drops a recipe with its table",
			"%s is not available", strings.ToUpper(verb.Text+" "+kind.Text))
	case verb.Is("set", "reset", "pragma") && slices.Contains([]string{"schema", "search_path"}, strings.ToLower(kind.Value())):
		return refusal(kind.Start, "write USE dataset", "%s cannot be set", kind.Value()) // DuckDB's lock exempts these two.
	case verb.Is("alter", "drop") && kind.Is("table"): // DuckDB would rename the view of a landed table.
		return s.checkTarget(ctx, code.from(2).skip("if", "exists"))
	case verb.Is("drop") && kind.Is("view"):
		return s.checkDropView(code)
	case verb.Kind == parser.EndToken || verb.Is("(") || verb.Is(engineVerbs...) || verb.Is(forbiddenVerbs...):
		return nil
	case verb.Is(ownVerbs...):
		return refusal(verb.Start, "EXPLAIN takes a query, or IMPORT", "%s cannot stand inside another statement", strings.ToUpper(verb.Text))
	case verb.Kind == parser.KeywordToken || verb.Kind == parser.NameToken:
		return parser.Errorf(parser.Syntax, "syntax error: no statement starts with %s", verb.Text).
			At(verb.Start).WithHint(parser.DidYouMean(verb.Text, slices.Concat(ownVerbs, engineVerbs)))
	}
	return parser.Errorf(parser.Syntax, "syntax error: a statement starts with a keyword, such as SELECT").At(verb.Start)
}

// explained returns the statement inside an EXPLAIN, or else code.
func explained(code words) words {
	if !code.at(0).Is("explain") {
		return code
	}
	code = code.skip("explain", "analyze", "analyse", "verbose")
	if code.at(0).Is("(") && code.at(1).Is("analyze", "analyse", "format", "verbose") {
		_, code = code.after(")")
	}
	return code
}

// checkDropView refuses to drop the engine's view of a landed table, which would only be made again.
func (s *Session) checkDropView(code words) error {
	target := code.from(2).skip("if", "exists")
	isTemp := s.temps[drops(code)] != nil && (target.name().Dataset == "" || target.at(0).Is("temp"))
	if isTemp || code.at(2).Is("if") && !target.at(0).Is(recordSchema) {
		return nil
	}
	return refusal(target.at(0).Start, "DROP TABLE drops a landed table", "%s is not a TEMP view", target.name())
}

// advise returns err, or a clearer error if the statement failed because it
// writes to something that is not a TEMP table.
func (s *Session) advise(ctx context.Context, code words, err error) error {
	if kind := parser.CodeOf(err); kind != parser.Invalid && kind != parser.NotFound {
		return err
	}
	code = explained(code)
	for i := range code {
		if target := writeTarget(code, i); target != nil {
			if refused := s.checkTarget(ctx, target); refused != nil {
				return refused
			}
		}
	}
	return err
}

// checkTarget refuses a write to anything but a TEMP table.
func (s *Session) checkTarget(ctx context.Context, target words) error {
	if temporary, err := s.isTempTable(ctx, target.name()); temporary || err != nil {
		return err
	}
	return readOnly(target.at(0).Start, target.name())
}

// writeTarget returns the words from the name of the table that code[i] starts to change, or nil.
func writeTarget(code words, i int) words {
	switch t, starts := code[i], i == 0 || code[i-1].Is(")", "(", "as"); {
	case t.Is("into") && code.at(i-1).Is("insert", "merge", "replace", "ignore"),
		starts && t.Is("update") && code.at(i+1).IsName() && setFollows(code[i:]):
		return code.from(i + 1)
	case starts && t.Is("delete") && code.at(i+1).Is("from"):
		return code.from(i + 2)
	case i == 0 && t.Is("truncate"):
		return code.skip("truncate", "table")
	case i == 0 && code.skip("create", "unique").at(0).Is("index"):
		_, table := code.after("on")
		return table
	case i == 0 && t.Is("copy"):
		if direction, _ := code.after("to", "from"); direction.Is("from") {
			return code.from(1)
		}
	}
	return nil
}

// setFollows tells an UPDATE statement from a column or an alias named update.
func setFollows(code words) bool {
	const longestTarget = 9 // tokens, as in UPDATE a.b.c AS d SET
	return slices.ContainsFunc(code[:min(len(code), longestTarget)], func(t parser.Token) bool { return t.Is("set") })
}

func readOnly(offset int, name parser.TableName) error {
	if strings.EqualFold(name.Dataset, recordSchema) {
		return refusal(offset, "only declarations and imports write to it", "cannot change %s: the record is read-only", name)
	}
	return refusal(offset, "tables come from recipes: change the source or the recipe and IMPORT, or work on a copy made with CREATE TEMP TABLE",
		"cannot change %s: all but TEMP tables are read-only", name)
}
