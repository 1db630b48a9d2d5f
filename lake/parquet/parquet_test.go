package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"landfall/lake/column"
	"landfall/spec/seed"
)

func oneColumn(t column.Type) ([]column.Field, column.Buffers) {
	fields := []column.Field{{Name: "v", Type: t, ID: 1}}
	return fields, column.NewBuffers(fields)
}

// writeAll writes a batch as an import would, step rows at a time.
func writeAll(t testing.TB, out io.Writer, fields []column.Field, batch column.Batch, step int) Summary {
	w, enc := must(NewWriter(out, fields)), NewEncoder(fields)
	for from := 0; from < batch.Rows; from += step {
		check(t, enc.Append(batch.Slice(from, min(from+step, batch.Rows))))
		if enc.Full() {
			check(t, w.WriteGroup(enc))
		}
	}
	check(t, w.WriteGroup(enc))
	return must(w.Close())
}

func TestEncodingsSuitTheValues(t *testing.T) {
	r, conn := seed.Random(t), connect(t)
	const rows = groupRows
	integers := func(value func(i int64) int64) func(*column.Buffer, int64) {
		return func(b *column.Buffer, i int64) { column.Append(b, value(i)) }
	}
	texts := func(value func(i int64) int64) func(*column.Buffer, int64) {
		return func(b *column.Buffer, i int64) { b.AppendString(fmt.Sprint("customer number ", value(i))) }
	}
	repeatsAtFirst := func(i int64) int64 { return max(i-rows/4, i%5) }
	for _, c := range []struct {
		name      string
		kind      column.Kind
		add       func(*column.Buffer, int64)
		encodings string
		maxBits   int64 // per value
	}{
		{"constant", column.Int64, integers(func(int64) int64 { return 7 }), "PLAIN, RLE, RLE_DICTIONARY", 1},
		{"sorted", column.Int64, integers(func(i int64) int64 { return i / 4 }), "RLE, DELTA_BINARY_PACKED", 2},
		{"sparse ids", column.Int64, integers(func(int64) int64 { return r.Int64N(10_000) * (math.MaxInt64 / 10_007) }), "PLAIN, RLE, RLE_DICTIONARY", 20},
		{"noise", column.Double, integers(func(int64) int64 { return r.Int64() }), "PLAIN, RLE", 65},
		{"numbers that stop repeating", column.Int64, integers(repeatsAtFirst), "PLAIN, RLE, DELTA_BINARY_PACKED, RLE_DICTIONARY", 16},
		{"foreign keys", column.UUID, func(b *column.Buffer, _ int64) { column.Append(b, [16]byte{3: byte(r.Int()), 9: 1}) }, "PLAIN, RLE, RLE_DICTIONARY", 9},
		{"labels", column.Varchar, texts(func(int64) int64 { return r.Int64N(7) }), "PLAIN, RLE, RLE_DICTIONARY", 4},
		{"names", column.Varchar, texts(func(i int64) int64 { return i }), "RLE, DELTA_LENGTH_BYTE_ARRAY", 64},
		{"texts that stop repeating", column.Varchar, texts(repeatsAtFirst), "PLAIN, RLE, DELTA_LENGTH_BYTE_ARRAY, RLE_DICTIONARY", 64},
	} {
		t.Run(c.name, func(t *testing.T) {
			fields, buffers := oneColumn(c.kind.Type())
			for i := range int64(rows) {
				c.add(buffers[0], i)
			}
			var out bytes.Buffer
			if size := writeAll(t, &out, fields, buffers.Batch(rows), 1024).Size; 8*size > c.maxBits*rows {
				t.Errorf("%d bits per value, want at most %d", 8*size/rows, c.maxBits)
			}
			path := save(t, out.Bytes())
			checkReaders(t, conn, path, fields, buffers.Batch(rows))
			query(t, conn, "SELECT encodings FROM parquet_metadata("+column.QuoteText(path)+")", func(b column.Batch) {
				if got := b.Columns[0].ValueStr(0); b.Rows != 1 || got != c.encodings {
					t.Errorf("%d row groups in %s, want one in %s", b.Rows, got, c.encodings)
				}
			})
		})
	}
}

