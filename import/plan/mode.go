package plan

// Mode is a name for how much a plan reads.
type Mode string

// The modes, cheapest first.
const (
	Unchanged Mode = "unchanged"
	Append    Mode = "append"
	Partition Mode = "partition"
	Merge     Mode = "merge"
	Increment Mode = "increment"
	Changes   Mode = "changes"
	Replace   Mode = "replace"
)

// Restore is the mode that record.imports shows for a RESTORE, which needs no plan.
const Restore Mode = "restore"

// chooseMode returns the mode and the reason that the user is shown. The summary
// says which files have changed, and is "" if none has.
func chooseMode(in Input, d difference, summary string) (Mode, string) {
	if reason := fullRefreshReason(in); reason != "" {
		return Replace, reason
	}
	switch {
	case len(in.Table.ChangedInputs) > 0:
		return inputsMode(in, summary)
	case in.Source.Tracking == ByKey && in.Recipe.Cursor:
		return Increment, "keys and cursors tell which rows differ"
	case in.Source.Tracking == ByKey:
		return Replace, "without a key and a cursor, a database cannot tell what changed"
	case summary == "":
		return Unchanged, "nothing that it reads has changed"
	case in.Recipe.NotRowWise != "":
		return filesMode(in, d, summary)
	case !d.addsRows() && !d.endsRows(in):
		return Unchanged, summary + ", whose rows are retained"
	case in.Recipe.Keyed:
		return Merge, summary + ", merged by key"
	case !d.endsRows(in):
		return Append, summary
	default:
		return Partition, summary
	}
}

// MustReplace reports whether the table is replaced, whatever its source's files are.
func (in Input) MustReplace() bool { return fullRefreshReason(in) != "" }

// FirstImport is the reason of the import that makes a table. The record keeps it, so it must not be reworded.
const FirstImport = "this is its first import"

// fullRefreshReason returns why no landed row can be kept, whatever the listing says, or "".
func fullRefreshReason(in Input) string {
	switch t := in.Table; {
	case t.New:
		return FirstImport
	case t.Redeclared:
		return "the declaration has changed"
	case t.OlderRelease:
		return "an earlier release landed it, and may have read its source differently"
	case t.FailedVerify:
		return "the last VERIFY failed"
	case t.ForeignWrites:
		return "another program has changed its files"
	case t.SourceChanged:
		return "its source has new settings"
	case in.Source.Tracking == Untracked:
		return "its source cannot tell what changed"
	case in.Recipe.Volatile:
		return "the recipe uses the clock or randomness"
	case t.Identity != in.Source.Identity:
		return "its location names another database"
	case t.HasWarnings && in.Source.Tracking == ByKey:
		return "rows that were kept with a warning must be read again"
	case t.HasTies && in.Source.Tracking == ByKey && in.Recipe.Cursor:
		return "some rows with one key and one cursor differed, so no cursor tells which of them are left"
	case in.Restart == MovedLines:
		return ""
	}
	return string(in.Restart)
}
