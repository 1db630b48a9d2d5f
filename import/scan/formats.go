package scan

import (
	"slices"
	"strings"

	"landfall/import/format"
	"landfall/import/format/avro"
	"landfall/import/format/csv"
	"landfall/import/format/fixed"
	"landfall/import/format/json"
	"landfall/import/format/lines"
	"landfall/import/format/parquet"
	"landfall/import/format/xlsx"
	"landfall/import/format/xml"
	"landfall/import/source"
)

// reader is a format as SQL names it.
type reader struct {
	format.Format
	name       string // without "read_"
	extensions string
	options    string
}

const (
	anyOptions   = "union_by_name filename hive_partitioning aliases latest"
	textOptions  = anyOptions + " types all_varchar dateformat timestampformat decimal_separator thousands"
	tableOptions = textOptions + " header skip footer names nullstr header_rows skip_blank skip_totals"
)

var readers = []*reader{
	{csv.Format, "csv", ".csv .tsv .tab .psv .txt", tableOptions + " delim quote escape comment encoding null_padding row_names"},
	{json.Format, "json", ".json .jsonl .ndjson", textOptions + " encoding records header names null_padding"},
	{parquet.Format, "parquet", ".parquet .parq .pq", anyOptions + " types"},
	{xlsx.Format, "xlsx", ".xlsx .xlsm", tableOptions + " sheet sheet_name range"},
	{avro.Format, "avro", ".avro", anyOptions + " types"},
	{xml.Format, "xml", ".xml", textOptions + " row_tag encoding"},
	{fixed.Format, "fixed", "", tableOptions + " widths comment encoding"},
	{lines.Format, "lines", "", anyOptions + " encoding line_number"},
}

func findReader(matches func(*reader) bool) *reader {
	if i := slices.IndexFunc(readers, matches); i >= 0 {
		return readers[i]
	}
	return nil
}

// readerFor returns the reader that a file's extension names, or nil.
func readerFor(name string) *reader {
	extension := source.Extension(name)
	return findReader(func(r *reader) bool { return slices.Contains(strings.Fields(r.extensions), extension) })
}

// ReaderOptions returns the names of each reader's options, by the reader's name, such as read_csv.
func ReaderOptions() map[string][]string {
	options := map[string][]string{}
	for _, r := range readers {
		options["read_"+r.name] = strings.Fields(r.options)
	}
	return options
}
