package parquet

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// lexicon is a dictionary of texts.
type lexicon struct {
	dictionary
	keys    []textKey
	offsets []int32 // entry i is content[offsets[i]:offsets[i+1]]
	content []byte
	longest int // no entry has more bytes
}

func newLexicon(pageValues int) lexicon {
	return lexicon{dictionary: newDictionary(pageValues), offsets: []int32{0}}
}

// keyBytes is the length of the longest text that its key holds whole.
const keyBytes = 24

// tinyBytes is the length of the longest text that the first word of its key tells from all others as short.
const tinyBytes = 7

// textKey lets short texts be compared without a call or a branch on length.
type textKey struct {
	a, b, c uint64 // the text padded with zeros or, if it is long, its hash; the length is mixed into the top of a
	length  uint64
}

// keyMask has keyBytes bytes set and as many clear: any window on it is a mask.
var keyMask = [2 * keyBytes]byte{
	255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255,
	255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255,
}

func keyOf(text []byte) textKey {
	if len(text) > keyBytes {
		return textKey{a: xxh3.Hash(text), length: uint64(len(text))}
	}
	var padded [keyBytes]byte
	copy(padded[:], text)
	return textKey{word(&padded, 0) ^ uint64(len(text))<<56, word(&padded, 1), word(&padded, 2), uint64(len(text))}
}

func word(text *[keyBytes]byte, i int) uint64 { return binary.LittleEndian.Uint64(text[8*i:]) }

func (k textKey) hash() uint64 {
	return hashNumber(int64(k.a + bits.RotateLeft64(k.b*goldenRatio, 21) + bits.RotateLeft64(k.c*goldenRatio, 42)))
}

func (l *lexicon) entry(i int) []byte { return l.content[l.offsets[i]:l.offsets[i+1]] }

// index finds or makes the entry of each of those rows, unless there are too many.
func (l *lexicon) index(indices []uint16, offsets []int32, data []byte, rows []int32) bool {
	if len(l.table) == 0 {
		l.emptyTable(0)
	}
	for done := 0; ; done++ {
		if l.longest <= tinyBytes {
			done += l.findTiny(indices[done:], offsets, data, rows[done:])
		} else {
			done += l.findShort(indices[done:], offsets, data, rows[done:])
		}
		if done == len(rows) {
			l.seen += done
			return true
		}
		text := data[offsets[rows[done]]:offsets[rows[done]+1]]
		key := keyOf(text)
		entry := l.find(key, text)
		if entry < 0 {
			if !l.admits(len(l.keys), done) || len(l.content)+len(text) > maxDictionaryBytes {
				return false
			}
			entry = len(l.keys)
			l.addEntry(key, text)
		}
		indices[done] = uint16(entry)
	}
}

// findShort looks rows up until one is long, is near the end of data or has no
// entry, and returns how many it found.
func (l *lexicon) findShort(indices []uint16, offsets []int32, data []byte, rows []int32) int {
	indices = indices[:len(rows)]
	for i, row := range rows {
		from := int(offsets[row])
		length := uint(int(offsets[row+1]) - from)
		if length > keyBytes || from+keyBytes > len(data) {
			return i
		}
		text, mask := (*[keyBytes]byte)(data[from:from+keyBytes]), (*[keyBytes]byte)(keyMask[keyBytes-length:])
		key := textKey{word(text, 0)&word(mask, 0) ^ uint64(length)<<56, word(text, 1) & word(mask, 1), word(text, 2) & word(mask, 2), uint64(length)}
		for at := key.hash() >> (l.shift & 63); ; at = (at + 1) & uint64(len(l.table)-1) {
			entry := int(l.table[at]) - 1
			if uint(entry) >= uint(len(l.keys)) {
				return i
			}
			if k := &l.keys[entry]; (k.a^key.a)|(k.b^key.b)|(k.c^key.c)|(k.length^key.length) == 0 {
				indices[i] = uint16(entry)
				break
			}
		}
	}
	return len(rows)
}

// findTiny is findShort for when all entries are tiny, as flags and codes are. It also stops at a collision.
func (l *lexicon) findTiny(indices []uint16, offsets []int32, data []byte, rows []int32) int {
	indices = indices[:len(rows)]
	for i, row := range rows {
		from := int(offsets[row])
		length := uint64(int(offsets[row+1]) - from)
		if length > tinyBytes || from+8 > len(data) {
			return i
		}
		a := binary.LittleEndian.Uint64(data[from:from+8:from+8])&tinyMasks[length] ^ length<<56
		entry := int(l.table[hashNumber(int64(a))>>(l.shift&63)]) - 1
		if uint(entry) >= uint(len(l.keys)) || l.keys[entry].a != a {
			return i
		}
		indices[i] = uint16(entry)
	}
	return len(rows)
}

var tinyMasks = [tinyBytes + 1]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1}

// find returns the entry of any text, or -1.
func (l *lexicon) find(key textKey, text []byte) int {
	for at := key.hash() >> l.shift; ; at = (at + 1) & uint64(len(l.table)-1) {
		entry := int(l.table[at]) - 1
		if entry < 0 || l.keys[entry] == key && bytes.Equal(l.entry(entry), text) {
			return entry
		}
	}
}

func (l *lexicon) addEntry(key textKey, text []byte) {
	l.keys, l.content, l.longest = append(l.keys, key), append(l.content, text...), max(l.longest, len(text))
	l.offsets = append(l.offsets, int32(len(l.content)))
	if !l.crowded(len(l.keys)) {
		l.insert(key.hash(), len(l.keys)-1)
		return
	}
	l.emptyTable(len(l.keys))
	for i, k := range l.keys {
		l.insert(k.hash(), i)
	}
}

func (l *lexicon) truncate(entries int) {
	l.keys, l.offsets, l.content = l.keys[:entries], l.offsets[:entries+1], l.content[:l.offsets[entries]]
}

func (l *lexicon) size() int { return (keyBytes+12)*len(l.keys) + len(l.content) + 2*len(l.table) }