func TestDeltasOfEveryWidth(t *testing.T) {
	r := seed.Random(t)
	fields := []column.Field{{Name: "narrow", Type: column.Int32.Type()}, {Name: "wide", Type: column.Int64.Type()}}
	buffers := column.NewBuffers(fields)
	var narrow int32
	var wide int64
	for width := 64; width >= 0; width-- {
		for range 2*blockValues + 1 {
			narrow, wide = narrow+int32(r.Uint32()>>(32-width/2)), wide+int64(r.Uint64()>>(64-width))
			column.Append(buffers[0], narrow)
			column.Append(buffers[1], wide)
		}
	}
	var out bytes.Buffer
	batch := buffers.Batch(buffers[0].Rows)
	writeAll(t, &out, fields, batch, 1+r.IntN(3000))
	checkReaders(t, connect(t), save(t, out.Bytes()), fields, batch)
}

func TestDeepNesting(t *testing.T) {
	nested := column.Int32.Type()
	for range 12 { // DuckDB's time to read doubles with each list
		nested = column.ListOf(nested)
	}
	fields, buffers := oneColumn(nested)
	var fill func(b *column.Buffer, depth int)
	fill = func(b *column.Buffer, depth int) {
		switch {
		case depth == 0:
			b.AppendNull()
		case len(b.Children) == 0:
			column.Append(b, int32(depth))
		default:
			fill(b.Children[0], depth-1)
			b.EndValue()
		}
	}
	for depth := range 200 {
		fill(buffers[0], depth)
	}
	var out bytes.Buffer
	writeAll(t, &out, fields, buffers.Batch(200), 200)
	checkReaders(t, connect(t), save(t, out.Bytes()), fields, buffers.Batch(200))

	for range maxDef/2 + 1 - 12 {
		nested = column.ListOf(nested)
	}
	fields, _ = oneColumn(nested)
	if _, err := NewWriter(io.Discard, fields); err == nil || !strings.Contains(err.Error(), `"v" nests too deeply`) {
		t.Errorf("128 lists gave %v", err)
	}
}

func TestIntervalsThatCannotBeStored(t *testing.T) {
	for want, value := range map[string]arrow.MonthDayNanoInterval{
		"-1 months":          {Months: -1},
		"-2 days":            {Days: -2},
		"-1s":                {Nanoseconds: -1e9},
		"1.5ms":              {Nanoseconds: 1500e3},
		"cast it to VARCHAR": {Nanoseconds: (math.MaxUint32 + 1) * 1e6},
	} {
		fields, buffers := oneColumn(column.Interval.Type())
		column.Append(buffers[0], value)
		enc := NewEncoder(fields)
		err := enc.Append(buffers.Batch(1))
		if err == nil || !strings.Contains(err.Error(), `column "v"`) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want the column and %q", err, want)
		}
		if later := must(NewWriter(io.Discard, fields)).WriteGroup(enc); !errors.Is(later, err) {
			t.Errorf("writing a failed encoder gave %v", later)
		}
	}
}

