package cell

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"landfall/spec/seed"
)

// randomJSON returns an object whose keys may repeat, with spaces here and there.
func randomJSON(r *rand.Rand, depth int) string {
	members := make([]string, r.IntN(4))
	for i := range members {
		value := []string{"1", "null", `""`, `"a\n"`, "true", "[]"}[r.IntN(6)]
		if depth > 0 && r.IntN(2) == 0 {
			value = fmt.Sprintf([]string{"%s", "[%s]", "[2, %s,[%[1]s]]"}[r.IntN(3)], randomJSON(r, depth-1))
		}
		key := []string{"a", "A", "b", "c", `\u0063`, "a key of more than sixteen bytes", "a key of more than sixteen bites"}[r.IntN(7)]
		members[i] = `"` + key + `":` + strings.Repeat(" ", r.IntN(3)) + value
	}
	return "{" + strings.Join(members, ",") + "}"
}

// layout spells the first rows of cells, and all that lies inside them.
func layout(c *Cells, rows int) string {
	c.PadTo(rows)
	text := c.Name + "("
	for row, span := range c.Spans {
		text += fmt.Sprintf("%t %d %q, ", span.IsNull(), c.Form(row), c.Text(row))
	}
	for _, member := range c.Members {
		text += layout(member, rows)
	}
	if c.Elements != nil {
		ends := extend(c.Ends, rows, slices.Max(append(c.Ends, 0)))
		text += fmt.Sprint(ends) + layout(c.Elements, int(ends[rows-1]))
	}
	return text + ")"
}

func TestARefusedRecordLeavesNoTrace(t *testing.T) {
	r := seed.Random(t)
	split := func(s *Splitter, records []string) (taken []string, cells string) {
		var all Cells
		for _, record := range records {
			all.Append([]byte(record), Plain)
		}
		s.Begin(all.Data)
		for i, span := range all.Spans {
			if s.Add(span) == nil {
				taken = append(taken, records[i])
			}
		}
		return taken, layout(s.End(), len(taken))
	}
	wanted := func(name string) bool { return name != "b" }
	seasoned, refused := &Splitter{Wanted: wanted}, 0
	for range 3000 {
		records := make([]string, 1+r.IntN(5))
		for i := range records {
			if records[i] = randomJSON(r, 3); r.IntN(3) == 0 {
				records[i] = records[i][:1+r.IntN(len(records[i])-1)] + []string{"", "x"}[r.IntN(2)]
			}
		}
		taken, got := split(seasoned, records)
		again, want := split(&Splitter{Wanted: wanted}, taken)
		if refused += len(records) - len(taken); got != want || len(again) != len(taken) {
			t.Fatalf("%q gives\n%s\nbut without the refused records\n%s", records, got, want)
		}
	}
	if refused < 1000 {
		t.Errorf("only %d records were refused", refused)
	}
}
