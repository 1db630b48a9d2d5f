package prompt

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"landfall/lake"
	"landfall/record"
	"landfall/session"
	"landfall/session/output"
	"landfall/session/prompt/editor"
)

func TestHoldsSecret(t *testing.T) {
	for entry, want := range map[string]bool{
		"DECLARE SOURCE s SET (location: 'postgres://ann:pw@db/x');":             true,
		"DECLARE SOURCE s SET (location: $$mysql://ann:p'w@db/x$$);":             true,
		"DECLARE SOURCE s SET (location: 'ann:pw@tcp(db)/x');":                   true,
		"DECLARE SOURCE s SET (location: 'host=db password=pw');":                true,
		"DECLARE SOURCE s SET (location: 'postgres://db/x', password: pw);":      true,
		"DECLARE SOURCE s SET (location: 'postgres://db/x', via: 'Tr0ub!');":     true,
		"FROM 'azblob://b/x.csv?sig=abc';":                                       true,
		"SET s3_secret_access_key = 'abc';":                                      true,
		"CREATE SECRET (TYPE s3, SECRET 'abc');":                                 true,
		"DECLARE SOURCE s SET (location: 'postgres://ann@db:5432/x', via: PW_1)": false,
		"DECLARE SOURCE s SET (location: 'postgres://ann@db/x', via: PASSWORD);": false,
		"DECLARE RECIPE t FROM s SET (key: id) AS $$ SELECT token FROM u $$;":    false,
		"SELECT 'https://example.com', '12:30', 'ann@example.com';":              false,
	} {
		if holdsSecret(entry) != want {
			t.Errorf("%s: want %v", entry, want)
		}
	}
}

func TestLongHistoryIsTrimmed(t *testing.T) {
	h := history(filepath.Join(t.TempDir(), "history"))
	var want []string
	for i := range 2 * editor.HistoryLimit {
		want = append(want, fmt.Sprintf("SELECT\n\t%d;", i))
		if err := h.add(want[i]); err != nil {
			t.Fatal(err)
		}
	}
	got, err := h.load()
	saved, _ := os.ReadFile(string(h))
	if err != nil || !slices.Equal(got, want[editor.HistoryLimit:]) || strings.Count(string(saved), "\n") != editor.HistoryLimit {
		t.Errorf("%d entries, %d bytes, error %v", len(got), len(saved), err)
	}
}

func TestProgressLine(t *testing.T) {
	w := work{label: "orders", done: 0.25, bytes: 200e6, rows: 1_500_000, rejects: 12}
	const want = "orders ███░░░░░░░░░░ 25%  200.0 MB  1.5M rows  12 rejected  100.0 MB/s  6s left"
	if got := w.line(2*time.Second, 79); got != want {
		t.Errorf("got %s", got)
	}
	for width := 4; width < 200; width++ {
		for _, w := range []work{w, {label: "語\n"}, {done: 7}} {
			if got := w.line(time.Hour, width); output.Width(got) > width {
				t.Errorf("wider than %d: %s", width, got)
			}
		}
	}
}

func TestHelpExamplesRun(t *testing.T) {
	t.Chdir(t.TempDir())
	err := os.CopyFS("exports", fstest.MapFS{"orders.csv": {Data: []byte("id,amount\n1,2.50\n")}})
	if err != nil {
		t.Fatal(err)
	}
	pages := []string{introduction}
	for _, topic := range topics {
		pages = append(pages, topic.text)
	}
	var examples strings.Builder
	for line := range strings.Lines(strings.Join(pages, "")) {
		if strings.HasPrefix(line, "  ") {
			examples.WriteString(line)
		}
		if output.Width(strings.TrimSpace(line)) > output.StandardScreen.Width {
			t.Errorf("too wide: %s", line)
		}
	}
	s, err := session.Open(t.Context(), session.Options{Options: lake.Options{Workspace: "w"}, Format: "csv", Stdout: io.Discard, Stderr: io.Discard})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	shell := New(os.Stderr)
	shell.Attach(s)
	if err := shell.Script(t.Context(), strings.NewReader(examples.String()), ""); err != nil {
		t.Error(err)
	}
}

func TestSplitWords(t *testing.T) {
	got, err := splitWords(`.draft  "my shop" 'it''s/*.csv' a."b c" ''`)
	if want := []string{".draft", "my shop", "it's/*.csv", "a.b c", ""}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDraftName(t *testing.T) {
	taken := []session.Table{{Table: record.Table{Name: "Orders"}}}
	for glob, want := range map[string]string{
		"*.csv": "shop", "Web Sales_2025-*.csv.gz": "web_sales", "events/year=*/**/*.json": "events", "orders/*.csv": "orders_2",
	} {
		if got := draftName(glob, "shop", taken); got != want {
			t.Errorf("%s: got %s, want %s", glob, got, want)
		}
	}
}
