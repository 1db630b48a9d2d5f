package importer

import (
	"context"

	"landfall/import/plan"
	"landfall/parser"
)

// Explanation is what an import would do to one table.
type Explanation struct {
	Table, Mode, Reason               string
	NewFiles, ChangedFiles, GoneFiles int
}

// Explain plans an import, and changes nothing.
func (im *Importer) Explain(ctx context.Context, names []parser.TableName) (explanations []Explanation, err error) {
	err = im.withGroup(ctx, named(ctx, names), func(g *group) error {
		for _, l := range g.landings {
			if err := l.makePlan(ctx); err != nil {
				return l.blame(err)
			}
			p := l.plan
			if l.outcome.Version = l.stored.Version; p.Mode != plan.Unchanged {
				l.outcome.Version++
			}
			explanations = append(explanations, Explanation{l.name.Name, string(p.Mode), p.Reason, p.New, p.Changed, p.Gone})
		}
		return nil
	})
	return explanations, err
}
