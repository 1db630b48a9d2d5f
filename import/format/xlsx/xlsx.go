// Package xlsx reads the worksheets of an Excel workbook as a stream of rows.
//
// It decodes the workbook's XML itself, since the spreadsheet libraries hold
// the whole file in memory and do not say which cells are numbers.
package xlsx

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"

	"landfall/import/format"
	"landfall/import/format/markup"
	"landfall/lake/column"
)

// Format is Excel's workbook format.
var Format = format.Format{Family: format.Tables, Random: true, Open: open}

// compoundFile starts both an .xls workbook and an encrypted .xlsx.
const compoundFile = "\xd0\xcf\x11\xe0"

// archive is the parts of a workbook.
type archive struct {
	ctx   context.Context
	parts map[string]*zip.File // by name, in lower case
}

type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

type links []link

type workbook struct {
	Properties struct {
		Date1904 bool `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Sheets []struct {
		Name  string `xml:"name,attr"`
		State string `xml:"state,attr"`
		Link  string `xml:"id,attr"`
	} `xml:"sheets>sheet"`
	links links
}

func open(in format.Input) (format.File, error) {
	area, err := parseRange(in.Options.Range)
	if err != nil {
		return nil, err
	}
	a, err := openArchive(in)
	if err != nil {
		return nil, err
	}
	book, err := a.workbook()
	if err != nil {
		return nil, err
	}
	f := &file{in: in, archive: a, area: area, numbers: numbers{date1904: book.Properties.Date1904}}
	f.strings.text.tempFile, f.strings.ends.tempFile = in.TempFile, in.TempFile
	if f.sheets, err = book.choose(in); err != nil {
		return nil, err
	}
	if f.numbers.styles, err = a.styles(book.links.target("styles")); err != nil {
		return nil, err
	}
	if name := book.links.target("sharedStrings"); a.has(name) {
		if f.strings.tokens, err = a.open(name); err != nil {
			return nil, err
		}
	}
	if err := f.readHeaders(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func openArchive(in format.Input) (*archive, error) {
	if in.Size == 0 {
		return nil, format.ErrEmpty
	}
	zipped, err := zip.NewReader(in.At, in.Size)
	if errors.Is(err, zip.ErrFormat) {
		head, _ := io.ReadAll(io.NewSectionReader(in.At, 0, int64(len(compoundFile))))
		if bytes.Equal(head, []byte(compoundFile)) {
			return nil, errors.New("it is an old .xls workbook or has a password; save it as .xlsx, without one")
		}
		return nil, errors.New("it is not an .xlsx workbook, or it is cut short")
	}
	if err != nil {
		return nil, err
	}
	zipped.RegisterDecompressor(zip.Deflate, flate.NewReader)
	a := &archive{ctx: in.Context, parts: map[string]*zip.File{}}
	for _, f := range zipped.File {
		a.parts[strings.ToLower(strings.ReplaceAll(f.Name, `\`, "/"))] = f
	}
	return a, nil
}

func (a *archive) has(name string) bool { return a.parts[strings.ToLower(name)] != nil }

// open returns a part's tokens. A part holds nothing that needs closing.
func (a *archive) open(name string) (*markup.Decoder, error) {
	if !a.has(name) {
		return nil, fmt.Errorf("it is not a whole .xlsx workbook: it lacks %s", name)
	}
	content, err := a.parts[strings.ToLower(name)].Open()
	if err != nil {
		return nil, damaged(err)
	}
	return markup.NewDecoder(a.ctx, content), nil
}

func damaged(err error) error { return fmt.Errorf("the workbook cannot be read: %w", err) }

// decode reads a small part whole.
func decode[T any](a *archive, name string) (content T, err error) {
	tokens, err := a.open(name)
	if err != nil {
		return content, err
	}
	if err := tokens.Decode(&content); err != nil {
		return content, damaged(fmt.Errorf("%s: %w", name, err))
	}
	return content, nil
}

// links returns the parts that one refers to, by their full names.
func (a *archive) links(from string) (links, error) {
	directory, name := path.Split(from)
	found, err := decode[struct{ Relationship links }](a, directory+"_rels/"+name+".rels")
	for i, l := range found.Relationship {
		target, absolute := strings.CutPrefix(l.Target, "/")
		if !absolute {
			target = path.Join(directory, target)
		}
		found.Relationship[i] = link{ID: l.ID, Type: path.Base(l.Type), Target: target}
	}
	return found.Relationship, err
}

func (ls links) target(kind string) string {
	for _, l := range ls {
		if l.Type == kind {
			return l.Target
		}
	}
	return ""
}

func (a *archive) workbook() (*workbook, error) {
	root, err := a.links("")
	if err != nil {
		return nil, err
	}
	name := cmp.Or(root.target("officeDocument"), "xl/workbook.xml")
	if strings.HasSuffix(name, ".bin") {
		return nil, errors.New("it is a binary .xlsb workbook; save it as .xlsx")
	}
	book, err := decode[workbook](a, name)
	if err == nil {
		book.links, err = a.links(name)
	}
	return &book, err
}

// choose returns the worksheets that were asked for, in the workbook's order, or the first that is visible.
func (b *workbook) choose(in format.Input) ([]*worksheet, error) {
	var all []*worksheet
	for _, s := range b.Sheets {
		if at := slices.IndexFunc(b.links, func(l link) bool { return l.ID == s.Link && l.Type == "worksheet" }); at >= 0 {
			all = append(all, &worksheet{name: s.Name, part: b.links[at].Target, hidden: s.State != "" && s.State != "visible"})
		}
	}
	patterns := in.Options.Sheets
	for _, pattern := range patterns {
		if !slices.ContainsFunc(all, func(s *worksheet) bool { return s.matches(pattern) }) {
			return nil, &format.Mismatch{Message: fmt.Sprintf("it has no sheet %s, only %s", column.QuoteText(pattern), sheetNames(all))}
		}
	}
	if len(patterns) > 0 {
		return slices.DeleteFunc(all, func(s *worksheet) bool { return !slices.ContainsFunc(patterns, s.matches) }), nil
	}
	visible := slices.DeleteFunc(all, func(s *worksheet) bool { return s.hidden })
	if len(visible) == 0 {
		return nil, &format.Mismatch{Message: "it has no visible worksheet; name one with the sheet option"}
	}
	if len(visible) > 1 {
		in.Notice(fmt.Sprintf("read the sheet %s, and not %s; the sheet option chooses another, and sheet = '*' reads all",
			sheetNames(visible[:1]), sheetNames(visible[1:])))
	}
	return visible[:1], nil
}

// matches reports whether a sheet has that name, or is visible and fits that glob.
// No sheet's name can hold a glob's special characters.
func (s *worksheet) matches(pattern string) bool {
	name, pattern := strings.ToLower(strings.TrimSpace(s.name)), strings.ToLower(strings.TrimSpace(pattern))
	fits, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name) // A broken glob matches nothing.
	return name == pattern || fits && !s.hidden
}

func sheetNames(sheets []*worksheet) string {
	names := make([]string, len(sheets))
	for i, s := range sheets {
		names[i] = column.QuoteText(s.name)
	}
	return strings.Join(names, ", ")
}
