package rules

import (
	"fmt"

	"landfall/import/recipe"
)

// LimitError says that a source has more bad rows than max_rejects allows.
type LimitError struct {
	Limit           recipe.Limit
	Rejected, Total int64   // 0 if the import stopped before it knew
	Worst           []Count // in this import
	File            string  // that has the most rejects, if that is known
}

func (e *LimitError) Error() string {
	text := fmt.Sprintf("more rows are rejected than max_rejects: %s allows", e.Limit)
	if e.Total > 0 {
		text += fmt.Sprintf(" (%d of the source's %d)", e.Rejected, e.Total)
	}
	if len(e.Worst) > 0 {
		text += ", most often by " + e.Worst[0].String()
		return text + "; mend the source or raise the limit. The first is " + e.Worst[0].Example()
	}
	if e.File != "" {
		text += ", most of them in " + e.File + ", as record.rejects shows"
	}
	return text + "; mend the source or raise the limit"
}
