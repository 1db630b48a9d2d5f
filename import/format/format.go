// Package format is what a file format implements to be read. A format only
// cuts a file into values. Matching columns, inference, conversion and the
// sharing of work are done once, by package scan.
//
// There are three families. Tables (CSV, worksheets, fixed width) name their
// columns in a header and give text; package table does most of that. Documents
// (JSON, XML) give named, nested text whose columns appear as they go. Typed
// files (Parquet, Avro) give arrays.
package format

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"landfall/import/convert"
	"landfall/import/convert/cell"
	"landfall/lake/column"
)

// MaxRecord is the most bytes that one record may have.
const MaxRecord = 64 << 20

// Family says how a format gives its values.
type Family uint8

// The families.
const (
	Tables Family = iota
	Documents
	Typed
)

// Format describes one kind of file.
type Format struct {
	Family Family
	Text   bool // read from Input.Stream as UTF-8, whatever the file's encoding
	Random bool // read from Input.At
	Open   func(Input) (File, error)
}

// Input is a file to read, already unpacked.
type Input struct {
	Context   context.Context
	Path      string
	Options   *Options
	Stream    io.Reader   // unless Format.Random; without its byte order mark if Format.Text
	At        io.ReaderAt // if Format.Random
	Size      int64       // of At; for Stream, the size on disk, as a hint
	BlockSize int         // about how many bytes make a chunk; never 0
	Notice    func(string)
	Declared  func(name string) (column.Type, bool) // may be nil
	// KeepsNanos reports whether a rule or the option types gives a column the type TIMESTAMP_NS. It may be nil.
	KeepsNanos func(name string, position int) bool

	// Marked means that a byte order mark has decided the encoding of Stream.
	Marked bool
	// Local has the same bytes as Stream, if they can be read cheaply in any order. Otherwise it is nil.
	Local *io.SectionReader
	// TempFile makes a file for what does not fit in memory. It is gone once it is closed.
	TempFile func() (*os.File, error)
	// Star means that the query takes every column.
	Star bool
	// Known has the names, in lower case, of the columns that the table has from such files.
	Known map[string]bool
	// Reopen opens the file once more, with other options. It is nil in a file that was opened so.
	Reopen func(*Options) (File, error)
	// TrueLine is set with Reopen. It returns the line of the whole file for one of
	// Stream, which lacks the middle of a file that is read only for its new records.
	TrueLine func(line int64) int64
}

// File is an open file. Calls to it do not overlap, so they should leave what
// work they can to its parts.
type File interface {
	// Columns returns the file's columns: names alone for Tables, and nil for Documents.
	// A Typed column that can only be NULL has the zero type, and null arrays.
	Columns() []column.Field
	// Next cuts the next part, or returns io.EOF. It may reuse the memory of
	// spare, which is nil or a finished part of any file of this format.
	Next(spare Part) (Part, error)
	// Close is called once no part is in use.
	Close() error
}

// Separated is the source of a table that can tell how its fields are separated.
type Separated interface {
	// Delimiter returns the byte between them, or 0 if that is not one byte.
	Delimiter() byte
}

// Ragged is a File whose rows may have values after the last column that its header names.
// Chunk.Unnamed gives them.
type Ragged interface {
	// Unnamed returns the names of such columns in the first rows, and whether later rows may have more.
	Unnamed() (seen []string, more bool)
}

// PositionalName returns the name of a column that has none of its own.
func PositionalName(position int) string { return "column" + strconv.Itoa(position) }

// Part is a run of records that one worker decodes while others decode theirs.
type Part interface {
	// Next returns some rows, valid until the next call, or io.EOF. Want is the
	// same in every call.
	Next(Want) (*Chunk, error)
}

// Want says which columns to decode.
type Want struct {
	Columns []int                    // positions in File.Columns
	Named   func(name string) bool   // for Documents, which may leave out the others
	Rename  func(name string) string // for Documents, the column that a key stands for; may be nil
	Width   int                      // of the batches to be made, counting columns that the file lacks

	// Verbatim says for each of Columns whether it is declared as text. It may be empty.
	Verbatim []bool
}

// Chunk is some well-formed records, by column, and the faults among them.
type Chunk struct {
	Lines    []int64              // for each row, the line on which it starts, or its number from 1
	Text     []*cell.Cells        // Tables: one for each of Want.Columns. Documents: named, in order of first appearance
	Unnamed  []*cell.Cells        // Tables: named by position, as far as they have values
	Arrays   []arrow.Array        // Typed: one for each of Want.Columns
	Failures [][]convert.Failure  // Typed: for each array, the values that are NULL because no type holds them
	Faults   []Fault              // by line
	Raw      func(row int) []byte // a record without its line end; valid until the next call
	Last     bool                 // The part has no more chunks, so an ordered read need not wait for it.

	// Locate, if set, says where a line is, in a file whose lines are numbered on from sheet to sheet.
	Locate func(line int64) string
}

// Fault is a malformed record. Message says what is wrong and how to mend it,
// without naming the file or the line.
type Fault struct {
	Line         int64
	Raw, Message string
}

// Error makes a malformed header the error of Format.Open.
func (f *Fault) Error() string { return f.Message }

// Mismatch is the error of a file that has no usable columns, such as one that
// is empty. It breaks the rule schema_mismatch; any other error ends the read.
type Mismatch struct{ Message string }

func (m *Mismatch) Error() string { return m.Message }

// ErrEmpty is the Mismatch of a table that has no lines.
var ErrEmpty = &Mismatch{Message: "the file is empty, so it has no header"}

// TooLong is the refusal of the record that starts on a line.
type TooLong struct{ Line int64 }

func (t *TooLong) Error() string {
	return fmt.Sprintf("line %d: the record is longer than the limit of %d MB", t.Line, MaxRecord>>20)
}

// RecordTooLong returns a TooLong.
func RecordTooLong(line int64) error { return &TooLong{line} }

// TooManyColumns returns the refusal of a file that is too wide.
func TooManyColumns() error {
	return fmt.Errorf("it has more than the limit of %d,%03d columns", column.MaxColumns/1000, column.MaxColumns%1000)
}

// ReorderedHeader is the message for a record that has the header's names in another order.
const ReorderedHeader = "it repeats the header in another order, so the rows below it may have their values in other columns; make it a file of its own"
