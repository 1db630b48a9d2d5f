package source

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	anyDepth  = "**"
	wildcards = `*?[{`
)

// pattern is what is left of a glob, one part for each name in a path.
// Matching name by name lets a listing pass over whole directories.
type pattern []part

type part struct {
	text   string
	exact  bool   // only the name text matches, so its directory need not be listed
	folded string // text with its extension in lower case; "" if case matters
}

// confine refuses a glob that points outside its source's location.
func confine(glob string) error {
	if path.IsAbs(glob) || strings.Contains(glob, "://") || slices.Contains(strings.Split(glob, "/"), "..") {
		return fmt.Errorf("%q is outside the source's location: write a path relative to it, without \"..\"", glob)
	}
	return nil
}

func parseGlob(glob string) (pattern, error) {
	var p pattern
	for text := range strings.SplitSeq(glob, "/") {
		repeated := text == anyDepth && len(p) > 0 && p[len(p)-1].text == anyDepth
		if text != "" && text != "." && !repeated {
			p = append(p, part{text: text, exact: !isWild(text)})
		}
	}
	if len(p) == 0 {
		return nil, errors.New("the path names no file: write a name or a glob, such as '*.csv'")
	}
	if p[len(p)-1].text == anyDepth {
		p = append(p, part{text: "*"})
	}
	if slices.ContainsFunc(p, func(x part) bool { return !x.exact }) {
		last := &p[len(p)-1]
		last.exact, last.folded = false, foldExtension(last.text)
	}
	return p, nil
}

func isWild(text string) bool {
	return strings.ContainsAny(text, wildcards) && doublestar.ValidatePattern(text)
}

// foldExtension lowers the case of a name's extension, and of the one that compression hides.
func foldExtension(name string) string {
	extension := path.Ext(name)
	stem, lower := name[:len(name)-len(extension)], strings.ToLower(extension)
	switch lower {
	case ".gz", ".zst":
		return foldExtension(stem) + lower
	case extension:
		return name
	default:
		return stem + lower
	}
}

// matches reports whether the part matches a name. A name such as
// "report [final].csv" always matches itself.
func (x part) matches(name string, isDir bool) bool {
	if x.exact || name == x.text {
		return name == x.text
	}
	if mark := litterMark(name, isDir); mark != "" && !strings.HasPrefix(x.text, mark) {
		return false
	}
	return doublestar.MatchUnvalidated(x.text, name) ||
		x.folded != "" && doublestar.MatchUnvalidated(x.folded, foldExtension(name))
}

// litterMark returns the prefix that marks a name as a tool's own and not data, or "".
func litterMark(name string, isDir bool) string {
	switch {
	case strings.HasPrefix(name, "."):
		return "."
	case strings.HasPrefix(name, "~$"):
		return "~$"
	case name == "_SUCCESS", isDir && strings.HasPrefix(name, "_") && !strings.Contains(name, "="):
		return "_"
	default:
		return ""
	}
}

// patterns is every way in which some globs could go on from one directory.
type patterns []pattern

// with adds p, and what follows a leading ** since that may match no directory.
func (ps patterns) with(p pattern) patterns {
	if slices.ContainsFunc(ps, func(q pattern) bool { return &q[0] == &p[0] }) {
		return ps
	}
	if p[0].text == anyDepth {
		ps = ps.with(p[1:])
	}
	return append(ps, p)
}

// matchFile reports whether a file of that name in this directory is wanted.
func (ps patterns) matchFile(name string) bool {
	return slices.ContainsFunc(ps, func(p pattern) bool { return len(p) == 1 && p[0].matches(name, false) })
}

// enter returns the patterns that go on inside a directory of that name.
func (ps patterns) enter(name string) (inside patterns) {
	for _, p := range ps {
		switch {
		case len(p) == 1 || !p[0].matches(name, true):
		case p[0].text == anyDepth:
			inside = inside.with(p)
		default:
			inside = inside.with(p[1:])
		}
	}
	return inside
}

// only returns the patterns whose next part passes a test.
func (ps patterns) only(keep func(part) bool) patterns {
	return slices.DeleteFunc(slices.Clone(ps), func(p pattern) bool { return !keep(p[0]) })
}

// exactNames returns the names that are spelled out here, and whether only they can match.
func (ps patterns) exactNames() (names []string, only bool) {
	exact := ps.only(isExact)
	for _, p := range exact {
		names = append(names, p[0].text)
	}
	slices.Sort(names)
	return slices.Compact(names), len(exact) == len(ps)
}

func isExact(x part) bool { return x.exact }
