package parquet_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"landfall/import/format"
	"landfall/import/format/parquet"
	"landfall/import/scan/scantest"
	"landfall/spec/seed"
)

// encoded returns a case for each encoding, in which arrow-go writes values among NULLs in pages of any size.
func encoded[T any](t *testing.T, physical pq.Type, width int, value func() (T, string), encodings ...pq.Encoding) (cases []scantest.Case) {
	r := seed.Random(t)
	for _, encoding := range append(encodings, pq.Encodings.Plain, pq.Encodings.RLEDict) {
		c := scantest.Case{Name: fmt.Sprint(physical, " ", encoding)}
		var values []T
		defined, nulls := make([]int16, 1+r.IntN(5000)), r.IntN(3)
		for row := range defined {
			v, text := value()
			if r.IntN(4) < nulls {
				text = "NULL"
			} else {
				values, defined[row] = append(values, v), 1
			}
			c.Rows = append(c.Rows, fmt.Sprintf("%d: %s", row+1, text))
		}
		options := []pq.WriterProperty{
			pq.WithDictionaryDefault(encoding == pq.Encodings.RLEDict), pq.WithDataPageVersion(pq.DataPageVersion(r.IntN(2))),
			pq.WithBatchSize(int64(1 + r.IntN(3000))), pq.WithDataPageSize(1 << r.IntN(16)),
		}
		if encoding != pq.Encodings.RLEDict {
			options = append(options, pq.WithEncoding(encoding))
		}
		leaf := must(schema.NewPrimitiveNode("v", pq.Repetitions.Optional, physical, -1, int32(width)))
		c.Files = single(leaf, values, defined, nil, file.WithWriterProps(pq.NewWriterProperties(options...)))
		cases = append(cases, c)
	}
	return cases
}

func TestEveryEncoding(t *testing.T) {
	r, e := seed.Random(t), pq.Encodings
	shift := 0
	number := func() int64 {
		if r.IntN(200) == 0 {
			shift = r.IntN(64)
		}
		return int64(r.Uint64()) >> shift
	}
	run := func(cases []scantest.Case) { scantest.Run(t, "read_parquet", cases) }
	run(encoded(t, pq.Types.Boolean, -1, func() (bool, string) { v := number() > 3; return v, fmt.Sprint(v) }, e.RLE))
	run(encoded(t, pq.Types.Int32, -1, func() (int32, string) { v := int32(number()); return v, fmt.Sprint(v) }, e.DeltaBinaryPacked, e.ByteStreamSplit))
	run(encoded(t, pq.Types.Int64, -1, func() (int64, string) { v := number(); return v, fmt.Sprint(v) }, e.DeltaBinaryPacked, e.ByteStreamSplit))
	run(encoded(t, pq.Types.ByteArray, -1, func() (pq.ByteArray, string) {
		v := strings.Repeat("ab", r.IntN(20)) + fmt.Sprint(number())
		return pq.ByteArray(v), v
	}, e.DeltaLengthByteArray, e.DeltaByteArray))
	run(encoded(t, pq.Types.FixedLenByteArray, 5, func() (pq.FixedLenByteArray, string) {
		v := fmt.Sprintf("%05d", r.IntN(3000))
		return pq.FixedLenByteArray(v), v
	}, e.ByteStreamSplit))
}

func TestHandmadeEncodings(t *testing.T) {
	with := func(element record, count, encoding, levels int, content ...byte) []string {
		header := record{1: 0, 2: len(content), 3: len(content), 5: record{1: count, 2: encoding, 3: levels, 4: levels}}
		return handmade{element: element, rows: int64(count), pages: append(header.bytes(), content...)}.files()
	}
	const plainValues, runs, bitPacked, prefixed, indices = 0, 3, 4, 7, 8
	optional, twoBytes := record{3: 1}, record{1: 7, 2: 2}
	// Each list of deltas has blocks of 128 in 4 miniblocks, two values, and a block with no bits.
	ab, ac := []byte{0x80, 1, 4, 2, 0, 2, 0, 0, 0, 0, 0x80, 1, 4, 2, 4, 1, 0, 0, 0, 0, 'a', 'b', 'c'}, []string{"1: ab", "2: ac"}
	scantest.Run(t, "read_parquet", []scantest.Case{
		{
			Name:  "levels from the highest bit",
			Files: with(optional, 3, plainValues, bitPacked, append([]byte{0b0110_0000}, plain[int64](7, 8)...)...), Rows: []string{"1: NULL", "2: 7", "3: 8"},
		},
		{Name: "prefixes of a fixed length", Files: with(twoBytes, 2, prefixed, runs, ab...), Rows: ac},
		{Name: "of another length", Files: with(record{1: 7, 2: 3}, 2, prefixed, runs, ab...), Err: "another length"},
		{Name: "too few levels", Files: with(optional, 3, plainValues, runs, 2, 0, 0, 0, 2<<1, 0), Err: "damaged"},
		{Name: "too few values", Files: with(nil, 2, plainValues, runs, plain[int64](7)...), Err: "damaged"},
		{Name: "no dictionary", Files: with(nil, 2, indices, runs, 1, 2<<1, 0), Err: "not in its dictionary"},
	})
}

// FuzzPage checks that a page of any bytes gives rows or an error, without a panic being caught.
func FuzzPage(f *testing.F) {
	f.Add(uint8(6), uint8(7), uint8(0), []byte{0x80, 1, 4, 2, 0, 2, 0, 0, 0, 0, 0x80, 1, 4, 2, 4, 1, 0, 0, 0, 0, 'a', 'b', 'c'})
	f.Add(uint8(0), uint8(3), uint8(1), []byte{2, 0, 0, 0, 3, 0xff, 2, 0, 0, 0, 3, 5})
	f.Add(uint8(2), uint8(5), uint8(0), []byte{8, 1, 9, 0, 2, 1, 5})
	f.Fuzz(func(t *testing.T, physical, encoding, repetition uint8, content []byte) {
		const rows = 9
		header := record{1: 0, 2: len(content), 3: len(content), 5: record{1: rows, 2: int(encoding % 10), 3: 3 + int(encoding/128), 4: 3}}
		element := record{1: int(physical % 8), 2: 3, 3: int(repetition % 3)}
		stored := bytes.NewReader([]byte(handmade{element: element, rows: rows, pages: append(header.bytes(), content...)}.files()[0]))
		part := must(must(parquet.Format.Open(format.Input{At: stored, Size: stored.Size()})).Next(nil))
		if chunk, err := part.Next(format.Want{Columns: []int{0}}); err == nil && len(chunk.Raw(rows-1)) == 0 || strings.Contains(fmt.Sprint(err), "runtime error") {
			t.Fatal(err)
		}
	})
}
