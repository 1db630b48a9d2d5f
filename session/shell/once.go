package shell

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"landfall/parser"
	"landfall/session/export"
	"landfall/session/output"
)

// formatsByExtension gives the format in which .once writes a file, in place of table.
var formatsByExtension = map[string]string{".csv": "csv", ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".md": "markdown"}

func (sh *Shell) setOnce(_ context.Context, args []string) error {
	switch strings.ToLower(filepath.Ext(args[0])) {
	case ".xlsx", ".parquet", ".gz", ".zst":
		return parser.Errorf(parser.Refused, ".once writes only plain text").WithHint("write COPY (query) TO 'file'")
	}
	if err := sh.session.CheckDestination(args[0]); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Dir(args[0])); err != nil { // better now than after a slow query
		return err
	}
	sh.once = args[0]
	return nil
}

// output gives write the printer for one result: the usual one, or that of the file which .once named.
// That file is replaced only once the result is whole, since the statement may fail, or be reading it.
func (sh *Shell) output(write func(output.Printer) error) error {
	path := sh.once
	if sh.once = ""; path == "" {
		return write(sh.printer)
	}
	format := sh.printer.Format
	if format == "table" {
		format = cmp.Or(formatsByExtension[strings.ToLower(filepath.Ext(path))], format)
	}
	writeTo := func(path string) error {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		return cmp.Or(write(output.Printer{To: file, Format: format}), file.Close())
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() { // A link, a pipe or a device must stay what it is.
		return writeTo(path)
	}
	return export.ReplaceFile(path, writeTo)
}
