package spec

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"

	"landfall/spec/binary"
)

const megabyte = 1 << 20

// gzipped returns head, then that many megabytes of unit, then tail. Each
// megabyte is a member of its own, so that it is packed only once.
func gzipped(t *testing.T, head, unit string, megabytes int, tail string) string {
	pack := func(text string) string {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := io.WriteString(w, text)
		if err = errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		return packed.String()
	}
	return pack(head) + strings.Repeat(pack(strings.Repeat(unit, megabyte/len(unit))), megabytes) + pack(tail)
}

// repeatingWorkbook returns a workbook in which every row refers to one text of that size.
func repeatingWorkbook(t *testing.T, rows, size int) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for name, content := range map[string]string{
		"_rels/.rels":     `<Relationships/>`,
		"xl/workbook.xml": `<workbook><sheets><sheet name="a" id="1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="1" Type="worksheet" Target="sheet.xml"/>` +
			`<Relationship Id="2" Type="sharedStrings" Target="strings.xml"/></Relationships>`,
		"xl/strings.xml": `<sst><si><t>note</t></si><si><t>` + strings.Repeat("x", size) + `</t></si></sst>`,
		"xl/sheet.xml": `<worksheet><sheetData><row><c t="s"><v>0</v></c></row>` +
			strings.Repeat(`<row><c t="s"><v>1</v></c></row>`, rows) + `</sheetData></worksheet>`,
	} {
		part, err := w.Create(name)
		if err == nil {
			_, err = io.WriteString(part, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

// forgetPeak lowers this process's peak memory, with which a child's count starts.
func forgetPeak(t *testing.T) {
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		t.Skipf("peak memory cannot be measured here: %v", err)
	}
}

func TestSmallFilesThatUnpackFarStayWithinMemory(t *testing.T) {
	const budget = 400 * megabyte // each file unpacks to more
	for name, c := range map[string]struct{ content, want string }{
		"rows.csv.gz":   {gzipped(t, "id,note\n", "1,"+strings.Repeat("x", 61)+"\n", 512, ""), "8,388,608 landed"},
		"blank.csv.gz":  {gzipped(t, "id\n1\n", "\n", 512, "2\n"), "2 landed"},
		"line.csv.gz":   {gzipped(t, "id,note\n1,", "x", 2048, ""), "limit of 64 MB"},
		"space.json.gz": {gzipped(t, "[", " ", 512, `{"id": 1}]`), "1 landed"},
		"line.json.gz":  {gzipped(t, `{"note": "`, "x", 2048, ""), "limit of 64 MB"},
		"rows.xlsx":     {repeatingWorkbook(t, 16_000, 32_000), "16,000 landed"},
		"long.xlsx":     {repeatingWorkbook(t, 128, 4*megabyte), "128 landed"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			writeFile(t, filepath.Join(dir, "in", name), c.content)
			command := exec.CommandContext(t.Context(), binary.Path(t), "--memory", "200MB", "--threads", "2", "-c",
				"DECLARE SOURCE s SET (location: 'in'); DECLARE RECIPE t FROM s AS $$ FROM '"+name+"' $$")
			command.Dir, command.Env = dir, environment(t)
			forgetPeak(t)
			out, err := command.CombinedOutput()
			if !strings.Contains(string(out), c.want) {
				t.Fatalf("got %v: %s\nwant %s", err, out, c.want)
			}
			if peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10; peak > budget {
				t.Errorf("it took %d MB", peak/megabyte)
			}
		})
	}
}
