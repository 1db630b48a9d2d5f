package parquet_test

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/thrift/lib/go/thrift"

	"landfall/import/format"
	"landfall/import/format/parquet"
	"landfall/import/scan/scantest"
)

// record is a Thrift struct. Its fields are int, int64, string, record or []record.
type record map[int16]any

func (r record) write(p thrift.TProtocol) {
	ctx := context.Background()
	_ = p.WriteStructBegin(ctx, "")
	for _, id := range slices.Sorted(maps.Keys(r)) {
		begin := func(kind thrift.TType) { _ = p.WriteFieldBegin(ctx, "", kind, id) }
		switch value := r[id].(type) {
		case int:
			begin(thrift.I32)
			_ = p.WriteI32(ctx, int32(value))
		case int64:
			begin(thrift.I64)
			_ = p.WriteI64(ctx, value)
		case string:
			begin(thrift.STRING)
			_ = p.WriteString(ctx, value)
		case record:
			begin(thrift.STRUCT)
			value.write(p)
		case []record:
			begin(thrift.LIST)
			_ = p.WriteListBegin(ctx, thrift.STRUCT, len(value))
			for _, item := range value {
				item.write(p)
			}
		}
	}
	_ = p.WriteFieldStop(ctx)
	_ = p.WriteStructEnd(ctx)
}

func (r record) bytes() []byte {
	out := thrift.NewTMemoryBuffer()
	r.write(thrift.NewTCompactProtocolConf(out, nil))
	return out.Bytes()
}

// handmade is a file of one column, in a layout that no writer at hand makes.
type handmade struct {
	element  record // more fields of its SchemaElement; it is a required INT64 without them
	codec    compress.Compression
	rows     int64
	surplus  int64 // rows that only the row group claims
	pages    []byte
	metadata []record
}

func (h handmade) files() []string {
	element := record{1: 2, 3: 0, 4: "v"}
	maps.Copy(element, h.element)
	size := int64(len(h.pages))
	chunk := record{1: element[1], 2: []record{}, 3: []record{}, 4: int(h.codec), 5: h.rows, 6: size, 7: size, 9: int64(4)}
	footer := record{
		1: 1, 2: []record{{4: "root", 5: 1}, element}, 3: h.rows, 5: h.metadata,
		4: []record{{1: []record{{2: int64(4), 3: chunk}}, 2: size, 3: h.rows + h.surplus}},
	}.bytes()
	return []string{"PAR1" + string(h.pages) + string(binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))) + "PAR1"}
}

func plain[T int32 | int64](values ...T) []byte {
	return must(binary.Append(nil, binary.LittleEndian, values))
}

// page returns a data page of plain values, with its checksum.
func page(count, plainSize int, packed []byte) []byte {
	header := record{1: 0, 2: plainSize, 3: len(packed), 4: int(int32(crc32.ChecksumIEEE(packed))), 5: record{1: count, 2: 0, 3: 3, 4: 3}}
	return append(header.bytes(), packed...)
}

func TestPages(t *testing.T) {
	values, two := plain[int64](7, 8), []string{"1: 7", "2: 8"}
	sound := page(2, 16, values)
	flipped := slices.Clone(sound)
	flipped[len(flipped)-8] ^= 1

	lz4 := func(data []byte) []byte { return must(compress.GetCodec(compress.Codecs.Lz4Raw)).Encode(nil, data) }
	sized := func(size int, data ...[]byte) []byte {
		return append(binary.BigEndian.AppendUint32(nil, uint32(size)), slices.Concat(data...)...)
	}
	block := func(data []byte) []byte { return sized(len(lz4(data)), lz4(data)) }
	inLZ4 := func(packed ...[]byte) []string {
		return handmade{codec: compress.Codecs.Lz4, rows: 2, pages: page(2, 16, slices.Concat(packed...))}.files()
	}
	twoNulls := append(record{1: 3, 2: 2, 3: 2, 8: record{1: 2, 2: 2, 3: 2, 4: 5, 5: 2, 6: 0}}.bytes(), 4, 0)

	scantest.Run(t, "read_parquet", []scantest.Case{
		{Name: "a right checksum", Files: handmade{rows: 2, pages: sound}.files(), Rows: two},
		{Name: "a wrong checksum", Files: handmade{rows: 2, pages: flipped}.files(), Err: "does not match its checksum"},
		{Name: "a page of no values", Files: handmade{rows: 2, pages: append(page(0, 0, nil), sound...)}.files(), Rows: two},
		{Name: "LZ4 as a bare block", Files: inLZ4(lz4(values)), Rows: two},
		{Name: "LZ4 in Hadoop's frames", Files: inLZ4(sized(8, block(values[:8])), sized(8, block(values[8:]))), Rows: two},
		{Name: "LZ4 in a frame of two blocks", Files: inLZ4(sized(16, block(values[:5]), block(values[5:]))), Rows: two},
		{Name: "more children than elements", Files: handmade{element: record{5: math.MaxInt32}, rows: 2, pages: sound}.files(), Err: "fewer parts than it claims"},
		{Name: "more rows than the footer's", Files: handmade{rows: 2, surplus: 1 << 60, pages: sound}.files(), Only: []string{}, Err: "it claims 2 rows"},
		{Name: "LZO", Files: handmade{codec: compress.Codecs.Lzo, rows: 2, pages: sound}.files(), Err: "row 1: its codec LZO"},
		{
			Name:  "a v2 page with nothing to unpack",
			Files: handmade{element: record{3: 1}, codec: compress.Codecs.Snappy, rows: 2, pages: twoNulls}.files(), Rows: []string{"1: NULL", "2: NULL"},
		},
		{
			Name:  "an unknown logical type",
			Files: handmade{element: record{10: record{2555: record{}}}, rows: 2, pages: sound}.files(), Columns: "v BIGINT", Rows: two,
		},
	})
}

