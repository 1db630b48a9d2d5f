package document_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"landfall/import/convert"
	"landfall/import/format"
	"landfall/import/format/json"
	"landfall/import/infer"
	"landfall/lake/column"
)

// records reads a file in blocks of one size, and converts each as its own values call for.
func records(t *testing.T, content []byte, blockSize int, path string) (found []string) {
	f, err := json.Format.Open(format.Input{Notice: func(string) {}, Options: &format.Options{Records: path}, Stream: bytes.NewReader(content), BlockSize: blockSize})
	var part format.Part
	for err == nil {
		if part, err = f.Next(part); err != nil {
			break
		}
		want := format.Want{Named: func(string) bool { return true }}
		for chunk, err := part.Next(want); err == nil; chunk, err = part.Next(want) {
			for row, line := range chunk.Lines {
				found = append(found, fmt.Sprintf("%d row %s", line, chunk.Raw(row)))
			}
			for _, fault := range chunk.Faults {
				found = append(found, fmt.Sprintf("%d fault %s", fault.Line, fault.Raw))
			}
			convertAll(t, chunk)
		}
	}
	if !errors.Is(err, io.EOF) {
		return []string{err.Error()}
	}
	slices.Sort(found)
	return found
}

func convertAll(t *testing.T, chunk *format.Chunk) {
	for _, cells := range chunk.Text {
		cells.PadTo(len(chunk.Lines))
		stats := infer.NewStats(convert.Inferred(convert.Locale{}), infer.Options{})
		stats.Add(cells, 0, chunk.Lines)
		target := stats.Target()
		b := column.NewBuffer(target.Type)
		if failures := convert.NewConverter(target).Convert(cells, b); len(failures) > 0 || b.Array().Len() != len(chunk.Lines) {
			t.Fatalf("%s was inferred, and gave %d of %d rows and %v", target.Type, b.Rows, len(chunk.Lines), failures)
		}
	}
}

// Where blocks end changes nothing, and an inferred type holds every value.
func FuzzFile(f *testing.F) {
	f.Add([]byte("{\"a\":1,\"b\":{\"c\":[1.5,null]}}\r\n{\"a\":\n\r{\"b\":{\"d\":\"2025-01-31\"},\"A\":-2e3}"), uint8(0))
	f.Add([]byte("[{\"a\":\"x\\\"]\"},\r\n 5, {\"a\":[[],[{}]]}]"), uint8(7))
	f.Add([]byte("{\n\"a\":true}{\"a\":\"\\u00e5\"}"), uint8(3))
	f.Add([]byte("{\"n\":12,\"x\":[\"]\"],\r\n\"b\":{\"c\":[[\"a\"],[1]]}}\n{}{\"b\":{\"c\":null}}"), uint8(9))
	f.Add([]byte(`{"b":{"c":[]}} and some words`), uint8(19))
	f.Fuzz(func(t *testing.T, content []byte, size uint8) {
		// The first read is large, so the space puts its end among the records.
		content = append([]byte(strings.Repeat(" ", 4096-int(size))), content...)
		for _, path := range []string{"", "b.c"} {
			if whole, cut := records(t, content, 1<<16, path), records(t, content, 1+int(size)%16, path); !slices.Equal(whole, cut) {
				t.Errorf("records = %q\nwhole: %q\ncut: %q", path, whole, cut)
			}
		}
	})
}
