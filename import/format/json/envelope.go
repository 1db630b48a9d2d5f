package json

import (
	"fmt"
	"strings"

	"landfall/import/convert/jsonscan"
	"landfall/import/format"
	"landfall/import/format/document"
)

// keysShown is how many of an envelope's keys a message offers.
const keysShown = 12

// envelope finds the records that the option `records` points at, in each of a
// file's objects. It holds one token at a time, so an object may have any size.
type envelope struct {
	sequence
	path string // such as data.items

	paths   []string // for each open object on the way, what is left of path
	skipped int      // how many brackets are open in a member that is not on the way
	outer   int64    // the line of an array around the envelopes, or 0
	began   int64    // the line on which this envelope starts
	found   bool     // This envelope has the path.
	keys    []string // the first paths that it has instead
}

// openEnvelope reads as far as the first records, so that a file without them is refused whole.
func openEnvelope(f *file) (format.File, error) {
	e := &envelope{sequence: sequence{file: f, oneArray: true}, path: strings.TrimPrefix(f.in.Options.Records, "$.")}
	f.cut = e.cut
	for size := 4096; ; {
		var err error
		if f.rest, f.ended, err = format.ReadTo(f.in.Stream, f.rest, size); err != nil {
			return nil, err
		}
		taken, lacks, err := e.walk(f.rest, 0)
		switch f.rest = f.rest[taken:]; {
		case err != nil:
			return nil, err
		case e.found:
			return f, nil
		case lacks || f.ended:
			return nil, &format.Mismatch{Message: "the file " + e.lack()}
		case len(f.rest) > format.MaxRecord:
			return nil, format.RecordTooLong(f.line)
		}
		size = max(f.in.BlockSize, 2*len(f.rest)+1)
	}
}

func (e *envelope) lack() string {
	message := fmt.Sprintf("has no array at records = '%s'", e.path)
	if len(e.keys) > 0 {
		message += "; it has " + strings.Join(e.keys, ", ")
	}
	return message
}

func (e *envelope) cut(p *document.Part, text []byte) (at int, err error) {
	for before := -1; at > before && err == nil; {
		var lacks bool
		if before = at; e.opened != 0 {
			at, err = e.cutFrom(p, text, at)
		} else if at, lacks, err = e.walk(text, at); lacks {
			p.Faults = append(p.Faults, format.Fault{Line: e.numbering.Next(e.began), Message: "the object " + e.lack()})
		}
	}
	return at, err
}

// walk passes over what stands around the records. It stops where they start,
// after an envelope that lacks them, or at a token that text does not hold whole.
func (e *envelope) walk(text []byte, from int) (at int, lacks bool, err error) {
	for at = from; ; {
		if at = e.skipBlanks(text, at); at == len(text) || text[at] == '\r' {
			return at, false, e.unfinished()
		}
		next, depth, found := at+1, len(e.paths), e.found
		switch c := text[at]; {
		case e.skipped > 0:
			next = e.skipToken(text, at)
		case depth > 0 && c == '}':
			e.paths, lacks = e.paths[:depth-1], depth == 1 && !found
		case depth > 0:
			next, err = e.enterMember(text, at)
		case c == '{':
			e.paths, e.began, e.found, e.keys = append(e.paths, e.path), e.line, false, e.keys[:0]
		case c == '[' && e.outer == 0:
			e.outer = e.line
		case c == ']' && e.outer != 0:
			e.outer = 0
		case e.began == 0: // The file does not start with an object.
			lacks = true
		default:
			err = fmt.Errorf("line %d: malformed JSON: what follows an object is not another object, so it has no records at '%s'", e.line, e.path)
		}
		if err != nil {
			return at, false, err
		} else if next < 0 {
			return at, false, e.unfinished()
		}
		if at = next; lacks || e.found && !found || e.opened != 0 {
			return at, lacks, nil
		}
	}
}

// unfinished fails a file that has ended inside an envelope, or inside an array of them.
func (e *envelope) unfinished() error {
	if len(e.paths) > 0 {
		return e.unclosed("object", e.began)
	}
	return e.unclosed("array", e.outer)
}

// skipToken passes a string, or one other byte. It returns -1 if the string goes on past text.
func (e *envelope) skipToken(text []byte, at int) int {
	switch text[at] {
	case '"':
		if at = endOfString(text, at+1); at >= len(text) {
			return -1
		}
	case '{', '[':
		e.skipped++
	case '}', ']':
		e.skipped--
	}
	return at + 1
}

// enterMember passes a key, and then a scalar or the bracket that opens its
// value. It returns -1 if they go on past text.
func (e *envelope) enterMember(text []byte, at int) (int, error) {
	scan := jsonscan.Scanner{Data: text}
	key, start := scan.Key(at)
	name, opener, end := string(key), scan.Peek(start), start+1
	if start == jsonscan.Failed {
		end = start
	} else if opener != '{' && opener != '[' {
		end = scan.Skip(start, 0)
	}
	if end == jsonscan.Failed && !scan.Err().Cut {
		return 0, fmt.Errorf("line %d: malformed JSON: %w", e.line, scan.Err())
	} else if end == jsonscan.Failed || end == len(text) { // A number may have more digits.
		return -1, nil
	}
	e.line += format.CountLines(text[at:end])

	// A key may itself hold dots, so it is compared with as much of the path as it is long.
	left := e.paths[len(e.paths)-1]
	onPath := len(name) <= len(left) && strings.EqualFold(name, left[:len(name)])
	switch {
	case onPath && len(name) == len(left) && opener == '[':
		e.found, e.opened = true, e.line
	case onPath && len(name) == len(left) && opener == 'n': // Some APIs write null for an empty page.
		e.found = true
	case onPath && len(name) < len(left) && left[len(name)] == '.' && opener == '{':
		e.paths = append(e.paths, left[len(name)+1:])
	default:
		if len(e.keys) < keysShown && !e.found {
			e.keys = append(e.keys, e.path[:len(e.path)-len(left)]+name)
		}
		if opener == '{' || opener == '[' {
			e.skipped = 1
		}
	}
	return end, nil
}
