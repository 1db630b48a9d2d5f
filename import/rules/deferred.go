package rules

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"landfall/import/scan"
	"landfall/import/spill"
)

// Some violations cannot be written when they are found: their raw text has gone by,
// or a later step may change the verdict on their row. They wait in a sorter, which
// hands them back by source and line once the import has judged every row.

// Passage is how rows came to the rules.
type Passage struct {
	Queried bool // A row-wise query stood between them and their reader.
	Reread  bool // Some file has more than one reader.
}

// Finish writes the violations that were deferred. Every Writer must be closed.
func (l *Log) Finish(ctx context.Context, passage Passage) error {
	if l.deferred.Empty() {
		return nil
	}
	sorted, err := l.deferred.Reader(ctx)
	if err != nil {
		return err
	}
	raws, out := rawFinder{files: l.files}, rejectWriter{draft: l.rejects}
	defer raws.close()
	err = l.eachLine(sorted, passage, func(line []Violation) error {
		for _, v := range l.reconcile(line, passage) {
			if v.ProvisionalRaw {
				if err := raws.complete(ctx, &v); err != nil {
					return err
				}
			}
			if err := out.add(v); err != nil {
				return err
			}
		}
		return nil
	})
	return cmp.Or(err, out.close())
}

// eachLine visits the violations of each source line together.
func (l *Log) eachLine(sorted *spill.Reader, passage Passage, visit func([]Violation) error) error {
	var line []Violation
	var data, last []byte // the line's records, and the last of them
	var origin *Origin
	for sorted.Next() {
		record := sorted.Record()
		if len(line) > 0 && !bytes.Equal(record[:placeBytes], last[:placeBytes]) {
			if err := visit(line); err != nil {
				return err
			}
			line, data, last = line[:0], data[:0], nil
		}
		repeated := passage.Reread && bytes.Equal(record, last) // Each reader of a file lists its bad rows.
		data = append(data, record...)
		last = data[len(data)-len(record):]
		if id := int64(binary.BigEndian.Uint64(last)); origin == nil || origin.ID != id {
			origin = l.files.Origin(id)
		}
		if v := l.kinds.decode(last, origin); repeated {
			l.uncount(v)
		} else {
			line = append(line, v)
		}
	}
	if err := sorted.Err(); err != nil {
		return err
	}
	return visit(line)
}

// reconcile makes the violations of one line agree. Under warn a row may be judged
// before the query, after it and among its key's rows, each time in ignorance of the
// others. So one that is dropped or rejected late was listed as kept, and a value
// that did not convert was blamed again for being NULL.
func (l *Log) reconcile(line []Violation, passage Passage) []Violation {
	var unconverted []string // the columns whose values did not convert before the query
	var rejected []uint64    // rows
	for _, v := range line {
		if !v.Kept {
			rejected = append(rejected, v.Row)
		} else if v.Rule == scan.CastMismatch && v.BeforeQuery && passage.Queried {
			unconverted = append(unconverted, v.Column)
		}
	}
	slices.Sort(rejected)
	for i, v := range line {
		switch {
		case !v.Kept:
		case v.BeforeQuery:
			line[i].Kept = rejected == nil && (!passage.Queried || v.Origin.passed(v.Line))
		case v.Row != 0:
			_, lost := slices.BinarySearch(rejected, v.Row)
			line[i].Kept = !lost
		}
	}
	return slices.DeleteFunc(line, func(v Violation) bool {
		blamedAgain := (v.Rule == NotNull || v.Rule == Check) && slices.Contains(unconverted, v.Column)
		if blamedAgain {
			l.uncount(v)
		}
		return blamedAgain
	})
}

func (l *Log) uncount(v Violation) {
	count := l.counts[ruleAndColumn{v.Rule, v.Column}]
	count.Rows -= max(1, v.FileRows)
	l.counts[ruleAndColumn{v.Rule, v.Column}] = count
}

// A violation's record starts with its place: its source and its line.
const placeBytes = 8 + 8

const (
	keptFlag = 1 << iota
	provisionalFlag
	nullFlag
	beforeQueryFlag
	rowFlag
)

// A kind is the texts that many violations share.
type kind struct{ rule, column, message string }

// maxKinds bounds a kindTable, since some messages name a line.
const maxKinds = 4096

// A kindTable numbers the first kinds that it meets, from 1, so that records need not spell them out.
type kindTable struct {
	mu      sync.Mutex
	numbers map[kind]int
	kinds   []kind
}

// number returns 0 if the table is full.
func (t *kindTable) number(k kind) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.numbers[k] == 0 && len(t.kinds) < maxKinds {
		t.kinds = append(t.kinds, k)
		t.numbers[k] = len(t.kinds)
	}
	return t.numbers[k]
}

func encode(record []byte, v Violation, kindNumber int) []byte {
	var flags byte
	for flag, set := range [...]bool{v.Kept, v.ProvisionalRaw, v.Null, v.BeforeQuery, v.Row != 0} {
		if set {
			flags |= 1 << flag
		}
	}
	record = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(record, uint64(v.Origin.ID)), uint64(v.Line))
	record = append(binary.BigEndian.AppendUint16(record, uint16(kindNumber)), flags)
	record = binary.AppendUvarint(record, uint64(v.FileRows))
	texts := [...]string{v.Rule, v.Column, v.Message, v.Value}
	for i, text := range texts {
		if kindNumber == 0 || i == len(texts)-1 {
			record = append(binary.AppendUvarint(record, uint64(len(text))), text...)
		}
	}
	if v.Row != 0 {
		record = binary.BigEndian.AppendUint64(record, v.Row)
	}
	return append(record, v.Raw...)
}

// decode returns a violation whose raw text is still part of the record.
func (t *kindTable) decode(record []byte, origin *Origin) Violation {
	number, flags, rest := binary.BigEndian.Uint16(record[placeBytes:]), record[placeBytes+2], record[placeBytes+3:]
	fileRows, size := binary.Uvarint(rest)
	rest = rest[size:]
	text := func() string {
		size, n := binary.Uvarint(rest)
		value := string(rest[n:][:size])
		rest = rest[n+int(size):]
		return value
	}
	var k kind
	if number == 0 {
		k = kind{text(), text(), text()}
	} else {
		k = t.kinds[number-1]
	}
	value := text()
	var row uint64
	if flags&rowFlag != 0 {
		row, rest = binary.BigEndian.Uint64(rest), rest[8:]
	}
	return Violation{
		Origin: origin, Line: int64(binary.BigEndian.Uint64(record[8:])), Rule: k.rule, Column: k.column, Message: k.message, Value: value, Raw: rest,
		Kept: flags&keptFlag != 0, ProvisionalRaw: flags&provisionalFlag != 0, Null: flags&nullFlag != 0,
		BeforeQuery: flags&beforeQueryFlag != 0, FileRows: int64(fileRows), Row: row,
	}
}
