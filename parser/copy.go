package parser

import "strings"

// Span is a range of bytes in a statement.
type Span struct{ Start, End int }

// In returns the span's text.
func (s Span) In(sql string) string { return sql[s.Start:s.End] }

// Copy is a place where a statement says COPY source TO target, or COPY table FROM file.
type Copy struct {
	Start   int  // of the word COPY
	From    bool // it reads the file
	Source  Span // a table's name with any list of columns, or a query in parentheses
	Target  Span // a string, a name, or an expression in parentheses
	Options []CopyOption
	End     int // of the options in parentheses, or else of Target
}

// CopyOption is one of the options in parentheses after a COPY's target.
type CopyOption struct {
	Name  string // in lower case
	Start int
	Value Span // empty for a flag such as HEADER
}

// FindCopies returns the COPY statements in sql, which may also stand inside a
// WITH, an EXPLAIN or a PREPARE. It passes over any that it cannot read.
func FindCopies(sql string) []Copy {
	if !strings.Contains(FoldASCII(sql), "copy") {
		return nil
	}
	var copies []Copy
	tokens := Code(sql)
	for i, t := range tokens {
		if !t.Is("copy") || i > 0 && !tokens[i-1].Is("(", ")", "as", "explain", "analyze", "analyse") {
			continue
		}
		c := &cursor{text: sql, tokens: tokens, at: i}
		if c.accept("copy", "similar", "to") { // This compares a column named copy.
			continue
		}
		if found := c.copyStatement(); c.err == nil {
			copies = append(copies, found)
		}
	}
	return copies
}

func (c *cursor) copyStatement() Copy {
	found := Copy{Start: c.next().Start}
	found.Source = c.spanOf(func() {
		if !c.peek().Is("(") {
			c.dottedName()
		}
		if c.peek().Is("(") {
			c.skip()
		}
	})
	if found.From = c.accept("from"); !found.From {
		c.expect("to")
	}
	found.Target = c.spanOf(func() {
		if c.peek().IsName() {
			c.dottedName()
		} else {
			c.skip()
		}
	})
	if c.accept("using", "delimiters") || c.accept("delimiters") {
		c.next()
	}
	if c.accept("(") || c.accept("with", "(") {
		c.items(")", func() { found.Options = append(found.Options, c.copyOption()) })
	}
	found.End = c.token(c.at - 1).End()
	return found
}

func (c *cursor) copyOption() CopyOption {
	option := CopyOption{Start: c.peek().Start, Name: strings.ToLower(c.name("an option's name"))}
	option.Value = c.spanOf(func() {
		if !c.peek().Is(",", ")") {
			c.expression()
		}
	})
	return option
}

func (c *cursor) dottedName() {
	for more := true; more; more = c.accept(".") {
		if c.peek().Kind == StringToken {
			c.next()
		} else {
			c.name("a name")
		}
	}
}

// spanOf returns the span of the tokens that read passes.
func (c *cursor) spanOf(read func()) Span {
	first := c.at
	if read(); c.at == first {
		end := c.token(first - 1).End()
		return Span{end, end}
	}
	return Span{c.token(first).Start, c.token(c.at - 1).End()}
}