func TestASealedGroupTakesNoRows(t *testing.T) {
	fields, buffers := oneColumn(column.Int64.Type())
	buffers[0].AppendNull()
	enc := NewEncoder(fields)
	enc.Seal()
	if enc.Append(buffers.Batch(1)) == nil {
		t.Error("the row was taken, and would be lost")
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	r, out := io.Pipe()
	check(t, r.CloseWithError(io.ErrShortWrite))
	if _, err := WriteDeletes(out, "data.parquet", []uint64{1}); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
}

func TestWiden(t *testing.T) {
	between := func(low, high string) Stats { return Stats{Values: 1, Min: &low, Max: &high} }
	for _, c := range []struct {
		t    column.Type
		a, b Stats
		want string
	}{
		{column.Int64.Type(), between("-9", "9"), between("-10", "10"), "-10 10"},
		{column.DecimalOf(9, 2), between("-0.05", "9.99"), between("0.01", "10.00"), "-0.05 10.00"},
		{column.Double.Type(), between("-inf", "9"), between("-5", "1e+21"), "-inf 1e+21"},
		{column.Varchar.Type(), between("", "9"), between("10", "10"), " 9"},
		{column.TimestampTZ.Type(), between("2024-01-15 12:30:00+00", "2024-01-15 12:30:00+00"),
			between("2024-01-15 12:30:00.5+00", "2024-01-15 12:30:00.5+00"), "2024-01-15 12:30:00+00 2024-01-15 12:30:00.5+00"},
		{column.Int64.Type(), between("1", "2"), Stats{Nulls: 3}, "1 2"},
		{column.Double.Type(), between("1", "2"), Stats{Values: 1, HasNaN: true}, "unknown"},
	} {
		for _, sum := range []Stats{Widen(c.t, c.a, c.b), Widen(c.t, c.b, c.a)} {
			got := "unknown"
			if sum.Min != nil {
				got = *sum.Min + " " + *sum.Max
			}
			if got != c.want || sum.Values != c.a.Values+c.b.Values || sum.Nulls != c.b.Nulls || sum.HasNaN != c.b.HasNaN {
				t.Errorf("%s: got %s in %+v, want %s", c.t, got, sum, c.want)
			}
		}
	}
}

func TestDeletes(t *testing.T) {
	r, conn := seed.Random(t), connect(t)
	for _, c := range []struct{ rows, oneIn int }{{0, 1}, {1, 1}, {65, 3}, {300_000, 100}, {300_000, 2}} {
		deleted := make([]uint64, (c.rows+63)/64)
		var positions []int64
		for row := range c.rows {
			if r.IntN(c.oneIn) == 0 {
				deleted[row/64] |= 1 << (row % 64)
				positions = append(positions, int64(row))
			}
		}
		var out bytes.Buffer
		summary := must(WriteDeletes(&out, "/lake/it's.parquet", deleted))
		got, err := ReadDeletes(bytes.NewReader(out.Bytes()), summary.Size, int64(c.rows))
		if err != nil || !slices.Equal(got, deleted) || summary.Rows != int64(len(positions)) {
			t.Fatalf("%+v: read other rows than the %d written: %v", c, summary.Rows, err)
		}
		var read []int64
		sql := "SELECT pos FROM read_parquet(" + column.QuoteText(save(t, out.Bytes())) + ") WHERE file_path = '/lake/it''s.parquet'"
		query(t, conn, sql, func(b column.Batch) { read = append(read, column.Values[int64](b.Columns[0])...) })
		if !slices.Equal(read, positions) {
			t.Errorf("%+v: DuckDB read other positions", c)
		}
	}
}

func TestBadDeleteFiles(t *testing.T) {
	var deletes, data bytes.Buffer
	must(WriteDeletes(&deletes, "data.parquet", []uint64{0, 1}))
	fields, buffers := oneColumn(column.Int64.Type())
	writeAll(t, &data, fields, buffers.Batch(0), 1)
	for name, content := range map[string][]byte{
		"a row past the end": deletes.Bytes(), "cut short": deletes.Bytes()[:50], "empty": nil, "a data file": data.Bytes(),
	} {
		if _, err := ReadDeletes(bytes.NewReader(content), int64(len(content)), 64); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryIsBounded(t *testing.T) {
	noise := rand.NewChaCha8([32]byte{})
	for _, c := range []struct {
		name                       string
		columns, rows, size, times int
		limit                      int64
	}{
		{"small", 16, 1000, 8, 1, 2 << 20},
		{"wide", 16_384, 20, 8, 30, 96 << 20},
		{"long values", 1, 1, 64 << 20, 2, 72 << 20},
	} {
		fields := slices.Repeat([]column.Field{{Name: "v", Type: column.Blob.Type()}}, c.columns)
		buffers, value := column.NewBuffers(fields), make([]byte, c.size)
		refill := func() column.Batch {
			buffers.Reset()
			for i := range c.columns * c.rows {
				must(noise.Read(value))
				buffers[i%c.columns].AppendBytes(value)
			}
			return buffers.Batch(c.rows)
		}
		batch := refill()
		before, most := liveHeap(), int64(0)
		w, enc := must(NewWriter(io.Discard, fields)), NewEncoder(fields)
		for i := 1; i <= c.times; i++ {
			if check(t, enc.Append(batch)); enc.Full() || i == c.times {
				most = max(most, liveHeap()-before)
				check(t, w.WriteGroup(enc))
			}
			if batch = refill(); w.Full() {
				w = must(NewWriter(io.Discard, fields))
			}
		}
		if t.Logf("%s: %d KB", c.name, most>>10); most > c.limit {
			t.Errorf("%s: held %d MB, want at most %d", c.name, most>>20, c.limit>>20)
		}
		runtime.KeepAlive(batch)
	}
}
