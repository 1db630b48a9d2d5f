package source

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// tree opens local paths: those under a location, or any.
type tree interface {
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Stat(name string) (fs.FileInfo, error)
	Close() error
}

// confined is an os.Root that also follows the absolute links that stay inside it.
type confined struct {
	*os.Root
	recent atomic.Pointer[subdirectory] // of the last file that was opened, since the next is likely to lie there too
}

type subdirectory struct {
	*os.Root
	name string
}

func (c *confined) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	if flag&unix.O_DIRECTORY != 0 {
		c.remember(nil) // A listing has begun, and may find another directory in the place of the open one.
	} else if dir, base := path.Split(name); dir != "" {
		// The root has the last word, since a link may leave the subdirectory, or another goroutine close it.
		if sub := c.enter(dir); sub != nil {
			if file, err := sub.OpenFile(base, flag, perm); err == nil {
				return file, nil
			}
		}
	}
	return orResolved(c.Root, name, func(name string) (*os.File, error) { return c.Root.OpenFile(name, flag, perm) })
}

// enter returns a subdirectory, or nil if it cannot be opened. The slash that ends
// dir makes a FIFO in its place fail at once, instead of waiting for a writer.
func (c *confined) enter(dir string) *subdirectory {
	sub := c.recent.Load()
	if sub == nil || sub.name != dir {
		root, err := c.OpenRoot(dir)
		if err != nil {
			return nil
		}
		sub = &subdirectory{root, dir}
		c.remember(sub)
	}
	return sub
}

func (c *confined) remember(sub *subdirectory) {
	if old := c.recent.Swap(sub); old != nil {
		old.Close()
	}
}

func (c *confined) Close() error {
	c.remember(nil)
	return c.Root.Close()
}

func (c *confined) Stat(name string) (fs.FileInfo, error) {
	return orResolved(c.Root, name, c.Root.Stat)
}

// orResolved tries again with links resolved if root refuses a name. The root
// still judges the result, so a race cannot lead out of it.
func orResolved[T any](root *os.Root, name string, use func(string) (T, error)) (T, error) {
	result, err := use(name)
	if !isEscape(err) {
		return result, err
	}
	top, _ := filepath.EvalSymlinks(root.Name())
	target, _ := filepath.EvalSymlinks(filepath.Join(top, name))
	if inside, ok := strings.CutPrefix(target, top+"/"); ok {
		return use(inside)
	}
	return result, err
}

// isEscape recognises os.Root's own refusal, which is its one error without an errno.
func isEscape(err error) bool {
	_, fromSystem := errors.AsType[unix.Errno](err)
	return err != nil && !fromSystem
}

type wholeDisk struct{}

func (wholeDisk) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}
func (wholeDisk) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }
func (wholeDisk) Close() error                          { return nil }
