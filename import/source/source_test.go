package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"landfall/spec/seed"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func open(t testing.TB, location, workspace string) *Location {
	t.Helper()
	return openWith(t, Options{Location: location, Workspace: workspace})
}

func openWith(t testing.TB, o Options) *Location {
	t.Helper()
	l, err := OpenLocation(t.Context(), o)
	must(t, err)
	t.Cleanup(func() { l.Close() })
	return l
}

func list(t testing.TB, files Files, globs ...string) []File {
	t.Helper()
	found, err := files.Search(t.Context(), Search{Globs: globs})
	must(t, err)
	return found.Files
}

func paths(files []File) string {
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = f.Path
	}
	return strings.Join(names, " ")
}

func handle(t testing.TB, files Files, file File) *Handle {
	t.Helper()
	h, err := files.Open(t.Context(), file)
	must(t, err)
	t.Cleanup(func() { h.Close() })
	return h
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q", err, text)
	}
}

// Directories and object stores must both pass these.
var (
	globTree = []string{
		"day9.csv", "day10.csv", "DAY11.CSV", "day12.CSV.Gz", "_mine.csv", ".hidden.csv", "~$lock.csv", "r[1].csv", "r1.csv",
		"out/_SUCCESS", "out/part.csv", "out/_temporary/0/part.csv", "out/.git/x.csv", "out/_y=1/deep/part.CSV", "dir.csv/a.txt",
	}
	globCases = []struct{ globs, want string }{
		{"*.csv", "DAY11.CSV _mine.csv day9.csv day10.csv r1.csv r[1].csv"},
		{"day*.csv.gz", "day12.CSV.Gz"},
		{"day?.csv ./day9.csv day1*.csv", "day9.csv day10.csv"},
		{"day[!1].csv", "day9.csv"},
		{"day9.CSV absent.csv absent/*.csv day9.csv/x day9", ""},
		{"r[1].csv", "r1.csv r[1].csv"},
		{"out/*", "out/part.csv"},
		{"out/**", "out/_y=1/deep/part.CSV out/part.csv"},
		{"**/**/part.csv", "out/_y=1/deep/part.CSV out/part.csv"},
		{"*/*/*/*.csv", "out/_y=1/deep/part.CSV"},
		{".hidden.csv .h* out/_temporary/*/*", ".hidden.csv out/_temporary/0/part.csv"},
		{"**/*.{txt,gz}", "day12.CSV.Gz dir.csv/a.txt"},
	}
)

func checkGlobs(t *testing.T, files Files) {
	for _, c := range globCases {
		if got := paths(list(t, files, strings.Fields(c.globs)...)); got != c.want {
			t.Errorf("%s matched %q, want %q", c.globs, got, c.want)
		}
	}
	for _, glob := range []string{"../x.csv", "out/../../x.csv", "/x.csv", "s3://b/x.csv"} {
		_, err := files.Search(t.Context(), Search{Globs: []string{glob}})
		wantError(t, err, "outside the source's location")
	}
}

func TestGlobsInADirectory(t *testing.T) {
	dir := t.TempDir()
	for _, name := range append(globTree, "work/lake/part.csv") {
		write(t, dir, name, "x")
	}
	checkGlobs(t, open(t, dir, filepath.Join(dir, "work")))
}

func TestSourceOrder(t *testing.T) {
	ordered := strings.Fields("2/z 10/a a/z a-b/a a.csv day day0 day01 day1 day1.csv day9 day10 day99999999999999999999 day100000000000000000000 dayx")
	for i, a := range ordered {
		for j, b := range ordered {
			if got := Compare(a, b); (got < 0) != (i < j) || (got == 0) != (i == j) {
				t.Errorf("Compare(%s, %s) = %d", a, b, got)
			}
		}
	}
}

func TestSourceOrderIsTotal(t *testing.T) {
	random := seed.Random(t)
	names := make([]string, 300)
	for i := range names {
		for range random.IntN(6) {
			names[i] += string("0019a./-"[random.IntN(8)])
		}
	}
	slices.SortFunc(names, Compare)
	for i, a := range names {
		for _, b := range names[i:] {
			if Compare(a, b) > 0 || Compare(b, a) < 0 {
				t.Fatalf("%q and %q are out of order", a, b)
			}
		}
	}
}