func TestChecksumsAreVerifiedForDuckDB(t *testing.T) {
	pages := append(page(1, 8, plain[int64](7)), page(1, 8, plain[int64](8))...)
	for _, damage := range []byte{0, 1} {
		pages[len(pages)-1] = damage
		content := strings.NewReader(handmade{rows: 2, pages: pages}.files()[0])
		file := must(parquet.Format.Open(format.Input{Context: t.Context(), At: content, Size: content.Size()}))
		if err := parquet.Verify(file, []int{0}); !parquet.IsPortable(file, 0) || (err != nil) != (damage != 0) {
			t.Errorf("with the damage %d: %v", damage, err)
		}
	}
}

func TestNanosecondsInUTC(t *testing.T) {
	files := single(leafOf(schema.NewTimestampLogicalType(true, schema.TimeUnitNanos), pq.Types.Int64, -1), []int64{1}, nil, nil)
	rows := []string{"1: 1970-01-01 00:00:00.000000001"}
	scantest.Run(t, "read_parquet", []scantest.Case{
		{Name: "by name", Options: "types = {'v': 'TIMESTAMP_NS'}", Files: files, Rows: rows},
		{Name: "by position", Options: "types = ['TIMESTAMP_NS']", Files: files, Rows: rows},
	})
}

func TestSparksLegacyCalendar(t *testing.T) {
	keys := func(pairs ...string) (metadata []record) {
		for pair := range slices.Chunk(pairs, 2) {
			metadata = append(metadata, record{1: "org.apache.spark." + pair[0], 2: pair[1]})
		}
		return metadata
	}
	dates := func(metadata []record) []string {
		return handmade{element: record{1: 1, 6: 6}, rows: 3, pages: page(3, 12, plain[int32](-719164, -141428, -141427)), metadata: metadata}.files()
	}
	times := func(metadata []record) []string {
		return handmade{element: record{6: 10}, rows: 2, pages: page(2, 16, plain[int64](-30609763200e6, 0)), metadata: metadata}.files()
	}
	rebased := []string{"1: 0001-01-01", "2: 1582-10-04", "3: 1582-10-15"}
	scantest.Run(t, "read_parquet", []scantest.Case{
		{Name: "by its key", Files: dates(keys("version", "3.5.1", "legacyDateTime", "")), Rows: rebased},
		{Name: "by an old version", Files: dates(keys("version", "2.4.8")), Rows: rebased},
		{Name: "not without them", Files: dates(keys("version", "3.5.1")), Rows: []string{"1: 0001-12-30 (BC)", "2: 1582-10-14", "3: 1582-10-15"}},
		{Name: "timestamps", Files: times(keys("legacyDateTime", "")), Rows: []string{"1: 1000-01-01 08:00:00", "2: 1970-01-01 00:00:00"}},
		{
			Name: "in the writer's zone", Files: times(keys("legacyDateTime", "", "timeZone", "America/Los_Angeles")),
			Rows: []string{"1: 1000-01-01 07:52:58", "2: 1970-01-01 00:00:00"},
		},
	})
}
