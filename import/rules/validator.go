package rules

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"landfall/import/convert"
	"landfall/import/convert/cast"
	"landfall/import/keys/rowhash"
	"landfall/import/recipe"
	"landfall/import/scan"
	"landfall/lake/column"
	"landfall/lake/engine"
)

// Rows is a batch that knows where it came from and what its reader found.
type Rows struct {
	column.Batch
	Origin   *Origin
	Lines    []int64
	Problems []scan.Problem       // named as the table names their columns
	Raw      func(row int) []byte // nil when the source's text is no longer at hand
}

// Validator applies the rules for single rows to the batches of one goroutine.
type Validator struct {
	recipe      *recipe.Recipe
	log         *Writer
	audited     bool // it logs and counts violations, and does not only drop their rows
	beforeQuery bool
	given       []column.Field // of the rows that arrive
	columns     []column.Field // of the rows that pass
	casters     []*cast.Caster // per column; nil where it already has its type
	notNull     []int
	checks      []check
	failing     *Predicates // the conditions of checks, in the same order; nil if there are none

	// OnReject, if set, is given each batch that has rejected rows, in the table's types, and those rows.
	OnReject func(batch column.Batch, rows []int)

	violations []rowViolation
	accepted   []column.Range
	broken     []column.Range
	hasher     rowhash.Hasher
	buffers    column.Buffers
	lines      []int64
	raw        []byte
}

type rowViolation struct {
	Violation
	row int // -1 for a record or a file that is not in the batch
}

// NewReadValidator returns a validator for rows on their way to the query. It applies no
// rule, and only acts on what the reader found. When a query reads its rows more than
// once, only one pass is audited, and the others drop the same rows in silence. Set
// shared if another reader may read the same files.
func NewReadValidator(log *Log, columns []column.Field, audited, shared bool) *Validator {
	v := &Validator{recipe: log.recipe, log: log.Writer(), audited: audited, beforeQuery: true, given: columns, columns: columns}
	v.log.deferAll = shared || v.recipe.OnError == recipe.Warn // The query may drop a row that is kept here.
	return v
}

// ShareCurrencies makes all the validators of a column require the same currency sign of its amounts.
func (v *Validator) ShareCurrencies(currencies map[string]*convert.Currency) {
	for i, caster := range v.casters {
		if caster != nil {
			caster.ShareCurrency(currencies[v.columns[i].Name])
		}
	}
}

// NewValidator returns a validator that converts the query's result to the given columns
// and applies the rules for single rows. It calls open only for a CHECK.
func NewValidator(ctx context.Context, log *Log, result, columns []column.Field, open func() (*engine.DB, error)) (*Validator, error) {
	v := &Validator{recipe: log.recipe, log: log.Writer(), audited: true, given: result, columns: columns, casters: make([]*cast.Caster, len(columns))}
	for i, c := range columns {
		if result[i].Type.Equal(c.Type) {
			continue
		}
		var err error
		if v.casters[i], err = cast.New(result[i].Type, c.Type); err != nil {
			return nil, fmt.Errorf("column %s: %w", c.Name, err)
		}
	}
	required := v.recipe.IdentityColumns()
	for _, rule := range v.recipe.Rules.Columns {
		if rule.NotNull {
			required = append(required, rule.Name)
		}
	}
	for _, name := range required {
		v.notNull = append(v.notNull, column.Index(columns, name))
	}
	slices.Sort(v.notNull)
	v.notNull = slices.Compact(v.notNull)

	var conditions []Predicate
	for _, rule := range v.recipe.Rules.Checks {
		v.checks, conditions = append(v.checks, newCheck(rule, columns)), append(conditions, Predicate{Name: "CHECK", SQL: rule.SQL})
	}
	var err error
	if conditions != nil {
		v.failing, err = NewPredicates(ctx, v.recipe.Table.Name, columns, open, conditions...)
	}
	return v, err
}

// Close writes the validator's last rejects.
func (v *Validator) Close() error {
	if v.failing != nil {
		v.failing.Close()
		v.failing = nil
	}
	return v.log.Close()
}

// ErrAborted stops a worker whose rows all come after one that aborts the import. Log.Abort has the cause.
var ErrAborted = errors.New("aborted by a broken rule")

