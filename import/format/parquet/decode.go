package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"unsafe"

	pq "github.com/apache/arrow-go/v18/parquet"
)

// A decoder fills out with a page's next values. Bytes are valid until its next call.
type decoder[T any] func(out []T) error

// physicalValue is the Go types of stored values. A boolean is a uint8, and a float is the integer of its bits.
type physicalValue interface {
	uint8 | int32 | int64 | []byte
}

// newDecoder returns the decoder of a page that has no indices. Width is that of
// the bytes of every value, or 0 if they vary.
func newDecoder[T physicalValue](encoding pq.Encoding, data []byte, width int) (decoder[T], error) {
	var decode decoder[T]
	switch d := any(&decode).(type) {
	case *decoder[uint8]:
		*d = decodeBooleans(encoding, data)
	case *decoder[int32]:
		*d = decodeNumbers[int32](encoding, data)
	case *decoder[int64]:
		*d = decodeNumbers[int64](encoding, data)
	case *decoder[[]byte]:
		if width > 0 {
			*d = decodeFixed(encoding, data, width)
		} else {
			*d = decodeBytes(encoding, data)
		}
	}
	if decode == nil {
		return nil, fmt.Errorf("a page has the encoding %s, which cannot be read for its type", encoding)
	}
	return decode, nil
}

func decodeBooleans(encoding pq.Encoding, data []byte) decoder[uint8] {
	c, r := cursor{rest: data}, newRuns(nil, 1)
	switch encoding {
	case pq.Encodings.Plain:
		r.packed = c.takePacked(8*uint64(len(data)), 1)
	case pq.Encodings.RLE:
		r = c.takeRuns(1)
	default:
		return nil
	}
	return func(out []uint8) error {
		_, err := readRuns(&r, out)
		return err
	}
}

func decodeNumbers[T int32 | int64](encoding pq.Encoding, data []byte) decoder[T] {
	width := int(unsafe.Sizeof(T(0)))
	switch encoding {
	case pq.Encodings.DeltaBinaryPacked:
		d := newDeltas(data)
		return func(out []T) error { return readDeltas(d, out) }
	case pq.Encodings.ByteStreamSplit:
		return decodeNumbers[T](pq.Encodings.Plain, joinStreams(data, width))
	case pq.Encodings.Plain:
		c := cursor{rest: data}
		return func(out []T) error {
			copy(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(out))), len(out)*width), c.take(uint64(len(out)*width)))
			return c.err
		}
	default:
		return nil
	}
}

// joinStreams returns the plain values whose first bytes data holds first, then their second bytes, and so on.
func joinStreams(data []byte, width int) []byte {
	if len(data)%width != 0 || len(data) == 0 {
		return nil
	}
	plain, at := make([]byte, len(data)), 0
	for stream := range slices.Chunk(data, len(data)/width) {
		for i, b := range stream {
			plain[i*width+at] = b
		}
		at++
	}
	return plain
}

func decodeFixed(encoding pq.Encoding, data []byte, width int) decoder[[]byte] {
	switch encoding {
	case pq.Encodings.ByteStreamSplit:
		return decodeFixed(pq.Encodings.Plain, joinStreams(data, width), width)
	case pq.Encodings.Plain:
		c := cursor{rest: data}
		return func(out [][]byte) error {
			for i := range out {
				out[i] = c.take(uint64(width))
			}
			return c.err
		}
	case pq.Encodings.DeltaByteArray:
		decode := decodePrefixed(data)
		return func(out [][]byte) error {
			err := decode(out)
			if err == nil && slices.ContainsFunc(out, func(value []byte) bool { return len(value) != width }) {
				return errors.New("a value has another length than its type")
			}
			return err
		}
	default:
		return nil
	}
}

func decodeBytes(encoding pq.Encoding, data []byte) decoder[[]byte] {
	switch encoding {
	case pq.Encodings.Plain:
		return func(out [][]byte) error {
			rest := data
			for i := range out {
				if len(rest) < 4 || int(binary.LittleEndian.Uint32(rest)) > len(rest)-4 {
					return io.ErrUnexpectedEOF
				}
				end := 4 + int(binary.LittleEndian.Uint32(rest))
				out[i], rest = rest[4:end], rest[end:]
			}
			data = rest
			return nil
		}
	case pq.Encodings.DeltaLengthByteArray:
		return decodeAfterLengths(data)
	case pq.Encodings.DeltaByteArray:
		return decodePrefixed(data)
	default:
		return nil
	}
}

// decodeAfterLengths reads values that lie end to end after all their lengths.
func decodeAfterLengths(data []byte) decoder[[]byte] {
	d := newDeltas(data)
	c := cursor{rest: d.end()}
	return func(out [][]byte) error {
		var room [levelsAtOnce]int32
		lengths := room[:len(out)]
		if err := readDeltas(d, lengths); err != nil {
			return err
		}
		for i, length := range lengths {
			out[i] = c.take(uint64(length))
		}
		return c.err
	}
}

// decodePrefixed reads values that each start with some bytes of the one before.
func decodePrefixed(data []byte) decoder[[]byte] {
	d := newDeltas(data)
	suffixes := decodeAfterLengths(d.end())
	var joined, last []byte
	return func(out [][]byte) error {
		var room [levelsAtOnce]int32
		prefixes := room[:len(out)]
		if err := cmp.Or(readDeltas(d, prefixes), suffixes(out)); err != nil {
			return err
		}
		joined = append(joined[:0], last...)
		last = joined
		for i, prefix := range prefixes {
			if uint(prefix) > uint(len(last)) {
				return errDeltas
			} else if len(joined) > maxBatchBytes {
				return errTooLarge
			}
			start := len(joined)
			joined = append(append(joined, last[:prefix]...), out[i]...)
			last = joined[start:]
			out[i] = last
		}
		return nil
	}
}
