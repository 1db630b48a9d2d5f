package scan

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"landfall/lake/column"
	"landfall/parser"
)

func flag(v parser.Value) (bool, error) {
	on, err := strconv.ParseBool(v.Text)
	if err != nil {
		return false, errors.New("it must be true or false")
	}
	return on, nil
}

func count(v parser.Value) (int, error) {
	n, err := strconv.ParseUint(v.Text, 10, 31)
	if err != nil {
		return 0, errors.New("it must be a whole number, not below 0")
	}
	return int(n), nil
}

func text(v parser.Value) (string, error) {
	if v.Kind != parser.Text && v.Kind != parser.Word && v.Kind != parser.Number {
		return "", errors.New("it must be text in quotes")
	}
	return v.Text, nil
}

// optional returns a value as that of an option which may be left out.
func optional[T any](value T, err error) (*T, error) { return &value, err }

// list reads a list, or a lone item.
func list[T any](v parser.Value, item func(parser.Value) (T, error)) ([]T, error) {
	if v.Kind != parser.List {
		v.Items = []parser.Value{v}
	}
	items := make([]T, len(v.Items))
	for i := range items {
		var err error
		if items[i], err = item(v.Items[i]); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func types(v parser.Value) ([]column.Field, error) {
	if v.Kind != parser.List && v.Kind != parser.Struct {
		return nil, errors.New("write it as {'name': 'TYPE'} or ['TYPE', …]")
	}
	fields := make([]column.Field, len(v.Items))
	for i, item := range v.Items {
		var err error
		if fields[i].Type, err = column.Parse(item.Text); err != nil {
			return nil, err
		}
		if v.Kind == parser.Struct {
			fields[i].Name = strings.TrimSpace(v.Keys[i])
		}
	}
	return fields, nil
}

// aliases returns each column's name, by its other names and its own, folded.
func aliases(v parser.Value) (map[string]string, error) {
	if v.Kind != parser.Struct {
		return nil, errors.New("write it as {'name': ['other name', …]}")
	}
	names := map[string]string{}
	for i, item := range v.Items {
		others, err := list(item, text)
		if err != nil {
			return nil, err
		}
		name := strings.TrimSpace(v.Keys[i])
		for _, other := range append(others, name) {
			if was, taken := names[fold(other)]; taken && was != name {
				return nil, fmt.Errorf("%s cannot stand for both %s and %s", other, was, name)
			}
			names[fold(other)] = name
		}
	}
	return names, nil
}
