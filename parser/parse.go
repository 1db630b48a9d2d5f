package parser

import (
	"slices"
	"strings"
)

// Parse reads one statement. Its errors are of type *Error.
func Parse(text string) (Statement, error) {
	c, err := newCursor(text)
	if err != nil {
		return nil, err
	}
	statement := c.statement()
	if statement == nil {
		return &Query{SQL: text}, nil
	}
	if c.accept(";"); c.peek().Kind != EndToken {
		c.expected("the end of the statement")
	}
	if c.err != nil {
		return nil, c.err
	}
	return statement, nil
}

// ParseRecipe reads a DECLARE RECIPE statement.
func ParseRecipe(text string) (*DeclareRecipe, error) {
	statement, err := Parse(text)
	if err != nil {
		return nil, err
	}
	recipe, ok := statement.(*DeclareRecipe)
	if !ok {
		return nil, errorAt(0, "", "expected DECLARE RECIPE")
	}
	return recipe, nil
}

func newCursor(text string) (*cursor, error) {
	if err := checkBytes(text); err != nil {
		return nil, err
	}
	tokens, err := scan(text)
	if err != nil {
		return nil, err
	}
	tokens = withoutComments(tokens)
	if n := len(tokens); n > 0 && tokens[n-1].Open {
		what := map[TokenKind]string{StringToken: "string", QuotedToken: "quoted name", CommentToken: "comment"}
		return nil, errorAt(tokens[n-1].Start, "close it with "+awaitedBy(tokens), "unterminated %s", what[tokens[n-1].Kind])
	}
	return &cursor{text: text, tokens: tokens}, checkLimits(tokens, 0)
}

// statement returns nil for what is not one of Landfall's own statements.
func (c *cursor) statement() Statement {
	switch {
	case c.accept("declare"):
		return c.declare()
	case c.accept("import"):
		return c.importTables(false)
	case c.accept("explain", "import"):
		return c.importTables(true)
	case c.accept("probe"):
		c.usage = "write PROBE source AS $$ query $$"
		probe := &Probe{Source: c.name("a source's name")}
		probe.Query, probe.QueryOffset, _ = c.query()
		return probe
	case c.accept("verify"):
		c.usage = "write VERIFY table"
		return &Verify{Table: c.tableName()}
	case c.accept("vacuum"):
		c.usage = "write VACUUM alone: it covers every table"
		return &Vacuum{}
	case c.accept("use"):
		c.usage = "write USE dataset"
		return &Use{Dataset: c.name("a dataset's name")}
	}
	for _, kind := range []DropKind{DropTable, DropSource, DropDataset} {
		if c.accept("drop", string(kind)) {
			return c.drop(kind)
		}
	}
	return nil
}

func (c *cursor) declare() Statement {
	switch {
	case c.accept("dataset"):
		c.usage = "write DECLARE DATASET name [SET (purpose: '…')]"
		return &DeclareDataset{Name: c.name("a dataset's name"), Options: c.settings()}
	case c.accept("source"):
		c.usage = "write DECLARE SOURCE name SET (location: '…', option: value, …)"
		c.secret = true
		name := c.name("a source's name")
		if !c.peek().Is("set") {
			c.expected("SET")
		}
		return &DeclareSource{Name: name, Options: c.settings()}
	case c.accept("recipe"):
		return c.recipe()
	}
	c.expected("DATASET, SOURCE or RECIPE")
	return &DeclareRecipe{}
}

func (c *cursor) recipe() *DeclareRecipe {
	c.usage = "write DECLARE RECIPE name [(rules)] [ON dataset] [FROM source] [SET (option: value, …)] AS $$ query $$"
	r := &DeclareRecipe{Table: c.tableName()}
	if c.peek().Is("(") {
		r.Rules = c.rules()
	}
	if c.accept("on") {
		at, dataset := c.peek(), c.name("a dataset's name")
		if r.Table.Dataset != "" && !strings.EqualFold(r.Table.Dataset, dataset) {
			c.fail(at, "name the dataset once", "the recipe is put in both %s and %s", Quote(r.Table.Dataset), Quote(dataset))
		}
		r.Table.Dataset = dataset
	}
	if c.accept("from") {
		r.Source = c.name("a source's name")
	}
	r.Options = c.settings()
	var query []Token
	r.Query, r.QueryOffset, query = c.query()
	r.Identity = identity(r, query)
	return r
}

// query reads AS $$ … $$. The SQL inside may be in a database's own dialect,
// so no more is asked of it than to be one statement.
func (c *cursor) query() (sql string, offset int, tokens []Token) {
	c.expect("as")
	body := c.peek()
	if body.Kind != StringToken {
		c.expected("a query between $$ and $$")
		return "", 0, nil
	}
	sql, offset = c.next().Value(), body.Start+len(body.opener())
	tokens = Code(sql)
	if end := slices.IndexFunc(tokens, func(t Token) bool { return t.Is(";") }); end >= 0 {
		if slices.ContainsFunc(tokens[end:], func(t Token) bool { return !t.Is(";") }) {
			c.fail(Token{Start: offset + tokens[end].Start}, "use WITH to name the steps of one query", "the query must be a single statement")
		}
		sql, tokens = sql[:tokens[end].Start], tokens[:end]
	}
	if len(tokens) == 0 {
		c.fail(body, c.usage, "the query is empty")
	}
	if c.err == nil {
		c.err = checkLimits(tokens, offset)
	}
	return sql, offset, tokens
}

func (c *cursor) importTables(explain bool) *Import {
	c.usage = "write IMPORT table [, table …] or IMPORT ALL"
	statement := &Import{All: c.accept("all"), Explain: explain}
	for more := !statement.All; more; more = c.accept(",") {
		statement.Tables = append(statement.Tables, c.tableName())
	}
	return statement
}

func (c *cursor) drop(kind DropKind) *Drop {
	c.usage = "write DROP TABLE | SOURCE | DATASET [IF EXISTS] name [FORCE]"
	drop := &Drop{Kind: kind, IfExists: c.accept("if", "exists")}
	switch {
	case kind != DropTable:
		drop.Name.Name = c.name("a " + string(kind) + "'s name")
	case c.accept("temp", ".", "main", "."): // a TEMP table's full name
		drop.Name = TableName{Dataset: "temp", Name: c.name("a table's name")}
	default:
		drop.Name = c.tableName()
	}
	drop.Force = c.accept("force")
	return drop
}
