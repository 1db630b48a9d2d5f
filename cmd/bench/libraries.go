package main

import (
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"os"
	"strconv"

	"github.com/hamba/avro/v2/ocf"
	"github.com/xuri/excelize/v2"
)

// library writes and reads a format that DuckDB has no reader for.
type library struct {
	name  string
	rows  int // at scale 1
	write func(out *bufio.Writer, sales iter.Seq[sale])
	read  func(in *os.File) (rows, quantity int64)
}

var libraries = map[string]library{
	"xlsx": {"excelize", 200_000, writeXLSX, readXLSX},
	"avro": {"hamba/avro", 3_000_000, writeAvro, readAvro},
	"xml":  {"encoding/xml", 300_000, writeXML, readXML},
}

func benchLibraries(b *bench) {
	const totalsFile = scratchDir + "/totals"
	for _, format := range []string{"xlsx", "avro", "xml"} {
		rows := strconv.Itoa(b.scaled(libraries[format].rows))
		path := cached("sales-"+rows+"."+format, func(path string) { output(self("as-library", format, path, rows)...) })
		times := b.race(
			b.firstLoad(workspace, recipe("t", "", "", fmt.Sprintf("SELECT * FROM read_%s('%s')", format, path))),
			process{command: self("as-library", format, path), stdout: totalsFile})
		expect("rows and their total", b.ask(workspace, "SELECT count(*), sum(quantity) FROM t"), string(must(os.ReadFile(totalsFile))))
		b.cost("Landing ."+format, times[0], libraries[format].name, times[1], 1.3)
	}
}

// runLibrary takes a format and a path, and reads the file. Given a count of
// rows as well, it writes the file instead.
func runLibrary(args []string) {
	l, path := libraries[args[0]], args[1]
	if len(args) > 2 {
		writeFile(path, func(out *bufio.Writer) { l.write(out, sales(must(strconv.Atoi(args[2])))) })
		return
	}
	rows, quantity := l.read(must(os.Open(path)))
	fmt.Printf("%d,%d", rows, quantity)
}

type sale struct {
	ID       int64   `avro:"id" xml:"id,attr"`
	Quantity int64   `avro:"quantity" xml:"quantity"`
	Price    float64 `avro:"price" xml:"price"`
	Product  string  `avro:"product" xml:"product"`
	Buyer    string  `avro:"buyer" xml:"buyer"`
}

func sales(n int) iter.Seq[sale] {
	return func(yield func(sale) bool) {
		r := rand.New(rand.NewPCG(1, 2))
		for i := range int64(n) {
			s := sale{i, 1 + r.Int64N(20), float64(r.IntN(100_000)) / 100, fmt.Sprint("Product ", r.IntN(500)), fmt.Sprint("Müller & Söhne ", r.IntN(1e6))}
			if !yield(s) {
				return
			}
		}
	}
}

func writeXLSX(out *bufio.Writer, sales iter.Seq[sale]) {
	book := excelize.NewFile()
	defer book.Close()
	sheet := must(book.NewStreamWriter("Sheet1"))
	check(sheet.SetRow("A1", []any{"id", "quantity", "price", "product", "buyer"}))
	for s := range sales {
		check(sheet.SetRow(fmt.Sprint("A", s.ID+2), []any{s.ID, s.Quantity, s.Price, s.Product, s.Buyer}))
	}
	check(sheet.Flush())
	check(book.Write(out))
}

func readXLSX(in *os.File) (rows, quantity int64) {
	book := must(excelize.OpenReader(in))
	defer book.Close()
	sheet := must(book.Rows("Sheet1"))
	for sheet.Next(); sheet.Next(); rows++ {
		quantity += must(strconv.ParseInt(must(sheet.Columns(excelize.Options{RawCellValue: true}))[1], 10, 64))
	}
	check(sheet.Error())
	return rows, quantity
}

func writeAvro(out *bufio.Writer, sales iter.Seq[sale]) {
	const schema = `{"type": "record", "name": "sale", "fields": [{"name": "id", "type": "long"}, {"name": "quantity", "type": "long"},
		{"name": "price", "type": "double"}, {"name": "product", "type": "string"}, {"name": "buyer", "type": "string"}]}`
	encoder := must(ocf.NewEncoder(schema, out, ocf.WithCodec(ocf.Snappy), ocf.WithBlockLength(1500)))
	for s := range sales {
		check(encoder.Encode(s))
	}
	check(encoder.Close())
}

func readAvro(in *os.File) (rows, quantity int64) {
	decoder := must(ocf.NewDecoder(bufio.NewReader(in)))
	var s sale
	for ; decoder.HasNext(); rows++ {
		check(decoder.Decode(&s))
		quantity += s.Quantity
	}
	check(decoder.Error())
	return rows, quantity
}

func writeXML(out *bufio.Writer, sales iter.Seq[sale]) {
	must(out.WriteString("<sales>\n"))
	encoder := xml.NewEncoder(out)
	encoder.Indent("", "  ")
	for s := range sales {
		check(encoder.Encode(s))
	}
	must(out.WriteString("\n</sales>\n"))
}

// readXML only takes tokens, which is the least that the library can do.
func readXML(in *os.File) (rows, quantity int64) {
	for decoder := xml.NewDecoder(in); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return rows, quantity
		}
		if start, ok := must(token, err).(xml.StartElement); ok && start.Name.Local == "quantity" {
			rows++
			quantity += must(strconv.ParseInt(string(must(decoder.Token()).(xml.CharData)), 10, 64))
		}
	}
}
