package source

import (
	"cmp"
	"slices"
	"strings"
)

// Compare orders paths as sources do: name by name, with runs of digits
// compared as numbers. Only equal paths compare as equal.
func Compare(a, b string) int {
	// Paths mostly start alike. The comparison starts with the number, if any, in which they first differ.
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	for i > 0 && isDigit(a[i-1]) {
		i--
	}
	j := i
	for i < len(a) && j < len(b) {
		if isDigit(a[i]) && isDigit(b[j]) {
			var x, y string
			x, i = number(a, i)
			y, j = number(b, j)
			if order := cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y)); order != 0 {
				return order
			}
			continue
		}
		if a[i] != b[j] {
			return cmp.Compare(rank(a[i]), rank(b[j]))
		}
		i, j = i+1, j+1
	}
	return cmp.Or(cmp.Compare(len(a)-i, len(b)-j), strings.Compare(a, b))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// number returns the run of digits at s[start:], less leading zeros, and where it ends.
func number(s string, start int) (digits string, end int) {
	for start < len(s) && s[start] == '0' {
		start++
	}
	for end = start; end < len(s) && isDigit(s[end]); {
		end++
	}
	return s[start:end], end
}

// rank puts the end of a name before every character.
func rank(c byte) int {
	if c == '/' {
		return -1
	}
	return int(c)
}

// InOrder sorts files into source order, and keeps one of each path.
func InOrder(files []File) []File {
	slices.SortFunc(files, func(a, b File) int { return Compare(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path })
}
