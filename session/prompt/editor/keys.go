package editor

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chzyer/readline"

	"landfall/import/plural"
	"landfall/session/output"
)

// state is what the editor follows from key to key.
type state struct {
	buffer
	edit      *buffer  // if set, the text after this key, in place of readline's own result
	choices   []string // the completions that are shown
	browsing  bool     // the text was just recalled, so Up and Down go on through the history
	searching bool
	sought    []rune
	ending    bool   // this key ends the read
	farewell  string // is shown after the text when the read ends
	hungUp    bool
}

// beforeKey returns the key that readline should act on.
func (e *Editor) beforeKey(key rune) (rune, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer e.restoreOnPanic()
	e.choices = nil
	switch key {
	case 0:
		e.hungUp = true
		return key, true
	case readline.CharEnter, readline.CharCtrlJ:
		if e.ending = e.language.Awaited(string(e.text)) == ""; e.ending {
			return key, true
		}
		e.line.Terminal.KickRead() // Readline stops reading at Enter.
		if key = keyNewLine; e.searching {
			e.cursor = len(e.text)
		}
	case readline.CharInterrupt:
		if e.ending = !e.searching; e.ending {
			e.farewell = "^C"
		}
	case readline.CharDelete:
		e.ending = len(e.text) == 0 && !e.searching
	case keyPaste:
		if e.searching {
			return e.searchFor(<-e.keys.pastes), true
		}
	}
	if edited, ok := e.ownKey(key); ok {
		e.edit = &edited
		return readline.CharLineEnd, true // harmless, and it ends a search
	}
	return key, true
}

// ownKey handles the keys that concern lines, and those that readline gets wrong.
func (e *Editor) ownKey(key rune) (edited buffer, ok bool) {
	switch key {
	case keyPaste:
		return e.insert(<-e.keys.pastes), true
	case keyNewLine:
		return e.insert("\n"), true
	case keyDelete:
		return e.replace(e.cursor, min(e.cursor+1, len(e.text)), ""), true
	case readline.CharTab:
		return e.complete(), true
	case readline.CharLineStart:
		return e.at(e.lineStart()), true
	case readline.CharLineEnd:
		return e.at(e.lineEnd()), true
	case readline.CharCtrlW, readline.MetaBackspace:
		// In the first word, readline also erases all that follows the cursor.
		return e.replace(0, e.cursor, ""), e.wordStart() == 0
	case readline.CharTranspose:
		// With one character, readline moves the cursor past the end.
		return e.buffer, len(e.text) < 2
	case readline.CharPrev:
		start := e.lineStart()
		return e.toLineOf(max(start-1, 0)), start > 0 && !e.browsing
	case readline.CharNext:
		end := e.lineEnd()
		return e.toLineOf(min(end+1, len(e.text))), end < len(e.text) && !e.browsing
	case readline.CharCtrlL:
		e.view.clear()
		return e.buffer, true
	case readline.CharCtrlZ:
		e.suspend()
		return e.buffer, true
	}
	return e.buffer, key < ' ' && !slices.Contains(readlineKeys, key)
}

// readlineKeys are the control keys left to readline. It would insert the others.
var readlineKeys = []rune{
	readline.CharBackward, readline.CharForward, readline.MetaBackward, readline.MetaForward,
	readline.CharCtrlH, readline.CharDelete, readline.MetaDelete,
	readline.CharKill, readline.CharCtrlU, readline.CharCtrlY,
	readline.CharBckSearch, readline.CharFwdSearch, readline.CharBell, readline.CharInterrupt,
}

// afterKey takes in what readline made of a key, and shows it.
func (e *Editor) afterKey(text []rune, cursor int, key rune) ([]rune, int, bool) {
	if key == 0 { // a read is starting
		return nil, 0, false
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	defer e.restoreOnPanic()
	if e.ending {
		e.ending = false
		return nil, 0, false
	}
	edit := e.edit
	if e.buffer, e.edit = (buffer{text, cursor}), nil; edit != nil {
		e.buffer = *edit
	}
	e.browsing = key == readline.CharPrev || key == readline.CharNext
	e.followSearch(key)
	e.draw()
	return slices.Clone(e.text), e.cursor, edit != nil
}

// followSearch mirrors the search text, which readline keeps to itself.
func (e *Editor) followSearch(key rune) {
	switch {
	case key == readline.CharBckSearch || key == readline.CharFwdSearch:
		if !e.searching {
			e.searching, e.sought = true, nil
		}
	case !e.searching:
	case key == readline.CharBackspace || key == readline.CharCtrlH:
		e.sought = e.sought[:max(len(e.sought)-1, 0)]
	case key >= ' ':
		e.sought = append(e.sought, key)
	default:
		e.searching = false
	}
}

// searchFor adds pasted text to the search, but for its last character, which
// it returns as the key.
func (e *Editor) searchFor(text string) rune {
	letters := slices.DeleteFunc([]rune(text), unicode.IsControl)
	if len(letters) == 0 {
		return readline.CharBell
	}
	for _, r := range letters[:len(letters)-1] {
		e.line.Operation.SearchChar(r)
		e.sought = append(e.sought, r)
	}
	return letters[len(letters)-1]
}

// complete extends the word at the cursor as far as its candidates agree, and
// lists them if they differ from there on. At the start of a line, Tab indents.
func (e *Editor) complete() buffer {
	if e.searching {
		return e.buffer
	}
	if e.lineStart() > 0 && strings.TrimSpace(string(e.text[e.lineStart():e.cursor])) == "" {
		return e.insert("\t")
	}
	before := string(e.text[:e.cursor])
	start, candidates := e.language.Complete(string(e.text), len(before))
	if len(candidates) > 1 {
		e.choices = candidates
	}
	from, agreed := utf8.RuneCountInString(before[:start]), commonPrefix(candidates)
	if len(candidates) != 1 && len(agreed) <= e.cursor-from {
		return e.buffer
	}
	return e.replace(from, e.cursor, string(agreed))
}

func commonPrefix(words []string) []rune {
	if len(words) == 0 {
		return nil
	}
	prefix := []rune(words[0])
	for _, word := range words[1:] {
		same := 0
		for _, r := range word {
			if same == len(prefix) || unicode.ToLower(r) != unicode.ToLower(prefix[same]) {
				break
			}
			same++
		}
		prefix = prefix[:same]
	}
	return prefix
}

// footer returns the lines to show under the text.
func (e *Editor) footer() []string {
	if !e.searching {
		return inColumns(e.choices, output.ScreenOf(e.view.out))
	}
	label := "reverse search: "
	if !strings.Contains(strings.ToLower(string(e.text)), strings.ToLower(string(e.sought))) {
		label = "reverse search, no match: "
	}
	return []string{label + output.Escape(string(e.sought))}
}

// inColumns lays out as many words as fit in a third of the screen.
func inColumns(words []string, screen output.Screen) []string {
	width := 1
	for _, word := range words {
		width = max(width, output.Width(output.Escape(word))+2)
	}
	var lines []string
	across := max(1, (screen.Width-1)/width)
	for group := range slices.Chunk(words, across) {
		if len(lines) >= screen.Height/3 {
			return append(lines, "and "+plural.Number(len(words)-len(lines)*across)+" more")
		}
		line := ""
		for _, word := range group {
			line += output.Pad(output.Escape(word), width)
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return lines
}
