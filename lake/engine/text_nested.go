package engine

import (
	"github.com/duckdb/duckdb-go/v2/mapping"

	"landfall/lake/column/spell"
)

// choose returns what stands in text, or what stands in JSON.
func (s style) choose(text, json string) string {
	if s.Spelling == AsJSON {
		return json
	}
	return text
}

// itemSpeller is speller for a value inside another. It spells NULLs too.
func (s style) itemSpeller(t vectorType) speller {
	inner, class, null := s.speller(t), t.class(), s.choose("NULL", "null")
	if inner == nil || t.json && s.Spelling == AsText { // in which DuckDB quotes JSON by rules of its own
		return nil
	}
	enclose := spell.Item
	if s.Spelling == AsJSON {
		enclose = class.AppendJSON
	}
	bare := class == Document || class == Number && s.Spelling == AsText
	return func(v mapping.Vector, rows int) rowSpeller {
		valid, spellRow := validityOf(v, rows), inner(v, rows)
		var text []byte
		return func(out []byte, row int) []byte {
			switch {
			case valid.isNull(row):
				return append(out, null...)
			case bare:
				return spellRow(out, row)
			}
			text = spellRow(text[:0], row)
			return enclose(out, text)
		}
	}
}

func (s style) listSpeller(element vectorType) speller {
	item, comma := s.itemSpeller(element), s.choose(", ", ",")
	if item == nil {
		return nil
	}
	return func(v mapping.Vector, rows int) rowSpeller {
		entries, spellItem := slots[listEntry](v, rows), item(mapping.ListVectorGetChild(v), int(mapping.ListVectorGetSize(v)))
		return func(out []byte, row int) []byte {
			out = append(out, '[')
			for i := range entries[row].length {
				if i > 0 {
					out = append(out, comma...)
				}
				out = spellItem(out, int(entries[row].offset+i))
			}
			return append(out, ']')
		}
	}
}

func (s style) structSpeller(members []vectorType) speller {
	if len(members) == 0 {
		return nil
	}
	items, labels := make([]speller, len(members)), make([][]byte, len(members))
	quote, before := spell.Quoted, "{"
	if s.Spelling == AsJSON {
		quote = spell.JSONString[[]byte]
	}
	for i, member := range members {
		if items[i] = s.itemSpeller(member); items[i] == nil || member.name == "" {
			return nil
		}
		labels[i] = append(quote([]byte(before), []byte(member.name)), s.choose(": ", ":")...)
		before = s.choose(", ", ",")
	}
	return func(v mapping.Vector, rows int) rowSpeller {
		spellItems := make([]rowSpeller, len(items))
		for i, item := range items {
			spellItems[i] = item(mapping.StructVectorGetChild(v, mapping.IdxT(i)), rows)
		}
		return func(out []byte, row int) []byte {
			for i, spellItem := range spellItems {
				out = spellItem(append(out, labels[i]...), row)
			}
			return append(out, '}')
		}
	}
}