func TestLinksStayInside(t *testing.T) {
	top := t.TempDir()
	dir := filepath.Join(top, "in")
	write(t, top, "secret/s.csv", "secret")
	write(t, dir, "real/a.csv", "a")
	for link, target := range map[string]string{
		"ok/b.csv": "../real/a.csv", "ok/c.csv": filepath.Join(dir, "real/a.csv"), "ok/loop": "..",
		"latest": filepath.Join(dir, "real"), "bad/file.txt": "../../secret/s.csv", "bad/dir": filepath.Join(top, "secret"),
	} {
		must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(link)), 0o755))
		must(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	files := open(t, dir, "")
	found := list(t, files, "**/*.csv", "latest/*.csv")
	if got := paths(found); got != "latest/a.csv ok/b.csv ok/c.csv real/a.csv" {
		t.Error(got)
	}
	for _, file := range found {
		if content, err := io.ReadAll(handle(t, files, file)); err != nil || string(content) != "a" {
			t.Errorf("%s: %q, %v", file.Path, content, err)
		}
	}
	for _, glob := range []string{"bad/*.txt", "bad/file.txt", "bad/dir/*.csv"} {
		_, err := files.Search(t.Context(), Search{Globs: []string{glob}})
		wantError(t, err, "outside the source's location")
	}
}

func TestReplacedDirectory(t *testing.T) {
	top := t.TempDir()
	dir := filepath.Join(top, "in")
	replace := func(with func(path string) error) {
		must(t, os.Rename(filepath.Join(dir, "day"), filepath.Join(t.TempDir(), "gone")))
		must(t, with(filepath.Join(dir, "day")))
	}
	write(t, dir, "day/a.csv", "old")
	write(t, top, "next/a.csv", "new")
	write(t, top, "secret/a.csv", "secret")
	files := open(t, dir, "")
	handle(t, files, list(t, files, "day/a.csv")[0])

	replace(func(path string) error { return os.Rename(filepath.Join(top, "next"), path) })
	found := list(t, files, "day/a.csv")[0]
	if content, err := io.ReadAll(handle(t, files, found)); err != nil || string(content) != "new" {
		t.Errorf("got %q, %v", content, err)
	}

	list(t, files, "day/a.csv")
	replace(func(path string) error { return os.Symlink("../secret", path) })
	_, err := files.Open(t.Context(), found)
	wantError(t, err, "outside the source's location")

	replace(func(path string) error { return unix.Mkfifo(path, 0o644) })
	_, err = files.Open(t.Context(), found)
	wantError(t, err, "not a directory")
}

func TestOnlyRegularFilesAreOpened(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a.csv", "a")
	must(t, unix.Mkfifo(filepath.Join(dir, "pipe.csv"), 0o644))
	files := open(t, dir, "")
	found := list(t, files, "*.csv", "pipe.csv/*")
	if paths(found) != "a.csv" {
		t.Error(paths(found))
	}
	_, err := files.Search(t.Context(), Search{Globs: []string{"pipe.csv"}})
	wantError(t, err, "not a regular file")
	_, err = OpenLocation(t.Context(), Options{Location: filepath.Join(dir, "pipe.csv")})
	wantError(t, err, "not a directory")
	_, err = OpenLocation(t.Context(), Options{Location: filepath.Join(dir, "absent")})
	wantError(t, err, "no such file")

	must(t, os.Rename(filepath.Join(dir, "pipe.csv"), filepath.Join(dir, "a.csv")))
	if _, err := files.Open(t.Context(), found[0]); !errors.Is(err, ErrChanged) {
		t.Errorf("got %v", err)
	}
}

// lockedTree refuses one directory, as permissions would for any user but root.
type lockedTree struct{ tree }

func (l lockedTree) OpenFile(name string, flag int, perm os.FileMode) (*os.File, error) {
	if name == "locked" {
		return nil, &os.PathError{Op: "openat", Path: name, Err: unix.EACCES}
	}
	return l.tree.OpenFile(name, flag, perm)
}

func TestAnUnreadableDirectoryIsNotAnEmptyOne(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "locked/a.csv", "a")
	write(t, dir, "open/a.csv", "a")
	files := open(t, dir, "")
	disk := files.backend.(*directory)
	disk.tree = lockedTree{disk.tree}
	_, err := files.Search(t.Context(), Search{Globs: []string{"**/*.csv"}})
	wantError(t, err, "locked: permission denied")
	if got := paths(list(t, files, "open/*.csv")); got != "open/a.csv" {
		t.Error(got)
	}
}

func TestARewriteThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	dir, when := t.TempDir(), time.Unix(1e9, 0)
	files, last := open(t, dir, ""), ""
	for i := range 10 {
		write(t, dir, "a.csv", fmt.Sprint(i))
		must(t, os.Chtimes(filepath.Join(dir, "a.csv"), when, when))
		stamp := list(t, files, "a.csv")[0].Stamp
		if stamp == last {
			t.Fatalf("rewrite %d kept the stamp %s", i, stamp)
		}
		last = stamp
	}
}

func TestACoarseOrFutureChangeTimeIsDoubted(t *testing.T) {
	now := time.Now()
	for changed, doubted := range map[time.Time]bool{
		now.Truncate(time.Second): true, now.Add(time.Hour): true, now.Add(-time.Hour).Truncate(time.Second): false,
	} {
		stat := unix.Stat_t{Ctim: unix.NsecToTimespec(changed.UnixNano())}
		if stamp := new(changeClock).file("a", &stat).Stamp; strings.Contains(stamp, doubtMark) != doubted {
			t.Errorf("changed %v ago: stamp %s", now.Sub(changed), stamp)
		}
	}
}

func TestAFileThatChangesWhileReadFails(t *testing.T) {
	for _, content := range []string{"4321", "1", "123456"} {
		dir := t.TempDir()
		write(t, dir, "a", "1234")
		files := open(t, dir, "")
		h := handle(t, files, list(t, files, "a")[0])
		_, err := h.Read(make([]byte, 2))
		must(t, err)
		write(t, dir, "a", content)
		_, readErr := io.ReadAll(h)
		if _, err := h.Digest(); !errors.Is(err, ErrChanged) || !errors.Is(readErr, ErrChanged) {
			t.Errorf("rewritten as %s: %v, %v", content, readErr, err)
		}
	}
}

func TestListingStopsWhenCancelled(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a", "")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := open(t, dir, "").Search(ctx, Search{Globs: []string{"*"}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnywhereTakesAnyLocalPath(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a.csv", "a")
	write(t, dir, "here/b.csv", "b")
	t.Chdir(filepath.Join(dir, "here"))
	if got, want := paths(list(t, Anywhere(Options{}), "*.csv", "../*.csv", dir+"/a.*")), dir+"/a.csv ../a.csv b.csv"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestExpand(t *testing.T) {
	t.Setenv("PLACE", "${OTHER}")
	if got, err := Expand("a/${PLACE}/$PLACE"); err != nil || got != "a/${OTHER}/$PLACE" {
		t.Errorf("got %s, %v", got, err)
	}
	_, err := Expand("${LANDFALL_UNSET}/in")
	wantError(t, err, "LANDFALL_UNSET")
}

func TestSecretsInALocationAreRefused(t *testing.T) {
	for location, refused := range map[string]bool{
		"postgres://me:hunter2@db/x": true, "postgres://me:hun/t@er2@db/x": true, "postgres://:hunter2@db": true,
		"postgres://db/x?user=me&password=hunter2": true, "host=db password = hunter2": true, "Server=db;Pwd=hunter2;": true,
		"me:hunter2@tcp(db)/x": true, "azblob://c?sig=hunter2": true, "s3://b?aws_secret_access_key=hunter2": true,
		"postgres://me:x${PW}@db": true, "snowflake://me@db?authToken=hunter2": true, "postgres://db?pass%77ord=hunter2": true,
		"postgres://me@db:5432/x": false, "postgres://me:${PW}@db/x": false, "postgres://db?password=${PW}": false,
		"postgres://db:5432/x?user=me@corp": false, "s3://b/a@b?endpoint=http://127.0.0.1:1": false, "exports/token=a": false,
		"sqlite:a@b.db": false, "s3://b/at:12@x": false, "gs://b?private_key_path=k.pem": false, "postgres://[::1]:5432/a@b": false,
	} {
		if err := CheckLocation(location); (err != nil) != refused || refused && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", location, err)
		}
	}
}

func BenchmarkList(b *testing.B) {
	dir := b.TempDir()
	for i := range 10_000 {
		write(b, dir, fmt.Sprintf("in/day%d.csv", i), "x")
	}
	files := open(b, dir, "")
	for b.Loop() {
		list(b, files, "in/*.csv")
	}
}
