package parser

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

const byteOrderMark = "\uFEFF"

// Piece is one statement of a script, or one dot command.
type Piece struct {
	Text    string // from its first token, without its semicolon
	Line    int    // on which Text starts
	Command bool   // a line such as ".mode csv"
	cut     bool   // the script ended before its semicolon
}

// Script splits a stream into statements. It reads no further than the end of
// the one that it returns, and scans each byte once.
type Script struct {
	in      *bufio.Reader
	line    int    // of the first byte of pending
	pending []byte // the statement so far
	started bool   // pending starts at a token, not in a comment before one
	opener  string // if pending ends inside a quote or comment, the text that opens such a one
}

// NewScript reads a script from its first line.
func NewScript(r io.Reader) *Script {
	return &Script{in: bufio.NewReaderSize(r, 64<<10), line: 1}
}

// Next returns the next statement, or io.EOF. The last one needs no semicolon,
// and may be unfinished. With any other error, the Piece gives the line.
func (s *Script) Next() (Piece, error) {
	for {
		from := len(s.pending)
		command := !s.started && s.opener == "" && s.skipBlanks() == '.'
		err := s.readChunk(command)
		if err != nil && !errors.Is(err, io.EOF) {
			return Piece{Line: s.line}, err
		}
		if command {
			piece := s.take(0)
			piece.Text, piece.Command = strings.TrimRight(piece.Text, "; \t\r\n"), true
			return piece, nil
		}
		ended, failure := s.scanChunk(from)
		switch {
		case failure != nil:
			return Piece{Line: s.line}, failure
		case ended:
			return s.take(len(";")), nil
		case err != nil && (s.started || strings.HasPrefix(s.opener, "/*")):
			piece := s.take(0)
			piece.cut = true
			return piece, nil
		case err != nil:
			return Piece{Line: s.line}, err
		case !s.started && s.opener == "":
			s.discard(len(s.pending))
		}
	}
}

// skipBlanks returns the first byte of the next token, or 0 at the end.
func (s *Script) skipBlanks() byte {
	for {
		next, err := s.in.Peek(1)
		if err != nil {
			return 0
		}
		size := 1
		switch next[0] {
		case '\n':
			s.line++
		case ' ', '\t', '\r', '\f', ';':
		case byteOrderMark[0]:
			if mark, _ := s.in.Peek(len(byteOrderMark)); string(mark) != byteOrderMark {
				return byteOrderMark[0]
			}
			size = len(byteOrderMark)
		default:
			return next[0]
		}
		_, _ = s.in.Discard(size) // just peeked
	}
}

// readChunk reads up to and including the next semicolon or line end that could end
// a piece. Only a quote or a comment can span such a byte, so chunks can be scanned apart.
func (s *Script) readChunk(command bool) error {
	stops := ";\n"
	if command {
		stops = "\n"
	} else if s.started {
		stops = ";"
	}
	for {
		if _, err := s.in.Peek(1); err != nil {
			return err
		}
		buffered, _ := s.in.Peek(s.in.Buffered())
		stop := bytes.IndexAny(buffered, stops)
		if stop >= 0 {
			buffered = buffered[:stop+1]
		}
		s.pending = append(s.pending, buffered...)
		_, _ = s.in.Discard(len(buffered)) // just peeked
		if len(s.pending) > maxStatement {
			return errTooLong()
		}
		if stop >= 0 {
			return nil
		}
	}
}

// scanChunk scans what was read after from, and reports whether it ends a statement.
func (s *Script) scanChunk(from int) (ended bool, err error) {
	chunk := s.pending[from:]
	if s.opener != "" && !bytes.ContainsAny(chunk, closers(s.opener)) {
		return false, nil
	}
	text := s.opener + string(chunk)
	tokens, err := scan(text)
	if err != nil || len(tokens) == 0 {
		s.opener = ""
		return false, err
	}
	for _, t := range tokens {
		if !s.started && t.Kind != CommentToken && !t.Is(";") {
			s.started = true
			s.discard(from + t.Start - len(s.opener))
		}
	}
	last := tokens[len(tokens)-1]
	if last.Open && last.Kind == CommentToken && commentDepth(last.Text) > maxDepth {
		return false, errorAt(-1, "", "comments nest past the limit of %d levels", maxDepth)
	}
	s.opener = reopen(last, len(text))
	return s.started && last.Is(";"), nil
}

// reopen returns what to put before the next chunk, so that the scanner goes on inside
// the unfinished token last. It returns "" if that is finished. size is the scanned text's.
func reopen(last Token, size int) string {
	switch {
	case strings.HasPrefix(last.Text, "--") && last.End() == size:
		return "--"
	case !last.Open:
		return ""
	case last.Kind == CommentToken:
		return strings.Repeat("/* ", commentDepth(last.Text))
	default:
		return last.opener() + " "
	}
}

// closers returns the bytes that can end or nest the quote or comment that opener starts.
// A chunk without any of them need not be scanned.
func closers(opener string) string {
	switch opener[0] {
	case '-':
		return "\r\n"
	case '/':
		return "*"
	default:
		opener = strings.TrimSpace(opener)
		return opener[len(opener)-1:]
	}
}

func commentDepth(text string) int {
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			depth, i = depth-1, i+1
		}
	}
	return depth
}

func (s *Script) discard(size int) {
	s.line += bytes.Count(s.pending[:size], []byte("\n"))
	s.pending = s.pending[size:]
}

// take returns the pending text without its last less bytes, and starts the next piece.
func (s *Script) take(less int) Piece {
	piece := Piece{Text: string(s.pending[:len(s.pending)-less]), Line: s.line}
	s.discard(len(s.pending))
	s.started, s.opener = false, ""
	return piece
}

// Unfinished returns "" if text is whole statements and dot commands.
// Otherwise it returns what the text awaits: ', ", a $tag$, */, ) or ;.
func Unfinished(text string) string {
	script := NewScript(strings.NewReader(text))
	for {
		piece, err := script.Next()
		if err != nil {
			return ""
		}
		if piece.cut {
			return awaitedBy(Code(piece.Text))
		}
	}
}

func awaitedBy(tokens []Token) string {
	depth := 0
	for _, t := range tokens {
		switch {
		case t.Open && t.Kind == CommentToken:
			return "*/"
		case t.Open && t.Text[0] == '$':
			return t.opener()
		case t.Open:
			return closers(t.opener())
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		}
	}
	if depth > 0 {
		return ")"
	}
	return ";"
}
