package session

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
)

// COPY is the one statement by which SQL writes files. Before the engine sees it,
// each part of its path is computed, checked and replaced by a constant, so the
// engine writes exactly where the check looked. guard refuses any other COPY.

const copyUsage = "write COPY (query) TO 'file'"

// rewriteCopies returns the replacements that turn the paths of sql's COPY statements
// into checked constants. It also returns the consumer to run the statement with in place of use.
func (s *Session) rewriteCopies(ctx context.Context, sql string, copies []parser.Copy, use consumer) (edits []parser.Replacement, _ consumer, err error) {
	var paths []string
	for _, c := range copies {
		if c.From {
			continue // only a TEMP table can take the rows
		}
		path, err := s.copyTarget(ctx, sql, c)
		if err != nil {
			return nil, nil, err
		}
		format, err := s.copyFormat(ctx, sql, c, path)
		if err != nil {
			return nil, nil, err
		}
		if format == "xlsx" {
			if extension := filepath.Ext(path); extension == ".gz" || extension == ".zst" {
				return nil, nil, refusal(c.Target.Start, "end its name in .xlsx", "a workbook is compressed already")
			}
			if len(copies) > 1 {
				return nil, nil, refusal(c.Start, copyUsage, "a COPY to a workbook must be the only one in its statement")
			}
			edits, use, err = s.copyToWorksheet(ctx, sql, c, path)
			return edits, retrying(use), err
		}
		paths = append(paths, path)
		edits = append(edits, parser.Replacement{Span: c.Target, Text: " " + column.QuoteText(path)})
		for _, option := range c.Options {
			text, err := s.rewriteOption(ctx, sql, c, option, path, format)
			if err != nil {
				return nil, nil, err
			}
			if text != "" {
				edits = append(edits, parser.Replacement{Span: parser.Span{Start: option.Start, End: option.Value.End}, Text: text})
			}
		}
	}
	return edits, retrying(use, paths...), nil
}

// retrying returns a consumer that runs a statement again if it runs out of memory, unless it writes
// to one of the paths and that is a stream or a directory, where rows could then arrive twice.
func retrying(use consumer, paths ...string) consumer {
	harmless := func() bool {
		return !slices.ContainsFunc(paths, func(path string) bool {
			info, err := os.Lstat(path)
			return err == nil && !info.Mode().IsRegular()
		})
	}
	return func(ctx context.Context, conn *engine.Conn, sql string) error {
		return conn.RetryingIf(harmless, func() error { return use(ctx, conn, sql) })
	}
}

// copyFormat returns the format that a COPY names, or else the extension of its path, without a dot.
func (s *Session) copyFormat(ctx context.Context, sql string, c parser.Copy, path string) (format string, err error) {
	extension := filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(path, ".gz"), ".zst"))
	format, err = s.optionValue(ctx, sql, c, "format", strings.TrimPrefix(extension, "."))
	return strings.ToLower(format), err
}

// optionValue returns the text of one of a COPY's options, or otherwise if it is not given.
func (s *Session) optionValue(ctx context.Context, sql string, c parser.Copy, name, otherwise string) (string, error) {
	if at := slices.IndexFunc(c.Options, func(o parser.CopyOption) bool { return o.Name == name }); at >= 0 {
		return s.constant(ctx, sql, c.Options[at].Value)
	}
	return otherwise, nil
}

// rewriteOption returns what the engine gets in place of an option of a COPY to path, or "" for the option itself.
func (s *Session) rewriteOption(ctx context.Context, sql string, c parser.Copy, option parser.CopyOption, path, format string) (string, error) {
	switch option.Name {
	case "bom":
		if slices.Contains([]string{"parquet", "json", "jsonl", "ndjson", "blob"}, format) {
			return "", parser.Errorf(parser.Invalid, "BOM is an option of CSV only").At(option.Start)
		}
		if on, err := s.flag(ctx, sql, option); !on {
			return "PREFIX '', SUFFIX ''", err
		}
		// The engine takes a prefix only with a suffix, which then stands for the last line end.
		lineEnd, err := s.optionValue(ctx, sql, c, "new_line", "\n")
		return "PREFIX '\uFEFF', SUFFIX " + column.QuoteText(strings.NewReplacer(`\r`, "\r", `\n`, "\n").Replace(lineEnd)), err
	case "filename_pattern", "file_extension": // these name the files inside the directory path
		name, err := s.constant(ctx, sql, option.Value)
		if err != nil {
			return "", err
		}
		if filepath.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..") {
			return "", refusal(option.Value.Start, "give the directory after TO", "%s cannot lead out of the directory that COPY writes", strings.ToUpper(option.Name))
		}
		if err := s.CheckDestination(filepath.Join(path, name)); err != nil {
			return "", classify(err).At(option.Value.Start)
		}
		return option.Name + " " + column.QuoteText(name), nil
	}
	return "", nil
}

// copyTarget returns the path after TO, if Landfall may write there.
func (s *Session) copyTarget(ctx context.Context, sql string, c parser.Copy) (path string, err error) {
	switch target := words(parser.Code(c.Target.In(sql))); {
	case len(target) == 1 && target[0].Is("stdout"):
		return "/dev/stdout", nil
	case !target[0].Is("(") && (len(target) > 1 || target[0].Kind != parser.StringToken && target[0].Kind != parser.QuotedToken):
		return "", refusal(c.Target.Start, copyUsage, "COPY needs a path in quotes")
	}
	if path, err = s.constant(ctx, sql, c.Target); err != nil {
		return "", err
	}
	path = localPath(path)
	if err := s.CheckDestination(path); err != nil {
		return "", classify(err).At(c.Target.Start)
	}
	return path, nil
}

// constant returns the text that a string, a name or an expression in sql stands for.
func (s *Session) constant(ctx context.Context, sql string, span parser.Span) (string, error) {
	tokens := parser.Code(span.In(sql))
	if len(tokens) == 0 {
		return "", parser.Errorf(parser.Syntax, "this option of COPY needs a value").At(span.Start)
	}
	if len(tokens) == 1 && (tokens[0].IsName() || tokens[0].Kind == parser.StringToken) {
		return tokens[0].Value(), nil
	}
	rows, err := s.conn.Strings(ctx, "SELECT "+span.In(sql))
	if err != nil {
		return "", classify(err).At(span.Start)
	}
	if len(rows) != 1 || rows[0][0] == "" {
		return "", parser.Errorf(parser.Invalid, "this part of COPY is NULL or empty").At(span.Start)
	}
	return rows[0][0], nil
}
