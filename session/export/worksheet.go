package export

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"landfall/import/plural"
	"landfall/lake/engine"
	"landfall/parser"
)

// A column is as wide as its first rows need, up to widestColumn characters.
const widestColumn = 60

// excelize compresses a workbook into memory, where it mends the headers of a sheet
// over 4 GB for Excel. A sheet whose estimated size is safely less goes straight to its file.
const (
	streamedSize = 1 << 30
	cellMarkup   = 50 // about the bytes of XML around a value
)

// Sheet is how to write a worksheet.
type Sheet struct {
	Name   string // "" for Sheet1
	Header bool
}

// Worksheet replaces the file at path with a workbook whose one sheet holds the rows.
func Worksheet(rows *engine.TextRows, sheet Sheet, path string) error {
	if len(rows.Columns()) > excelize.MaxColumns {
		return tooLarge(excelize.MaxColumns, "column")
	}
	return replaceFile(path, func(temporary string) error {
		book := excelize.NewFile(excelize.Options{TmpDir: filepath.Dir(temporary)})
		defer book.Close()
		w, err := newSheetWriter(book, sheet, rows.Columns())
		if err != nil {
			return err
		}
		if err := rows.Each(engine.AsText, nil, func(batch *engine.TextBatch, _ []byte) error { return w.write(batch) }); err != nil {
			return err
		}
		if err := w.finish(); err != nil {
			return err
		}
		file, err := os.Create(temporary)
		if err != nil {
			return err
		}
		if w.size < streamedSize {
			book.SetZipWriter(func(io.Writer) excelize.ZipWriter { return zip.NewWriter(file) })
		}
		return cmp.Or(book.Write(file), file.Close())
	})
}

func tooLarge(limit int64, what string) error {
	return parser.Errorf(parser.Refused, "a worksheet holds at most %s, and the result needs more", plural.Count(limit, what)).
		WithHint("copy a part of it, or copy to a .csv or .parquet file")
}

// A sheetWriter streams rows into a worksheet.
type sheetWriter struct {
	stream      *excelize.StreamWriter
	columns     []engine.TextColumn
	kinds       []cellKind // beside columns
	styles      []int      // beside columns: the style of a cell that is not text
	headerStyle int        // 0 if there is no header
	textStyle   int
	started     bool
	rows        int   // written so far, with the header
	size        int64 // of the sheet's XML in bytes, roughly
	cells       []any // of one row, as excelize takes them
}

func newSheetWriter(book *excelize.File, sheet Sheet, columns []engine.TextColumn) (w *sheetWriter, err error) {
	name := cmp.Or(sheet.Name, book.GetSheetName(0))
	if err := book.SetSheetName(book.GetSheetName(0), name); err != nil {
		return nil, parser.Errorf(parser.Invalid, "a sheet cannot be named %s: %w", name, err)
	}
	w = &sheetWriter{columns: columns, cells: make([]any, len(columns))}
	style := func(format string, bold bool) int {
		style := &excelize.Style{CustomNumFmt: &format}
		if bold {
			style.Font = &excelize.Font{Bold: true}
		}
		id, failure := book.NewStyle(style)
		err = cmp.Or(err, failure)
		return id
	}
	// With the format @, text stays text even after someone edits the cell.
	if w.textStyle = style("@", false); sheet.Header {
		w.headerStyle = style("@", true)
	}
	for _, c := range columns {
		kind := kindOf(c)
		w.kinds, w.styles = append(w.kinds, kind), append(w.styles, style(kind.format, false))
	}
	if err != nil {
		return nil, err
	}
	w.stream, err = book.NewStreamWriter(name)
	return w, err
}

// start sizes the columns for the first batch, and writes the header.
func (w *sheetWriter) start(first *engine.TextBatch) error {
	w.started = true
	for i, c := range w.columns {
		width := utf8.RuneCountInString(c.Name)
		for row := range first.Rows {
			value, _ := first.Columns[i].At(row)
			width = max(width, utf8.RuneCount(value), w.kinds[i].width)
		}
		if err := w.stream.SetColWidth(i+1, i+1, float64(min(width, widestColumn)+2)); err != nil {
			return err
		}
		if err := checkText(c.Name); err != nil {
			return fmt.Errorf("the name of column %d: %w", i+1, err)
		}
		w.cells[i] = excelize.Cell{StyleID: w.headerStyle, Value: textCell(c.Name)}
	}
	if w.headerStyle == 0 {
		return nil
	}
	if err := w.stream.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}); err != nil {
		return err
	}
	return w.writeRow()
}

func (w *sheetWriter) write(batch *engine.TextBatch) error {
	if !w.started {
		if err := w.start(batch); err != nil {
			return err
		}
	}
	for row := range batch.Rows {
		for i := range w.cells {
			value, present := batch.Columns[i].At(row)
			if w.cells[i] = nil; !present {
				continue
			}
			text := string(value)
			w.size += int64(len(text) + cellMarkup)
			if typed, exact := w.kinds[i].convert(text); exact {
				w.cells[i] = excelize.Cell{StyleID: w.styles[i], Value: typed}
			} else if err := checkText(text); err != nil {
				return fmt.Errorf("row %d, column %s: %w", batch.First+int64(row)+1, parser.Quote(w.columns[i].Name), err)
			} else {
				w.cells[i] = excelize.Cell{StyleID: w.textStyle, Value: textCell(text)}
			}
		}
		if err := w.writeRow(); err != nil {
			return err
		}
	}
	return nil
}

func (w *sheetWriter) writeRow() error {
	if w.rows++; w.rows > excelize.TotalRows {
		return tooLarge(excelize.TotalRows, "row")
	}
	return w.stream.SetRow("A"+strconv.Itoa(w.rows), w.cells)
}

func (w *sheetWriter) finish() error {
	if err := w.write(&engine.TextBatch{}); err != nil { // a result with no rows still has its header
		return err
	}
	return w.stream.Flush()
}
