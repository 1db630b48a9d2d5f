package scan

import (
	"fmt"
	"slices"
	"strings"

	"landfall/import/format"
	"landfall/import/infer"
	"landfall/lake/column"
)

// review gives the notices of the projected columns. It refuses too many of
// them, and a declared one whose values can be read in two ways.
func (s *Scan) review(m *schema, projection []int) error {
	if err := checkWidth(m, projection); err != nil {
		return err
	}
	for _, i := range projection {
		c := m.slots[i]
		if c.joined && s.unites() && (len(s.Known.Columns) > 0 || s.Call.options.Union) {
			s.tell("new "+c.Name, fmt.Sprintf("%s: the column %s is new; it is NULL in rows that lack it", s.Files[c.first.File].Path, c.Name))
		}
		if s.tellWhyText(c); c.stats == nil || !c.Declared {
			continue
		}
		if warning, ok := c.stats.Ambiguity(); ok {
			return &Error{File: s.Files[warning.File].Path, Problem: Problem{
				Rule: CastMismatch, Row: -1, Line: warning.Line, Column: c.Name, Value: warning.Value, Message: warning.Reason,
			}}
		}
	}
	return nil
}

// checkWidth applies the limit on columns, toward which nested members count.
func checkWidth(m *schema, projection []int) error {
	var widest slot
	total, most := len(projection), 0
	for _, i := range projection {
		c := m.slots[i]
		members := c.Type.Members()
		if c.stats != nil && c.stats.TooWide() {
			members = column.MaxColumns
		}
		if total += members; members > most {
			widest, most = c, members
		}
	}
	if total <= column.MaxColumns || most == 0 {
		return nil
	}
	return fmt.Errorf("the source cannot be read: counting nested members, %w; the column %s has the most, so leave it out, or set types = {%s: 'JSON'}",
		format.TooManyColumns(), widest.Name, column.QuoteText(widest.Name))
}

// quote returns a warning's value and where it stands.
func (s *Scan) quote(w infer.Warning) string {
	return fmt.Sprintf("'%s' (%s, line %d)", w.Value, s.Files[w.File].Path, w.Line)
}

// tellWhyText tells of a value that keeps a column as text, if the user may not expect that.
func (s *Scan) tellWhyText(c slot) {
	if c.stats == nil || slices.Contains(s.WasText, c.Name) {
		return
	}
	if warning, ok := c.stats.WhyText(); ok {
		if warning.MayBeNull && s.reader.Family == format.Tables {
			warning.Reason += ", or set nullstr"
		}
		s.tell("text "+c.Name, fmt.Sprintf("the column %s stays text because of %s: %s", c.Name, s.quote(warning), warning.Reason))
	}
}

// tellOfCommas says, in one notice, in which columns inference took a comma for a mark in a number.
func (s *Scan) tellOfCommas(columns []slot) {
	var clauses []string
	for _, role := range []string{"decimals", "thousands"} {
		var names []string
		var example infer.Warning
		for _, c := range slices.Backward(columns) {
			if c.stats == nil {
				continue
			}
			if warning, ok := c.stats.Comma(); ok && warning.Reason == role {
				names, example = slices.Insert(names, 0, c.Name), warning
			}
		}
		if len(names) > 0 {
			clauses = append(clauses, fmt.Sprintf("%s in %s, as in %s", role, strings.Join(names, ", "), s.quote(example)))
		}
	}
	if len(clauses) > 0 {
		s.tell("commas", "the comma is taken to mark "+strings.Join(clauses, ", and ")+"; set decimal_separator or thousands to say so, or declare VARCHAR to keep the text")
	}
}

// tellOfResult gives the notices that a refuted guess would have made untrue, once a pass has ended.
func (p *Pass) tellOfResult() {
	s := p.scheduler.scan
	s.mu.Lock()
	refuted := len(s.conflicts) > 0
	s.mu.Unlock()
	if refuted {
		return
	}
	columns := make([]slot, len(p.scheduler.projection))
	for at, i := range p.scheduler.projection {
		columns[at] = p.scheduler.schema.slots[i]
	}
	s.tellOfCommas(columns)
	if s.Star && s.reader.name == "json" && s.Call.options.Records == "" && len(s.Known.Columns) == 0 && p.hasOneRowPerFile() {
		s.tellOfEnvelope(columns)
	}
}

func (p *Pass) hasOneRowPerFile() bool {
	for i := range p.rows {
		if p.rows[i].Load() != 1 {
			return false
		}
	}
	return true
}

// tellOfEnvelope names the option that makes rows of an array inside each file's one object.
func (s *Scan) tellOfEnvelope(columns []slot) {
	for _, c := range columns {
		if path, ok := pathToRecords(column.Field{Name: c.Name, Type: c.Type}); ok {
			s.tell("envelope", fmt.Sprintf("each file is one object, and so one row; for a row for each element of %s, set records = %s", path, column.QuoteText(path)))
			return
		}
	}
}

// pathToRecords returns the path of the first list of objects or arrays in a column.
func pathToRecords(f column.Field) (string, bool) {
	if f.Type.Kind != column.Struct {
		return f.Name, f.Type.Kind == column.List && f.Type.Fields[0].Type.Kind.IsNested()
	}
	for _, member := range f.Type.Fields {
		if path, ok := pathToRecords(member); ok {
			return f.Name + "." + path, true
		}
	}
	return "", false
}

// tell gives a notice, unless one with that key was given.
func (s *Scan) tell(key, notice string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Notice != nil && !s.told[key] {
		s.told[key] = true
		s.Notice(notice)
	}
}

// tellOfFile gives a format's notice, of which a large source may have thousands.
func (s *Scan) tellOfFile(notice string) {
	const most = 20
	s.mu.Lock()
	if !s.told[notice] {
		if s.fileNotices++; s.fileNotices > most {
			notice = "more files have notices like these, which are not shown"
		}
	}
	s.mu.Unlock()
	s.tell(notice, notice)
}
