package scan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"landfall/import/convert"
	"landfall/import/format"
	"landfall/import/format/xlsx"
	"landfall/lake/column"
	"landfall/parser"
)

// mostHeaderRows leaves most of the rows that are looked at for the data under a header.
const mostHeaderRows = 16

// Call is a reader call whose options have been checked.
type Call struct {
	Globs  []string
	Latest bool // only the last file in source order is read

	reader     *reader // nil if the files' extension must tell
	options    format.Options
	locale     convert.Locale
	decimal    string            // decimal_separator
	encoding   encoding.Encoding // nil for UTF-8
	types      []column.Field    // without names if they go by position
	allVarchar bool
	noHive     bool
	filename   string // the name of that column, if there is one
}

// ParseCall checks a reader call. Format is the source's type, which decides
// how a bare glob is read, or "".
func ParseCall(call parser.ReaderCall, format string) (Call, error) {
	name := cmp.Or(strings.TrimPrefix(call.Function, "read_"), format)
	c := Call{Globs: call.Globs, reader: findReader(func(r *reader) bool { return r.name == name })}
	if c.reader == nil && len(call.Globs) > 0 {
		c.reader = readerFor(call.Globs[0])
	}
	for _, option := range call.Options {
		if err := c.checkName(option.Name); err != nil {
			err.Offset = call.Start
			return Call{}, err
		}
		if err := c.set(option.Name, option.Value); err != nil {
			return Call{}, &parser.Error{Offset: call.Start, Message: fmt.Sprintf("option %s = %s: %v", option.Name, option.Value, err)}
		}
	}
	if err := c.combine(); err != nil {
		return Call{}, &parser.Error{Offset: call.Start, Message: err.Error()}
	}
	return c, nil
}

// synonyms are options of other tools, which get a hint.
var synonyms = map[string]string{
	"sep": "delim", "delimiter": "delim", "delimeter": "delim", "separator": "delim", "columns": "names and types",
	"dtypes": "types", "column_types": "types", "column_names": "names", "skiprows": "skip", "sheets": "sheet", "skip_blank_lines": "skip_blank",
	"delim_whitespace": "delim = 'whitespace'", "ignore_errors": "the recipe's on_error",
}

func (c *Call) checkName(name string) *parser.Error {
	if c.reader == nil {
		return &parser.Error{Message: "unknown option " + name}
	}
	known := strings.Fields(c.reader.options)
	if slices.Contains(known, name) {
		return nil
	}
	err := &parser.Error{Message: fmt.Sprintf("unknown option %s for read_%s", name, c.reader.name)}
	if near := cmp.Or(synonyms[name], parser.Nearest(name, known)); near != "" {
		err.Hint = "did you mean " + near + "?"
	} else {
		err.Hint = "it takes " + strings.Join(slices.Sorted(slices.Values(known)), ", ")
	}
	return err
}

func (c *Call) set(name string, v parser.Value) (err error) {
	o := &c.options
	switch name {
	case "header":
		o.Header, err = optional(flag(v))
	case "all_varchar":
		c.allVarchar, err = flag(v)
	case "latest":
		c.Latest, err = flag(v)
	case "union_by_name":
		o.Union, err = flag(v)
	case "hive_partitioning":
		c.noHive, err = flag(v)
		c.noHive = !c.noHive
	case "filename":
		if on, notFlag := flag(v); on {
			c.filename = "filename"
		} else if notFlag != nil {
			c.filename, err = text(v)
		}
	case "skip":
		o.Skip, err = optional(count(v))
	case "footer":
		o.Footer, err = optional(count(v))
	case "header_rows":
		if o.HeaderRows, err = count(v); err == nil && (o.HeaderRows == 0 || o.HeaderRows > mostHeaderRows) {
			err = fmt.Errorf("it must be from 1 to %d; for no header, set header = false", mostHeaderRows)
		}
	case "null_padding":
		o.NullPadding, err = flag(v)
	case "row_names":
		o.RowNames, err = flag(v)
	case "skip_blank":
		o.SkipBlank, err = optional(flag(v))
	case "skip_totals":
		o.SkipTotals, err = optional(flag(v))
	case "line_number":
		o.LineNumber, err = flag(v)
	case "sheet":
		if o.Sheets, err = list(v, text); len(o.Sheets) == 1 && o.Sheets[0] == "" {
			o.Sheets = nil
		}
	case "sheet_name":
		o.SheetName, err = flag(v)
	case "aliases":
		o.Aliases, err = aliases(v)
	case "names":
		o.Names, err = list(v, text)
	case "nullstr":
		o.Nulls, err = list(v, text)
	case "widths":
		o.Widths, err = list(v, count)
	case "types":
		c.types, err = types(v)
	default:
		var value string
		if value, err = text(v); err == nil {
			err = c.setText(name, value)
		}
	}
	return err
}

