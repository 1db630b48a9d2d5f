package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// This file catches the cases in which the last file in source order is not the newest export.

var (
	// datePart matches a number, or a word that may be a month.
	datePart = regexp.MustCompile(`(?i)\d+|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*`)
	// endsDate matches a year, or a whole date with no separators.
	endsDate = regexp.MustCompile(`^(?:\d{4})?(?:19|20)\d\d$`)
)

// unsortedDates are the spellings of a date that do not sort by time, with their
// parts joined by dashes. A month is tried only for names that have no whole date.
var unsortedDates = [][]string{
	{"2-1-2006", "1-2-2006", "02012006", "01022006", "2-Jan-2006", "Jan-2-2006", "2-January-2006", "January-2-2006"},
	{"01-2006", "Jan-2006", "January-2006"},
}

// sameSeries reports whether two paths differ only in their numbers and months.
func sameSeries(a, b string) bool {
	return datePart.ReplaceAllString(a, "0") == datePart.ReplaceAllString(b, "0")
}

// dateIn reads the date that ends at a path's first year.
func dateIn(path, layout string) (time.Time, bool) {
	parts := datePart.FindAllString(path, -1)
	end := slices.IndexFunc(parts, endsDate.MatchString) + 1
	start := end - strings.Count(layout, "-") - 1
	if start < 0 {
		return time.Time{}, false
	}
	date, err := time.Parse(layout, strings.Join(parts[start:end], "-"))
	return date, err == nil
}

// checkLatest refuses files, given in source order, if the dates in their
// names can mean that the last one is not the newest.
func checkLatest(files []File) error {
	if len(files) < 2 {
		return nil
	}
	last := files[len(files)-1].Path
	for _, layouts := range unsortedDates {
		dated := false
		for _, layout := range layouts {
			newest, fits := newestOfSeries(files, last, layout)
			if dated = dated || fits; fits && newest != last {
				return fmt.Errorf("latest = true would read %s, which is last in source order, but %s may be newer; "+
					"write the year first in the names, as in 2026-03-01, or name the one file", last, newest)
			}
		}
		if dated {
			break
		}
	}
	return nil
}

// newestOfSeries returns the path with the greatest date among those of last's
// series. It reports false unless they all have a date in that layout.
func newestOfSeries(files []File, last, layout string) (newest string, fits bool) {
	greatest, fits := dateIn(last, layout)
	newest = last
	for _, f := range files {
		if fits && sameSeries(f.Path, last) {
			var date time.Time
			if date, fits = dateIn(f.Path, layout); date.After(greatest) {
				greatest, newest = date, f.Path
			}
		}
	}
	return newest, fits
}

// passedOver returns the last archive of the series of the one that holds the
// latest file, if it comes after that one. It is given the files as they are stored.
func passedOver(stored []File, latest File) string {
	at := slices.IndexFunc(stored, func(f File) bool { return strings.HasPrefix(latest.Path, f.Path+"/") })
	for i := len(stored) - 1; at >= 0 && i > at; i-- {
		if sameSeries(stored[i].Path, stored[at].Path) {
			return stored[i].Path
		}
	}
	return ""
}
