package session

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"landfall/import/scan"
	"landfall/import/views"
	"landfall/lake/engine"
	"landfall/parser"
)

func refusal(offset int, hint, format string, args ...any) error {
	return parser.Errorf(parser.Refused, format, args...).At(offset).WithHint(hint)
}

// failure returns the error with which a statement ends: nil, or one that has a code.
func failure(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return parser.Errorf(parser.Interrupted, "%w", ctx.Err()) // whatever broke on the way out, this is the cause
	}
	if known, ok := errors.AsType[*parser.Error](err); ok {
		known.Code = cmp.Or(known.Code, parser.Invalid)
		return err
	}
	return classify(err).At(-1) // any offset is into SQL that the user did not write
}

// engineCodes gives the codes for DuckDB's types of error. The rest are parser.Invalid.
var engineCodes = map[string]parser.ErrorCode{
	"Parser": parser.Syntax, "Syntax": parser.Syntax,
	"Conversion": parser.BadInput, "Out of Range": parser.BadInput,
	"Constraint": parser.RuleBroken, "Permission": parser.Refused,
	"IO": parser.OtherFailure, "INTERNAL": parser.OtherFailure, "FATAL": parser.OtherFailure,
}

// classify returns the *parser.Error in err, or wraps err in one whose code follows from its type.
func classify(err error) *parser.Error {
	if known, ok := errors.AsType[*parser.Error](err); ok {
		return known
	}
	wrapped := parser.Errorf(parser.OtherFailure, "%w", err)
	if refused, ok := errors.AsType[*engine.Error](err); ok {
		wrapped.Code, wrapped.Offset = cmp.Or(engineCodes[refused.Type], parser.Invalid), refused.Offset
		if refused.MissingName != "" {
			wrapped.Code = parser.NotFound
		}
	} else if _, ok := errors.AsType[*scan.Error](err); ok {
		wrapped.Code = parser.BadInput
	} else if errors.Is(err, fs.ErrNotExist) {
		wrapped.Code = parser.NotFound
	}
	return wrapped
}

// placed turns an error of the engine into a *parser.Error, whose offset can be moved and shown.
func placed(err error) error {
	if _, ok := errors.AsType[*engine.Error](err); ok {
		return classify(err)
	}
	return err
}

// moved maps the offset in an error from one text to another.
func moved(err error, to func(offset int) int) error {
	if fault, ok := errors.AsType[*parser.Error](err); ok && fault.Offset >= 0 {
		fault.Offset = to(fault.Offset)
	}
	return err
}

// withoutPlace forgets an offset into a text that is not the user's statement.
func withoutPlace(err error) error { return moved(err, func(int) int { return -1 }) }

// reword mends the engine's errors for a locked setting, for a missing extension, and
// for a missing table, since the engine knows only the few tables that have views.
func (s *Session) reword(ctx context.Context, err error) error {
	refused, ok := errors.AsType[*engine.Error](err)
	if !ok {
		return err
	}
	if refused.MissingKind == "Table" {
		hint := cmp.Or(s.suggestTable(ctx, refused.MissingName), "SHOW TABLES lists the tables, and DECLARE RECIPE makes one")
		return parser.Errorf(parser.NotFound, "the table %s does not exist", refused.MissingName).At(refused.Offset).WithHint(hint)
	}
	// DuckDB gives these errors no types of their own. If their wording changes, only the advice is lost.
	if before, found := strings.CutSuffix(refused.Message, " - the configuration has been locked"); found {
		return lockedSetting(strings.Trim(before[strings.LastIndexByte(before, ' ')+1:], `"`))
	}
	if name, _, found := strings.Cut(refused.Message, " is not in the catalog, but it exists in the "); found {
		return refusal(refused.Offset, extensionHint, "%s is not available", strings.TrimPrefix(name, "Catalog Error: "))
	}
	return placed(err)
}

// lockedSetting tells a fixed setting from an unknown one, which DuckDB's lock refuses alike.
func lockedSetting(name string) error {
	if slices.Contains(engine.FixedSettings, strings.ToLower(name)) {
		return refusal(-1, "Landfall manages the engine's files and extensions itself", "%s cannot be set", name)
	}
	return parser.Errorf(parser.Invalid, "there is no setting %s", name).WithHint(parser.DidYouMean(name, engine.Settings()))
}

// suggestTable returns a hint that names the table or relation nearest to name, or "".
func (s *Session) suggestTable(ctx context.Context, name string) string {
	var spellings []string
	written := map[string]string{}
	offer := func(table parser.TableName) {
		for _, spelling := range []string{table.Name, table.Dataset + "." + table.Name} {
			if written[spelling] == "" || table.Dataset == s.dataset {
				spellings, written[spelling] = append(spellings, spelling), table.Within(s.dataset)
			}
		}
	}
	for _, relation := range views.Relations {
		offer(parser.TableName{Dataset: recordSchema, Name: relation})
	}
	catalog, _ := s.Catalog(ctx) // without it, the error only lacks a hint
	for _, t := range catalog.Tables {
		offer(parser.TableName{Dataset: t.Dataset, Name: t.Name})
	}
	if nearest := parser.Nearest(name, spellings); nearest != "" {
		return "did you mean " + written[nearest] + "?"
	}
	return ""
}
