package table

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"landfall/import/convert"
)

// A figure is a number, an amount, a date or a time. Names stand over figures,
// which is the best sign of where a table starts and ends.

// longestFigure is the most bytes that a figure has.
const longestFigure = 64

const (
	// currencies are written beside an amount, as are the marks of credit and debit.
	currencies = " usd eur gbp chf jpy cny cad aud nzd sek nok dkk pln czk huf inr brl mxn zar rub kr zł kč ft fr rs r us a c nz hk руб 円 元 원 cr dr "
	// months may be cut short after three letters.
	months = " january february march april may june july august september october november december" +
		" januar februar märz mrz mai juni juli oktober dezember janvier février mars avril juin juillet août septembre octobre novembre décembre" +
		" enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre" +
		" gennaio febbraio aprile maggio giugno luglio settembre ottobre dicembre januari februari maart mrt mei maj augustus"
	weekdays  = " monday tuesday wednesday thursday friday saturday sunday"
	dateWords = " am pm st nd rd th of de at t z utc gmt 年 月 日 년 월 일 "

	// usualNames end the names of many columns of text, and are hardly ever values.
	usualNames = " id key code name surname firstname lastname username title description label comment note email mail phone url" +
		" address street city town region state country zip type kind category group status role department team company" +
		" vorname nachname titel beschreibung adresse straße ort stadt land telefon typ abteilung firma naam plaats" +
		" nom prénom ville pays téléphone nombre apellido ciudad país correo nome cognome città cidade "
)

// classify returns what a cell looks like to a person. It knows more spellings than conversion does.
func classify(text []byte) convert.Class {
	if text = bytes.TrimSpace(text); len(text) > longestFigure {
		return convert.Words
	}
	if !slices.ContainsFunc(text, isDigit) {
		if convert.SpellsNull(convert.Trim(text)) || string(text) == "-" || bytes.EqualFold(text, []byte("n/a")) {
			return convert.NoValue
		}
		return convert.Words
	}
	switch class := convert.Classify(text); {
	case class != convert.Words:
		return class
	case isAmount(string(text)):
		return convert.Numeral
	case isDate(string(text)):
		return convert.DateOrTime
	default:
		return convert.Words
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func notDigit(c rune) bool { return c < '0' || c > '9' }

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(c rune) bool { return !unicode.IsLetter(c) })
}

// isAmount reports whether text is a number with only signs and a currency around it, as in ($20.00) or 12%.
func isAmount(text string) bool {
	number := strings.TrimFunc(text, notDigit)
	before, after, _ := strings.Cut(text, number)
	notMark := func(c rune) bool { return notDigit(c) && !strings.ContainsRune(".,'’ \u00a0\u202f", c) }
	notSign := func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.Is(unicode.Sc, c) && !unicode.IsSpace(c) && !strings.ContainsRune("+-−()%.,", c)
	}
	isCode := len(before) == 1 && unicode.IsLetter(rune(before[0])) || len(after) == 1 && unicode.IsLetter(rune(after[0])) // A1, 1A
	return !isCode && !strings.ContainsFunc(number, notMark) && !strings.ContainsFunc(before+after, notSign) &&
		!slices.ContainsFunc(words(before+" "+after), func(word string) bool { return !strings.Contains(currencies, " "+word+" ") })
}

// isDate reports whether text has the parts of a date or a time, as in 01/15/25, 15-Jan or 9:30 pm.
func isDate(text string) bool {
	hasMonth := false
	for _, word := range words(text) {
		isMonth := len(word) >= 3 && strings.Contains(months, " "+word)
		if !isMonth && !strings.Contains(dateWords, " "+word+" ") && (len(word) < 3 || !strings.Contains(weekdays, " "+word)) {
			return false
		}
		hasMonth = hasMonth || isMonth
	}
	numbers := len(strings.FieldsFunc(text, notDigit))
	return hasMonth || numbers >= 3 || numbers == 2 && strings.Contains(text, ":")
}

func isYear(text []byte) bool {
	return len(text) == 4 && "1900" <= string(text) && string(text) <= "2100" && !bytes.ContainsFunc(text, notDigit)
}

func isFigure(class convert.Class) bool {
	return class == convert.Numeral || class == convert.DateOrTime
}

func (b *Block) class(r Record, at int) convert.Class { return classify(b.trimmed(r, at)) }

func (b *Block) hasFigure(r Record) bool {
	for at := range int(r.Width) {
		if isFigure(b.class(r, at)) {
			return true
		}
	}
	return false
}

// classes returns what most values of some rows are, in each of the first columns.
func (b *Block) classes(rows []Record, width int) []convert.Class {
	classes := make([]convert.Class, width)
	for at := range classes {
		var counts [convert.DateOrTime + 1]int
		for _, r := range rows {
			counts[b.class(r, at)]++
		}
		counts[convert.NoValue] = 0
		classes[at] = convert.Class(slices.Index(counts[:], slices.Max(counts[:])))
	}
	return classes
}

