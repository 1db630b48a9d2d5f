package source

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

func packed(content string, pack func(io.Writer) io.WriteCloser) string {
	var out bytes.Buffer
	w := pack(&out)
	_, _ = io.WriteString(w, content)
	w.Close()
	return out.String()
}

func gzipOf(content string) string {
	return packed(content, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
}

// zipOf and tarOf make archives in which each member's content is its name.
func zipOf(names ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i, name := range names {
		header := &zip.FileHeader{Name: name, Method: []uint16{zip.Deflate, zip.Store}[min(i, 1)]}
		if strings.HasPrefix(name, "secret") {
			header.Flags = 1
		}
		member, _ := w.CreateHeader(header)
		_, _ = io.WriteString(member, name)
	}
	w.Close()
	return out.String()
}

func tarOf(names ...string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range names {
		_ = w.WriteHeader(&tar.Header{Name: name, Size: int64(len(name))})
		_, _ = io.WriteString(w, name)
	}
	w.Close()
	return out.String()
}

// contents returns the content of each file that some globs match.
func contents(t testing.TB, files Files, globs ...string) (string, error) {
	found, err := files.Search(t.Context(), Search{Globs: globs})
	var all []string
	for _, file := range found.Files {
		h, err := files.Open(t.Context(), file)
		if err != nil {
			return "", err
		}
		content, err := io.ReadAll(h)
		if h.Close(); err != nil {
			return "", err
		}
		all = append(all, string(content))
	}
	return strings.Join(all, " "), err
}

var (
	members     = []string{"d10.csv", "./d9.csv", `win\c.csv`, "../up.csv", "readme.txt", "__MACOSX/._d9.csv"}
	archiveTree = map[string]string{
		"a.zip": zipOf(members...), "a.tar": tarOf(members...), "a.tgz": gzipOf(tarOf(members...)), "a.TAR.GZ": gzipOf(tarOf(members...)),
		"one.zip": zipOf("x.csv", "in/y.CSV", ".DS_Store"), "real.zip/z.csv": "z.csv",
	}
)

// Every kind of location must pass this.
func checkArchives(t *testing.T, files Files, canList bool) {
	cases := map[string]string{"one.zip": "in/y.CSV x.csv", "a.zip/absent.csv": "", "absent.zip/*.csv": ""}
	for _, name := range []string{"a.zip", "a.tar", "a.tgz", "a.TAR.GZ"} {
		cases[name+"/d*.csv"], cases[name+"/**/{c,up}.csv"], cases[name+"/readme.txt"] = "./d9.csv d10.csv", `../up.csv win\c.csv`, "readme.txt"
		_, err := files.Search(t.Context(), Search{Globs: []string{name}})
		wantError(t, err, name+": it holds files of several kinds")
	}
	if canList {
		cases["*.zip/?.csv"], cases["*.tar.gz/d9*"], cases["*/?.csv"], cases["o*"] = "x.csv z.csv", "./d9.csv", "z.csv", "in/y.CSV x.csv"
	}
	for glob, want := range cases {
		if got, err := contents(t, files, glob); err != nil || got != want {
			t.Errorf("%s gave %q, %v; want %q", glob, got, err, want)
		}
	}
}

func writeTree(t *testing.T, dir string, tree map[string]string) string {
	for name, content := range tree {
		write(t, dir, name, content)
	}
	return dir
}

func TestArchivesInADirectory(t *testing.T) {
	checkArchives(t, open(t, writeTree(t, t.TempDir(), archiveTree), ""), true)
}

func TestArchivesInAStore(t *testing.T) {
	store := anyStore.For(t)
	for name, content := range archiveTree {
		store.Put(t, name, []byte(content))
	}
	checkArchives(t, open(t, store.URL(""), ""), true)
}

func TestBadArchivesAreRefusedByName(t *testing.T) {
	many := make([]string, maxMembers+1)
	for i := range many {
		many[i] = fmt.Sprint(i)
	}
	files := open(t, writeTree(t, t.TempDir(), map[string]string{
		"locked.zip": zipOf("secret.csv", "open.csv"), "outer.zip": zipOf("inner.zip", "a.csv"), "twice.tar": tarOf("a.csv", "./a.csv"),
		"flipped.zip": strings.Replace(zipOf("a", "b.csv"), "b.csvb.csv", "b.csvB.csv", 1), "text.tar": strings.Repeat("id\n", 999), "many.zip": zipOf(many...),
	}), "")
	for glob, want := range map[string]string{
		"locked.zip": "locked.zip: secret.csv is encrypted", "outer.zip": "outer.zip: inner.zip is an archive inside", "outer.zip/*.zip/*.csv": "inner.zip is an archive inside",
		"twice.tar": "two files named a.csv", "flipped.zip/b.csv": "checksum", "text.tar": "not a tar archive", "many.zip/1": "limit of 100,000 members",
	} {
		_, err := contents(t, files, glob)
		wantError(t, err, want)
	}
	if got, err := contents(t, files, "locked.zip/open.csv", "outer.zip/*.csv"); got != "open.csv a.csv" {
		t.Errorf("the members that can be read gave %q, %v", got, err)
	}
}

func TestNoCutPassesForAWholeFile(t *testing.T) {
	const text = "a.csv b.csv"
	twoMembers, dir := tarOf("a.csv", "b.csv"), t.TempDir()
	for name, content := range map[string]string{
		"a.zip": zipOf("a.csv", "b.csv"), "a.tar": twoMembers[:5*tarBlock], "a.tgz": gzipOf(twoMembers), "a.gz": gzipOf(text),
		"a.xz":  packed(text, func(w io.Writer) io.WriteCloser { p, _ := xz.NewWriter(w); return p }),
		"a.zst": packed(text, func(w io.Writer) io.WriteCloser { p, _ := zstd.NewWriter(w); return p }),
		"a.bz2": "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x2f\xef\xe4\x6d\x00\x00\x01\x91\x80\x40\x01\x38\x00\x09\x00\x20\x00\x21\x28\x61\x08\x60\x2a\x7c\x99\x0a\x78\xbb\x92\x29\xc2\x84\x81\x7f\x7f\x23\x68",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			write(t, dir, name, content)
			file, err := os.Open(filepath.Join(dir, name))
			must(t, err)
			defer file.Close()
			for size := len(content); size > 0; size -= 1 + len(content)/tarBlock/5*127 {
				got, err := contents(t, &Location{backend: cutFile{file, int64(size)}}, name)
				if whole := size == len(content); whole != (err == nil) || whole && got != text {
					t.Errorf("%d of %d bytes gave %q, %v", size, len(content), got, err)
				}
			}
			if says := Misnamed([]byte(content)); says == "" {
				t.Error("under another name it would pass for text")
			}
		})
	}
}

// cutFile is a backend that has the first bytes of one file.
type cutFile struct {
	*os.File
	size int64
}

func (c cutFile) list(context.Context, []pattern) ([]File, []string, error) {
	return []File{{Path: filepath.Base(c.Name()), Size: c.size}}, nil, nil
}

func (c cutFile) open(context.Context, File) (blob, error) {
	return spooled{io.NewSectionReader(c, 0, c.size)}, nil
}

func TestAKnownArchiveIsNotOpenedToBeListed(t *testing.T) {
	dir := writeTree(t, t.TempDir(), archiveTree)
	known := list(t, open(t, dir, ""), "*.tgz/d*.csv")
	l := open(t, dir, "")
	listing, err := l.Search(t.Context(), Search{Globs: []string{"*.tgz/d*.csv"}, Known: known})
	if err != nil || paths(listing.Files) != "a.tgz/d9.csv a.tgz/d10.csv" || l.archives.spool != nil {
		t.Fatalf("listed %s, %v; unpacked: %v", paths(listing.Files), err, l.archives.spool != nil)
	}
	if content, err := io.ReadAll(handle(t, l, listing.Files[1])); string(content) != "d10.csv" {
		t.Errorf("read %q, %v", content, err)
	}
}