// Validate logs the rules that rows break, and returns the rows that may land.
// They are valid until its next call.
func (v *Validator) Validate(ctx context.Context, rows Rows) (Rows, error) {
	v.violations = v.violations[:0]
	for _, p := range rows.Problems {
		b := Violation{Line: p.Line, Rule: p.Rule, Column: p.Column, Value: p.Value, Message: p.Message, Null: p.Value == "" && p.Rule != scan.CastMismatch}
		if p.Row < 0 {
			b.Raw, b.FileRows = []byte(p.Raw), p.FileRows
		}
		v.violations = append(v.violations, rowViolation{b, p.Row})
	}
	given := rows
	rows.Batch = v.convert(rows)
	if err := v.applyRules(ctx, rows); err != nil {
		return Rows{}, err
	}
	v.identifyRows(rows.Batch)
	rejected, err := v.report(given)
	if err != nil {
		return Rows{}, err
	}
	if log := v.log.log; log.abortsBy(rows.Origin, v.lastLine(rows)) {
		return Rows{}, ErrAborted
	}
	if rejected != nil {
		if v.OnReject != nil {
			v.OnReject(rows.Batch, rejected)
		}
		rows.Batch, rows.Lines = v.take(rows)
	}
	return Rows{Batch: rows.Batch, Origin: rows.Origin, Lines: rows.Lines}, nil
}

func (v *Validator) lastLine(rows Rows) (line int64) {
	if rows.Rows > 0 {
		line = rows.Lines[rows.Rows-1]
	}
	if n := len(v.violations); n > 0 {
		line = max(line, v.violations[n-1].Line)
	}
	return line
}

func (v *Validator) convert(rows Rows) column.Batch {
	batch, shared := rows.Batch, true
	for i, caster := range v.casters {
		if caster == nil || batch.Rows == 0 {
			continue
		}
		if shared {
			batch.Columns, shared = slices.Clone(batch.Columns), false
		}
		var failures []convert.Failure
		batch.Columns[i], failures = caster.Cast(batch.Columns[i])
		for _, f := range failures {
			v.add(rows, f.Row, Violation{Rule: scan.CastMismatch, Column: v.columns[i].Name, Value: f.Value, Message: f.Reason})
		}
	}
	return batch
}

func (v *Validator) add(rows Rows, row int, b Violation) {
	b.Line = rows.Lines[row]
	v.violations = append(v.violations, rowViolation{b, row})
}

func (v *Validator) applyRules(ctx context.Context, rows Rows) error {
	if rows.Rows == 0 {
		return nil
	}
	// A value that did not convert is NULL by now, and is not blamed twice.
	v.sortViolations()
	mismatches := v.violations
	unconverted := func(row int, columns ...int) bool {
		at, _ := slices.BinarySearchFunc(mismatches, rowViolation{Violation{Line: rows.Lines[row]}, row}, compareViolations)
		for ; at < len(mismatches) && mismatches[at].row == row; at++ {
			if slices.Contains(columns, column.Index(v.columns, mismatches[at].Column)) {
				return true
			}
		}
		return false
	}
	for _, i := range v.notNull {
		name := v.columns[i].Name
		message := "a value is required"
		if v.recipe.InKey(name) {
			message += ", since the column is in the key"
		} else if v.recipe.Identifies(name) {
			message += ", since the column is valid_from"
		}
		for row := range nulls(rows.Columns[i]) {
			if !unconverted(row, i) {
				v.add(rows, row, Violation{Rule: NotNull, Column: name, Message: message, Null: true})
			}
		}
	}
	if v.checks == nil {
		return nil
	}
	return v.failing.Each(ctx, rows.Batch, func(i, row int) {
		if c := &v.checks[i]; !unconverted(row, c.uses...) {
			v.add(rows, row, c.describe(v.columns, rows.Batch, row))
		}
	})
}

func nulls(values arrow.Array) func(yield func(row int) bool) {
	return func(yield func(int) bool) {
		for row, left := 0, values.NullN(); left > 0; row++ {
			if values.IsNull(row) {
				if left--; !yield(row) {
					return
				}
			}
		}
	}
}
