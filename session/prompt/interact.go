package prompt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"landfall/session"
	"landfall/session/output"
	"landfall/session/prompt/editor"
)

// Interact prompts on the terminal until the user leaves or ctx ends. A failed
// or interrupted statement is reported, and the prompt returns.
func (sh *Shell) Interact(ctx context.Context) (err error) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	if sh.editor, err = editor.New(os.Stdin, terminal(), &language{ctx, sh.session}); err != nil {
		return err
	}
	sh.session.SetInteractive()
	sh.loadHistory()
	sh.note("Landfall, in workspace %s", sh.session.Workspace())
	sh.note("Type .help for help, or Ctrl-D to leave.")
	for {
		start := sh.pending
		sh.pending = ""
		text, err := sh.editor.Read(ctx, sh.session.Dataset(), start)
		switch {
		case errors.Is(err, editor.ErrInterrupt):
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		sh.remember(text)
		err = sh.runEntry(ctx, text, interrupts)
		if errors.Is(err, ErrQuit) || session.ClosedPipe(err) || ctx.Err() != nil {
			return nil
		}
	}
}

// terminal returns where to draw the prompt, when some output is redirected.
func terminal() *os.File {
	for _, file := range []*os.File{os.Stderr, os.Stdout} {
		if output.ScreenOf(file).Width > 0 {
			return file
		}
	}
	return os.Stdin
}

// runEntry runs what was typed, until it is done or interrupted.
func (sh *Shell) runEntry(ctx context.Context, text string, interrupts chan os.Signal) error {
	if command, ok := habit(text); ok {
		text = command
	}
	for len(interrupts) > 0 { // too late for the entry before
		<-interrupts
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-interrupts:
			cancel()
		case <-ctx.Done():
		}
	}()
	err := sh.runAll(ctx, strings.NewReader(text))
	if ctx.Err() != nil {
		fmt.Fprint(terminal(), eraseLine) // the echo of Ctrl-C
	}
	return sh.report(err)
}

func (sh *Shell) loadHistory() {
	var entries []string
	var err error
	if sh.history, err = findHistory(); err == nil {
		entries, err = sh.history.load()
	}
	for _, entry := range entries {
		sh.editor.Remember(entry)
	}
	sh.checkHistory(err)
}

// remember saves an entry before it runs, so that no crash can lose it.
func (sh *Shell) remember(text string) {
	if text = strings.TrimSpace(text); text == "" || sh.editor == nil {
		return
	}
	sh.editor.Remember(text)
	if sh.history != "" {
		sh.checkHistory(sh.history.add(text))
	}
}

func (sh *Shell) checkHistory(err error) {
	if err != nil {
		sh.note("notice: history is not being saved: %v; set LANDFALL_HISTORY to a file of your own", err)
		sh.history = ""
	}
}