func (c *Call) setText(name, value string) (err error) {
	o := &c.options
	switch name {
	case "delim":
		if o.Delim = strings.ReplaceAll(value, `\t`, "\t"); o.Delim == "" || len(o.Delim) > 4 && value != format.Whitespace || strings.ContainsAny(o.Delim, "\r\n") {
			return errors.New("it must be 1 to 4 bytes with no line end, or 'whitespace'")
		}
	case "quote":
		o.Quote, err = &value, checkMark(value)
	case "escape":
		o.Escape, err = &value, checkMark(value)
	case "comment":
		o.Comment = value
	case "dateformat":
		c.locale.DateFormat, err = convert.CheckFormat(value)
	case "timestampformat":
		c.locale.TimestampFormat, err = convert.CheckFormat(value)
	case "decimal_separator":
		if c.decimal = value; value != "." && value != "," {
			return errors.New("it must be '.' or ','")
		}
	case "thousands":
		if c.locale.Thousands = value; utf8.RuneCountInString(value) != 1 || strings.ContainsAny(value, "0123456789+-eE") {
			return errors.New("it must be one character that is no part of a number")
		}
	case "encoding":
		c.options.Encoding = value
		return c.setEncoding(value)
	case "range":
		o.Range = value
	case "records":
		o.Records = value
	case "row_tag":
		o.RowTag = value
	}
	return err
}

func checkMark(value string) error {
	if len(value) > 1 || strings.ContainsAny(value, "\r\n ") {
		return errors.New("it must be one ASCII mark, or '' for none")
	}
	return nil
}

func (c *Call) setEncoding(name string) error {
	if c.encoding = format.FindEncoding(name); c.encoding == nil {
		return errors.New("no such encoding; some are 'utf-8', 'utf-16le', 'windows-1252', 'iso-8859-2' and 'shift_jis'")
	}
	if known, _ := htmlindex.Name(c.encoding); known == "utf-8" {
		c.encoding = nil
	}
	return nil
}

// combine checks the options together, and works out the locale that they give.
func (c *Call) combine() error {
	o, r := &c.options, &c.locale
	switch {
	case c.decimal != "" && c.decimal == r.Thousands:
		return errors.New("decimal_separator and thousands must differ")
	case o.Delim != "" && (o.Quote == nil && strings.Contains(o.Delim, `"`) || o.Quote != nil && *o.Quote != "" && strings.Contains(o.Delim, *o.Quote)):
		return errors.New("delim and quote must differ")
	case c.reader != nil && c.reader.name == "fixed" && (len(o.Widths) == 0 || slices.Contains(o.Widths, 0)):
		return errors.New("read_fixed needs the width of each column, as in widths = [3, 10]")
	case o.Header != nil && !*o.Header && (o.HeaderRows > 0 || o.RowNames):
		return errors.New("header_rows and row_names describe a header, so they cannot go with header = false")
	case o.KeepsBlankLines() && (o.Comment != "" || o.SkipsTotals()):
		return errors.New("skip_blank = false makes a row of every line, so it cannot go with comment or skip_totals = true")
	case max(len(o.Names), len(o.Widths)) > column.MaxColumns:
		return format.TooManyColumns()
	case c.decimal == "," || r.Thousands == ".":
		r.Marks = convert.DecimalComma
	case c.decimal == "." || r.Thousands == ",":
		r.Marks = convert.DecimalPoint
	}
	r.Order = cmp.Or(convert.OrderOf(r.DateFormat), convert.OrderOf(r.TimestampFormat))
	return nil
}

// isSheetColumn reports whether a column is the one that sheet_name = true adds.
func (c *Call) isSheetColumn(name string) bool {
	return c.options.SheetName && name == xlsx.SheetColumn
}

// rename returns a file's columns by the names that aliases give them.
func (c *Call) rename(own []column.Field) ([]column.Field, error) {
	if len(c.options.Aliases) == 0 {
		return own, nil
	}
	renamed := slices.Clone(own)
	for i, f := range own {
		if name, aliased := c.options.Aliases[fold(f.Name)]; aliased {
			if other := column.Index(renamed[:i], name); other >= 0 {
				return nil, &format.Mismatch{Message: fmt.Sprintf("the file has both %s and %s, which aliases makes one column", own[other].Name, f.Name)}
			}
			renamed[i].Name = name
		}
	}
	return renamed, nil
}
