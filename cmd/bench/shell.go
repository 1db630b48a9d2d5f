package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/creack/pty"
)

func benchShell(b *bench) {
	s := orders(b.scaled(5_000_000))
	path := b.csv(s)
	b.firstLoad(workspace, s.typedRecipe(path, "")).measure(0)
	b.duckDBLoad("FROM " + typedCSV(path, s.columns)).measure(0)
	b.printing("CSV", "csv", func(path string) string { return typedCSV(path, s.columns) }, s)
	b.printing("JSON lines", "jsonl", func(path string) string { return typedJSON(path, s.columns) }, s)

	tables := b.scaled(500)
	b.firstLoad(workspace, b.manyTables(tables)).measure(0)
	var waits []timing
	for range 5 * b.runs {
		waits = append(waits, timing{wall: b.untilPrompt()})
	}
	wait := typical(waits)
	b.figure(fmt.Sprintf("The prompt, with %d tables", tables), wait.String(), "", wait.wall.Seconds()*1000, " ms", atMost(50))
}

func (b *bench) printing(name, format string, reader func(path string) string, s shape) {
	ours, theirs := scratchDir+"/ours."+format, scratchDir+"/theirs."+format
	times := b.race(
		process{command: b.landfall(workspace, "SELECT * FROM t", "--format", format), stdout: ours},
		process{command: b.duckDB(fmt.Sprintf("COPY (FROM '%s') TO '%s'", duckDBFile, theirs)), before: func(int) { check(os.RemoveAll(theirs)) }})
	expect("the printed rows", b.askDuckDB(checksum(s.columns, reader(ours))), b.askDuckDB(checksum(s.columns, reader(theirs))))
	b.speed("Printing as "+name, times[0], "DuckDB", times[1], 0.9)
	b.memory("Printing as "+name, times[0], memoryLimit)
}

// manyTables declares that many small tables.
func (b *bench) manyTables(n int) string {
	var script strings.Builder
	query := "SELECT * FROM '" + b.csv(orders(100)) + "'"
	for i := range n {
		script.WriteString(recipe(fmt.Sprint("t", i), "", "", query))
	}
	return script.String()
}

// untilPrompt returns how long the prompt takes to appear in a terminal.
func (b *bench) untilPrompt() time.Duration {
	cmd := exec.Command(b.binary, workspace)
	cmd.Env = append(os.Environ(), "TERM=xterm", "HOME="+b.work, "XDG_STATE_HOME=") // away from the user's history
	start := time.Now()
	terminal := must(pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80}))
	defer terminal.Close()
	stop := func() { _ = cmd.Process.Kill() }
	defer time.AfterFunc(10*time.Second, stop).Stop()
	shown, err := bufio.NewReader(terminal).ReadString('>')
	took := time.Since(start)
	stop()
	_ = cmd.Wait()
	if err != nil {
		check(fmt.Errorf("no prompt after %q: %w", shown, err))
	}
	return took
}
