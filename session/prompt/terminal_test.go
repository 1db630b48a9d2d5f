package prompt_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"landfall/spec/binary"
)

const patience = 2 * time.Minute

// A user sits at the built command, through a pseudo-terminal.
type user struct {
	*testing.T
	dir      string // both the current and the home directory
	command  *exec.Cmd
	keys     *os.File
	terminal *os.File
	settings *term.State // of the terminal, before the command started

	mu     sync.Mutex
	output string
	seen   int // bytes of the plain output
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newUser(t *testing.T, dir string, args ...string) *user {
	u := &user{T: t, dir: dir, command: exec.Command(binary.Path(t), args...)}
	var err error
	u.keys, u.terminal, err = pty.Open()
	must(t, err)
	must(t, pty.Setsize(u.keys, &pty.Winsize{Cols: 80, Rows: 24}))
	u.settings, err = term.GetState(int(u.terminal.Fd()))
	must(t, err)
	u.command.Dir, u.command.Env = dir, []string{"HOME=" + dir, "TERM=xterm", "PATH=" + os.Getenv("PATH")}
	u.command.Stdin, u.command.Stdout, u.command.Stderr = u.terminal, u.terminal, u.terminal
	u.command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	return u
}

// atPrompt returns a user whose command is waiting for input.
func atPrompt(t *testing.T, dir string, env ...string) *user {
	u := newUser(t, dir)
	u.command.Env = append(u.command.Env, env...)
	u.start()
	u.awaitPrompt()
	return u
}

func (u *user) start() {
	must(u.T, u.command.Start())
	u.Cleanup(func() {
		_ = u.command.Process.Kill() // it may have exited
		_ = u.command.Wait()
		u.terminal.Close()
		u.keys.Close()
	})
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, err := u.keys.Read(buffer)
			if err != nil {
				return
			}
			u.mu.Lock()
			u.output += string(buffer[:n])
			u.mu.Unlock()
		}
	}()
}

func (u *user) send(keys string) {
	_, err := u.keys.WriteString(keys)
	must(u.T, err)
}

func (u *user) raw() string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.output
}

// decoration matches colours and cursor movements, but not changes of mode.
var decoration = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]|\r`)

// await waits for output that matches pattern, after what was last awaited.
func (u *user) await(pattern string) {
	u.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(patience); ; time.Sleep(2 * time.Millisecond) {
		unseen := decoration.ReplaceAllString(u.raw(), "")[u.seen:]
		if match := wanted.FindStringIndex(unseen); match != nil {
			u.seen += match[1]
			return
		}
		if time.Now().After(deadline) {
			u.Fatalf("no %q in:\n%s", pattern, strings.ReplaceAll(unseen, "\x1b", "␛"))
		}
	}
}

func (u *user) awaitPrompt() {
	u.Helper()
	u.await(`\?2004h\w+> `)
}

// enter types a line, awaits the patterns in its output, and then the prompt.
func (u *user) enter(line string, patterns ...string) {
	u.Helper()
	u.send(line + "\r")
	u.await(`\?2004l`)
	for _, pattern := range patterns {
		u.await(pattern)
	}
	u.awaitPrompt()
}

// awaitExit checks the exit status, and that the terminal is as it was.
func (u *user) awaitExit(status int) {
	u.Helper()
	overdue := time.AfterFunc(patience, func() { _ = u.command.Process.Kill() })
	defer overdue.Stop()
	if err := u.command.Wait(); u.command.ProcessState.ExitCode() != status {
		u.Fatalf("exit: %v, want status %d", err, status)
	}
	settings, err := term.GetState(int(u.keys.Fd()))
	must(u.T, err)
	if !reflect.DeepEqual(settings, u.settings) {
		u.Errorf("the terminal is left as %v, not %v", settings, u.settings)
	}
}

func write(t *testing.T, dir, name, content string) {
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(content), 0o666))
}
