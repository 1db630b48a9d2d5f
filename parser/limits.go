package parser

import (
	"strings"
	"unicode/utf8"
)

// maxStatement is the size of the longest statement, in bytes.
const maxStatement = 16 << 20

const (
	maxDepth  = 128       // of brackets
	maxTokens = 1_000_000 // DuckDB's parser takes about 3 KB for each, outside any memory budget
)

const tooLongHint = "put the data in a file and read that"

func errTooLong() error {
	return errorAt(-1, tooLongHint, "the statement is longer than the limit of %d MB", maxStatement>>20)
}

func checkBytes(text string) error {
	if len(text) > maxStatement {
		return errTooLong()
	}
	for i, r := range text {
		if r == 0 {
			return errorAt(i, "save the script as UTF-8 text", "the statement holds a NUL byte")
		}
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			return errorAt(i, "save the script as UTF-8 text", "the statement holds bytes that are not UTF-8")
		}
	}
	return nil
}

// checkLimits refuses tokens that are too many or nest too deep. Their text starts at offset.
func checkLimits(tokens []Token, offset int) error {
	if len(tokens) > maxTokens {
		return errorAt(-1, tooLongHint, "the statement has more than the limit of 1,000,000 words and symbols")
	}
	depth := 0
	for _, t := range tokens {
		if t.Is(")", "]", "}") {
			depth = max(depth-1, 0)
		} else if t.Is("(", "[", "{") {
			if depth++; depth > maxDepth {
				return errorAt(offset+t.Start, "", "brackets nest past the limit of %d levels", maxDepth)
			}
		}
	}
	return nil
}
