package column

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func TestParse(t *testing.T) {
	for sql, want := range map[string]string{
		"int8":                        "BIGINT",
		"numeric(12, 2)":              "DECIMAL(12,2)",
		"decimal(5)":                  "DECIMAL(5,0)",
		"character varying(9)[]":      "VARCHAR[]",
		"timestamp(6) with time zone": "TIMESTAMPTZ",
		`struct(a int, "b""," map(text, double precision[]))`: `STRUCT("a" INTEGER, "b""," MAP(VARCHAR, DOUBLE[]))`,
	} {
		got, err := Parse(sql)
		if err != nil || got.String() != want {
			t.Errorf("Parse(%s) = %s, %v; want %s", sql, got, err, want)
		}
	}
	for _, sql := range []string{"", "money", "time(3)", "decimal(39,0)", "decimal(2,3)", "int[", "map(int)", "int)", "struct()"} {
		if got, err := Parse(sql); err == nil {
			t.Errorf("Parse(%s) = %s; want an error", sql, got)
		}
	}
}

func TestTakeEqualsArrowSlices(t *testing.T) {
	for sql, values := range map[string]string{
		"boolean":             `[true, null, false, true, true]`,
		"decimal(9,2)":        `["1.25", "2", null, "4", "5"]`,
		"varchar":             `["a", "", null, "dddd", "é"]`,
		"int[][]":             `[[[1]], [[2, null], null], null, [], [[5]]]`,
		"struct(a text[])":    `[{"a": ["x"]}, null, {"a": null}, {"a": []}, {"a": ["y", "z"]}]`,
		"map(varchar, int32)": `[[], [{"key": "k", "value": 1}], null, [], [{"key": "l", "value": null}]]`,
	} {
		typ, err := Parse(sql)
		if err != nil {
			t.Fatal(err)
		}
		whole, _, err := array.FromJSON(memory.DefaultAllocator, typ.Arrow(), strings.NewReader(values))
		if err != nil {
			t.Fatal(err)
		}
		batch := Batch{Rows: 5, Columns: []arrow.Array{whole}}.Slice(1, 5)
		got := NewBuffers([]Field{{Type: typ}}).Take(batch, []Range{{0, 2}, {3, 4}}).Columns[0]
		if got.Len() != 3 || !array.SliceEqual(got, 0, 2, whole, 1, 3) || !array.SliceEqual(got, 2, 3, whole, 4, 5) {
			t.Errorf("%s: took %v from %v", sql, got, whole)
		}
	}
}
