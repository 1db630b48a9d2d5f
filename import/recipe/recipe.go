// Package recipe turns a declaration into checked settings. Whatever can be
// refused without reading data is refused here.
package recipe

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"landfall/lake/column"
	"landfall/parser"
	"landfall/record"
)

// Policy is what becomes of a row that breaks a rule.
type Policy string

// The values of on_error.
const (
	Abort  Policy = "abort"
	Reject Policy = "reject"
	Warn   Policy = "warn"
)

// The columns that history adds to a table.
const (
	ValidFrom = "valid_from"
	ValidTo   = "valid_to"
)

// Recipe is a declaration whose options and types are known to make sense.
type Recipe struct {
	*parser.DeclareRecipe

	OnError    Policy
	MaxRejects Limit
	MaxShrink  Limit
	AllowEmpty bool
	Key        []string
	Cursor     string
	Retain     bool
	AppendOnly bool
	History    bool
	Publish    []string

	DeleteWhen     string // a condition in SQL
	ValidFrom      string // the column that dates history, which is then also the Cursor
	HistoryIgnores []string

	KeepVersions int64         // how many earlier versions are kept
	KeepFor      time.Duration // or for how long

	types []column.Field
}

// Compile checks a declaration.
func Compile(declaration *parser.DeclareRecipe) (*Recipe, error) {
	r := &Recipe{DeclareRecipe: declaration, OnError: Abort, KeepVersions: record.DefaultKeepVersions}
	if err := Apply("a recipe", declaration.Options, r.setters()); err != nil {
		return nil, err
	}
	if r.AppendOnly && !slices.ContainsFunc(r.Options, func(o parser.Option) bool { return o.Name == "retain" }) {
		r.Retain = true
	}
	for _, rule := range declaration.Rules.Columns {
		t, err := column.Parse(rule.Type)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", rule.Name, err)
		}
		if column.Index(r.types, rule.Name) >= 0 {
			return nil, fmt.Errorf("column %s is in the list of rules twice", rule.Name)
		}
		r.types = append(r.types, column.Field{Name: rule.Name, Type: t})
	}
	return r, r.checkCombination()
}

// Parse compiles a stored declaration.
func Parse(statement string) (*Recipe, error) {
	declaration, err := parser.ParseRecipe(statement)
	if err != nil {
		return nil, fmt.Errorf("read the stored recipe: %w", err)
	}
	return Compile(declaration)
}

func (r *Recipe) checkCombination() error {
	switch {
	case r.Cursor != "" && r.Key == nil:
		return errors.New("cursor needs a key, since it picks among the rows of one key; add key: column")
	case r.AppendOnly && !r.Retain:
		return errors.New("append_only implies retain, so it cannot go with retain: false")
	case r.History && r.Key == nil:
		return errors.New("history needs a key, to tell which row a new one follows; add key: column")
	case r.MaxRejects.text != "" && r.OnError == Abort:
		return errors.New("max_rejects needs on_error: reject or warn, since abort stops at the first bad row")
	}
	return r.checkChanges()
}

// DeclaredType returns the type that the list of rules gives a column.
func (r *Recipe) DeclaredType(name string) (column.Type, bool) {
	if i := column.Index(r.types, name); i >= 0 {
		return r.types[i].Type, true
	}
	return column.Type{}, false
}

// Settings returns the options as they would be written in SET (…).
func (r *Recipe) Settings() string {
	settings := make([]string, len(r.Options))
	for i, option := range r.Options {
		settings[i] = option.Name + ": " + option.Value.String()
	}
	return strings.Join(settings, ", ")
}

// InKey reports whether a column is part of the key.
func (r *Recipe) InKey(name string) bool { return hasName(r.Key, name) }

// MustBeDistinct reports whether a column is part of the key or of a UNIQUE rule.
func (r *Recipe) MustBeDistinct(name string) bool {
	return r.InKey(name) || hasName(slices.Concat(r.Rules.Uniques...), name)
}

// ComparesRows reports whether a rule looks at more than one row.
func (r *Recipe) ComparesRows() bool { return r.Key != nil || len(r.Rules.Uniques) > 0 }

// Columns returns the query's result columns with their declared types. It
// fails if a rule or an option names a column that is not among them.
func (r *Recipe) Columns(result []column.Field) ([]column.Field, error) {
	if len(result) > column.MaxColumns {
		return nil, fmt.Errorf("the query has %d columns, past the limit of 16,384", len(result))
	}
	columns := make([]column.Field, len(result))
	seen := make(map[string]bool, len(result))
	for i, f := range result {
		folded := parser.Fold(f.Name)
		if seen[folded] {
			return nil, fmt.Errorf("the query has two columns named %s; rename one with AS", f.Name)
		}
		if r.History && (folded == ValidFrom || folded == ValidTo) {
			return nil, fmt.Errorf("history adds a column named %s, and the query has one; rename it with AS", folded)
		}
		if declared, ok := r.DeclaredType(f.Name); ok {
			f.Type = declared
		}
		seen[folded], columns[i] = true, column.Field{Name: f.Name, Type: f.Type}
	}
	for _, use := range r.namedColumns() {
		if column.Index(columns, use.name) < 0 {
			return nil, fmt.Errorf("%s names the column %s, which the query does not return%s", use.by, use.name, Suggest(use.name, column.Names(columns)))
		}
	}
	return columns, r.checkClock(columns)
}

type columnUse struct{ by, name string }

func (r *Recipe) namedColumns() []columnUse {
	var uses []columnUse
	for _, f := range r.types {
		uses = append(uses, columnUse{"the list of rules", f.Name})
	}
	for _, name := range slices.Concat(r.Rules.Uniques...) {
		uses = append(uses, columnUse{"UNIQUE", name})
	}
	for _, name := range r.Key {
		uses = append(uses, columnUse{"key", name})
	}
	for _, name := range r.HistoryIgnores {
		uses = append(uses, columnUse{"history_ignores", name})
	}
	if r.ValidFrom != "" {
		uses = append(uses, columnUse{"valid_from", r.ValidFrom})
	} else if r.Cursor != "" {
		uses = append(uses, columnUse{"cursor", r.Cursor})
	}
	return uses
}

// TableColumns returns columns and those that history adds to them.
func (r *Recipe) TableColumns(columns []column.Field) []column.Field {
	if !r.History {
		return columns
	}
	moment := column.TimestampTZ.Type()
	return append(slices.Clip(columns), column.Field{Name: ValidFrom, Type: moment}, column.Field{Name: ValidTo, Type: moment})
}

// Suggest returns the end of a message about a name that is not among known.
func Suggest(name string, known []string) string {
	const worthListing = 12
	if hint := parser.DidYouMean(name, known); hint != "" {
		return "; " + hint
	}
	if len(known) == 0 || len(known) > worthListing {
		return ""
	}
	return "; the choices are " + strings.Join(known, ", ")
}

// UniqueKey returns the columns in which no two rows of the table agree, or nil.
func (r *Recipe) UniqueKey() []string {
	if r == nil || r.History {
		return nil
	}
	return r.Key
}
