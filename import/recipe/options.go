package recipe

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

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
		"on_error":        OneOf(&r.OnError, Abort, Reject, Warn),
		"max_rejects":     r.MaxRejects.set,
		"max_shrink":      r.MaxShrink.set,
		"keep_versions":   r.setKeepVersions,
		"allow_empty":     flag(&r.AllowEmpty),
		"key":             several(&r.Key, Text),
		"cursor":          Text(&r.Cursor),
		"retain":          flag(&r.Retain),
		"append_only":     flag(&r.AppendOnly),
		"history":         flag(&r.History),
		"valid_from":      Text(&r.ValidFrom),
		"history_ignores": several(&r.HistoryIgnores, Text),
		"delete_when":     condition(&r.DeleteWhen),
		"publish":         several(&r.Publish, func(format *string) Setter { return OneOf(format, "delta", "iceberg") }),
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
			if hasName(*into, name) {
				return fmt.Errorf("names %s twice", name)
			}
			*into = append(*into, name)
		}
		return nil
	}
}

// Duration accepts a length of time in words, such as '7 days'.
func Duration(into *time.Duration) Setter {
	units := map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour, "week": 7 * 24 * time.Hour}
	return func(v parser.Value) error {
		number, word, _ := strings.Cut(strings.TrimSpace(v.Text), " ")
		n, err := strconv.ParseUint(number, 10, 63)
		unit := units[strings.TrimSuffix(strings.ToLower(strings.TrimSpace(word)), "s")]
		if err != nil || unit == 0 || time.Duration(n) > math.MaxInt64/unit {
			return errors.New("takes a number of seconds, minutes, hours, days or weeks, such as '7 days'")
		}
		*into = time.Duration(n) * unit
		return nil
	}
}

func (r *Recipe) setKeepVersions(v parser.Value) error {
	count, err := strconv.ParseUint(v.Text, 10, 31)
	if r.KeepVersions = int64(count); err != nil {
		r.KeepVersions = 0
		if Duration(&r.KeepFor)(v) != nil {
			return errors.New("takes a number of earlier versions, such as 30, or a time in seconds, minutes, hours, days or weeks, such as '7 days'")
		}
	}
	return nil
}
