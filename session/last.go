package session

import (
	"cmp"
	"fmt"
	"strings"

	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/parser"
	"landfall/session/output"
)

// lastTable is the name by which a query reads the last result, unless a table has that name.
const lastTable = "_"

// Kept is a result that has been read, as the text that was shown.
type Kept struct {
	Columns  []engine.TextColumn
	TooLarge bool // the rows were not kept

	batches  []*engine.TextBatch
	spelling engine.TextFormat
	room     int // bytes that more batches may take
}

// Last returns the latest result that had rows and was read to its end, or nil.
func (s *Session) Last() *Kept { return s.last }

func (s *Session) keepBytes() int { return cmp.Or(s.options.KeepBytes, 4e6) }

func (k *Kept) add(batch *engine.TextBatch) {
	if k.room -= batch.Size(); k.room < 0 {
		k.TooLarge, k.batches = true, nil
	} else {
		k.batches = append(k.batches, batch.Clone())
	}
}

// Strings returns the values, with "" for NULL.
func (k *Kept) Strings() (rows [][]string) {
	for _, batch := range k.batches {
		rows = append(rows, batch.Strings()...)
	}
	return rows
}

// openLast returns a query for the last result.
func (s *Session) openLast() (query string, release func(), err error) {
	switch {
	case s.last == nil:
		return "", nil, parser.Errorf(parser.NotFound, "_ is the last result, and there is none yet")
	case s.last.TooLarge:
		return "", nil, refusal(-1, "keep it with CREATE TEMP TABLE name AS query",
			"_ cannot be read: the last result is larger than the limit of %s", output.Bytes(int64(s.keepBytes())))
	}
	query, release = s.last.register(s.db)
	return query, release, nil
}

// register returns a query that casts the kept text back to its types.
func (k *Kept) register(db *engine.DB) (query string, release func()) {
	reader, items := &engine.BatchReader{}, make([]string, len(k.Columns))
	for i, c := range k.Columns {
		values := column.NewBuffer(column.Varchar.Type())
		for _, batch := range k.batches {
			for row := range batch.Rows {
				if value, present := batch.Columns[i].At(row); present {
					values.AppendBytes(value)
				} else {
					values.AppendNull()
				}
			}
		}
		text := fmt.Sprintf("c%d", i)
		reader.Fields = append(reader.Fields, column.Field{Name: text, Type: values.Type})
		reader.Batch = column.Batch{Rows: values.Rows, Columns: append(reader.Batch.Columns, values.Array())}
		if c.Class == engine.Document && k.spelling == engine.AsJSON && c.SQLType != "VARCHAR" {
			text += "::JSON::" + blobsAsText(c.SQLType)
		}
		items[i] = text + "::" + c.SQLType + " AS " + column.QuoteName(c.Name)
	}
	from, release := db.RegisterBatch(reader)
	return "SELECT " + strings.Join(items, ", ") + " FROM " + from, release
}

// blobsAsText returns a type with VARCHAR for each BLOB. A cast from JSON
// straight to BLOB would take an escape such as \xFF for four bytes.
func blobsAsText(sqlType string) string {
	var edits []parser.Replacement
	code := words(parser.Code(sqlType))
	for i, t := range code {
		if isField := code.at(i + 1).IsName(); t.Is("blob") && !isField {
			edits = append(edits, parser.Replacement{Span: parser.Span{Start: t.Start, End: t.End()}, Text: "VARCHAR"})
		}
	}
	sqlType, _ = parser.Replace(sqlType, edits)
	return sqlType
}
