// Package scan turns a reader call and its files into typed batches.
//
//	scan, err := scan.Open(ctx, request)
//	pass, err := scan.Start(ctx, projection)
//	batch, err := pass.Cursor().Next() // one cursor per worker, until io.EOF
//
// Types are guessed from the first rows and checked against every value as it
// is converted. If one needs another type, Next returns ErrGuess: Revise then
// finds better ones, and the caller starts again.
package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"landfall/import/convert"
	"landfall/import/format"
	"landfall/import/infer"
	"landfall/import/source"
	"landfall/lake/column"
)

// defaultBlockSize keeps a block, its cells and its values in a core's own cache.
const defaultBlockSize = 192 << 10

// Request is what to read.
type Request struct {
	Call     Call
	Source   source.Files
	Files    []source.File                         // in source order; may be none when Known is set
	Declared func(name string) (column.Type, bool) // may be nil
	Known    Layout                                // what earlier imports fixed; zero on a first import
	// IsKey reports whether a column is part of a key or a UNIQUE rule. It may be nil.
	IsKey func(name string) bool
	// Present is the table's columns under an earlier declaration. Unlike Known it fixes
	// nothing, but it wins where files disagree and it shows where a header is.
	Present Layout
	// Resumes has, by path, the files of which only the new records are wanted.
	Resumes map[string]*Resume
	// Provisional reports whether a value that does not fit a column's Known,
	// inferred type ends the pass with ErrProvisional. It may be nil.
	Provisional func(name string) bool
	// WasText names the columns that earlier imports left as text, which needs no second notice.
	WasText []string
	// PathColumns is from the Partitions of more files, of which Files are some.
	PathColumns []Column

	// Star makes an extra column a schema_mismatch: the columns are Known's, else
	// Present's if a file has them, else those of the most bytes. Without Star they
	// are those of all files, and a file must only have the ones that are projected.
	Star bool
	// Lenient makes a file that does not fit a Problem, instead of an error.
	Lenient bool
	// NoDigests saves reading what is not needed, and leaves FileResult.Digest empty.
	NoDigests bool

	Threads   int
	BlockSize int               // in bytes; 0 for the default
	Notice    func(string)      // may be nil
	Progress  func(bytes int64) // called with each further amount read; may be nil
}

// Layout is the names, types and locales of a scan's columns. It is stored as JSON.
type Layout struct {
	Columns []Column `json:"columns,omitempty"`
	Rules   int      `json:"rules,omitempty"` // the version of the rules that inferred them; see correctKnown
}

// Column is one column of a Layout.
type Column struct {
	Name string `json:"name"`
	convert.Target
	FromPath bool `json:"fromPath,omitempty"` // it is filename, or a key=value directory
}

// Scan is files whose columns are known.
type Scan struct {
	Request
	reader  *reader
	headers []header        // beside Files; nil if they are only read with the rows
	present map[string]bool // as format.Input.Known
	schema  *schema         // replaced whole by InferTypes

	mu          sync.Mutex // guards schema and these
	told        map[string]bool
	fileNotices int
	conflicts   map[string]typeConflict // by the names of columns whose guess a pass found wrong
	revisions   int
}

// Open reads the files' headers and guesses the types of their columns.
func Open(ctx context.Context, request Request) (*Scan, error) {
	s := &Scan{Request: request, reader: request.Call.reader, told: map[string]bool{}, conflicts: map[string]typeConflict{}}
	s.Threads, s.BlockSize = max(1, s.Threads), cmp.Or(s.BlockSize, defaultBlockSize)
	if err := s.chooseReader(); err != nil {
		return nil, err
	}
	if err := s.correctKnown(ctx); err != nil {
		return nil, err
	}
	s.present = s.presentNames()
	headers, all, err := s.readHeaders(ctx)
	if err != nil {
		return nil, err
	}
	if all {
		s.headers = headers
	}
	if s.schema, err = s.newSchema(headers); err != nil {
		return nil, err
	}
	if err := s.guess(ctx); err != nil {
		return nil, err
	}
	return s, s.checkColumns(ctx, headers)
}

