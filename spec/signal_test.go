package spec

import (
	"bufio"
	"bytes"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"landfall/spec/binary"
)

// running is a command that has printed its first line, and has stdin open.
type running struct {
	*exec.Cmd
	stdout io.Closer
	stderr bytes.Buffer
}

func start(t *testing.T, dir, script string) *running {
	r := &running{Cmd: exec.CommandContext(t.Context(), binary.Path(t), "--format", "csv", "--memory", "200MB")}
	r.Dir, r.Env, r.Stderr = dir, append(environment(t), "TMPDIR="+dir), &r.stderr
	stdin, _ := r.StdinPipe() // Start reports what could go wrong here
	stdout, _ := r.StdoutPipe()
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := io.WriteString(stdin, "SELECT 1;"+script); err != nil {
		t.Fatal(err)
	}
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	r.stdout = stdout
	return r
}

// filesIn lists every file but the record's own.
func filesIn(t *testing.T, dir string) (paths []string) {
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), "record.sqlite") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func TestASignalStopsAnyStatementAndLeavesNoLitter(t *testing.T) {
	const endless = "SELECT md5(range::TEXT) AS h FROM t, range(1000000000000)"
	for name, script := range map[string]string{
		"waiting for input": "",
		"a query":           endless + " ORDER BY h;",
		"a blocked write":   endless + ";",
		"a copy":            "COPY (" + endless + ") TO 'out.csv';",
		"an import":         "DECLARE RECIPE u AS $$ " + endless + " $$;",
	} {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
			t.Run(name+"/"+signal.String(), func(t *testing.T) {
				// On a busy machine, the command may exit before it has cleaned up, as it should.
				for range 10 {
					litter, took := interrupt(t, script, signal)
					if len(litter) == 0 {
						return
					}
					if t.Logf("%q is left after %v", litter, took); took < cleanUpTime {
						break
					}
				}
				t.Fail()
			})
		}
	}
}

const (
	cleanUpTime = 900 * time.Millisecond // that the command allows itself
	slowestStop = 30 * time.Second       // the promise is one second; the rest is for a busy machine
)

// interrupt signals a script under way, and returns the files that it left.
func interrupt(t *testing.T, script string, signal syscall.Signal) (litter []string, took time.Duration) {
	dir := t.TempDir()
	if out, err := runIn(t, dir, binary.Path(t), "-c", "DECLARE RECIPE t AS $$ SELECT 1 AS n $$"); err != nil {
		t.Fatal(out)
	}
	before := filesIn(t, dir)
	r := start(t, dir, script)
	time.Sleep(300 * time.Millisecond)
	sent := time.Now()
	if err := r.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
	err := r.Wait()
	if took = time.Since(sent); r.ProcessState.ExitCode() != 130 || took > slowestStop {
		t.Fatalf("ended with %v after %v: %s", err, took, &r.stderr)
	}
	after := filesIn(t, dir)
	if slices.ContainsFunc(before, func(path string) bool { return !slices.Contains(after, path) }) {
		t.Fatalf("the files were %q, and are now %q", before, after)
	}
	return slices.DeleteFunc(after, func(path string) bool { return slices.Contains(before, path) }), took
}

func TestAClosedPipeEndsQuietly(t *testing.T) {
	r := start(t, t.TempDir(), "FROM range(1000000000000);")
	r.stdout.Close()
	if err := r.Wait(); err != nil || r.stderr.Len() > 0 {
		t.Errorf("ended with %v: %s", err, &r.stderr)
	}
}
