//go:build !amd64 || purego

package convert

// Without assembly, the loops that follow these take every value.

type pattern struct{}

func newPattern(int, byte, [2]uint64, int) *pattern { return nil }

func (*pattern) vectorNumbers(text, []Span, []byte) int { return 0 }

func (*calendar) vectorDates(text, []Span, []int32) int { return 0 }