func (s *Scan) chooseReader() error {
	if s.reader != nil {
		return nil
	}
	s.reader = readers[0]
	for i, file := range s.Files {
		r := readerFor(file.Path)
		if r == nil || i > 0 && r != s.reader {
			return fmt.Errorf("cannot tell one format for %s from its extension; name a reader, as in read_csv(%s)",
				file.Path, column.QuoteText(s.Call.Globs[0]))
		}
		s.reader = r
	}
	return nil
}

// unites reports whether a file may lack columns, and add them.
func (s *Scan) unites() bool { return s.Call.options.Union || s.reader.Family == format.Documents }

// checkColumns refuses a scan that has no columns, or types for ones that it lacks.
func (s *Scan) checkColumns(ctx context.Context, headers []header) error {
	if !slices.ContainsFunc(s.schema.slots, func(c slot) bool { return !c.FromPath }) && len(s.Known.Columns) == 0 {
		return s.explainNoColumns(ctx, headers)
	}
	for i, f := range s.Call.types {
		if _, ok := s.schema.find(f.Name); f.Name != "" && !ok && !s.unites() {
			return fmt.Errorf("types names the column %s, which the files do not have; they have %s", f.Name, s.schema.names())
		} else if f.Name == "" && i >= len(s.schema.slots) {
			return fmt.Errorf("types gives %d types, but the files have %d columns", len(s.Call.types), i)
		}
	}
	return nil
}

func (s *Scan) explainNoColumns(ctx context.Context, headers []header) error {
	if len(s.Files) == 0 {
		return fmt.Errorf("no file matches %s", strings.Join(s.Call.Globs, ", "))
	}
	if headers[0].fault != nil {
		return headers[0].fault
	}
	w := s.newScheduler(ctx, s.schema, nil).newWorker()
	defer w.scheduler.close()
	if first, err := w.next(); err == nil && len(first.Faults) > 0 {
		return &Error{File: s.Files[first.file].Path, Problem: malformed(first.Faults[0])}
	}
	return &Error{File: s.Files[0].Path, Problem: mismatched("the file is empty, so it has no columns")}
}

func (s *Scan) current() *schema {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.schema
}

func (s *Scan) replace(m *schema) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.schema = m
}

// Columns returns the columns, with their types as far as they are known.
func (s *Scan) Columns() []column.Field {
	slots := s.current().slots
	fields := make([]column.Field, len(slots))
	for i, c := range slots {
		fields[i] = column.Field{Name: c.Name, Type: c.Type}
	}
	return fields
}

// EveryColumn returns the projection of all the columns.
func (s *Scan) EveryColumn() []int { return s.current().everyColumn() }

// Layout returns what a later Request should have as Known.
func (s *Scan) Layout() Layout {
	l := Layout{Rules: s.Known.Rules}
	for _, c := range s.current().slots {
		if c.currency != nil {
			c.Locale.Currency = c.currency.Sign()
		}
		l.Columns = append(l.Columns, c.Column)
	}
	return l
}

// Covering returns the scan's Layout, widened to hold what was read with an earlier
// one. Where files may lack columns, it also has those that only the earlier one has.
func (s *Scan) Covering(earlier Layout) Layout {
	l := s.Layout()
	for _, was := range earlier.Columns {
		if at, found := s.current().find(was.Name); found {
			l.Columns[at].Target = infer.Covering(l.Columns[at].Target, was.Target)
		} else if s.unites() && !was.FromPath && !was.Open {
			l.Columns = append(l.Columns, was)
		}
	}
	return l
}

// ReadsPath reports whether any of those columns comes from a file's path.
func (s *Scan) ReadsPath(projection []int) bool {
	slots := s.current().slots
	return slices.ContainsFunc(projection, func(i int) bool { return slots[i].FromPath })
}
