package scan_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"landfall/import/scan"
	"landfall/import/source"
	"landfall/parser"
	"landfall/spec/seed"
)

// growingFile reads one file as it grows.
type growingFile struct {
	t       *testing.T
	path    string
	request scan.Request
}

func (g *growingFile) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *growingFile) write(content string) {
	g.must(os.WriteFile(g.path, []byte(content), 0o644))
	var err error
	found, err := g.request.Source.Search(g.t.Context(), source.Search{Globs: g.request.Call.Globs})
	g.request.Files = found.Files
	g.must(err)
}

// read returns each record's line, text and values or problem, and how many bytes that took.
func (g *growingFile) read(resume *scan.Resume) (records []string, result scan.FileResult, bytes int64) {
	request := g.request
	request.Resumes, request.Progress = map[string]*scan.Resume{request.Files[0].Path: resume}, func(n int64) { bytes += n }
	s, err := scan.Open(g.t.Context(), request)
	g.must(err)
	g.request.Known = s.Layout()
	pass, err := s.Start(g.t.Context(), []int{0, 1})
	g.must(err)
	defer pass.Close()
	for cursor, taken := pass.Cursor(), int64(0); ; taken = bytes {
		batch, err := cursor.Next()
		if errors.Is(err, io.EOF) {
			slices.Sort(records)
			return records, pass.Files()[0], taken
		}
		g.must(err)
		for row, line := range batch.Lines {
			records = append(records, fmt.Sprintf("%07d %q %s %s", line, batch.Raw(row), batch.Columns[0].ValueStr(row), batch.Columns[1].ValueStr(row)))
		}
		for _, p := range batch.Problems {
			records = append(records, fmt.Sprintf("%07d %q %s", p.Line, p.Raw, p.Message))
		}
	}
}

func TestAResumedReadGivesWhatTheWholeFileAdds(t *testing.T) {
	random := seed.Random(t)
	for _, c := range []struct {
		call, head, row, oldEnd, more string
		whole                         bool // the file must be read again
	}{
		{call: "read_csv('a')", head: "Report\n\nid,note\n", row: "%d,plain text\n"},
		{call: "read_csv('a')", head: "\ufeffid;note\r\n", row: "%d;\"two\r\nlines; \"\"quoted\"\"\"\r\n\r\n", more: "1;2;3\r\n7;x\r\n"},
		{call: "read_csv('a', encoding = 'latin1')", head: "id,note\r", row: "%d,bl\xe5b\xe6r og mer\r"},
		{call: "read_csv('a', footer = 1)", head: "id,note\n", row: "%d,plain text\n", oldEnd: "0,was the foo", more: "ter\n"},
		{call: "read_csv('a')", head: "id,note\n", row: "%d,plain text\n", oldEnd: "0,no line end", more: "\n"},
		{call: "read_fixed('a', widths = [4, 20])", head: "id  note\n", row: "%-4dsome plain text\n"},
		{call: "read_json('a')", head: `["id", "note"]` + "\n", row: `[%d, "some plain text"]` + "\n"},
		{call: "read_lines('a', line_number = true)", row: "%d and some text\n\n"},
		{call: "read_json('a')", row: `{"id": %d, "note": {"tags": [%[1]d, 2], "by": "me"}}` + "\n", oldEnd: "broken\n"},
		{call: "read_csv('a')", head: "id,note\n", row: "%d,plain text\n", oldEnd: "0,cut sh", more: "ort\n", whole: true},
		{call: "read_csv('a')", head: "id,note\n", row: "%d,plain text\n", oldEnd: "0,\"open\n", more: "closed\"\n", whole: true},
		{call: "read_csv('a')", head: "note,id\n", row: "some plain text,%d\n", oldEnd: "Total,5\n", whole: true},
	} {
		for _, size := range []int{3, 40_000} {
			rows := func(n int) string {
				var text strings.Builder
				for range n {
					fmt.Fprintf(&text, c.row, random.IntN(1000))
				}
				return text.String()
			}
			g := &growingFile{t: t, path: filepath.Join(t.TempDir(), "a")}
			location, err := source.OpenLocation(t.Context(), source.Options{Location: filepath.Dir(g.path)})
			g.must(err)
			defer location.Close()
			calls, err := parser.FindReaders("FROM " + c.call)
			g.must(err)
			g.request.Source = location
			g.request.Call, err = scan.ParseCall(calls[0], "")
			g.must(err)

			old := c.head + rows(size) + c.oldEnd
			g.write(old)
			before, was, _ := g.read(nil)
			g.write(old + c.more + rows(1+random.IntN(200)))
			want, wantResult, _ := g.read(nil)

			digest, _ := source.ParseDigest(was.Digest)
			compared, err := location.Compare(t.Context(), g.request.Files[0], source.Known{Prefixes: []source.Digest{digest}}, 2)
			g.must(err)
			resume := scan.PlanResume(t.Context(), g.request, scan.Growth{File: g.request.Files[0], Digest: compared.Digest, Known: compared.Prefixes[0], LastLine: was.LastLine})
			if (resume == nil) != c.whole {
				t.Errorf("%+v, %d rows: the plan is %+v", c, size, resume)
			}
			if resume == nil {
				continue
			}
			added, result, bytes := g.read(resume)
			if !slices.Equal(append(before, added...), want) || result.Digest != wantResult.Digest || result.LastLine != wantResult.LastLine {
				t.Errorf("%+v, %d rows: %d and %d records, want %d; %+v, want %+v", c, size, len(before), len(added), len(want), result, wantResult)
			}
			if size > 3 && bytes > int64(len(old))/2 {
				t.Errorf("%+v: read %d bytes of %d", c, bytes, len(old))
			}
		}
	}
}
