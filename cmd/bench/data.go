package main

import (
	"bufio"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// cached returns the path of a generated file or directory, which it has made
// first if need be.
func cached(name string, generate func(path string)) string {
	path, partial := filepath.Join(dataDir, name), filepath.Join(dataDir, "partial-"+name)
	if _, err := os.Stat(path); err != nil {
		log.Print("generating ", name)
		check(os.RemoveAll(partial))
		generate(partial)
		eachFile(partial, func(path string, _ int64) { syncFile(path) }) // or it is written out during a timing
		check(os.Rename(partial, path))
	}
	return path
}

// file returns the path of a shape in the format that the extension names, with
// any options of DuckDB's COPY.
func (b *bench) file(s shape, extension, options string) string {
	return cached(s.name+"."+extension, func(path string) {
		b.askDuckDB(fmt.Sprintf("SET preserve_insertion_order = true; %s COPY (%s) TO '%s' %s", macros, s.query(), path, options))
	})
}

func (b *bench) csv(s shape) string { return b.file(s, "csv", "") }

var tpchTables = []string{"customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"}

// tpch returns a directory with the TPC-H tables, as DuckDB writes them to parquet.
func (b *bench) tpch() string {
	return cached(fmt.Sprintf("tpch-%g", b.tpchScale()), func(dir string) {
		emptyDir(dir)
		script := fmt.Sprintf("SET preserve_insertion_order = true; CALL dbgen(sf = %g)", b.tpchScale())
		for _, table := range tpchTables {
			script += fmt.Sprintf("; COPY %s TO '%s/%[1]s.parquet'", table, dir)
		}
		b.askDuckDB(script)
	})
}

// parts returns a directory with the rows of a shape, none of which has two
// lines, in n files named by part.
func (b *bench) parts(s shape, n int) string {
	return cached(fmt.Sprintf("%s-in-%d", s.name, n), func(dir string) {
		emptyDir(dir)
		whole := b.csv(s)
		rows := must(strconv.Atoi(b.askDuckDB("SELECT count(*) FROM " + typedCSV(whole, s.columns))))
		lines, header, done := openLines(whole)
		defer done()
		for i := range n {
			writeLines(part(dir, i), header, lines, (i+1)*rows/n-i*rows/n)
		}
	})
}

func part(dir string, i int) string { return fmt.Sprintf("%s/part-%05d.csv", dir, i) }

func openLines(path string) (lines *bufio.Scanner, header string, done func()) {
	in := must(os.Open(path))
	lines = bufio.NewScanner(in)
	lines.Buffer(make([]byte, megabyte), megabyte)
	lines.Scan()
	return lines, lines.Text(), func() { check(lines.Err()); check(in.Close()) }
}

// writeLines makes a file of a header and the next n lines, or as many as remain.
func writeLines(path, header string, lines *bufio.Scanner, n int) {
	writeFile(path, func(out *bufio.Writer) {
		must(out.WriteString(header + "\n"))
		for ; n > 0 && lines.Scan(); n-- {
			must(out.Write(lines.Bytes()))
			check(out.WriteByte('\n'))
		}
	})
}

func writeFile(path string, write func(*bufio.Writer)) {
	file := must(os.Create(path))
	out := bufio.NewWriterSize(file, 64<<10)
	write(out)
	check(out.Flush())
	check(file.Close())
}

// link puts a generated file in a source without copying it.
func link(from, to string) {
	check(os.MkdirAll(filepath.Dir(to), 0o755))
	check(os.Link(from, to))
}

// age waits until files that just changed are old enough for their times to be
// trusted, as those of a real source are.
func age() { time.Sleep(50 * time.Millisecond) }

func emptyDir(dir string) {
	check(os.RemoveAll(dir))
	check(os.MkdirAll(dir, 0o755))
}

func syncFile(path string) {
	file := must(os.Open(path))
	check(file.Sync())
	check(file.Close())
}

func eachFile(root string, visit func(path string, size int64)) {
	check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			visit(path, must(entry.Info()).Size())
		}
		return err
	}))
}

// sizeOf returns the bytes in a file, or under a directory.
func sizeOf(root string) (total int64) {
	eachFile(root, func(_ string, size int64) { total += size })
	return total
}
