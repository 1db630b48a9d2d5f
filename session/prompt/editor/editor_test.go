package editor

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/creack/pty"

	"landfall/session/output"
	"landfall/spec/seed"
)

// semicolons is a language whose statements end in one.
type semicolons struct{}

func (semicolons) Awaited(text string) string {
	if text == "" || strings.HasSuffix(strings.TrimSpace(text), ";") {
		return ""
	}
	return ";"
}

func (semicolons) Styles(text string) []output.Style { return make([]output.Style, len(text)) }

func (semicolons) Complete(text string, cursor int) (int, []string) {
	start := strings.LastIndexByte(text[:cursor], ' ') + 1
	return start, slices.DeleteFunc([]string{"orders", "order_id", "élan"}, func(word string) bool {
		return !strings.HasPrefix(word, text[start:cursor])
	})
}

const (
	up    = "\x1b[A"
	down  = "\x1b[B"
	left  = "\x1b[D"
	home  = "\x1b[1~"
	del   = "\x1b[3~"
	enter = "\r"
)

// entries returns what an editor makes of some keys, with a history.
func entries(t *testing.T, keys io.Reader, history ...string) (all []string) {
	t.Helper()
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	defer terminal.Close()
	go func() { _, _ = io.Copy(io.Discard, screen) }()
	e, err := New(terminal, terminal, semicolons{})
	if err != nil {
		t.Fatal(err)
	}
	e.keys.in.Reset(keys)
	for _, entry := range history {
		e.Remember(entry)
	}
	for {
		text, err := e.Read(t.Context(), "main", "")
		switch {
		case errors.Is(err, io.EOF):
			return all
		case errors.Is(err, ErrInterrupt):
			text = "^C"
		case err != nil:
			t.Fatal(err)
		default:
			e.Remember(text)
		}
		all = append(all, text)
	}
}

func TestKeys(t *testing.T) {
	for _, c := range []struct{ about, keys, want string }{
		{"lines", "a\rb;\rc;\n", "a\nb;|c;"},
		{"an earlier line", "ab\rc" + up + "x" + down + ";" + enter, "axb\nc;"},
		{"Alt-Enter", "a;\x1b\rb;\r", "a;\nb;"},
		{"Home and Delete", del + "a\rbc;" + home + del + enter, "a\nc;"},
		{"Ctrl-C", "a\rb\x03c;\r", "^C|c;"},
		{"Ctrl-D", "ab;" + left + left + "\x04\r\x04never;\r", "a;"},
		{"Ctrl-W keeps what follows", "ab;" + left + "\x17\r", ";"},
		{"unbound keys", "a\x00\x0f\x1b[5~\x1b\x14;\r", "a;"},
		{"a hang-up enters nothing", "a;", ""},
		{"a paste", "\x1b[200~or\t\x03~\r\nb;\r\x1b[201~\r", "or\t\x03~\nb;\n"},
		{"completion", "or\ts é\t;\r", "orders élan;"},
		{"Tab indents", "a\r\tb;\r", "a\n\tb;"},
		{"history", up + up + enter + up + enter, "one\nmore;|one\nmore;"},
		{"history keeps the whole", up + "\x7f\r3;\r" + up + enter, "two\n3;|two\n3;"},
		{"search", "\x12MOx\x7fr\r", "one\nmore;"},
		{"search for a paste", "\x12\x1b[200~one\x1b[201~\r", "one\nmore;"},
		{"search abandoned", "a;\x12one\x03\r", "a;"},
	} {
		got := entries(t, iotest.OneByteReader(strings.NewReader(c.keys)), "one\nmore;", "two;")
		if strings.Join(got, "|") != c.want {
			t.Errorf("%s: got %q, want %q", c.about, got, c.want)
		}
	}
}

func TestSearchOfNoHistory(t *testing.T) {
	if got := entries(t, strings.NewReader("\x12a\x07b;\r")); !slices.Equal(got, []string{"b;"}) {
		t.Errorf("got %q", got)
	}
}

func TestUnmarkedPasteKeepsItsTabs(t *testing.T) {
	const text = "or\tb\n\té\t\nend;"
	if got := entries(t, strings.NewReader(strings.ReplaceAll(text, "\n", enter)+enter)); !slices.Equal(got, []string{text}) {
		t.Errorf("got %q", got)
	}
}

func TestAnyKeysLeaveTheEditorWorking(t *testing.T) {
	random := seed.Random(t)
	keys := []string{up, down, left, home, del, "a", "o", ";", " ", "語", "\x7f", "\xff", "\x1bb", "\x1bf", "\x1bd", "\x1b\x7f", "\x1b[200~o\r\x1b[201~"}
	for key := range rune(' ') {
		if key != '\x04' && key != '\x1a' && key != escape { // which may leave, suspend, or start a sequence
			keys = append(keys, string(key))
		}
	}
	var typed strings.Builder
	for range 20000 {
		typed.WriteString(keys[random.IntN(len(keys))])
	}
	got := entries(t, iotest.OneByteReader(strings.NewReader(typed.String()+"\x03\x03last;\r")), "one\nmore;")
	if last := got[len(got)-1]; last != "last;" {
		t.Errorf("the last entry is %q", last)
	}
}

func TestLayout(t *testing.T) {
	v := view{language: semicolons{}, name: "main"}
	for _, c := range []struct {
		text                string
		cursor, row, column int
		want                string
	}{
		{"ab\n\tc", 4, 2, 0, "main> ab|   ->     |c"},
		{"abc語語", 4, 1, 2, "main> abc |語語"},
		{"abcd", 4, 1, 0, "main> abcd|"},
		{"\x1b👨‍👩‍👧x", 6, 1, 2, `main> \x1b|👨‍👩‍👧x`},
	} {
		page := v.layOut(buffer{[]rune(c.text), c.cursor}, 10)
		var rows []string
		for _, r := range page.rows {
			rows = append(rows, string(r.text))
		}
		if got := strings.Join(rows, "|"); got != c.want || page.cursorRow != c.row || page.cursorColumn != c.column {
			t.Errorf("%q: got %q with the cursor at %d,%d", c.text, got, page.cursorRow, page.cursorColumn)
		}
	}
}
