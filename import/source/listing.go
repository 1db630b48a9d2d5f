package source

import (
	"context"
	"slices"
)

// Search is what to list.
type Search struct {
	Globs  []string
	Latest bool // only the last file in source order

	// Known is what the same globs found last time. With it, an archive that has
	// not changed is not opened, and a web server is asked only whether a file has.
	Known []File
}

// Listing is what a search found.
type Listing struct {
	Files     []File   // once each, in source order
	Pending   []File   // held back by Options.Ready or Options.Settle; an archive is not opened
	Unready   []string // the directories of those that Options.Ready holds back
	Unmatched []Glob   // the globs that match no file at all
	Dangling  []string // symbolic links that point nowhere

	// PassedOver is, under Search.Latest, a newer archive that lacks the wanted member.
	PassedOver string

	globs []Glob
}

// Matches reports whether the search would find a file at a path.
func (l Listing) Matches(path string) bool {
	return slices.ContainsFunc(l.globs, func(g Glob) bool { return g.Matches(path) })
}

// Search implements Files.
func (l *Location) Search(ctx context.Context, s Search) (Listing, error) {
	globs, err := l.parseGlobs(s.Globs)
	if err != nil {
		return Listing{}, err
	}
	var wanted []pattern
	for _, g := range globs {
		wanted = append(wanted, g.stored()...)
	}
	if web, ok := l.backend.(*webServer); ok {
		web.remember(s.Known)
	}
	listing := Listing{globs: globs}
	if listing.Files, listing.Dangling, err = l.backend.list(ctx, wanted); err != nil {
		return Listing{}, err
	}
	if err := l.holdBack(ctx, wanted, &listing); err != nil {
		return Listing{}, err
	}
	stored := listing.Files
	if listing.Files, err = l.expandArchives(ctx, stored, globs, s); err != nil {
		return Listing{}, err
	}
	for _, g := range globs {
		matches := func(f File) bool { return g.Matches(f.Path) }
		if !slices.ContainsFunc(listing.Files, matches) && !slices.ContainsFunc(listing.Pending, func(f File) bool { return g.reaches(f.Path) }) {
			listing.Unmatched = append(listing.Unmatched, g)
		}
	}
	if s.Latest && len(listing.Files) > 0 {
		listing.Files = listing.Files[len(listing.Files)-1:]
		listing.PassedOver, err = passedOver(stored, listing.Files[0]), checkLatest(stored)
	}
	return listing, err
}

func (l *Location) parseGlobs(texts []string) ([]Glob, error) {
	globs := make([]Glob, len(texts))
	for i, text := range texts {
		var err error
		if _, web := l.backend.(*webServer); web {
			globs[i], err = parseWebPath(text)
		} else {
			globs[i], err = parseGlob(text)
		}
		if err == nil && !l.unconfined {
			err = confine(text)
		}
		if err != nil {
			return nil, err
		}
	}
	return globs, nil
}
