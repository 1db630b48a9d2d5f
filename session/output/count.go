package output

import (
	"fmt"
	"strconv"
)

// Count spells a whole number with thousands marks, as in 1,234.
func Count(n int64) string { return string(appendCount(nil, n)) }

func appendCount(out []byte, n int64) []byte {
	if -1000 < n && n < 1000 {
		return strconv.AppendInt(out, n, 10)
	}
	last := max(n%1000, -(n % 1000))
	return append(appendCount(out, n/1000), ',', '0'+byte(last/100), '0'+byte(last/10%10), '0'+byte(last%10))
}

// Counted spells a number of things, as in "1 row" or "1,234 rows".
func Counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}

// Bytes spells a size in decimal units, as in 1.2 MB.
func Bytes(n int64) string {
	if n < 1000 {
		return fmt.Sprintf("%d B", n)
	}
	size, units := float64(n)/1000, "kMGTPE"
	for size >= 999.95 {
		size, units = size/1000, units[1:]
	}
	return fmt.Sprintf("%.1f %cB", size, units[0])
}
