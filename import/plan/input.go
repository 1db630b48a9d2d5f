package plan

import "landfall/record"

// Input is everything that a plan depends on.
type Input struct {
	Recipe  Recipe
	Source  Source
	Table   Table
	Restart Cause // why the last attempt was given up; "" for the first
	// IgnoreCost chooses Changes even where a replace is cheaper, so that small tests can exercise it.
	IgnoreCost bool
}

// Recipe is what the planner needs to know of a declaration.
type Recipe struct {
	NotRowWise  string // why a result row may depend on many source rows; "" when row-wise
	Volatile    bool   // it uses the clock or randomness
	Keyed       bool
	Cursor      bool
	ReadsPath   bool // a renamed file gives other rows
	AppendOnly  bool // other content at a known path is one more file
	RetainFiles bool // the rows of a gone file stay
	RetainKeys  bool // a key that leaves a rewritten file or result keeps its last row
}

// Tracking is how a source tells what has changed.
type Tracking int

// The ways to track changes.
const (
	ByFile    Tracking = iota // it lists its files; so does a recipe over tables, which has none
	ByKey                     // it can list every key and cursor, and fetch rows by key
	Untracked                 // it cannot tell
)

// Source is what a connector reports of its source as it stands now.
type Source struct {
	Tracking Tracking
	Identity string        // which database the location names, less anything secret
	Listing  []record.File // in source order, with a Digest where the content may be a known file's

	// These are by path, for the files that have changed or are new.
	Prefixes  map[string][]string // the digests of the known files that it starts with, longest first
	Resumable map[string]bool     // it only grew, and its new records can be read alone
	HeldBack  map[string]bool     // it is not ready, and is listed as it was last landed
}

// Table is what the last import left, and what has happened to it since.
type Table struct {
	Files      []record.File
	NextFileID int64  // the first file id that the table has never used
	Identity   string // of the source that it was read from

	New           bool // it has never been imported
	Redeclared    bool // its recipe has changed
	OlderRelease  bool // an earlier release landed it, by other rules
	FailedVerify  bool // the last VERIFY found a difference or a damaged file
	ForeignWrites bool // another DuckLake client has changed its files
	SourceChanged bool // its source has new settings
	HasWarnings   bool // it holds rows that on_error: warn kept
	HasTies       bool // some of the source's rows shared a key and a cursor, and differed
	ChangedInputs []InputChange
	InputRows     int64 // of all the landed tables that it reads
	Basis         Basis
}
