package source

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/zeebo/xxh3"

	"landfall/import/format"
	"landfall/lake/parallel"
)

// hashChunk is how many bytes are read at once to be hashed. They fit in a core's cache.
const hashChunk = 16 * HashBlock

// Known is contents to compare a file with.
type Known struct {
	Equal    Heads    // those that it may equal
	Prefixes []Digest // those that it may equal or start with
}

// Heads is a set of contents, by their first blocks.
type Heads map[uint64]bool

// Add puts a content in the set.
func (h Heads) Add(d Digest) { h[d.head] = true }

// Comparison is how a file's content relates to some known ones.
type Comparison struct {
	Digest   string   // "" if the file's first block already differs from all of them
	Prefixes []Prefix // the known contents that it starts with and goes beyond
}

// Prefix is a known content at the start of a file.
type Prefix struct {
	Digest
	LineEnds int64 // how many it has
}

// Compare finds which known contents a file equals or starts with. It reads the
// file at most once, on that many threads if it is a plain file on a disk.
func (l *Location) Compare(ctx context.Context, file File, known Known, threads int) (Comparison, error) {
	h, err := l.Open(ctx, file)
	if err != nil {
		return Comparison{}, err
	}
	defer h.Close()
	h.hash = nil
	c, err := h.compare(known, threads)
	if err == nil {
		err = h.Check()
	}
	return c, inFile(file.Path, err)
}

// inFile names the file in an error of reading it.
func inFile(path string, err error) error {
	if err == nil || errors.Is(err, ErrChanged) || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}

func (h *Handle) compare(known Known, threads int) (Comparison, error) {
	first, err := readFull(h, make([]byte, HashBlock))
	if err != nil {
		return Comparison{}, err
	}
	head := digestOf(first)
	cuts := prefixSums{seams: map[int64]int{}}
	for _, d := range known.Prefixes {
		if d.Size >= HashBlock && d.head == head.head || d.Size <= head.Size && d == digestOf(first[:d.Size]) {
			cuts.prefixes = append(cuts.prefixes, prefixSum{want: d})
		}
	}
	if len(cuts.prefixes) == 0 && !known.Equal[head.head] && len(first) == HashBlock {
		return Comparison{}, nil
	}
	cuts.whole.head = head.head
	cuts.add(0, first)
	if h.Local() {
		err = cuts.addInParallel(h, threads)
	} else {
		err = cuts.addStream(h)
	}
	c := Comparison{Digest: cuts.whole.String()}
	for _, p := range cuts.prefixes {
		if p.sum == p.want.sum && p.want.Size < cuts.whole.Size {
			c.Prefixes = append(c.Prefixes, Prefix{p.want, p.lineEnds - cuts.splitLineEnds(p.want.Size)})
		}
	}
	return c, err
}

// readFull fills buffer, or returns less of it at the end of a stream.
func readFull(r io.Reader, buffer []byte) ([]byte, error) {
	for n := 0; n < len(buffer); {
		more, err := r.Read(buffer[n:])
		if n += more; errors.Is(err, io.EOF) {
			return buffer[:n], nil
		} else if err != nil {
			return nil, err
		}
	}
	return buffer, nil
}

// prefixSums hashes some content, and its prefixes of some sizes.
type prefixSums struct {
	mutex    sync.Mutex
	whole    Digest
	prefixes []prefixSum
	seams    map[int64]int // by the offset between two chunks: how many of a CR before it and an LF after it there are
}

type prefixSum struct {
	want     Digest
	sum      hashSum
	lineEnds int64
}

// add takes a chunk that starts at a block's start.
func (s *prefixSums) add(offset int64, chunk []byte) {
	sum, end := hashBlocks(offset, chunk), offset+int64(len(chunk))
	var lineEnds int64
	if len(s.prefixes) > 0 {
		lineEnds = format.CountLines(chunk)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if bytes.HasPrefix(chunk, []byte("\n")) {
		s.seams[offset]++
	}
	if bytes.HasSuffix(chunk, []byte("\r")) {
		s.seams[end]++
	}
	if s.whole.sum = s.whole.sum.plus(sum); end > s.whole.Size {
		s.whole.Size, s.whole.EndsLine = end, EndsLine(chunk)
	}
	for i := range s.prefixes {
		if p := &s.prefixes[i]; p.want.Size >= end {
			p.sum, p.lineEnds = p.sum.plus(sum), p.lineEnds+lineEnds
		} else if cut := p.want.Size - offset; cut >= 0 {
			p.sum, p.lineEnds = p.sum.plus(hashBlocks(offset, chunk[:cut])), p.lineEnds+format.CountLines(chunk[:cut])
		}
	}
}

// splitLineEnds counts the CRLFs before an offset that lie in two chunks, and so were counted twice.
func (s *prefixSums) splitLineEnds(before int64) (n int64) {
	for offset, halves := range s.seams {
		if halves == 2 && offset < before {
			n++
		}
	}
	return n
}

func (s *prefixSums) addStream(r io.Reader) error {
	for buffer := make([]byte, hashChunk); ; {
		chunk, err := readFull(r, buffer)
		if len(chunk) == 0 {
			return err
		}
		s.add(s.whole.Size, chunk)
	}
}

func (s *prefixSums) addInParallel(h *Handle, threads int) error {
	var workers parallel.Group
	start := s.whole.Size
	share := ((h.size-start)/hashChunk/int64(max(1, threads)) + 1) * hashChunk
	for from := start; from < h.size; from += share {
		workers.Go(func() error {
			buffer := make([]byte, min(hashChunk, h.size-from))
			for offset := from; offset < min(from+share, h.size); offset += hashChunk {
				chunk := within(buffer, offset, h.size)
				if _, err := h.at.ReadAt(chunk, offset); err != nil {
					return err
				}
				s.add(offset, chunk)
			}
			return nil
		})
	}
	return workers.Wait()
}

// Checksum returns a checksum of a file's stored bytes. Workspaces of format 1
// know their files by these, and so does an import that reads only part of an object.
// With unpacked, it is the checksum that the file had on disk before it was compressed.
func (l *Location) Checksum(ctx context.Context, file File, unpacked bool) (string, error) {
	h, err := l.Open(ctx, file)
	if err != nil {
		return "", err
	}
	defer h.Close()
	if o, ok := h.stored.(*object); ok {
		return o.checksum(), nil
	}
	var content io.Reader = h
	if !unpacked {
		content = h.stored.stream(0, file.Size)
	}
	var hash xxh3.Hasher
	_, err = io.CopyBuffer(&hash, content, make([]byte, hashChunk))
	sum := hash.Sum128().Bytes()
	return hex.EncodeToString(sum[:]), inFile(file.Path, err)
}
