package parser

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"landfall/spec/seed"
)

// split returns each piece of a script as "line:text".
func split(r io.Reader) ([]string, error) {
	var pieces []string
	for script := NewScript(r); ; {
		piece, err := script.Next()
		if errors.Is(err, io.EOF) {
			return pieces, nil
		} else if err != nil {
			return pieces, err
		}
		if piece.Command {
			piece.Text = "command " + piece.Text
		}
		pieces = append(pieces, fmt.Sprintf("%d:%s", piece.Line, piece.Text))
	}
}

func TestScript(t *testing.T) {
	for text, want := range map[string][]string{
		"":                                    nil,
		" ;; -- nothing; here\n/* ; */ ;":     nil,
		"\uFEFFa;b":                           {"1:a", "1:b"},
		"-- it's\n\n/* x\n*/ a\nb;\r\n\r\nc;": {"4:a\nb", "7:c"},
		`a ';' ";" $$;$$ $x$;$$;$x$; b`:       {`1:a ';' ";" $$;$$ $x$;$$;$x$`, "1:b"},
		`a E'\';' '\'; b`:                     {`1:a E'\';' '\'`, "1:b"},
		"a /* ; /* ; */ ; */ -- ; ';\n; b":    {"1:a /* ; /* ; */ ; */ -- ; ';\n", "2:b"},
		"/* ;\n */ a; b":                      {"2:a", "2:b"},
		"a 'é;é' 1st \"\" U&';'; b":           {"1:a 'é;é' 1st \"\" U&';'", "1:b"},
		"a$b$; c":                             {"1:a$b$", "1:c"},
		"a; 'open;\n":                         {"1:a", "1:'open;\n"},
		"a;\n/* open;":                        {"1:a", "2:/* open;"},
		"a;\n.format csv\r\n-- x\n .quit;":    {"1:a", "2:command .format csv", "4:command .quit"},
		"a\n.b;":                              {"1:a\n.b"},
		"a \x00 ';'; b":                       {"1:a \x00 ';'", "1:b"},
	} {
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if got, err := split(r); err != nil || !slices.Equal(got, want) {
				t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
			}
		}
	}
}

func TestScriptReadsNoFurtherThanAStatement(t *testing.T) {
	broken := errors.New("read too far")
	got, err := split(io.MultiReader(strings.NewReader("a;"), iotest.ErrReader(broken)))
	if !errors.Is(err, broken) || !slices.Equal(got, []string{"1:a"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestScriptTakesLinearTime(t *testing.T) {
	start := time.Now()
	for _, text := range []string{
		"a $$" + strings.Repeat("x;\n", 1<<20) + "$$;",
		"a '" + strings.Repeat("it''s; a long line of text in a string\n", 50_000) + "';",
		"a " + strings.Repeat("+", 200_000) + ";",
	} {
		if got, err := split(strings.NewReader(text)); err != nil || len(got) != 1 {
			t.Errorf("%.20q: %d pieces, %v", text, len(got), err)
		}
	}
	if took := time.Since(start); took > 5*time.Minute { // quadratic time would be hours
		t.Errorf("took %v", took)
	}
}

func TestScriptRefusesALongStatement(t *testing.T) {
	_, err := split(strings.NewReader("SELECT '" + strings.Repeat("x", maxStatement) + "';"))
	if err == nil || !strings.Contains(err.Error(), "16 MB") {
		t.Errorf("got %v", err)
	}
}

// checkSplit compares the streaming split with one scan of the whole text.
func checkSplit(t *testing.T, text string) {
	tokens, err := scan(text)
	if err != nil || Unfinished(text) == "*/" {
		return
	}
	var want []string
	start := -1
	for _, token := range append(withoutComments(tokens), Token{Text: ";", Start: len(text)}) {
		if token.Is(";") && start >= 0 {
			want = append(want, fmt.Sprintf("%d:%s", 1+strings.Count(text[:start], "\n"), text[start:token.Start]))
			start = -1
		} else if !token.Is(";") && start < 0 {
			start = token.Start
		}
	}
	if got, err := split(strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%q: got %q, %v; want %q", text, got, err, want)
	}
}

func TestScriptAgreesWithOneScan(t *testing.T) {
	random := seed.Random(t)
	parts := []string{";", ";", "'", `"`, "$$", "$a$", "--", "/*", "*/", "\nx", " ", "a", "é", " E'", `\`, "1", "("}
	for range 5000 {
		var text strings.Builder
		for range random.IntN(20) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		checkSplit(t, text.String())
	}
}

func TestUnfinished(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "-- x": "", "a; -- x\n": "", ".help": "", "a;\n.quit": "",
		"a": ";", "a; b -- ;": ";", "f(a": ")", "'a;": "'", "E'a\\';": "'", `"a;`: `"`, "$x$ $$;": "$x$", "/* ;": "*/",
	} {
		if got := Unfinished(text); got != want {
			t.Errorf("%q awaits %q, want %q", text, got, want)
		}
	}
}
