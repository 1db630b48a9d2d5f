package export

import (
	"archive/zip"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/xuri/excelize/v2"

	"landfall/spec/slow"
)

func TestASheetOver4GBNamesZIP64InItsOwnHeader(t *testing.T) {
	slow.Test(t)
	path := filepath.Join(t.TempDir(), "large.xlsx")
	file, err := os.Create(path)
	empty, emptyErr := excelize.NewFile().WriteToBuffer()
	if err := cmp.Or(err, emptyErr); err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	err = writeWorkbook(file, empty.Bytes(), func(to io.Writer) (err error) {
		for megabyte, i := make([]byte, 1<<20), 0; i <= 4096 && err == nil; i++ {
			_, err = to.Write(megabyte)
		}
		return err
	})
	archive, openErr := zip.OpenReader(path)
	if err := cmp.Or(err, openErr); err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	for _, part := range archive.File {
		const fixedHeader, versionOffset = 30, 4
		version := []byte{0}
		start, err := part.DataOffset()
		if err == nil {
			_, err = file.ReadAt(version, start-int64(fixedHeader+len(part.Name))+versionOffset)
		}
		if isZIP64 := version[0] == 45; err != nil || isZIP64 != (part.Name == sheetPart) {
			t.Errorf("%s names version %d, %v", part.Name, version[0], err)
		}
	}
}
