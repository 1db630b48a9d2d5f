// Package prompt feeds a session: from scripts, or from a person at a terminal.
// It adds the dot commands and the progress bar to both.
//
//	shell := prompt.New(os.Stderr)
//	s, err := session.Open(ctx, session.Options{Stderr: shell.Messages(), …})
//	shell.Attach(s)
//	err = shell.Script(ctx, os.Stdin, "") // or shell.Interact(ctx)
package prompt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"landfall/parser"
	"landfall/session"
	"landfall/session/output"
	"landfall/session/prompt/editor"
)

// ErrQuit is what Script returns after .quit. It is no failure.
var ErrQuit = errors.New("quit")

// A Shell runs statements and dot commands, one at a time.
type Shell struct {
	session *session.Session
	status  statusLine
	watch   *output.Watch // nil when there is no terminal for a bar
	timer   bool
	depth   int    // of .read
	last    string // what .edit starts from

	editor  *editor.Editor // nil in scripts
	history history        // "" if it cannot be saved
	pending string         // what the next prompt starts with
}

// New returns a shell that writes its messages to stderr.
func New(stderr *os.File) *Shell { return &Shell{status: statusLine{w: stderr}} }

// Messages returns a writer to stderr that keeps clear of the progress bar.
func (sh *Shell) Messages() io.Writer { return &sh.status }

// Attach gives the shell its session.
func (sh *Shell) Attach(s *session.Session) {
	sh.session = s
	if output.ScreenOf(sh.status.w).Width == 0 {
		return
	}
	toFile := isFile(s.Printer().Writer())
	sh.watch = s.Printer().Watch(func() {
		if !toFile { // a terminal, or a pipe that may end at one
			sh.status.hide()
		}
	})
}

func isFile(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

// Script runs a script up to its first error, which it reports and returns.
// path is the script's file, or "" if it has none.
func (sh *Shell) Script(ctx context.Context, r io.Reader, path string) error {
	defer sh.session.Enter(path)()
	return sh.report(sh.runAll(ctx, r))
}

func (sh *Shell) report(err error) error {
	if err != nil && !errors.Is(err, ErrQuit) {
		session.Report(sh.status.w, err)
	}
	return err
}

func (sh *Shell) runAll(ctx context.Context, r io.Reader) error {
	script := parser.NewScript(r)
	for ctx.Err() == nil {
		piece, err := script.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case piece.Command:
			err = sh.runCommand(ctx, piece.Text)
		default:
			sh.last = piece.Text + ";"
			err = sh.runStatement(ctx, piece)
		}
		if err != nil {
			return sh.session.Locate(err, piece.Line)
		}
	}
	return ctx.Err()
}

func (sh *Shell) runStatement(ctx context.Context, piece parser.Piece) error {
	started := time.Now()
	err := sh.withBar(func() error { return sh.session.Run(ctx, piece.Text, piece.Line) })
	if sh.timer && err == nil {
		sh.note("Time: %.3f s", time.Since(started).Seconds())
	}
	return err
}

func (sh *Shell) withBar(run func() error) error {
	if sh.watch != nil {
		progress := sh.session.Progress()
		for _, counter := range []*atomic.Int64{&progress.TotalBytes, &progress.Bytes, &progress.Rows, &progress.Rejected} {
			counter.Store(0)
		}
		defer sh.status.follow(sh.measure)()
	}
	return run()
}

func (sh *Shell) measure() work {
	progress := sh.session.Progress()
	table := progress.Table.Load()
	if table == nil {
		rows, done := sh.watch.Progress()
		return work{label: "running", bytes: progress.Bytes.Load(), rows: rows, done: done}
	}
	w := work{label: *table, bytes: progress.Bytes.Load(), rows: progress.Rows.Load(), rejects: progress.Rejected.Load()}
	if total := progress.TotalBytes.Load(); total > 0 {
		w.done = float64(w.bytes) / float64(total)
	}
	return w
}

// note writes one line for the user, apart from the results.
func (sh *Shell) note(format string, args ...any) {
	fmt.Fprintln(&sh.status, output.PaletteFor(sh.status.w).Paint(output.Dim, output.Escape(fmt.Sprintf(format, args...))))
}

// print writes text among the results.
func (sh *Shell) print(text string) error {
	_, err := io.WriteString(sh.stdout(), text)
	return err
}

func (sh *Shell) stdout() io.Writer { return sh.session.Printer().Writer() }
