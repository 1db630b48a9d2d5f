package importer

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"landfall/import/database"
	"landfall/import/recipe"
	"landfall/import/source"
	"landfall/import/spark"
	"landfall/lake/bucket"
	"landfall/parser"
	"landfall/record"
)

// The types of source. The others name a file format.
const (
	filesSource    = "files"
	databaseSource = "relational_db"
	sparkSource    = "spark"
)

// DeclareSource creates or changes a source. A relative location is under dir.
func (im *Importer) DeclareSource(ctx context.Context, d *parser.DeclareSource, dir string) error {
	s, err := compileSource(d, dir)
	if err != nil {
		return err
	}
	return im.update(ctx, func(tx *record.Tx, c *catalog) error {
		old, _ := c.source(d.Name)
		if old == nil {
			return tx.SaveSource(s)
		}
		if old.Type == s.Type && old.Location == s.Location && old.Via == s.Via && old.Driver == s.Driver {
			return nil
		}
		users, err := c.users(readsSource(old.Name))
		if err != nil {
			return err
		}
		if users != "" && old.Type != s.Type && (!readsFiles(old) || !readsFiles(s)) {
			return fmt.Errorf("source %s cannot become %s while the recipes of %s are written for %s; declare another source",
				old.Name, s.Type, users, old.Type)
		}
		return tx.SaveSource(s)
	})
}

func readsFiles(s *record.Source) bool { return s.Type != databaseSource && s.Type != sparkSource }

func compileSource(d *parser.DeclareSource, dir string) (*record.Source, error) {
	s := &record.Source{Name: d.Name, Type: filesSource}
	err := recipe.Apply("a source", d.Options, map[string]recipe.Setter{
		"type":     recipe.OneOf(&s.Type, filesSource, "csv", "json", "parquet", databaseSource, sparkSource),
		"location": recipe.Text(&s.Location),
		"via":      recipe.Text(&s.Via),
		"driver":   recipe.Text(&s.Driver),
		"password": func(parser.Value) error {
			return errors.New("would be recorded; put it in an environment variable, and name that with via: NAME")
		},
	})
	if err != nil {
		return nil, err
	}
	if err := checkSource(s); err != nil {
		return nil, err
	}
	if s.Location, err = resolveLocation(s, dir); err != nil {
		return nil, err
	}
	// The stored statement has the resolved location, so it works from anywhere.
	resolved := parser.DeclareSource{Name: d.Name, Options: slices.Clone(d.Options)}
	for i, option := range resolved.Options {
		if option.Name == "location" {
			resolved.Options[i].Value = parser.Value{Kind: parser.Text, Text: s.Location}
		}
	}
	s.Statement = resolved.SQL()
	return s, nil
}

func checkSource(s *record.Source) error {
	if err := source.CheckLocation(s.Location); err != nil {
		return err
	}
	scheme, _, _ := strings.Cut(s.Location, ":")
	switch {
	case s.Location == "":
		return errors.New("a source needs a location, as in SET (location: 'exports')")
	case strings.ContainsFunc(s.Via, func(r rune) bool { return r != '_' && !isAlphanumeric(r) }):
		return errors.New("via takes the name of an environment variable, not the password itself")
	case s.Type == sparkSource && s.Driver != "":
		return errors.New("driver needs type: relational_db")
	case s.Type == sparkSource:
		return spark.Check(s.Location)
	case scheme == "sc":
		return errors.New("a location that starts with sc:// needs type: spark")
	case !readsFiles(s):
		return database.Check(s.Location, s.Driver)
	case strings.Contains(scheme, "${") && s.Via+s.Driver == "":
		return nil
	case s.Via+s.Driver != "" || database.Check(s.Location, "") == nil:
		return errors.New("a database's location, via and driver need type: relational_db")
	case source.IsRemote(s.Location) && !bucket.IsURL(s.Location):
		return fmt.Errorf("files cannot be read from %s://; a location is a directory, s3://, gs:// or azblob://", scheme)
	}
	return nil
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// resolveLocation makes a path absolute, unless a variable decides how it starts.
func resolveLocation(s *record.Source, dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	switch {
	case !readsFiles(s):
		return database.Resolve(s.Location, dir), err
	case source.IsRemote(s.Location) || strings.HasPrefix(s.Location, "${"):
		return s.Location, nil
	case filepath.IsAbs(s.Location):
		return filepath.Clean(s.Location), nil
	default:
		return filepath.Join(dir, s.Location), err
	}
}
