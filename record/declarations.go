package record

import (
	"fmt"
	"slices"
)

// Dataset is a declared group of tables. Like all names, its name ignores case.
type Dataset struct{ Name, Purpose, Statement string }

var mainDataset = Dataset{Name: "main", Statement: "DECLARE DATASET main;"}

func (d *Dataset) fields() Row { return Row{&d.Name, &d.Purpose, &d.Statement} }

// Datasets returns the datasets by name. One of them is main.
func (tx *Tx) Datasets() ([]Dataset, error) {
	if !tx.Exists() {
		return []Dataset{mainDataset}, nil
	}
	return Collect(tx.Query("SELECT name, purpose, statement FROM landfall_dataset ORDER BY folded"), (*Dataset).fields)
}

// SaveDataset adds a dataset, or replaces the one of that name.
func (tx *Tx) SaveDataset(d Dataset) error {
	if err := tx.DropDataset(d.Name); err != nil {
		return err
	}
	return tx.Insert("landfall_dataset", append(Row{Fold(d.Name)}, d.fields()...))
}

// DropDataset forgets a dataset.
func (tx *Tx) DropDataset(name string) error {
	return tx.Exec("DELETE FROM landfall_dataset WHERE folded = ?", Fold(name))
}

// Source is a declared place to import from.
type Source struct {
	ID                                           int64 // new whenever the source is saved
	Name, Type, Location, Via, Driver, Statement string
}

func (s *Source) fields() Row {
	return Row{&s.ID, &s.Name, &s.Type, &s.Location, &s.Via, &s.Driver, &s.Statement}
}

// Sources returns the sources by name.
func (tx *Tx) Sources() ([]Source, error) {
	return Collect(tx.Query("SELECT source_id, name, type, location, via, driver, statement FROM landfall_source ORDER BY folded"),
		(*Source).fields)
}

// SaveSource adds a source, or replaces the one of that name, and gives it a new ID.
func (tx *Tx) SaveSource(s *Source) (err error) {
	if s.ID, err = tx.next("source"); err != nil {
		return err
	}
	if err := tx.DropSource(s.Name); err != nil {
		return err
	}
	return tx.Insert("landfall_source", append(Row{Fold(s.Name)}, s.fields()...))
}

// DropSource forgets a source.
func (tx *Tx) DropSource(name string) error {
	return tx.Exec("DELETE FROM landfall_source WHERE folded = ?", Fold(name))
}

// Table is a recipe and what its last import relied on.
type Table struct {
	ID                                   int64 // 0 when new; never reused
	Dataset, Name, Source                string
	Statement, Identity, Query, Settings string
	Version                              int64
	Revision                             int64 // counts saves, to detect a conflict
	LakeID, RejectsID                    int64 // DuckLake table ids; 0 for none
	SourceID                             int64
	Inputs                               []Input
	Suspect                              bool // VERIFY failed, so the next import reads everything
	Publish                              []string
	Memo                                 []byte // the importer's own
}

// Input is a landed table that a recipe read, and its version at the time.
type Input struct{ TableID, Version int64 }

const selectTables = `SELECT table_id, dataset, name, source, statement, identity, query, settings, version, revision,
	lake_id, rejects_id, source_id, inputs, suspect, publish, memo FROM landfall_table `

func (t *Table) fields() Row {
	return Row{&t.ID, &t.Dataset, &t.Name, &t.Source, &t.Statement, &t.Identity, &t.Query, &t.Settings, &t.Version, &t.Revision,
		&t.LakeID, &t.RejectsID, &t.SourceID, asJSON[Input]{&t.Inputs}, &t.Suspect, asJSON[string]{&t.Publish}, &t.Memo}
}

// Tables returns all tables, by dataset and name.
func (tx *Tx) Tables() ([]Table, error) {
	return Collect(tx.Query(selectTables+"ORDER BY folded_dataset, folded"), (*Table).fields)
}

// isPublished is also the condition of an index, which must match it.
const isPublished = "publish NOT IN ('null', '[]')"

// PublishedTables returns the tables that have a format in Publish.
func (tx *Tx) PublishedTables() ([]Table, error) {
	return Collect(tx.Query(selectTables+"WHERE "+isPublished), (*Table).fields)
}

// TablesNamed returns the tables of any dataset that have one of these names.
func (tx *Tx) TablesNamed(names []string) (tables []Table, err error) {
	for chunk := range slices.Chunk(names, maxParameters) {
		args := make([]any, len(chunk))
		for i, name := range chunk {
			args[i] = Fold(name)
		}
		found, err := Collect(tx.Query(selectTables+"WHERE folded IN "+Parameters(len(args)), args...), (*Table).fields)
		if err != nil {
			return nil, err
		}
		tables = append(tables, found...)
	}
	return tables, nil
}

// Table returns the table of that name, or nil if there is none.
func (tx *Tx) Table(dataset, name string) (*Table, error) {
	return tx.tableWhere("folded_dataset = ? AND folded = ?", Fold(dataset), Fold(name))
}

// TableByID returns the table with that ID, or nil if there is none.
func (tx *Tx) TableByID(id int64) (*Table, error) { return tx.tableWhere("table_id = ?", id) }

func (tx *Tx) tableWhere(condition string, args ...any) (*Table, error) {
	var t Table
	if err := tx.Query(selectTables+"WHERE "+condition, args...).Scan(t.fields()...); err != nil || t.ID == 0 {
		return nil, err
	}
	return &t, nil
}

// SaveTable stores t and advances its Revision, giving a new table its ID. It
// fails with ErrConflict if the name's table is not the one that t was read from.
func (tx *Tx) SaveTable(t *Table) error {
	var id, revision int64
	err := tx.Query("DELETE FROM landfall_table WHERE folded_dataset = ? AND folded = ? RETURNING table_id, revision",
		Fold(t.Dataset), Fold(t.Name)).Scan(&id, &revision)
	if err != nil {
		return err
	}
	if id != t.ID || revision != t.Revision {
		return fmt.Errorf("%s.%s: %w", t.Dataset, t.Name, ErrConflict)
	}
	if t.ID == 0 {
		if t.ID, err = tx.next("table"); err != nil {
			return err
		}
	}
	t.Revision++
	return tx.Insert("landfall_table", append(Row{Fold(t.Dataset), Fold(t.Name)}, t.fields()...))
}

// DropTable forgets a table and its files. Its imports stay.
func (tx *Tx) DropTable(id int64) error {
	for _, table := range []string{"landfall_table", "landfall_file_page", "landfall_file_read"} {
		if err := tx.Exec("DELETE FROM "+table+" WHERE table_id = ?", id); err != nil {
			return err
		}
	}
	return nil
}
