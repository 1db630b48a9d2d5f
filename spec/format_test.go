package spec

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"landfall/lake/laketest"
	"landfall/record"
	"landfall/spec/binary"
	"landfall/spec/seed"
)

// Each testdata/format-N holds a workspace as the first release of that format
// wrote it, and the source that it was landed from. None is ever made again.
func storedFormat(t *testing.T, format int) *arena {
	a := &arena{t: t, dir: t.TempDir(), flags: []string{"workspace"}}
	if err := os.CopyFS(a.dir, os.DirFS(filepath.Join(binary.Root(), "testdata", fmt.Sprint("format-", format)))); err != nil {
		t.Fatal(err)
	}
	a.env = append(environment(t), "EXPORTS="+filepath.Join(a.dir, "in"))
	return a
}

func (a *arena) expect(script, want string) {
	a.t.Helper()
	if got := a.run(script).stdout.String(); got != want {
		a.t.Fatalf("%s gave %q, want %q", script, got, want)
	}
	laketest.Check(a.t, filepath.Join(a.dir, "workspace"))
}

const history = "SELECT id, amount, valid_to IS NULL AS is_current FROM versions ORDER BY id, valid_from"

func (a *arena) expectAsStored() {
	a.t.Helper()
	a.expect("FROM sales ORDER BY id; SELECT DISTINCT value FROM record.rejects; SELECT id FROM retained ORDER BY id; FROM total;"+history,
		"id,city,amount\n1,Oslo,1.50\n2,Lima,4.00\n"+"value\nbad\n"+"id\n1\n2\n9\n"+"amount\n5.50\n"+
			"id,amount,is_current\n1,1.50,true\n2,2.25,false\n2,4.00,true\n9,9.00,false\n")
}

func TestAWorkspaceOfEachFormatIsReadAndImportedInto(t *testing.T) {
	for format := 1; format <= record.Format; format++ {
		t.Run(fmt.Sprint(format), func(t *testing.T) {
			a := storedFormat(t, format)
			a.expectAsStored()
			writeFile(t, filepath.Join(a.dir, "in", "3.csv"), "id,city,amount\n1,Oslo,10\n")
			mode := "merge"
			if format < record.Format {
				mode = "replace" // An earlier release may have read the source differently.
			}
			a.expect("IMPORT ALL; SELECT DISTINCT mode FROM record.imports WHERE import_id > 8 AND table_name <> 'total'", "mode\n"+mode+"\n")
			a.expect("FROM changes('sales') ORDER BY amount", "change_type,id,city,amount\nupdate_preimage,1,Oslo,1.50\nupdate_postimage,1,Oslo,10.00\n")

			a.run("RESTORE sales TO VERSION 2; RESTORE retained TO VERSION 2; RESTORE versions TO VERSION 2; RESTORE total TO VERSION 2")
			a.expectAsStored()
			a.expect("IMPORT ALL; VACUUM; FROM total; SELECT id, amount FROM retained ORDER BY id", "amount\n14.00\nid,amount\n1,10.00\n2,4.00\n9,9.00\n")
			a.expect(history, "id,amount,is_current\n1,1.50,false\n1,10.00,true\n2,2.25,false\n2,4.00,true\n9,9.00,false\n")
			a.expect("VERIFY retained", "table_name,missing_rows,extra_rows\nretained,0,0\n")
		})
	}
}

func TestADryRunLeavesAnOlderFormatAsItIs(t *testing.T) {
	a := storedFormat(t, 1)
	files := func() map[string]string {
		content, workspace := map[string]string{}, os.DirFS(filepath.Join(a.dir, "workspace"))
		err := fs.WalkDir(workspace, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(workspace, path)
			content[path] = string(data)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	before := files()
	writeFile(t, filepath.Join(a.dir, "in", "3.csv"), "id,city,amount\n1,Oslo,10\n")
	a.flags = append(a.flags, "--dry-run")
	if got := a.run("IMPORT ALL; FROM total").stdout.String(); got != "amount\n14.00\n" {
		t.Errorf("the dry run gave %q", got)
	}
	if after := files(); !maps.Equal(before, after) {
		t.Errorf("the dry run changed the workspace, which now holds %v", slices.Sorted(maps.Keys(after)))
	}
}

func TestFormat2HasItsVersionsAndChecks(t *testing.T) {
	a := storedFormat(t, 2)
	a.expect("SELECT version, row_count FROM record.versions WHERE table_name = 'sales' ORDER BY version; FROM total AT (VERSION => 1)",
		"version,row_count\n1,3\n2,2\namount\n12.75\n")
	a.expect("SELECT name, status FROM record.checks", "name,status\npositive,ok\n")
	a.expect("RESTORE versions TO VERSION 1;"+history, "id,amount,is_current\n1,1.50,true\n2,2.25,true\n9,9.00,true\n")
}

func TestKillsDuringAMigration(t *testing.T) {
	const query = "SELECT count(*) FROM record.versions"
	random, span := seed.Random(t), storedFormat(t, 1).run(query).took
	for range 1 + *kills/4 {
		a := storedFormat(t, 1)
		a.random = random
		a.race(&contender{script: query, killAfter: a.within(span)}, &contender{script: query, killAfter: a.within(span)})
		a.expect("SELECT DISTINCT version FROM record.versions", "version\n2\n")
		a.expectAsStored()
	}
}
