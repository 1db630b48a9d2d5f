package format

import "strings"

// Options is the settings of a reader call that formats act on. A nil pointer
// or an empty value means that the option was not given.
type Options struct {
	Delim         string
	Quote, Escape *string // one byte, or empty for none
	Comment       string
	Header        *bool
	Skip, Footer  *int
	Names         []string
	Nulls         []string // nullstr
	Encoding      string   // already applied to Input.Stream

	HeaderRows            int
	NullPadding, RowNames bool
	SkipBlank, SkipTotals *bool
	Aliases               map[string]string // each column's name, by its other names and its own in lower case
	Union                 bool              // union_by_name

	Sheets     []string // names or globs
	SheetName  bool
	Range      string
	LineNumber bool
	RowTag     string
	Records    string // the path of the array of rows in a JSON envelope
	Widths     []int
}

// Whitespace is the Delim of columns that are parted by runs of spaces and tabs.
const Whitespace = "whitespace"

// KeepsBlankLines reports whether a blank line is a row of NULLs.
func (o *Options) KeepsBlankLines() bool { return o.SkipBlank != nil && !*o.SkipBlank }

// SkipsTotals reports whether the rows that are totals are left out.
func (o *Options) SkipsTotals() bool { return o.SkipTotals != nil && *o.SkipTotals }

// KeepsTotals reports whether totals are rows like any other. Otherwise, unless skipped, they are malformed.
func (o *Options) KeepsTotals() bool {
	if o.SkipTotals != nil {
		return !*o.SkipTotals
	}
	return o.Footer != nil && *o.Footer == 0
}

// Canonical returns the name of the column that a file calls by that name.
func (o *Options) Canonical(name string) string {
	if len(o.Aliases) > 0 {
		if canonical, ok := o.Aliases[strings.ToLower(strings.TrimSpace(name))]; ok {
			return canonical
		}
	}
	return name
}
