package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// directory is the backend for a local disk.
type directory struct {
	tree
	location  string // "" for the whole disk
	workspace string // which wildcards pass over
}

func openDirectory(location, workspace string) (*directory, error) {
	// The trailing slash makes a FIFO fail at once, instead of waiting for a writer.
	root, err := os.OpenRoot(filepath.Clean(location) + "/")
	if err != nil {
		return nil, fmt.Errorf("cannot open the source's location %s as a directory: %w", location, cause(err))
	}
	return &directory{tree: &confined{Root: root}, location: location, workspace: workspace}, nil
}

// cause drops the system call and path from an error, for callers that name the path.
func cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

func (d *directory) list(ctx context.Context, ps []pattern) ([]File, []string, error) {
	starts := map[string]patterns{}
	for _, p := range ps {
		start := "."
		if p[0] == rootPart {
			start, p = "/", p[1:]
		}
		starts[start] = starts[start].with(p)
	}
	w := walk{directory: d, ctx: ctx, skipped: workspaceInodes(d.workspace)}
	for start, ps := range starts {
		if err := w.visit(start, ps); err != nil {
			return nil, nil, err
		}
	}
	w.clock.waitForTick()
	return w.files, w.dangling, nil
}

// workspaceInodes identifies the workspace, however it is reached, and its lake
// for when the workspace is itself the location.
func workspaceInodes(workspace string) (found []inode) {
	for _, dir := range []string{workspace, filepath.Join(workspace, "lake")} {
		var stat unix.Stat_t
		if workspace != "" && unix.Stat(dir, &stat) == nil {
			found = append(found, inodeOf(&stat))
		}
	}
	return found
}

// walk is one listing in progress.
type walk struct {
	*directory
	ctx      context.Context
	skipped  []inode
	clock    changeClock
	files    []File
	dangling []string
}

func (w *walk) visit(dir string, ps patterns) error {
	opened, err := w.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return w.unreadable(dir, err)
	}
	defer opened.Close()
	names, exact := ps.exactNames()
	if !exact {
		listed, err := opened.Readdirnames(-1)
		if err != nil {
			return w.unreadable(dir, err)
		}
		// An exact name may be one that no listing shows, such as "..".
		names = append(listed, slices.DeleteFunc(names, func(name string) bool { return slices.Contains(listed, name) })...)
	}
	fd := int(opened.Fd())
	for _, name := range names {
		if err := w.ctx.Err(); err != nil {
			return err
		}
		if err := w.visitEntry(fd, dir, name, ps); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) visitEntry(dirFD int, dir, name string, ps patterns) error {
	wanted, inside := ps.matchFile(name), ps.enter(name)
	if !wanted && inside == nil {
		return nil
	}
	at := join(dir, name)
	var stat unix.Stat_t
	err := unix.Fstatat(dirFD, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	if err == nil && stat.Mode&unix.S_IFMT == unix.S_IFLNK {
		if inside = ps.enterLink(name); !wanted && inside == nil {
			return nil
		}
		if _, err = w.Stat(at); err == nil {
			err = unix.Fstatat(dirFD, name, &stat, 0)
		} else if errors.Is(err, fs.ErrNotExist) {
			w.dangling = append(w.dangling, at)
		}
	}
	switch kind := stat.Mode & unix.S_IFMT; {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return w.unreadable(at, err)
	case kind == unix.S_IFREG && wanted:
		w.files = append(w.files, w.clock.file(at, &stat))
		return nil
	case wanted && ps.namesFile(name):
		return notRegular(at)
	case kind != unix.S_IFDIR:
		return nil
	case slices.Contains(w.skipped, inodeOf(&stat)):
		inside = ps.only(isExact).enter(name)
	}
	if inside == nil {
		return nil
	}
	return w.visit(at, inside)
}

func notRegular(path string) error {
	return fmt.Errorf("%s is not a regular file; to read a directory's files, use a glob such as '%[1]s/*.csv'", path)
}

func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

func (d *directory) unreadable(name string, err error) error {
	if isEscape(err) && d.location != "" {
		return leadsOutside(name, d.location)
	}
	return fmt.Errorf("cannot read %s: %w", filepath.Join(d.location, name), cause(err))
}

func leadsOutside(name, location string) error {
	return fmt.Errorf("cannot read %s: a symbolic link leads outside the source's location %s", name, location)
}
