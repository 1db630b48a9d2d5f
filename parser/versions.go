package parser

// VersionKind says how a query reads a table's earlier versions.
type VersionKind uint8

// The ways to read earlier versions.
const (
	AtVersion   VersionKind = iota // table AT (VERSION => n)
	AtTimestamp                    // table AT (TIMESTAMP => time)
	Changes                        // changes('table' [, from [, to]])
)

// VersionRef is a place where a query reads a table's earlier versions.
type VersionRef struct {
	Start, End int // in bytes, from the table's or function's name through the closing parenthesis
	Kind       VersionKind
	Table      TableName
	Arguments  []string // SQL expressions: one for AT, and up to two after the table for changes

	// Alias is the text of an alias that stands inside the range, as in orders AS o AT (…).
	// Whatever replaces the range must repeat it.
	Alias   string
	Aliased bool // the query gives the table an alias, inside the range or outside it
}

// FindVersions returns the AT clauses and changes() calls of sql, in order.
func FindVersions(sql string) ([]VersionRef, error) { return findInQuery(sql, (*cursor).versionRef) }

// versionRef reads a table with an AT clause or a call of changes, if one comes next.
func (c *cursor) versionRef(tableNext bool) (VersionRef, bool) {
	first := c.at
	ref := VersionRef{Start: c.peek().Start}
	switch {
	case !tableNext || !c.peek().IsName() || c.peek().reserved:
		return ref, false
	case c.accept("changes", "("):
		c.changes(&ref)
	case !c.tableAt(&ref):
		c.at = first
		return ref, false
	}
	ref.End = c.token(c.at - 1).End()
	ref.Aliased = ref.Alias != "" || c.token(first-1).Is(":") || c.aliasNext()
	return ref, true
}

// tableAt reads a table's name, and reports whether an AT clause follows it.
func (c *cursor) tableAt(ref *VersionRef) bool {
	ref.Table.Name = c.next().Value()
	if c.accept(".") {
		ref.Table = TableName{Dataset: ref.Table.Name, Name: c.next().Value()}
	}
	if alias := c.at; c.aliasNext() && !c.atClauseNext() {
		c.accept("as")
		if c.next(); c.peek().Is("(") {
			c.skip()
		}
		ref.Alias = c.span(alias, c.at)
	}
	if !c.atClauseNext() {
		return false
	}
	c.at += 2
	c.usage = "write table AT (VERSION => n) or table AT (TIMESTAMP => time)"
	if c.accept("timestamp") {
		ref.Kind = AtTimestamp
	} else if !c.accept("version") {
		c.expected("VERSION or TIMESTAMP")
	}
	c.expect("=>")
	ref.Arguments = []string{c.expression()}
	c.expect(")")
	return true
}

func (c *cursor) atClauseNext() bool { return c.peek().Is("at") && c.token(c.at+1).Is("(") }

// changes reads the arguments of changes, through the closing parenthesis.
func (c *cursor) changes(ref *VersionRef) {
	c.usage = "write changes('table'), changes('table', from) or changes('table', from, to)"
	ref.Kind = Changes
	if c.peek().IsName() {
		ref.Table = c.tableName()
	} else {
		ref.Table = parseTableName(c.quoted("a table's name in quotes"))
	}
	for len(ref.Arguments) < 2 && c.accept(",") {
		ref.Arguments = append(ref.Arguments, c.expression())
	}
	c.expect(")")
}

// expression returns the text up to the next comma or closing parenthesis outside brackets.
func (c *cursor) expression() string {
	first := c.at
	for t := c.peek(); t.Kind != EndToken && !t.Is(",", ")"); t = c.peek() {
		c.skip()
	}
	if c.at == first {
		c.expected("a value")
	}
	return c.span(first, c.at)
}

// parseTableName reads name or dataset.name. Any other text, such as two words,
// is taken whole as the table's name.
func parseTableName(text string) TableName {
	c := &cursor{text: text, tokens: Code(text)}
	if name := c.tableName(); c.err == nil && c.peek().Kind == EndToken {
		return name
	}
	return TableName{Name: text}
}
