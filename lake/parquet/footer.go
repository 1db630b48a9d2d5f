package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"landfall/lake/column"
)

// StatisticsLength is the length to which another writer should truncate its
// bounds. Being longer than maxBound, a truncated bound is never taken for exact.
const StatisticsLength = 2 * maxBound

// Summarize describes a file that another writer made, from its footer alone. It
// fails unless the file has these fields, under their names and ids.
func Summarize(size int64, readAt func(p []byte, offset int64) error, fields []column.Field) (Summary, error) {
	footer, err := readFooter(size, readAt)
	if err != nil {
		return Summary{}, err
	}
	file, err := metadata.NewFileMetaData(footer, nil)
	if err != nil {
		return Summary{}, err
	}
	want, err := newSchema(fields, false)
	if err != nil {
		return Summary{}, err
	}
	if err := matchFields(file.Schema.Root(), want.Root()); err != nil {
		return Summary{}, err
	}
	summary := Summary{Rows: file.NumRows, Size: size, FooterSize: int64(len(footer))}
	for i, leaf := range column.Leaves(fields) {
		total := Stats{ID: leaf.ID}
		for _, group := range file.RowGroups {
			chunk := group.Columns[i].MetaData
			stats := chunk.Statistics
			if stats == nil || stats.NullCount == nil {
				return Summary{}, fmt.Errorf("its footer has no NULL count for column %s", column.QuoteName(leaf.Name))
			}
			part := Stats{Size: chunk.TotalCompressedSize, Values: chunk.NumValues - *stats.NullCount, Nulls: *stats.NullCount}
			// Writers differ on whether bounds leave NaN out, so a float's prove nothing.
			if part.MayHaveNaN = leaf.Type.Kind.IsFloat() && part.Values > 0; !part.MayHaveNaN {
				part.Min, part.Max = foreignBounds(leaf.Type, stats.MinValue, stats.MaxValue).spelled(leaf.Type)
			}
			total = Widen(leaf.Type, total, part)
		}
		summary.Leaves = append(summary.Leaves, total)
	}
	return summary, nil
}

func readFooter(size int64, readAt func(p []byte, offset int64) error) ([]byte, error) {
	errCut := errors.New("it is not a whole parquet file")
	var tail [8]byte
	end := size - int64(len(tail))
	if end < 0 {
		return nil, errCut
	}
	if err := readAt(tail[:], end); err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if string(tail[4:]) != magic || length > end {
		return nil, errCut
	}
	footer := make([]byte, length)
	return footer, readAt(footer, end-length)
}

func matchFields(got, want *schema.GroupNode) error {
	if got.NumFields() != want.NumFields() {
		return fmt.Errorf("it has %d fields where the table has %d", got.NumFields(), want.NumFields())
	}
	for i := range want.NumFields() {
		g, w := got.Field(i), want.Field(i)
		same := g.Name() == w.Name() && g.FieldID() == w.FieldID() && g.Type() == w.Type()
		if leaf, isLeaf := w.(*schema.PrimitiveNode); same && isLeaf {
			same = g.(*schema.PrimitiveNode).PhysicalType() == leaf.PhysicalType()
		} else if same {
			if err := matchFields(g.(*schema.GroupNode), w.(*schema.GroupNode)); err != nil {
				return err
			}
		}
		if !same {
			return fmt.Errorf("it does not store column %s under its name, type and field id %d", column.QuoteName(w.Name()), w.FieldID())
		}
	}
	return nil
}

func foreignBounds(t column.Type, low, high []byte) bounds {
	if low == nil || high == nil || max(len(low), len(high)) > maxBound {
		return bounds{}
	}
	if t.Kind == column.Varchar && (!utf8.Valid(low) || !utf8.Valid(high)) {
		return bounds{}
	}
	if _, width := physicalType(t); t.Kind == column.Decimal && width > 0 {
		low, high = extendSign(low, width), extendSign(high, width)
	}
	return bounds{known: true, low: low, high: high}
}

// extendSign widens a big-endian number, which others store in as few bytes as they can.
func extendSign(number []byte, width int) []byte {
	sign := byte(int8(number[0]) >> 7)
	return slices.Concat(bytes.Repeat([]byte{sign}, width-len(number)), number)
}
