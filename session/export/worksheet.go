package export

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"landfall/lake/engine"
	"landfall/parser"
)

// A column is as wide as its first rows need, up to widestColumn characters.
const widestColumn = 60

const frozenHeader = `<sheetViews><sheetView workbookViewId="0">` +
	`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`

// A sheetWriter streams rows as a worksheet's XML.
type sheetWriter struct {
	columns     []sheetColumn
	headerStyle int // 0 if there is no header
	textStyle   int
	started     bool
	rows        int // written so far, with the header
	out         bytes.Buffer
}

type sheetColumn struct {
	cellKind
	name, letters string
	attributes    string // of a cell that is not text
}

// newSheetWriter adds the styles that the sheet needs to book.
func newSheetWriter(book *excelize.File, header bool, columns []engine.TextColumn) (w *sheetWriter, err error) {
	style := func(format string, bold bool) int {
		style := &excelize.Style{CustomNumFmt: &format}
		if bold {
			style.Font = &excelize.Font{Bold: true}
		}
		id, failure := book.NewStyle(style)
		err = cmp.Or(err, failure)
		return id
	}
	w = &sheetWriter{textStyle: style("@", false)} // With the format @, text stays text even after someone edits the cell.
	if header {
		w.headerStyle = style("@", true)
	}
	for i, c := range columns {
		column := sheetColumn{cellKind: kindOf(c), name: c.Name}
		column.letters, _ = excelize.ColumnNumberToName(i + 1) // The caller has counted the columns.
		if column.attributes = fmt.Sprintf(` s="%d"`, style(column.format, false)); c.Class == engine.Boolean {
			column.attributes += ` t="b"`
		}
		w.columns = append(w.columns, column)
	}
	return w, err
}

func (w *sheetWriter) writeSheet(to io.Writer, rows *engine.TextRows) error {
	err := rows.Each(engine.AsText, nil, func(batch *engine.TextBatch, _ []byte) error {
		err := w.addRows(batch)
		if err == nil {
			_, err = w.out.WriteTo(to)
		}
		return err
	})
	if err == nil {
		err = w.addRows(&engine.TextBatch{}) // A result with no rows still has its header.
	}
	if err == nil {
		_, err = to.Write(append(w.out.Bytes(), "</sheetData></worksheet>"...))
	}
	return err
}

// start sizes the columns for the first batch, and adds the header.
func (w *sheetWriter) start(first *engine.TextBatch) error {
	w.started = true
	w.out.WriteString(xml.Header + `<worksheet xmlns="` + excelize.NameSpaceSpreadSheet.Value + `">`)
	if w.headerStyle != 0 {
		w.out.WriteString(frozenHeader)
	}
	w.out.WriteString("<cols>")
	for i, c := range w.columns {
		width := utf8.RuneCountInString(c.name)
		for row := range first.Rows {
			value, _ := first.Columns[i].At(row)
			width = max(width, utf8.RuneCount(value), c.width)
		}
		fmt.Fprintf(&w.out, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, min(width, widestColumn)+2)
	}
	if w.out.WriteString("</cols><sheetData>"); w.headerStyle == 0 {
		return nil
	}
	return w.addRow(func(i int) error {
		if err := w.addText(i, w.headerStyle, []byte(w.columns[i].name)); err != nil {
			return fmt.Errorf("the name of column %d: %w", i+1, err)
		}
		return nil
	})
}

func (w *sheetWriter) addRows(batch *engine.TextBatch) (err error) {
	if !w.started {
		err = w.start(batch)
	}
	for row := 0; row < batch.Rows && err == nil; row++ {
		err = w.addRow(func(i int) error {
			value, present := batch.Columns[i].At(row)
			if !present {
				return nil
			}
			c := &w.columns[i]
			if number, exact := c.convert(string(value)); exact {
				fmt.Fprintf(&w.out, `<c r="%s%d"%s><v>%s</v></c>`, c.letters, w.rows, c.attributes, formatNumber(number))
			} else if err := w.addText(i, w.textStyle, value); err != nil {
				return fmt.Errorf("row %d, column %s: %w", batch.First+int64(row)+1, parser.Quote(c.name), err)
			}
			return nil
		})
	}
	return err
}

// formatNumber gives every digit, and an exponent only to a number that would otherwise be long.
func formatNumber(number float64) string {
	if text := strconv.FormatFloat(number, 'f', -1, 64); len(text) <= 24 {
		return text
	}
	return strconv.FormatFloat(number, 'E', -1, 64)
}

func (w *sheetWriter) addRow(addCell func(column int) error) error {
	if w.rows++; w.rows > excelize.TotalRows {
		return tooLarge(excelize.TotalRows, "row")
	}
	fmt.Fprintf(&w.out, `<row r="%d">`, w.rows)
	for i := range w.columns {
		if err := addCell(i); err != nil {
			return err
		}
	}
	w.out.WriteString("</row>")
	return nil
}

func (w *sheetWriter) addText(column, style int, text []byte) error {
	if err := checkText(string(text)); err != nil {
		return err
	}
	fmt.Fprintf(&w.out, `<c r="%s%d" s="%d" t="inlineStr"><is><t xml:space="preserve">`, w.columns[column].letters, w.rows, style)
	writeText(&w.out, text)
	w.out.WriteString("</t></is></c>")
	return nil
}
