package record

import (
	"database/sql"
	"errors"
	"testing"
	"time"

	"landfall/parser"
)

// createFormat1 makes a record as the first release did, with one table that has one file.
func createFormat1(t *testing.T, o Options) {
	db := open(t, o)
	must(t, db.backend.create(t.Context(), func(pool *sql.DB) error {
		return db.transact(t.Context(), pool, write, func(tx *Tx) error {
			return errors.Join(tx.Define("CREATE TABLE landfall_setting (name {text} PRIMARY KEY, value {text})"), createTables(tx),
				tx.Insert("landfall_table", Row{"main", "t", 1, "main", "T", "", "", "", "", "", 2, 2, 1, 0, 0, "null", false, "null", nil}),
				tx.Insert("landfall_import",
					Row{7, "main", "T", StatusOK, "append", "", "", 2, 5_000_000, 2 * time.Second, 0, 0, 0, 0, 0, 0, 0, 0, 40},
					Row{8, "main", "T", StatusOK, "unchanged", "", "", 2, 9_000_000, 0, 0, 0, 0, 0, 0, 0, 0, 0, 40}),
				tx.Insert("landfall_file_page", Row{1, 0, packFiles([]File{{ID: 1, Path: "a.csv"}})}),
				db.backend.saveFormat(tx, 1))
		})
	}))
}

func TestAMigrationThatStopsCanRunAgain(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o Options) {
		createFormat1(t, o)
		stopped := errors.New("stopped")
		for stopAt, committed := 0, false; !committed; stopAt++ {
			broken, step := o, 0
			broken.Intercept = func(operation string) error {
				if step++; step <= stopAt {
					return nil
				}
				committed = operation == Committed
				return stopped
			}
			_, err := Open(t.Context(), broken)
			equal(t, "stopped", errors.Is(err, stopped), true)
		}
		db := open(t, o)
		kept := Version{TableID: 1, Version: 2, CommittedAt: time.Unix(7, 0).UTC(), ImportID: 7, Rows: 40}
		equal(t, "versions", view(t, db, (*Tx).AllVersions), []Version{kept})
		update(t, db, func(tx *Tx) error {
			table, files, err := tx.TableAt(kept)
			equal(t, "the table's limit", table.KeepVersions, DefaultKeepVersions)
			equal(t, "its file", files[0].Path, "a.csv")
			return err
		})
	})
}

func TestADryRunDoesNotMigrate(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o Options) {
		createFormat1(t, o)
		o.DryRun = true
		for range 2 { // The second time shows that the first left the format alone.
			migrated := false
			o.Migrate = func(*Tx, int) error { migrated = true; return nil }
			db, err := Open(t.Context(), o)
			if o.URL != "" {
				equal(t, "the error's code", parser.CodeOf(err), parser.Refused)
				continue
			}
			must(t, err)
			equal(t, "a copy was migrated", migrated, true)
			equal(t, "versions", len(view(t, db, (*Tx).AllVersions)), 1)
			must(t, db.Close())
		}
	})
}

func TestADryRunDoesNotTieAWorkspaceToItsRecord(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o Options) {
		update(t, open(t, o), func(*Tx) error { return nil })
		other := newWorkspace(t)
		open(t, Options{Workspace: other.Workspace, URL: o.URL, DryRun: true})
		equal(t, "the other workspace has a record", open(t, other).Exists(), false)
	})
}

func TestVersionsShareThePagesThatDidNotChange(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o Options) {
		update(t, open(t, o), func(tx *Tx) error {
			table := &Table{Dataset: "main", Name: "t"}
			save := func(version int64, changes FileChanges) {
				table.Version = version
				must(t, errors.Join(tx.SaveTables(table), tx.ChangeFiles(table.ID, version, changes), tx.SaveVersion(Version{TableID: table.ID, Version: version})))
			}
			sizes := func(version int64) (all []int64) {
				_, files, err := tx.TableAt(Version{TableID: table.ID, Version: version})
				must(t, err)
				for _, f := range files {
					all = append(all, f.Size)
				}
				return all
			}
			pages := func() (n int) {
				must(t, tx.Query("SELECT count(*) FROM landfall_version_page").Scan(&n))
				return n
			}
			save(1, FileChanges{Read: []File{{ID: 0, Size: 1}, {ID: filesPerPage, Size: 2}, {ID: 2 * filesPerPage, Size: 3}}})
			save(2, FileChanges{Read: []File{{ID: 0, Size: 4}}, Ended: []int64{filesPerPage}})
			save(2, FileChanges{Read: []File{{ID: 0, Size: 5}, {ID: 2 * filesPerPage, Size: 6}}})
			save(3, FileChanges{})
			equal(t, "files", [][]int64{sizes(1), sizes(2), sizes(3)}, [][]int64{{1, 2, 3}, {5, 6}, {5, 6}})
			equal(t, "pages", pages(), 5)
			must(t, tx.ForgetVersions(table.ID, 3))
			equal(t, "files that stay", sizes(3), []int64{5, 6})
			equal(t, "pages that stay", pages(), 2)
			return nil
		})
	})
}

func TestARenamedTableTakesItsImportsAlong(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o Options) {
		update(t, open(t, o), func(tx *Tx) error {
			id, err := tx.NewTableID()
			a, b := &Table{ID: id, Dataset: "main", Name: "a"}, &Table{Dataset: "main", Name: "b"}
			must(t, errors.Join(err, tx.SaveTables(b), tx.SaveTables(a),
				tx.EndImport(&Import{Dataset: "main", Table: "a", Counts: Counts{InsertedRows: new(int64(3))}}), tx.EndImport(&Import{Dataset: "main", Table: "b"})))
			equal(t, "ids", []int64{a.ID, b.ID}, []int64{id, id + 1})
			a.Name, b.Name = "b", "a"
			must(t, tx.SaveTables(a, b))
			inserted := map[string]*int64{}
			must(t, tx.EachImport(func(im *Import) { inserted[im.Table] = im.InsertedRows }))
			equal(t, "inserted rows", inserted, map[string]*int64{"a": nil, "b": new(int64(3))})
			a.Name = "A"
			equal(t, "a name that is taken conflicts", errors.Is(tx.SaveTables(a), ErrConflict), true)
			return nil
		})
	})
}

func TestChecksAreKeptByDatasetAndName(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o Options) {
		db := open(t, o)
		kept := Check{Dataset: "main", Name: "C", Status: StatusFailed, FailedRows: 2, CheckedAt: time.Unix(9, 0).UTC(), Reads: []int64{4}, Volatile: true}
		update(t, db, func(tx *Tx) error {
			return errors.Join(tx.SaveCheck(Check{Dataset: "main", Name: "c"}), tx.SaveCheck(kept),
				tx.SaveCheck(Check{Dataset: "side", Name: "c"}), tx.DropCheck("Side", "C"))
		})
		equal(t, "checks", view(t, db, (*Tx).Checks), []Check{kept})
	})
}
