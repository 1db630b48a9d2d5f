package convert

import (
	"slices"

	"landfall/lake/column"
)

// Marks says how the numbers of a column use points and commas.
type Marks uint8

// The ways to write numbers. Spaces and apostrophes mark thousands in all of them.
const (
	PlainMarks   Marks = iota // 1250.50, and commas only where they cannot be decimal
	DecimalPoint              // 1,250.50
	DecimalComma              // 1.250,50
)

// Order says which comes first in a date such as 03/04/2025.
type Order uint8

// The orders. Without one, such dates do not convert.
const (
	NoOrder Order = iota
	DayFirst
	MonthFirst
)

// Reading is how a column spells its numbers and dates.
type Reading struct {
	Marks Marks `json:",omitempty"`
	Order Order `json:",omitempty"`
	// Contested means that some values spoke for the other reading, so that a
	// value which could be read both ways does not convert.
	Contested bool `json:",omitempty"`
	// AmongCommas means that other columns have decimal commas, so that with
	// PlainMarks a value such as 1.234 could be read both ways.
	AmongCommas bool `json:",omitempty"`

	Thousands       string `json:",omitempty"` // one more thousands mark
	DateFormat      string `json:",omitempty"` // as for strptime
	TimestampFormat string `json:",omitempty"`
}

// Target is what a column of text becomes. It marshals as JSON.
type Target struct {
	Type     column.Type
	Reading  Reading  `json:",omitzero"`
	Declared bool     `json:",omitempty"` // the user chose Type
	Open     bool     `json:",omitempty"` // no value has fixed the reading, or an inferred type, yet
	Parts    []Target `json:",omitempty"` // beside Type.Fields
}

// Inferred returns the target of a column of which nothing is known but the
// reading that the user's options give.
func Inferred(given Reading) Target {
	return Target{Type: column.Varchar.Type(), Reading: given, Open: true}
}

// Declared returns the target of a column of type t, spelled plainly.
func Declared(t column.Type) Target { return DeclaredWith(t, Reading{}) }

// DeclaredWith is Declared, with the reading that the user's options give.
func DeclaredWith(t column.Type, given Reading) Target {
	target := Target{Type: t, Reading: given, Declared: true, Open: t.Kind.IsNumber() || hasDate(t.Kind)}
	for _, f := range t.Fields {
		target.Parts = append(target.Parts, DeclaredWith(f.Type, given))
	}
	return target
}

// Equal reports whether t and u convert every value alike.
func (t Target) Equal(u Target) bool {
	return t.Type.Equal(u.Type) && t.Reading == u.Reading && t.Declared == u.Declared && t.Open == u.Open &&
		slices.EqualFunc(t.Parts, u.Parts, Target.Equal)
}

// showsNoMarks reports whether t was inferred from whole numbers, which fix no decimal mark.
func (t *Target) showsNoMarks() bool {
	return !t.Declared && t.Type.Kind == column.Int64 && t.Reading.Marks == PlainMarks
}

func hasDate(k column.Kind) bool { return k == column.Date || isInstant(k) }
