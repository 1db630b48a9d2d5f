package plan

import (
	"encoding/json"
	"fmt"
	"strings"

	"landfall/import/plural"
)

// Basis is what an import leaves for the next to refresh the table from its
// changes. It is stored as JSON, so these names are part of the workspace's format.
type Basis struct {
	Kind     BasisKind       `json:"kind,omitempty"`
	Obstacle string          `json:"obstacle,omitempty"`  // why there is no Kind, if that is worth telling
	Frozen   map[int]string  `json:"frozen,omitempty"`    // why a change in an input cannot be followed, by its position
	Keys     [][]string      `json:"keys,omitempty"`      // for Tables, each input's key, which the stored steps rely on to break ties
	Steps    json.RawMessage `json:"steps,omitempty"`     // for Tables, the query as package analyze took it apart
	LastLine int64           `json:"last_line,omitempty"` // the highest number that a row of the result has had
	Columns  []string        `json:"columns,omitempty"`   // for FileRows, the reader's columns that are kept
}

// BasisKind says what the table's hidden state is.
type BasisKind string

// The kinds of basis. With none, the table cannot use the mode Changes.
const (
	// Tables means that the recipe reads only landed tables. The state has the totals of its groups, if any.
	Tables BasisKind = "tables"
	// FileTotals means that the recipe aggregates its files. The state has each file's totals.
	FileTotals BasisKind = "file_totals"
	// FileRows means that the state has the columns that the recipe uses of each file.
	FileRows BasisKind = "file_rows"
)

// InputChange is a landed table that the recipe reads, and that has a new version.
type InputChange struct {
	Name           string
	Position       int // among the recipe's inputs
	Removed, Added int64
	Forgotten      bool // the version that the table was built on is no longer kept
	NewColumns     bool // or another key
}

const (
	// FewRows is how many rows of input a replace handles in about the time that it takes to set up Changes.
	FewRows = 100_000
	// WorkFactor is how many rows a replace handles in the time that Changes takes for one.
	WorkFactor = 3
	// A removed row costs this many added ones, since it must also be found in the table.
	removalFactor = 3
)

// inputsMode chooses the mode of a table whose landed inputs have changed.
func inputsMode(in Input, summary string) (Mode, string) {
	t := in.Table
	var names []string
	var removed, added int64
	for _, c := range t.ChangedInputs {
		names, removed, added = append(names, c.Name), removed+c.Removed, added+c.Added
	}
	reason := fmt.Sprintf("it reads %s, which changed", strings.Join(names, ", "))
	if summary != "" {
		reason = summary + ", and " + reason
	}
	if t.Basis.Kind == FileRows && !t.HasWarnings {
		return Changes, reason + "; unchanged files are not read again"
	}
	if obstacle := changesObstacle(in, removed, added); obstacle != "" {
		return Replace, reason + "; " + obstacle
	}
	if t.Basis.Kind != Tables {
		return Replace, reason
	}
	if removed+added > 0 {
		reason += fmt.Sprintf(" (%s added, %s removed)", plural.Count(added, "row"), plural.Number(removed))
	}
	return Changes, reason
}

// changesObstacle returns why a recipe over tables cannot follow their changes, or "".
func changesObstacle(in Input, removed, added int64) string {
	t := in.Table
	if len(in.Source.Listing) > 0 {
		return ""
	}
	if t.InputRows < FewRows && !in.IgnoreCost {
		return "a replace is cheaper for so few rows"
	}
	for _, c := range t.ChangedInputs {
		switch why := t.Basis.Frozen[c.Position]; {
		case c.Forgotten:
			return fmt.Sprintf("the version of %s that it was built on is no longer kept", c.Name)
		case c.NewColumns:
			return c.Name + " has other columns or another key than before"
		case why != "":
			return fmt.Sprintf("a change in %s cannot be followed, as %s", c.Name, why)
		}
	}
	if (added+removalFactor*removed)*WorkFactor > t.InputRows && !in.IgnoreCost {
		return fmt.Sprintf("a replace is cheaper, with %s added and %s removed of %s", plural.Count(added, "row"), plural.Number(removed), plural.Number(t.InputRows))
	}
	return t.Basis.Obstacle
}

// filesMode chooses the mode of a recipe that is not row-wise, when only its files have changed.
func filesMode(in Input, d difference, summary string) (Mode, string) {
	kind := in.Table.Basis.Kind
	if len(d.same) > 0 && (kind == FileTotals || kind == FileRows) && !in.Table.HasWarnings {
		return Changes, summary + "; unchanged files are not read again"
	}
	return Replace, summary + ", and the recipe needs its whole input: " + in.Recipe.NotRowWise
}
