package session

import (
	"errors"
	"fmt"

	"landfall/lake/engine"
	"landfall/parser"
)

func refusal(offset int, hint, format string, args ...any) error {
	return &parser.Error{Offset: offset, Message: fmt.Sprintf(format, args...), Hint: hint}
}

func suggest(name string, known []string) string {
	if nearest := parser.Nearest(name, known); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	return ""
}

// placed gives an error of the engine's the type that Report can point at.
func placed(err error) error {
	if failure, ok := errors.AsType[*engine.Error](err); ok {
		return &parser.Error{Offset: failure.Offset, Message: err.Error()}
	}
	return err
}

// moved maps the offset in an error from one text to another.
func moved(err error, to func(offset int) int) error {
	if fault, ok := errors.AsType[*parser.Error](err); ok && fault.Offset >= 0 {
		fault.Offset = to(fault.Offset)
	}
	return err
}

// withoutPlace forgets an offset into a text that is not the user's statement.
func withoutPlace(err error) error { return moved(err, func(int) int { return -1 }) }
