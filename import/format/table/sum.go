package table

import (
	"bytes"
	"math"
)

// decimalMarks are the ways to read a column. Which is right is not known here, so both are tried.
var decimalMarks = [...]byte{'.', ','}

// sum is the sum of a column, by each of decimalMarks.
type sum struct {
	totals, sizes [len(decimalMarks)]float64 // of the values, and of their magnitudes
	terms         int                        // that are not zero
	rows          int
}

// add adds a cell, unless it is too long for an amount.
func (s *sum) add(text []byte) {
	if s.rows++; len(text) > longestFigure {
		return
	}
	for i, mark := range decimalMarks {
		x, _ := readAmount(text, mark)
		if s.totals[i], s.sizes[i] = s.totals[i]+x, s.sizes[i]+math.Abs(x); i == 0 && x != 0 {
			s.terms++
		}
	}
}

// since returns the sum of the rows that were added after an earlier state.
func (s sum) since(earlier sum) sum {
	for i := range s.totals {
		s.totals[i] -= earlier.totals[i]
	}
	s.terms, s.rows = s.terms-earlier.terms, s.rows-earlier.rows
	return s
}

// equals reports whether text is the sum, to the places that it shows.
func (s sum) equals(text []byte) bool {
	const roundingError = 1e-12
	for i, mark := range decimalMarks {
		if x, places := readAmount(text, mark); math.Abs(x-s.totals[i]) < 0.499*math.Pow10(-max(places, 2))+roundingError*s.sizes[i] {
			return true
		}
	}
	return false
}

// readAmount returns the value of a number that may have a currency and thousands marks,
// and its decimal places. A text with no digits is 0.
func readAmount(text []byte, mark byte) (x float64, places int) {
	sign, fraction := 1.0, false
	for at, c := range text {
		switch {
		case isDigit(c):
			if x = 10*x + float64(c-'0'); fraction {
				places++
			}
		case c == mark && at+1 < len(text) && isDigit(text[at+1]):
			fraction = true
		case c == '-' || c == '(' || c == "−"[0] && bytes.HasPrefix(text[at:], []byte("−")):
			sign = -1
		}
	}
	return sign * x / math.Pow10(places), places
}
