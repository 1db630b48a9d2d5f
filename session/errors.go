package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"landfall/lake"
	"landfall/lake/engine"
	"landfall/parser"
)

func refusal(offset int, hint, format string, args ...any) error {
	return &parser.Error{Offset: offset, Message: fmt.Sprintf(format, args...), Hint: hint}
}

func suggest(name string, known []string) string {
	if nearest := parser.Nearest(name, known); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	return ""
}

// placed gives an error of the engine's the type that Report can point at.
func placed(err error) error {
	if failure, ok := errors.AsType[*engine.Error](err); ok {
		return &parser.Error{Offset: failure.Offset, Message: err.Error()}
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

var noSuchTable = regexp.MustCompile(`(?s)^Catalog Error: Table with name (.+?) does not exist`)

// reword mends the engine's error for a missing table, since the engine
// knows only the few that have views, and its advice to install an extension.
func (s *Session) reword(ctx context.Context, err error) error {
	failure, ok := errors.AsType[*engine.Error](err)
	if !ok {
		return err
	}
	if name, _, found := strings.Cut(failure.Message, " is not in the catalog, but it exists in the "); found {
		return refusal(failure.Offset, extensionHint, "%s is not available", strings.TrimPrefix(name, "Catalog Error: "))
	}
	match := noSuchTable.FindStringSubmatch(failure.Message)
	if match == nil {
		return placed(err)
	}
	name := strings.Trim(match[1], `"`)
	hint := cmp.Or(s.suggestTable(ctx, name), "SHOW TABLES lists the tables, and DECLARE RECIPE makes one")
	return refusal(failure.Offset, hint, "the table %s does not exist", name)
}

// suggestTable returns a hint that names the table or relation nearest to name, or "".
func (s *Session) suggestTable(ctx context.Context, name string) string {
	var spellings []string
	written := map[string]string{}
	offer := func(table parser.TableName) {
		for _, spelling := range []string{table.Name, table.Dataset + "." + table.Name} {
			if written[spelling] == "" || table.Dataset == s.dataset {
				spellings, written[spelling] = append(spellings, spelling), s.short(table)
			}
		}
	}
	for _, relation := range lake.Relations {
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
