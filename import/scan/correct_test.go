package scan_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"landfall/import/scan"
	"landfall/import/source"
	"landfall/lake/column"
	"landfall/parser"
)

// The layouts are written as format 1 stored them.
func TestTypesOfAnEarlierReleaseAreCorrectedOnlyWhereTheyMisread(t *testing.T) {
	for _, c := range []struct{ name, file, stored, want string }{
		{"a.csv", "a,b\n12E3,x\n", `"Type":"DOUBLE"`, "VARCHAR"},
		{"a.csv", "key,b\n1.1,x\n1.10,y\n", `"Type":"DECIMAL(18,2)"`, "VARCHAR"},
		{"a.csv", "a,b\n\"1,3\",x\n\"1,10\",y\n", `"Type":"DECIMAL(18,2)","Reading":{"Marks":2}`, "VARCHAR"},
		{"a.csv", "a;b\n1.200;x\n", `"Type":"DECIMAL(18,3)"`, "VARCHAR"},
		{"a.csv", "a;b\n1.200;2.5\n", `"Type":"DECIMAL(18,3)"`, "DECIMAL(18,3)"},
		{"a.csv", "a,b\n1.1,x\n1.10,y\n", `"Type":"DECIMAL(18,4)"`, "DECIMAL(18,4)"},
		{"a.csv", "a,b\n1,x\nn/a,y\n", `"Type":"BIGINT"`, "BIGINT"},
		{"a.csv", "a,b\n12E3,x\n", `"Type":"INTEGER","Declared":true`, "INTEGER"},
		{"a.csv", "a,b\n03/04/2025,x\n", `"Type":"DATE","Reading":{"Order":2,"DateFormat":"%m/%d/%Y"}`, "DATE"},
		{"a.xml", "<r><o><a>x <i>y</i></a></o></r>", `"Type":"STRUCT(i VARCHAR)","Parts":[{"Type":"VARCHAR"}]`, "VARCHAR"},
		{"a.xml", "<r><o><a><i>2E1</i></a></o></r>", `"Type":"STRUCT(i DOUBLE)","Parts":[{"Type":"DOUBLE"}]`, `STRUCT("i" VARCHAR)`},
	} {
		dir, name := t.TempDir(), "a"
		if c.file[0] == 'k' {
			name = "key"
		}
		check(t, os.WriteFile(filepath.Join(dir, c.name), []byte(c.file), 0o600))
		request := scan.Request{IsKey: func(name string) bool { return name == "key" }}
		check(t, json.Unmarshal(fmt.Appendf(nil, `{"Columns":[{"Name":%q,%s}]}`, name, c.stored), &request.Known))
		stored := request.Known.Columns[0]

		var err error
		request.Call, err = scan.ParseCall(parser.ReaderCall{Globs: []string{c.name}}, "")
		check(t, err)
		request.Source, err = source.OpenLocation(t.Context(), source.Options{Location: dir})
		check(t, err)
		found, err := request.Source.Search(t.Context(), source.Search{Globs: request.Call.Globs})
		request.Files = found.Files
		check(t, err)
		if stored.Declared {
			request.Declared = func(string) (column.Type, bool) { return stored.Type, true }
		}
		opened, err := scan.Open(t.Context(), request)
		check(t, err)
		got := opened.Layout().Columns[0]
		if got.Type.String() != c.want || got.Locale.Order != stored.Locale.Order || opened.Layout().Rules == 0 {
			t.Errorf("%q stored as %s: got %+v, want %s", c.file, c.stored, got, c.want)
		}
		check(t, request.Source.Close())
	}
}

func TestALayoutOfFormat1Decodes(t *testing.T) {
	const stored = `{"Columns":[{"Name":"a","Type":"DOUBLE[]","Reading":{"Marks":2,"Order":1,"Contested":true,"AmongCommas":true,"Thousands":"_",` +
		`"DateFormat":"d","TimestampFormat":"t"},"Declared":true,"Open":true,"Parts":[{"Type":"DOUBLE"}],"FromPath":true}]}`
	var layout scan.Layout
	check(t, json.Unmarshal([]byte(stored), &layout))
	if again, _ := json.Marshal(layout); !strings.EqualFold(string(again), stored) {
		t.Errorf("got %s", again)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
