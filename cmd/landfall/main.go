// Landfall is a SQL shell that lands files and databases as tables, and keeps
// each table equal to its source. SPEC.md describes its language.
package main

import (
	"cmp"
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
	"landfall/session/output"
	"landfall/session/prompt"
	"landfall/session/shell"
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

// gcPercentInBudget keeps garbage small under --memory, since the collector cannot see what DuckDB holds.
const gcPercentInBudget = 30

// keptAtPrompt is how many bytes of the last result the prompt keeps for the table _.
const keptAtPrompt = 64e6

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
	os.Setenv("TZ", "UTC") // The engine falls back on this zone, as after RESET TimeZone.
	if command.options.Memory > 0 {
		debug.SetMemoryLimit(command.options.Memory)
		debug.SetGCPercent(gcPercentInBudget)
	}
	interactive := len(command.scripts) == 0 && term.IsTerminal(int(os.Stdin.Fd()))
	ctx := stopOnSignal(interactive)
	switch err := command.run(ctx, interactive); {
	case ctx.Err() != nil:
		return exitInterrupted
	case err == nil, errors.Is(err, shell.ErrQuit), shell.ClosedPipe(err):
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
	c.options.Stdout, c.options.Stderr = interruptible(ctx, os.Stdout), os.Stderr
	if interactive {
		c.options.KeepBytes = keptAtPrompt
	}
	sh, err := shell.Open(ctx, c.options)
	if err != nil {
		shell.Report(os.Stderr, err)
		return err
	}
	if interactive {
		err = prompt.Interact(ctx, sh)
	} else {
		err = c.runScripts(ctx, sh)
	}
	if err == nil || errors.Is(err, shell.ErrQuit) {
		err = sh.End(ctx)
	} else if shell.ClosedPipe(err) && sh.Session().InTransaction() {
		err = errors.New("the reader of the results went away before the transaction was committed, so it is discarded")
	} else {
		sh.Report(sh.EndEarly(ctx))
	}
	sh.Report(err)
	closing := sh.Close()
	sh.Report(closing)
	return cmp.Or(closing, err)
}

func (c *command) runScripts(ctx context.Context, sh *shell.Shell) error {
	if len(c.scripts) == 0 {
		return script{path: "-"}.run(ctx, sh)
	}
	for _, script := range c.scripts {
		if err := script.run(ctx, sh); err != nil {
			return err
		}
	}
	return nil
}

func (s script) run(ctx context.Context, sh *shell.Shell) error {
	switch s.path {
	case "":
		return sh.Script(ctx, strings.NewReader(s.sql), "")
	case "-":
		return sh.Script(ctx, interruptible(ctx, os.Stdin), "")
	}
	file, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer file.Close()
	return sh.Script(ctx, interruptible(ctx, file), s.path)
}
