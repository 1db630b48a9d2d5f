package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Paths in the work directory, where the bench and every process that it starts run.
const (
	dataDir    = "data"          // generated once
	scratchDir = "bench-scratch" // emptied for each suite
	workspace  = scratchDir + "/workspace"
	baseline   = scratchDir + "/baseline" // a workspace to compare it with
)

// bench holds the settings of a run and the figures of the current suite.
type bench struct {
	work, binary, python string
	scale                float64
	runs, threads        int

	out     io.Writer
	module  string // the directory of go.mod
	figures [][]string
}

// failure ends a suite. Suites are scripts in which any error is final, so they
// raise it with check or must rather than pass it up.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// attempt returns the failure that script raises, if any.
func attempt(script func()) (err error) {
	defer func() {
		cause := recover()
		if f, ok := cause.(failure); ok {
			err = f.error
		} else if cause != nil {
			panic(cause)
		}
	}()
	script()
	return nil
}

func (b *bench) setUp() {
	b.module = must(os.Getwd())
	if b.binary != "" {
		b.binary = must(filepath.Abs(b.binary))
	}
	if strings.ContainsRune(b.python, filepath.Separator) {
		b.python = must(filepath.Abs(b.python))
	}
	b.work = must(filepath.Abs(b.work))
	check(os.MkdirAll(filepath.Join(b.work, dataDir), 0o755))
	check(os.Chdir(b.work))
	if b.binary == "" {
		b.binary = b.build("")
	}
	fmt.Fprintf(b.out, "Scale %g, %d threads, median of %d runs, on %s/%s with %d CPUs.\n",
		b.scale, b.threads, b.runs, runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
}

// build compiles the product with a build tag, which may be empty.
func (b *bench) build(tag string) (binary string) {
	binary = filepath.Join(b.work, "landfall"+tag)
	log.Print("building ", binary)
	output("go", "build", "-C", b.module, "-tags="+tag, "-o", binary, "landfall/cmd/landfall")
	return binary
}

func (b *bench) runSuite(s suite) error {
	start := time.Now()
	fmt.Fprintf(b.out, "\n## %s: %s\n", s.name, s.about)
	err := attempt(func() {
		emptyDir(scratchDir)
		s.run(b)
		check(os.RemoveAll(scratchDir))
	})
	b.printFigures()
	log.Printf("%s took %s", s.name, time.Since(start).Round(time.Second))
	return err
}

// scaled returns a count of rows, files or tables at the chosen scale.
func (b *bench) scaled(n int) int { return max(int(float64(n)*b.scale), 1) }

// process is a command to time.
type process struct {
	command []string
	before  func(run int) // not timed; may be nil
	stdout  string        // a file; without one the output is dropped
}

// timing is the cost of a process.
type timing struct {
	wall time.Duration
	peak int64 // bytes resident
}

// race runs the processes in turn, and returns the median time and the highest
// peak of each.
func (b *bench) race(processes ...process) []timing {
	all := make([][]timing, len(processes))
	for run := range b.runs {
		for i, p := range processes {
			all[i] = append(all[i], p.measure(run))
		}
	}
	results := make([]timing, len(processes))
	for i, runs := range all {
		results[i] = typical(runs)
	}
	return results
}

// sprint is race for brief processes, which need more runs for a steady median.
func (b *bench) sprint(processes ...process) []timing {
	brief := *b
	brief.runs *= 5
	return brief.race(processes...)
}

func typical(runs []timing) (result timing) {
	walls := make([]time.Duration, len(runs))
	for i, t := range runs {
		walls[i], result.peak = t.wall, max(result.peak, t.peak)
	}
	slices.Sort(walls)
	result.wall = (walls[len(walls)/2] + walls[(len(walls)-1)/2]) / 2
	return result
}

func (p process) measure(run int) timing {
	if p.before != nil {
		p.before(run)
	}
	cmd := exec.Command(p.command[0], p.command[1:]...)
	if p.stdout != "" {
		out := must(os.Create(p.stdout))
		defer out.Close()
		cmd.Stdout = out
	}
	start := time.Now()
	execute(cmd)
	t := timing{wall: time.Since(start), peak: cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss}
	if runtime.GOOS != "darwin" { // which alone counts bytes
		t.peak <<= 10
	}
	return t
}

func execute(cmd *exec.Cmd) {
	var messages bytes.Buffer
	cmd.Stderr = &messages
	if err := cmd.Run(); err != nil {
		check(fmt.Errorf("%.600s: %w\n%s", cmd, err, &messages))
	}
}

// output runs a command and returns what it prints.
func output(command ...string) string {
	var out strings.Builder
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout = &out
	execute(cmd)
	return strings.TrimSpace(out.String())
}

// landfall returns the command that runs a script in a workspace.
func (b *bench) landfall(workspace, script string, flags ...string) []string {
	return slices.Concat([]string{b.binary, "--threads", strconv.Itoa(b.threads), "--format", "csv"}, flags, []string{"-c", script, workspace})
}

// firstLoad returns the process that runs declarations in a new workspace. They
// may use the source `work`.
func (b *bench) firstLoad(workspace, declarations string, flags ...string) process {
	return process{
		command: b.landfall(workspace, "DECLARE SOURCE work SET (location: '.');\n"+declarations, flags...),
		before:  func(int) { check(os.RemoveAll(workspace)) },
	}
}

// recipe declares a table. Its rules and options may be empty.
func recipe(name, rules, options, query string) string {
	if rules != "" {
		rules = "(" + rules + ")"
	}
	if options != "" {
		options = "SET (" + options + ")"
	}
	return fmt.Sprintf("DECLARE RECIPE %s %s FROM work %s AS $$ %s $$;\n", name, rules, options, query)
}

// ask returns the one row of a query in a workspace.
func (b *bench) ask(workspace, query string) string {
	_, row, _ := strings.Cut(output(b.landfall(workspace, query)...), "\n")
	return row
}

// expect fails the suite unless got is want.
func expect(what, got, want string) {
	if got != want {
		check(fmt.Errorf("%s: got %s, want %s", what, got, want))
	}
}

// checksum returns a query for the count and the hash of some rows, in any order.
func checksum(columns []field, from string) string {
	return fmt.Sprintf("SELECT count(*), sum(hash(%s))::VARCHAR FROM %s", list(columns, "%s::%s"), from)
}

// expectSameRows compares the workspace's table t with a peer's parquet files.
func (b *bench) expectSameRows(columns []field, files ...string) {
	landed := b.ask(workspace, checksum(columns, "t"))
	for _, file := range files {
		expect("the landed rows beside those of "+file, landed, b.askDuckDB(checksum(columns, "'"+file+"'")))
	}
}

// expectSameAsBaseline compares the table t in the two workspaces.
func (b *bench) expectSameAsBaseline(columns []field) {
	expect("the rows beside the baseline's", b.ask(workspace, checksum(columns, "t")), b.ask(baseline, checksum(columns, "t")))
}

// lastMode returns the mode of the workspace's latest import.
func (b *bench) lastMode() string {
	return b.ask(workspace, "SELECT arg_max(mode, import_id) FROM record.imports")
}
