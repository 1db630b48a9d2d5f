package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"
	format "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"landfall/lake/column"
)

const (
	magic      = "PAR1"
	createdBy  = "landfall version 1.0.0" // readers trust statistics only if this parses
	writeBytes = 256 << 10                // gathered for each write
	maxChunks  = 1 << 15                  // in the footer of a full file; each takes about 1 KB of memory
)

// Summary describes a finished file.
type Summary struct {
	Rows, Size int64
	FooterSize int64   // as the file's last bytes give it
	Leaves     []Stats // for each column that is not nested, depth first
}

// Writer makes one file out of row groups. It is not safe for concurrent use.
type Writer struct {
	sink      *fileSink
	pages     file.PageWriter
	footer    *metadata.FileMetaDataBuilder
	leaves    []column.Field
	groups    int
	chunkEnds []int64
	summary   Summary
}

// NewWriter starts a file with those columns.
func NewWriter(w io.Writer, fields []column.Field) (*Writer, error) {
	return newWriter(w, fields, false)
}

func newWriter(out io.Writer, fields []column.Field, required bool) (*Writer, error) {
	if len(fields) == 0 {
		return nil, errors.New("a parquet file needs at least one column")
	}
	schema, err := newSchema(fields, required)
	if err != nil {
		return nil, err
	}
	properties := format.NewWriterProperties(format.WithCompression(compress.Codecs.Snappy), format.WithCreatedBy(createdBy))
	w := &Writer{
		sink:   &fileSink{out: bufio.NewWriterSize(out, writeBytes)},
		footer: metadata.NewFileMetadataBuilder(schema, properties, nil),
		leaves: column.Leaves(fields),
	}
	for _, leaf := range w.leaves {
		w.summary.Leaves = append(w.summary.Leaves, Stats{ID: leaf.ID})
	}
	if w.pages, err = newPageWriter(w.sink); err != nil {
		return nil, err
	}
	_, err = w.sink.Write([]byte(magic))
	return w, err
}

// WriteGroup writes the rows of an encoder for the same columns, if it has any,
// and empties it.
func (w *Writer) WriteGroup(enc *Encoder) error {
	if enc.Seal(); enc.err != nil {
		return enc.err
	}
	defer enc.reset()
	if enc.rows == 0 {
		return nil
	}
	group := w.footer.AppendRowGroup()
	group.SetNumRows(int(enc.rows))
	for i, c := range enc.chunks {
		if err := w.writeChunk(i, c, group.NextColumnChunk()); err != nil {
			return err
		}
	}
	w.summary.Rows += enc.rows
	w.groups++
	return group.Finish(0, int16(w.groups-1))
}

func (w *Writer) writeChunk(leaf int, c *chunk, meta *metadata.ColumnChunkMetaDataBuilder) error {
	start := w.Size()
	info := metadata.ChunkMetaInfo{NumValues: c.total, IndexPageOffset: -1, DataPageOffset: start + c.dictionary.Tell()}
	counts := metadata.EncodingStats{DataEncodingStats: map[format.Encoding]int32{}}
	if c.dictionary.Len() > 0 {
		info.DictPageOffset = start
		counts.DictEncodingStats = map[format.Encoding]int32{format.Encodings.Plain: 1}
	}
	if _, err := w.sink.Write(c.dictionary.Bytes()); err != nil {
		return err
	}
	shrunk := c.shrunk
	for _, p := range c.pages {
		if err := w.writePage(p); err != nil {
			return err
		}
		shrunk += int(p.uncompressed) - len(p.data)
		counts.DataEncodingStats[p.encoding]++
	}
	w.chunkEnds = append(w.chunkEnds, w.Size())
	info.CompressedSize = w.Size() - start
	info.UncompressedSize = info.CompressedSize + int64(shrunk)

	t := w.leaves[leaf].Type
	stats := Stats{Size: info.CompressedSize, Values: c.total - c.nulls, Nulls: c.nulls, HasNaN: c.bounds.hasNaN}
	stats.Min, stats.Max = c.bounds.spelled(t)
	w.summary.Leaves[leaf] = Widen(t, w.summary.Leaves[leaf], stats)

	meta.SetStats(c.bounds.encoded(t.Kind, c.nulls))
	err := meta.Finish(info, false, false, counts)
	listEncodings(&meta.Contents().MetaData.Encodings, counts)
	return err
}

func (w *Writer) writePage(p page) error {
	rle := format.Encodings.RLE
	page := file.NewDataPageV1(memory.NewBufferBytes(p.data), p.entries, p.encoding, rle, rle, p.uncompressed)
	defer page.Release()
	_, err := w.pages.WriteDataPage(page)
	return err
}

// listEncodings corrects arrow-go's list, which assumes its own choice of
// encodings. It is generic because the type of the list is internal.
func listEncodings[E ~int64](list *[]E, counts metadata.EncodingStats) {
	used := map[format.Encoding]int32{format.Encodings.RLE: 1}
	maps.Copy(used, counts.DictEncodingStats)
	maps.Copy(used, counts.DataEncodingStats)
	*list = (*list)[:0]
	for _, encoding := range slices.Sorted(maps.Keys(used)) {
		*list = append(*list, E(encoding))
	}
}

// Size returns the bytes of the file so far.
func (w *Writer) Size() int64 { return w.sink.size }

// ChunkEnds returns the offset after each column chunk so far.
func (w *Writer) ChunkEnds() []int64 { return w.chunkEnds }

// Full reports whether the footer, which stays in memory until Close, has grown
// so large that further rows belong in another file. Wide tables get there first.
func (w *Writer) Full() bool { return (w.groups+1)*len(w.leaves) > maxChunks && w.groups > 0 }

// Close writes the footer. It neither syncs nor closes the underlying writer.
func (w *Writer) Close() (Summary, error) {
	footer, err := w.footer.Finish()
	if err != nil {
		return Summary{}, err
	}
	if w.summary.FooterSize, err = footer.WriteTo(w.sink, nil); err != nil {
		return Summary{}, err
	}
	if _, err := w.sink.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(w.summary.FooterSize)), magic...)); err != nil {
		return Summary{}, err
	}
	w.summary.Size = w.Size()
	return w.summary, w.sink.out.Flush()
}

// sink is where arrow-go writes pages.
type sink interface {
	io.Writer
	Tell() int64
}

// newPageWriter returns a writer of pages and their headers. It compresses
// dictionary pages, and takes data pages as compressed already.
func newPageWriter(to sink) (file.PageWriter, error) {
	return file.NewPageWriter(to, fastSnappy, 0, nil, -1, -1, memory.DefaultAllocator, false, nil, nil)
}

type fileSink struct {
	out  *bufio.Writer
	size int64
}

func (f *fileSink) Write(data []byte) (int, error) {
	n, err := f.out.Write(data)
	f.size += int64(n)
	return n, err
}

func (f *fileSink) Tell() int64 { return f.size }
