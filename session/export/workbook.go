package export

import (
	"archive/zip"
	"bytes"
	"cmp"
	"io"
	"math"
	"os"

	"github.com/xuri/excelize/v2"

	"landfall/import/plural"
	"landfall/lake/engine"
	"landfall/parser"
)

// excelize makes every part of the workbook but this one. Its own writer of sheets cuts
// each number off after 15 digits, so 0.1 + 0.7 would show as 0.799999999999999.
const sheetPart = "xl/worksheets/sheet1.xml"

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
	book := excelize.NewFile()
	defer book.Close()
	name := cmp.Or(sheet.Name, book.GetSheetName(0))
	if err := book.SetSheetName(book.GetSheetName(0), name); err != nil {
		return parser.Errorf(parser.Invalid, "a sheet cannot be named %s: %w", name, err)
	}
	w, err := newSheetWriter(book, sheet.Header, rows.Columns())
	if err != nil {
		return err
	}
	empty, err := book.WriteToBuffer()
	if err != nil {
		return err
	}
	return ReplaceFile(path, func(temporary string) error {
		file, err := os.Create(temporary)
		if err != nil {
			return err
		}
		return cmp.Or(writeWorkbook(file, empty.Bytes(), func(to io.Writer) error { return w.writeSheet(to, rows) }), file.Close())
	})
}

// writeWorkbook writes a copy of an empty workbook, with another sheet.
func writeWorkbook(file *os.File, empty []byte, writeSheet func(io.Writer) error) error {
	parts, err := zip.NewReader(bytes.NewReader(empty), int64(len(empty)))
	if err != nil {
		return err
	}
	archive, header := zip.NewWriter(file), &zip.FileHeader{Name: sheetPart, Method: zip.Deflate}
	sheet, err := archive.CreateHeader(header)
	if err == nil {
		err = writeSheet(sheet)
	}
	for _, part := range parts.File {
		if err == nil && part.Name != sheetPart {
			err = archive.Copy(part)
		}
	}
	if err := cmp.Or(err, archive.Close()); err != nil || header.UncompressedSize64 < math.MaxUint32 {
		return err
	}
	// Excel wants a part over 4 GB to name the ZIP64 version in its own header too.
	// The sheet's header starts the file, and was written before the size was known.
	const versionOffset, zip64Version = 4, 45
	_, err = file.WriteAt([]byte{zip64Version}, versionOffset)
	return err
}

func tooLarge(limit int, what string) error {
	return parser.Errorf(parser.Refused, "a worksheet holds at most %s, and the result needs more", plural.Count(limit, what)).
		WithHint("copy a part of it, or copy to a .csv or .parquet file")
}
