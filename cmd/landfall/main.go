// Landfall is a SQL shell that lands files and databases as tables, and keeps
// each table equal to its source. SPEC.md describes its language.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	_ "landfall/cmd/landfall/ballast"
	"landfall/session"
	"landfall/session/output"
	"landfall/session/prompt"
)

// The exit statuses.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// stopWithin is how long an interrupted command may take to clean up. After
// that it exits anyway, which the store survives as it does a kill.
const stopWithin = 900 * time.Millisecond

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	command, err := parseFlags(args)
	switch {
	case err != nil:
		fmt.Fprintf(os.Stderr, "error: %s\nhint: landfall --help lists the flags\n", output.Escape(err.Error()))
		return exitUsage
	case command.help:
		fmt.Print(usage)
		return exitOK
	case command.version:
		fmt.Println(versionLine())
		return exitOK
	}
	os.Setenv("TZ", "UTC") // which the engine falls back on, as after RESET TimeZone
	if command.options.Memory > 0 {
		debug.SetMemoryLimit(command.options.Memory)
	}
	interactive := len(command.scripts) == 0 && term.IsTerminal(int(os.Stdin.Fd()))
	ctx := stopOnSignal(interactive)
	switch err := command.run(ctx, interactive); {
	case ctx.Err() != nil:
		return exitInterrupted
	case err == nil, errors.Is(err, prompt.ErrQuit), session.ClosedPipe(err):
		return exitOK
	default:
		return exitFailed
	}
}

// stopOnSignal returns a context that ends when the command is told to stop.
// At the prompt, Ctrl-C stops only the statement, and the prompt sees to that.
func stopOnSignal(interactive bool) context.Context {
	signals := []os.Signal{syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	if !interactive {
		signals = append(signals, os.Interrupt)
	}
	// With a listener, a write to a closed pipe is an error, and clean-up still runs.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() {
		defer stop()
		time.Sleep(stopWithin)
		os.Exit(exitInterrupted)
	})
	return ctx
}

// run reports the error that it returns.
func (c *command) run(ctx context.Context, interactive bool) error {
	shell := prompt.New(os.Stderr)
	c.options.Stdout, c.options.Stderr = interruptible(ctx, os.Stdout), shell.Messages()
	s, err := session.Open(ctx, c.options)
	if err != nil {
		return report(err)
	}
	shell.Attach(s)
	if interactive {
		err = report(shell.Interact(ctx))
	} else {
		err = c.runScripts(ctx, shell)
	}
	return errors.Join(err, report(s.Close()))
}

func (c *command) runScripts(ctx context.Context, shell *prompt.Shell) error {
	if len(c.scripts) == 0 {
		return shell.Script(ctx, interruptible(ctx, os.Stdin), "")
	}
	for _, script := range c.scripts {
		if err := script.run(ctx, shell); err != nil {
			return err
		}
	}
	return nil
}

func (s script) run(ctx context.Context, shell *prompt.Shell) error {
	switch s.path {
	case "":
		return shell.Script(ctx, strings.NewReader(s.sql), "")
	case "-":
		return shell.Script(ctx, interruptible(ctx, os.Stdin), "")
	}
	file, err := os.Open(s.path)
	if err != nil {
		return report(err)
	}
	defer file.Close()
	return shell.Script(ctx, interruptible(ctx, file), s.path)
}

func report(err error) error {
	if err != nil && !errors.Is(err, prompt.ErrQuit) {
		session.Report(os.Stderr, err)
	}
	return err
}
