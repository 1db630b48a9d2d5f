//go:build !amd64 || purego

package convert

import "landfall/import/convert/cell"

// Without assembly, the loops that follow these take every value.

type pattern struct{}

func newPattern(int, byte, [2]uint64, int) *pattern { return nil }

func (*pattern) vectorNumbers(text, []cell.Span, []byte) int { return 0 }

func (*calendar) vectorDates(text, []cell.Span, []int32) int { return 0 }

func (*calendar) vectorTimestamps(text, []cell.Span, []int64) int { return 0 }

func vectorDoubles(text, []cell.Span, byte, []uint64, []int32) (done, left int) { return 0, 0 }
