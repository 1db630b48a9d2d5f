package parquet

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// stringDictionary is a dictionary of byte strings.
type stringDictionary struct {
	dictionary
	keys    []stringKey
	offsets []int32 // entry i is content[offsets[i]:offsets[i+1]]
	content []byte
	longest int // no entry has more bytes
}

func newStringDictionary(pageValues int) stringDictionary {
	return stringDictionary{dictionary: newDictionary(pageValues), offsets: []int32{0}}
}

// keyBytes is the length of the longest text that its key holds whole. The key has one byte more, for the length.
const keyBytes = 31

// tinyBytes is the length of the longest text that fits, with its length, in the first word of its key.
const tinyBytes = 7

// stringKey lets short texts be compared without a call or a branch on length. It is the
// text padded with zeros, with its length put in after tinyBytes, or a long text's hash with a length of 255.
type stringKey struct{ a, b, c, d uint64 }

// keyMask[keyBytes-n:] is a mask that keeps the first n bytes of a text.
var keyMask = [2 * keyBytes]byte(append(bytes.Repeat([]byte{0xff}, keyBytes), make([]byte, keyBytes)...))

func keyOf(text []byte) stringKey {
	if len(text) > keyBytes {
		return stringKey{a: 0xff << 56, b: xxh3.Hash(text)}
	}
	var padded [keyBytes]byte
	copy(padded[:], text)
	return stringKey{word(&padded, 0)&tinyMask | uint64(len(text))<<56, word(&padded, 7), word(&padded, 15), word(&padded, 23)}
}

const tinyMask = 1<<(8*tinyBytes) - 1

func word(text *[keyBytes]byte, at int) uint64 { return binary.LittleEndian.Uint64(text[at:]) }

func (k stringKey) hash() uint64 {
	return hashNumber(int64(k.a + bits.RotateLeft64((k.b+bits.RotateLeft64(k.d, 29))*goldenRatio, 21) + bits.RotateLeft64(k.c*goldenRatio, 42)))
}

func (d *stringDictionary) entry(i int) []byte { return d.content[d.offsets[i]:d.offsets[i+1]] }

// index finds or makes the entry of each of those rows, unless there are too many.
func (d *stringDictionary) index(indices []uint16, offsets []int32, data []byte, rows []int32) bool {
	if len(d.table) == 0 {
		d.emptyTable(0)
	}
	for done := 0; ; done++ {
		if d.longest <= tinyBytes {
			done += d.findTiny(indices[done:], offsets, data, rows[done:])
		} else {
			done += d.findShort(indices[done:], offsets, data, rows[done:])
		}
		if done == len(rows) {
			d.seen += done
			return true
		}
		text := data[offsets[rows[done]]:offsets[rows[done]+1]]
		key := keyOf(text)
		entry := d.find(key, text)
		if entry < 0 {
			if !d.admits(len(d.keys), done) || len(d.content)+len(text) > maxDictionaryBytes {
				return false
			}
			entry = len(d.keys)
			d.addEntry(key, text)
		}
		indices[done] = uint16(entry)
	}
}

// findShort looks rows up until one is long, is near the end of data or has no
// entry, and returns how many it found.
func (d *stringDictionary) findShort(indices []uint16, offsets []int32, data []byte, rows []int32) int {
	indices = indices[:len(rows)]
	for i, row := range rows {
		from := int(offsets[row])
		length := uint(int(offsets[row+1]) - from)
		if length > keyBytes || from+keyBytes > len(data) {
			return i
		}
		text, mask := (*[keyBytes]byte)(data[from:from+keyBytes]), (*[keyBytes]byte)(keyMask[keyBytes-length:])
		key := stringKey{
			word(text, 0)&word(mask, 0)&tinyMask | uint64(length)<<56,
			word(text, 7) & word(mask, 7), word(text, 15) & word(mask, 15), word(text, 23) & word(mask, 23),
		}
		for at := key.hash() >> (d.shift & 63); ; at = (at + 1) & uint64(len(d.table)-1) {
			entry := int(d.table[at]) - 1
			if uint(entry) >= uint(len(d.keys)) {
				return i
			}
			if k := &d.keys[entry]; (k.a^key.a)|(k.b^key.b)|(k.c^key.c)|(k.d^key.d) == 0 {
				indices[i] = uint16(entry)
				break
			}
		}
	}
	return len(rows)
}

// findTiny is findShort for when no entry is longer than tinyBytes, as with flags
// and codes. It also stops at a hash collision.
func (d *stringDictionary) findTiny(indices []uint16, offsets []int32, data []byte, rows []int32) int {
	indices = indices[:len(rows)]
	for i, row := range rows {
		from := int(offsets[row])
		length := uint64(int(offsets[row+1]) - from)
		if length > tinyBytes || from+8 > len(data) {
			return i
		}
		a := binary.LittleEndian.Uint64(data[from:from+8:from+8])&tinyMasks[length] | length<<56
		entry := int(d.table[hashNumber(int64(a))>>(d.shift&63)]) - 1
		if uint(entry) >= uint(len(d.keys)) || d.keys[entry].a != a {
			return i
		}
		indices[i] = uint16(entry)
	}
	return len(rows)
}

var tinyMasks = [tinyBytes + 1]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1}

// find returns the entry of any text, or -1.
func (d *stringDictionary) find(key stringKey, text []byte) int {
	for at := key.hash() >> d.shift; ; at = (at + 1) & uint64(len(d.table)-1) {
		entry := int(d.table[at]) - 1
		if entry < 0 || d.keys[entry] == key && bytes.Equal(d.entry(entry), text) {
			return entry
		}
	}
}

func (d *stringDictionary) addEntry(key stringKey, text []byte) {
	d.keys, d.content, d.longest = append(d.keys, key), append(d.content, text...), max(d.longest, len(text))
	d.offsets = append(d.offsets, int32(len(d.content)))
	if !d.crowded(len(d.keys)) {
		d.insert(key.hash(), len(d.keys)-1)
		return
	}
	d.emptyTable(len(d.keys))
	for i, k := range d.keys {
		d.insert(k.hash(), i)
	}
}

func (d *stringDictionary) truncate(entries int) {
	d.keys, d.offsets, d.content = d.keys[:entries], d.offsets[:entries+1], d.content[:d.offsets[entries]]
}

func (d *stringDictionary) size() int {
	return (keyBytes+5)*len(d.keys) + len(d.content) + 2*len(d.table)
}
