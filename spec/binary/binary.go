// Package binary builds the landfall command for tests that run it.
package binary

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"landfall/record/flock"
)

// Root returns the directory of the module.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Path returns the command that LANDFALL_BINARY names, or else builds it. All
// packages share one build, which Go links again only when a source changes.
func Path(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var build = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("LANDFALL_BINARY"); path != "" {
		if _, err := os.Stat(path); err != nil || filepath.Base(path) != "landfall" { // The corpus finds it on PATH by this name.
			return "", fmt.Errorf("LANDFALL_BINARY must be the path of a file named landfall, not %s", path)
		}
		return filepath.Abs(path)
	}
	path := filepath.Join(Root(), "dist", "test", "landfall")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	release, err := flock.Acquire(context.Background(), path+".lock")
	if err != nil {
		return "", err
	}
	defer release()
	command := exec.Command("go", "build", "-buildvcs=false", "-tags=disable_grpc_modules", "-ldflags=-s", "-o", path, "./cmd/landfall")
	command.Dir = Root()
	if out, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build landfall: %w\n%s", err, out)
	}
	return path, filepath.WalkDir(Root(), dependOn)
})

// dependOn looks at a source file, so that go test does not take a cached
// result once the file has changed.
func dependOn(path string, entry fs.DirEntry, err error) error {
	switch {
	case err != nil:
		return err
	case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "dist"):
		return fs.SkipDir
	case slices.Contains([]string{".go", ".s", ".cc", ".h"}, filepath.Ext(path)) || entry.Name() == "go.mod":
		_, err = os.Stat(path)
	}
	return err
}
