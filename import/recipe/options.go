package recipe

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"landfall/parser"
)

// Setter checks and stores the value of one option.
type Setter func(parser.Value) error

// Apply gives each option to its setter, and refuses an unknown one by name.
func Apply(owner string, options []parser.Option, setters map[string]Setter) error {
	for _, option := range options {
		set, known := setters[option.Name]
		if !known {
			return fmt.Errorf("%s has no option %s%s", owner, option.Name, Suggest(option.Name, slices.Sorted(maps.Keys(setters))))
		}
		if err := set(option.Value); err != nil {
			return fmt.Errorf("%s %w", option.Name, err)
		}
	}
	return nil
}

func (r *Recipe) setters() map[string]Setter {
	return map[string]Setter{
		"on_error":    OneOf(&r.OnError, Abort, Reject, Warn),
		"max_rejects": r.MaxRejects.set,
		"allow_empty": flag(&r.AllowEmpty),
		"key":         several(&r.Key, Text),
		"cursor":      Text(&r.Cursor),
		"retain":      flag(&r.Retain),
		"history":     flag(&r.History),
		"publish":     several(&r.Publish, func(format *string) Setter { return OneOf(format, "delta", "iceberg") }),
	}
}

// Text accepts a name or a string.
func Text(into *string) Setter {
	return func(v parser.Value) error {
		if v.Kind != parser.Text && v.Kind != parser.Word || v.Text == "" {
			return errors.New("takes one name, or text in single quotes")
		}
		*into = v.Text
		return nil
	}
}

// OneOf accepts one of some words, in any letter case.
func OneOf[T ~string](into *T, choices ...T) Setter {
	return func(v parser.Value) error {
		words := make([]string, len(choices))
		for i, choice := range choices {
			if words[i] = string(choice); strings.EqualFold(words[i], v.Text) {
				*into = choice
				return nil
			}
		}
		return fmt.Errorf("is one of %s, not %s", strings.Join(words, ", "), v.Text)
	}
}

func flag(into *bool) Setter {
	return func(v parser.Value) error {
		var word string
		err := OneOf(&word, "true", "false")(v)
		*into = word == "true"
		return err
	}
}

// several accepts one value, or a list of different ones.
func several(into *[]string, one func(*string) Setter) Setter {
	return func(v parser.Value) error {
		items := v.Items
		if v.Kind != parser.List || len(items) == 0 {
			items = []parser.Value{v}
		}
		for _, item := range items {
			var name string
			if err := one(&name)(item); err != nil {
				return err
			}
			if slices.ContainsFunc(*into, func(earlier string) bool { return strings.EqualFold(earlier, name) }) {
				return fmt.Errorf("names %s twice", name)
			}
			*into = append(*into, name)
		}
		return nil
	}
}

// Limit is max_rejects: a number of rows or a share of them. The zero Limit
// allows any number.
type Limit struct {
	text    string
	rows    int64
	percent *big.Rat // exact, so that 7 of 100 is not past 7%
}

func (l *Limit) set(v parser.Value) error {
	l.text = strings.TrimSpace(v.Text)
	var valid bool
	if share, isShare := strings.CutSuffix(l.text, "%"); isShare {
		share = strings.TrimSpace(share)
		if strings.Trim(share, "0123456789.") == "" {
			l.percent, valid = new(big.Rat).SetString(share)
		}
		valid = valid && l.percent.Cmp(big.NewRat(100, 1)) <= 0
	} else {
		rows, err := strconv.ParseInt(l.text, 10, 64)
		l.rows, valid = rows, err == nil && rows >= 0
	}
	if !valid {
		return errors.New("takes a number of rows, such as 100, or a share of them, such as '1%'")
	}
	return nil
}

// String returns the limit as it was written.
func (l Limit) String() string { return l.text }

// Exceeded reports whether that many rejected rows, out of total, are too many.
func (l Limit) Exceeded(rejected, total int64) bool {
	if l.percent != nil {
		return total > 0 && big.NewRat(rejected*100, total).Cmp(l.percent) > 0
	}
	return l.Hopeless(rejected)
}

// Hopeless reports whether that many rejected rows are too many out of any total.
func (l Limit) Hopeless(rejected int64) bool {
	return l.text != "" && l.percent == nil && rejected > l.rows
}
