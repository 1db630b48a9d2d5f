// Package plural words the counts in messages.
package plural

import "strconv"

// Count returns "1 row" or "1,234 rows".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Number returns a whole number with thousands marks, as in 1,234.
func Number[N int | int64](n N) string {
	if -1000 < n && n < 1000 {
		return strconv.Itoa(int(n))
	}
	last := max(n%1000, -(n % 1000))
	return Number(n/1000) + "," + strconv.Itoa(1000 + int(last))[1:]
}
