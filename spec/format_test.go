package spec

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"landfall/lake/laketest"
	"landfall/record"
	"landfall/spec/binary"
)

// Each testdata/format-N holds a workspace as the first release of that format
// wrote it, and the source that it was landed from. None is ever made again.
func TestAWorkspaceOfEachFormatIsReadAndImportedInto(t *testing.T) {
	for format := 1; format <= record.Format; format++ {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS(filepath.Join(binary.Root(), "testdata", fmt.Sprint("format-", format)))); err != nil {
			t.Fatal(err)
		}
		expect := func(script, want string) {
			t.Helper()
			command := exec.Command(binary.Path(t), "--format", "csv", "-c", script, "workspace")
			var stderr strings.Builder
			command.Dir, command.Env, command.Stderr = dir, append(environment(t), "EXPORTS="+filepath.Join(dir, "in")), &stderr
			if got, err := command.Output(); err != nil || string(got) != want {
				t.Fatalf("format %d: %s gave %q, want %q: %v %s", format, script, got, want, err, &stderr)
			}
			laketest.Check(t, filepath.Join(dir, "workspace"))
		}
		expect("FROM sales ORDER BY id; SELECT value FROM record.rejects", "id,city,amount\n1,Oslo,1.50\n2,Lima,4.00\nvalue\nbad\n")
		writeFile(t, filepath.Join(dir, "in", "3.csv"), "id,city,amount\n1,Oslo,10\n")
		expect("IMPORT ALL; VACUUM; FROM total", "amount\n14.00\n")
	}
}
