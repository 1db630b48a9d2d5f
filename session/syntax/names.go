package syntax

import (
	"slices"
	"strings"

	"landfall/parser"
	"landfall/session"
)

// Sources returns the names of the sources, as they must be written.
func (c Completer) Sources() (names []string) {
	for _, s := range c.Catalog.Sources {
		names = append(names, parser.Quote(s.Name))
	}
	return names
}

func (p place) datasets() (names []string) {
	for _, d := range p.Catalog.Datasets {
		names = append(names, parser.Quote(d.Name))
	}
	return names
}

// qualifiers returns what can stand before a table's name, the dataset in use aside.
func (p place) qualifiers() (names []string) {
	for _, t := range p.Catalog.Tables {
		if !strings.EqualFold(t.Dataset, p.Dataset) {
			names = append(names, parser.Quote(t.Dataset)+".")
		}
	}
	return names
}

// tableStarts returns what the name of a table can start with.
func (p place) tableStarts() []string { return append(p.Tables(), p.qualifiers()...) }

// fullNames returns every landed table's name, with its dataset unless that is in use.
func (p place) fullNames() (names []string) {
	for _, t := range p.Catalog.Tables {
		if t.Dataset != "record" {
			names = append(names, parser.TableName{Dataset: t.Dataset, Name: t.Name}.Within(p.Dataset))
		}
	}
	return names
}

func (p place) checks() (names []string) {
	for _, c := range p.Catalog.Checks {
		names = append(names, parser.TableName{Dataset: c.Dataset, Name: c.Name}.Within(p.Dataset))
	}
	return names
}

// Tables returns the names of the tables in the dataset in use.
func (c Completer) Tables() []string { return c.tablesOf(c.Dataset) }

func (c Completer) tablesOf(dataset string) (names []string) {
	for _, t := range c.Catalog.Tables {
		if strings.EqualFold(t.Dataset, dataset) {
			names = append(names, parser.Quote(t.Name))
		}
	}
	return names
}

// membersOf returns what can follow a name and a dot.
func (p place) membersOf(name string) []string {
	members := p.tablesOf(name)
	for i := range p.all {
		alias := tokenAt(p.all, i+1)
		if alias.Is("as") {
			alias = tokenAt(p.all, i+2)
		}
		if strings.EqualFold(p.all[i].Value(), name) || strings.EqualFold(alias.Value(), name) {
			members = append(members, p.columnsAt(i)...)
		}
	}
	return members
}

// columns returns those of the tables that the statement names. Before it names
// any, it returns those of the whole dataset.
func (p place) columns() (names []string) {
	for i := range p.all {
		names = append(names, p.columnsAt(i)...)
	}
	if len(names) > 0 || slices.ContainsFunc(p.all, func(t parser.Token) bool { return t.Is("from") }) {
		return names
	}
	return p.columnsWhere(func(t *session.Table) bool { return strings.EqualFold(t.Dataset, p.Dataset) })
}

// columnsAt returns the columns of the table that a token names, if it names one.
func (p place) columnsAt(i int) []string {
	name, dataset := p.all[i].Value(), p.Dataset
	if tokenAt(p.all, i-1).Is(".") {
		dataset = tokenAt(p.all, i-2).Value()
	}
	return p.columnsWhere(func(t *session.Table) bool {
		return strings.EqualFold(t.Name, name) && strings.EqualFold(t.Dataset, dataset)
	})
}

func (p place) columnsWhere(wanted func(*session.Table) bool) (names []string) {
	for i := range p.Catalog.Tables {
		if t := &p.Catalog.Tables[i]; wanted(t) {
			for _, c := range t.Columns {
				names = append(names, parser.Quote(c.Name))
			}
		}
	}
	return names
}
