package rules

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"landfall/import/recipe"
	"landfall/lake/column"
	"landfall/lake/column/spell"
	"landfall/lake/engine"
	"landfall/parser"
)

// checker evaluates a recipe's CHECK rules, a batch at a time, on a connection
// of its own. Only the columns that they use make the trip to the engine.
type checker struct {
	checks    []check
	input     *engine.BatchReader
	conn      *engine.Conn
	statement *engine.Statement
	release   func()
}

type check struct {
	column  string
	message string
	uses    []int // columns that it names
}

// Condition returns the checks as one SQL condition.
func Condition(checks []parser.Check) string {
	terms := make([]string, len(checks))
	for i, c := range checks {
		terms[i] = "(" + c.SQL + "\n)"
	}
	return strings.Join(terms, " AND ")
}

func newChecker(ctx context.Context, r *recipe.Recipe, columns []column.Field, open func() (*engine.DB, error)) (*checker, error) {
	rules := r.Rules.Checks
	db, err := open()
	if err != nil {
		return nil, err
	}
	conn, err := db.Connect()
	if err != nil {
		return nil, err
	}
	c := &checker{conn: conn, input: &engine.BatchReader{Fields: columns}}
	var from string
	from, c.release = db.RegisterBatch(c.input)
	from += " AS " + column.QuoteName(r.Table.Name)
	verdicts := make([]string, len(rules))
	for i, rule := range rules {
		condition := Condition(rules[i : i+1])
		result, err := conn.Describe(ctx, "SELECT "+condition+" FROM "+from)
		if err == nil && (len(result) != 1 || result[0].Type.Kind != column.Boolean) {
			err = fmt.Errorf("it must be true or false, and is %s", result[0].Type)
		}
		if err != nil {
			c.close()
			return nil, fmt.Errorf("CHECK (%s): %w", rule.SQL, err)
		}
		verdicts[i] = condition + " IS FALSE"
		c.checks = append(c.checks, newCheck(rule, columns))
	}
	if c.statement, err = conn.Prepare(ctx, "SELECT "+strings.Join(verdicts, ", ")+" FROM "+from); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func newCheck(rule parser.Check, columns []column.Field) check {
	c := check{message: "CHECK (" + rule.SQL + ") is false"}
	names := parser.Identifiers(rule.SQL)
	for i, f := range columns {
		if slices.Contains(names, strings.ToLower(f.Name)) {
			c.uses = append(c.uses, i)
		}
	}
	if at := column.Index(columns, rule.Column); rule.Column != "" && at >= 0 {
		c.column = columns[at].Name
	} else if len(c.uses) == 1 {
		c.column = columns[c.uses[0]].Name
	}
	return c
}

func (c *checker) close() {
	if c.statement != nil {
		c.statement.Close()
	}
	c.conn.Close()
	c.release()
}

func (c *checker) run(ctx context.Context, batch column.Batch, failed func(c *check, row int)) error {
	c.input.Batch = batch
	verdicts, err := c.statement.Query(ctx)
	if err != nil {
		return fmt.Errorf("evaluate CHECK: %w", err)
	}
	defer verdicts.Close()
	first := 0
	for part, err := range verdicts.Batches() {
		if err != nil {
			return fmt.Errorf("evaluate CHECK: %w", err)
		}
		for i, values := range part.Columns {
			broken := values.(*array.Boolean)
			for row := range part.Rows {
				if broken.Value(row) {
					failed(&c.checks[i], first+row)
				}
			}
		}
		first += part.Rows
	}
	return nil
}

// describe shows the checked column's value, or else each value that was used.
func (c *check) describe(columns []column.Field, batch column.Batch, row int) Break {
	b := Break{Rule: Check, Column: c.column, Message: c.message}
	text := func(i int) string {
		if batch.Columns[i].IsNull(row) {
			return "NULL"
		}
		return spell.Text(columns[i].Type, batch.Columns[i], row)
	}
	if c.column != "" {
		i := column.Index(columns, c.column)
		b.Value, b.Null = text(i), batch.Columns[i].IsNull(row)
		return b
	}
	values := make([]string, len(c.uses))
	for at, i := range c.uses {
		values[at] = columns[i].Name + " = " + text(i)
	}
	b.Value = strings.Join(values, ", ")
	return b
}
