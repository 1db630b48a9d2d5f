package rules

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"landfall/import/recipe"
	"landfall/import/spill"
	"landfall/lake"
	"landfall/lake/column"
)

// These are the positions in lake.RejectColumns.
const (
	fileColumn = iota
	lineColumn
	nameColumn
	ruleColumn
	valueColumn
	rawColumn
	messageColumn
	keptColumn
)

// A batch of rejects is written when it has this many rows or bytes of raw text.
const (
	batchRows  = 2048
	batchBytes = 1 << 20
)

// A Writer adds violations to a Log, for one goroutine.
type Writer struct {
	log      *Log
	deferAll bool
	direct   rejectWriter
	deferred *spill.Writer
	record   []byte
	counts   map[ruleAndColumn]Count
	kinds    map[kind]int // a copy of part of the log's table, which needs no lock
}

// Writer returns a writer, which must be closed before the log is read.
func (l *Log) Writer() *Writer {
	return &Writer{
		log: l, direct: rejectWriter{draft: l.rejects}, deferred: l.deferred.Writer(),
		counts: map[ruleAndColumn]Count{}, kinds: map[kind]int{},
		deferAll: l.JudgesTwice(),
	}
}

// Add records a violation. Under abort it is kept for Log.Abort instead.
func (w *Writer) Add(v Violation) error {
	if v.Origin.Trace != nil {
		origin, line, err := v.Origin.Trace(v.Line)
		if err != nil {
			return err
		}
		if origin != nil {
			v.Origin, v.Line, v.ProvisionalRaw = origin, line, true
		}
	}
	if w.log.recipe.OnError == recipe.Abort {
		if !w.log.abortsBy(v.Origin, v.Line) {
			w.log.abortAt(v)
		}
		return nil
	}
	broken := ruleAndColumn{v.Rule, v.Column}
	count := w.counts[broken]
	if !count.first.precedes(v.Origin, v.Line) {
		count.Rule, count.Column, count.first = v.Rule, v.Column, v.clone()
	}
	count.Rows += max(1, v.FileRows)
	w.counts[broken] = count
	if !v.ProvisionalRaw && !w.deferAll {
		return w.direct.add(v)
	}
	k := kind{v.Rule, v.Column, v.Message}
	number := w.kinds[k]
	if number == 0 {
		if number = w.log.kinds.number(k); number != 0 {
			w.kinds[k] = number
		}
	}
	w.record = encode(w.record[:0], v, number)
	return w.deferred.Add(w.record)
}

// Close writes what is left.
func (w *Writer) Close() error {
	w.log.mu.Lock()
	for broken, count := range w.counts {
		w.log.counts[broken] = w.log.counts[broken].plus(count)
	}
	clear(w.counts)
	w.log.mu.Unlock()
	return errors.Join(w.direct.close(), w.deferred.Close())
}

// A rejectWriter writes violations to the table of rejects. A batch holds consecutive ones of one origin.
type rejectWriter struct {
	draft   *lake.Draft
	writer  *lake.Writer
	buffers column.Buffers
	origin  *Origin
}

func (r *rejectWriter) add(v Violation) error {
	if r.writer == nil {
		r.writer, r.buffers = r.draft.Writer(), column.NewBuffers(lake.RejectColumns)
	}
	if raws := r.buffers[rawColumn]; v.Origin != r.origin || raws.Rows >= batchRows || len(raws.Data) >= batchBytes {
		if err := r.flush(); err != nil {
			return err
		}
		r.origin = v.Origin
	}
	appendText(r.buffers[fileColumn], v.Origin.Path, v.Origin.Path == "")
	column.Append(r.buffers[lineColumn], v.Line)
	if v.Line == 0 || v.Origin.Unnumbered {
		r.buffers[lineColumn].SetNull(r.buffers[lineColumn].Rows - 1)
	}
	appendText(r.buffers[nameColumn], v.Column, v.Column == "")
	appendText(r.buffers[ruleColumn], v.Rule, false)
	appendText(r.buffers[valueColumn], v.Value, v.Null)
	appendText(r.buffers[rawColumn], v.Raw, len(v.Raw) == 0)
	appendText(r.buffers[messageColumn], v.Message, false)
	column.Append(r.buffers[keptColumn], v.Kept)
	return nil
}

// appendText adds text that may be the very bytes that were not UTF-8.
func appendText[T string | []byte](b *column.Buffer, text T, null bool) {
	if null {
		b.AppendNull()
		return
	}
	start := len(b.Data)
	b.Data = append(b.Data, text...)
	if added := b.Data[start:]; !utf8.Valid(added) {
		b.Data = append(b.Data[:start], bytes.ToValidUTF8(added, []byte("\uFFFD"))...)
	}
	b.EndValue()
}

func (r *rejectWriter) flush() error {
	rows := r.buffers[rawColumn].Rows
	if rows == 0 {
		return nil
	}
	defer r.buffers.Reset()
	return r.writer.Write(r.buffers.Batch(rows), r.origin.ID, nil)
}

func (r *rejectWriter) close() error {
	if r.writer == nil {
		return nil
	}
	err := errors.Join(r.flush(), r.writer.Close())
	r.writer = nil
	return err
}