// namesFigures reports whether a line has words over every column of figures, and there is such a
// column. The first may be unnamed, as a column of row numbers often is.
func (b *Block) namesFigures(line Record, classes []convert.Class) (names bool) {
	for at, class := range classes {
		if own := b.class(line, at); isFigure(class) && (own != convert.NoValue || at > 0) {
			if names = own == convert.Words; !names {
				return false
			}
		}
	}
	return names
}

// hasUsualNames reports whether several of a line's cells are like "name" or "customer_id".
func (b *Block) hasUsualNames(line Record) bool {
	count := 0
	for at := range int(line.Width) {
		if parts := words(string(b.trimmed(line, at))); 0 < len(parts) && len(parts) <= 2 && strings.Contains(usualNames, " "+parts[len(parts)-1]+" ") {
			count++
		}
	}
	return count > 1
}

// sharesFigures reports whether a line has a figure of the same kind, or nothing, in every column
// of figures, and has at least one.
func (b *Block) sharesFigures(line Record, classes []convert.Class) (shares bool) {
	for at, class := range classes {
		if own := b.class(line, at); isFigure(class) && own != convert.NoValue {
			if shares = own == class; !shares {
				return false
			}
		}
	}
	return shares
}

func isBoolean(text []byte) bool {
	_, ok := convert.ParseBool(text, false)
	return ok
}

// hasValueWord reports whether a line has true, false or a word for NULL.
func (b *Block) hasValueWord(line Record) bool {
	for at := range int(line.Width) {
		if text := b.trimmed(line, at); len(text) > 0 && convert.SpellsNull(text) || isBoolean(text) {
			return true
		}
	}
	return false
}

// sharesValueWords reports whether a line names none of the rows' columns of figures or booleans,
// and has a word for NULL over one of them, or a boolean over booleans.
func (b *Block) sharesValueWords(line Record, rows []Record) (shares bool) {
	for at, class := range b.classes(rows, int(line.Width)) {
		isText := func(r Record) bool { return b.class(r, at) != convert.NoValue && !isBoolean(b.trimmed(r, at)) }
		booleans := class == convert.Words && !slices.ContainsFunc(rows, isText)
		if text := b.trimmed(line, at); len(text) > 0 && (booleans || isFigure(class)) {
			if shares = convert.SpellsNull(text) || booleans && isBoolean(text); !shares {
				return false
			}
		}
	}
	return shares
}

// isPhrase reports whether a line starts with several words.
func (b *Block) isPhrase(r Record) bool { return bytes.ContainsRune(b.firstValue(r), ' ') }

// isSentence reports whether a line's separators are punctuation, as in "Sales, March".
func (b *Block) isSentence(r Record) bool {
	if r.Width < 2 || !bytes.HasPrefix(b.text(b.Cells[r.First+1]), []byte(" ")) {
		return false
	}
	used := b.used(r)
	for at := 2; at < used; at++ {
		if !bytes.HasPrefix(b.text(b.cells(r)[at]), []byte(" ")) {
			return false
		}
	}
	return used > 1
}

// isLabelled reports whether a line is like "Exported:,2025-03-01", and not like "Name:,Age:".
func (b *Block) isLabelled(r Record) bool {
	return bytes.HasSuffix(b.trimmed(r, 0), []byte(":")) && !bytes.HasSuffix(b.trimmed(r, 1), []byte(":"))
}

func (b *Block) startsWithHash(r Record) bool { return bytes.HasPrefix(b.text(r.Raw), []byte("#")) }

// isComment reports whether a line starts with a # that is no part of a name or value, as it is in "#id,name".
func (b *Block) isComment(r Record) bool {
	raw := b.text(r.Raw)
	return b.startsWithHash(r) && (len(raw) == 1 || raw[1] == ' ' || raw[1] == '#')
}

// splitsWord reports whether fixed widths have cut a line between two letters.
func (b *Block) splitsWord(r Record) bool {
	for at := 1; b.OneLineEach && at < int(r.Width); at++ {
		left, right := b.trimmed(r, at-1), b.trimmed(r, at)
		if len(left) > 0 && len(right) > 0 && unicode.IsLetter(rune(left[len(left)-1])) && unicode.IsLetter(rune(right[0])) &&
			bytes.Contains(b.text(r.Raw), slices.Concat(left, right)) {
			return true
		}
	}
	return false
}

// isProse reports whether a line is one piece of text, though it was cut into cells.
func (b *Block) isProse(r Record) bool {
	return b.isSentence(r) || b.isLabelled(r) || b.isComment(r) || b.splitsWord(r)
}
