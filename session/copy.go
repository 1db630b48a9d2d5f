package session

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"landfall/parser"
	"landfall/session/output"
)

// maxLinks is how many symbolic links a path may pass through, as on Linux.
const maxLinks = 40

// guardCopy keeps COPY from writing to a table or in the workspace.
func (s *Session) guardCopy(ctx context.Context, sql string, code words) error {
	direction, target := code.after("to", "from")
	if code.at(1).Is("from") {
		return refusal(code.at(1).Start, "write COPY (query) TO 'file'", "COPY FROM DATABASE is not available")
	}
	if direction.Is("from") {
		return s.guardTarget(ctx, code.from(1))
	}
	path, err := s.copyTarget(ctx, sql, target)
	if err != nil {
		return err
	}
	if strings.Contains(path, "://") && !strings.HasPrefix(path, "file://") {
		return refusal(target.at(0).Start, "copy to a local file, and upload that", "COPY writes only local files")
	}
	path = resolve(localPath(path), maxLinks)
	for _, dir := range append([]string{s.lake.Workspace()}, s.lake.ReadDirs()...) {
		dir = resolve(dir, maxLinks)
		if within(path, dir) {
			return refusal(target.at(0).Start, "choose a path outside it", "COPY cannot write in the workspace")
		}
		if within(dir, path) { // OVERWRITE empties a directory
			return refusal(target.at(0).Start, "choose a directory of its own", "COPY cannot write to a directory that holds the workspace")
		}
	}
	return nil
}

// copyTarget returns the path after TO: a string, or an expression in parentheses.
func (s *Session) copyTarget(ctx context.Context, sql string, target words) (string, error) {
	first := target.at(0)
	switch closer, _ := target.after(")"); {
	case first.Kind == parser.StringToken, first.Kind == parser.QuotedToken && !target.at(1).Is("."):
		return first.Value(), nil
	case first.Is("stdout") && !target.at(1).Is("."):
		return "/dev/stdout", nil
	case first.Is("(") && closer.Is(")"):
		rows, err := output.Strings(ctx, s.conn, "SELECT "+sql[first.Start:closer.End()])
		if err != nil || len(rows) == 0 {
			return "", withoutPlace(err)
		}
		return rows[0][0], nil
	}
	return "", refusal(first.Start, "write COPY (query) TO 'file'", "COPY needs a path in quotes")
}

// localPath undoes the spellings of a local path that the engine accepts.
func localPath(path string) string {
	for _, prefix := range []string{"file://localhost/", "file:///", "file:/"} {
		if rest, ok := strings.CutPrefix(path, prefix); ok {
			return "/" + rest
		}
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~") {
		return home + path[1:]
	}
	return path
}

// resolve returns the absolute path that a write to path would reach, through
// symbolic links, whether or not the file exists yet.
func resolve(path string, links int) string {
	const separator = string(filepath.Separator)
	if cwd, err := os.Getwd(); err == nil && !filepath.IsAbs(path) {
		path = cwd + separator + path // Join would fold link/.. away
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	parent, name := filepath.Split(strings.TrimRight(path, separator))
	if parent == "" {
		return path
	}
	parent = resolve(parent, links)
	target, err := os.Readlink(filepath.Join(parent, name))
	if err != nil || links == 0 {
		return filepath.Join(parent, name)
	}
	if !filepath.IsAbs(target) {
		target = parent + separator + target
	}
	return resolve(target, links-1)
}

// within reports whether path is dir or lies under it, under any spelling that
// the file system takes for the same.
func within(path, dir string) bool {
	dirInfo, _ := os.Stat(dir) // it may not exist yet
	for ; ; path = filepath.Dir(path) {
		if info, err := os.Stat(path); path == dir || err == nil && dirInfo != nil && os.SameFile(info, dirInfo) {
			return true
		}
		if path == filepath.Dir(path) {
			return false
		}
	}
}
