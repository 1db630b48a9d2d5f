package lake

import (
	"context"
	"fmt"
	"slices"
	"time"

	"landfall/lake/storage"
	"landfall/record"
)

// Grace is how long imports keep a file that is out of use, for other DuckLake
// clients, which take no leases.
const Grace = time.Hour

// Swept is what a sweep deleted.
type Swept struct{ Files, Bytes int64 }

// chores is what a sweep has to do.
type chores struct {
	horizon   int64 // the oldest snapshot to keep; 0 if none is to expire
	leftovers bool  // an earlier sweep did not finish
	abandoned []int64
}

// Sweep deletes the files that went out of use more than grace ago and that no
// lease covers, the caller's own included. With no grace, or after an import was
// killed, it also looks through the store for files that were never committed.
func (l *Lake) Sweep(ctx context.Context, grace time.Duration) (swept Swept, err error) {
	l.scratch.sweep()
	due, err := l.findChores(ctx, grace)
	search := grace == 0 || len(due.abandoned) > 0
	if err != nil || !l.record.Exists() || due.horizon == 0 && !due.leftovers && !search {
		return swept, err
	}
	recordID, err := l.claimed(ctx)
	if err != nil {
		return swept, err
	}
	var found []storage.File
	if search {
		if found, err = l.store.List(ctx); err != nil {
			return swept, err
		}
	}
	// The references go first, durably, so that no crash can revive one to a deleted file.
	var doomed []string
	err = l.record.Update(ctx, func(tx *record.Tx) error {
		expired, err := expire(tx, due.horizon)
		if err != nil {
			return err
		}
		orphaned, err := scheduleOrphans(tx, recordID, found)
		if err != nil {
			return err
		}
		swept.Bytes = expired + orphaned
		if doomed, err = record.Column[string](tx.Query("SELECT path FROM ducklake_files_scheduled_for_deletion")); err != nil {
			return err
		}
		return tx.Settle(due.abandoned)
	})
	if err == nil {
		swept.Files, err = l.remove(ctx, recordID, doomed)
	}
	return swept, err
}

func (l *Lake) findChores(ctx context.Context, grace time.Duration) (due chores, err error) {
	if due.abandoned, err = l.record.Abandoned(ctx); err != nil {
		return due, err
	}
	err = l.record.View(ctx, func(tx *record.Tx) (err error) {
		if due.horizon, err = findHorizon(tx, grace); err != nil {
			return err
		}
		return tx.Query("SELECT TRUE FROM ducklake_files_scheduled_for_deletion LIMIT 1").Scan(&due.leftovers)
	})
	return due, err
}

// findHorizon must read the snapshots before the leases; see Lake.Lease.
func findHorizon(tx *record.Tx, grace time.Duration) (horizon int64, err error) {
	if grace == 0 {
		horizon, err = latestSnapshot(tx)
	} else {
		err = tx.Query("SELECT snapshot_id FROM ducklake_snapshot WHERE snapshot_time <= ? ORDER BY snapshot_time DESC LIMIT 1",
			timeText(time.Now().Add(-grace))).Scan(&horizon)
	}
	if err != nil {
		return 0, err
	}
	var oldest int64
	if err := tx.Query("SELECT min(snapshot_id) FROM ducklake_snapshot").Scan(&oldest); err != nil || horizon <= oldest {
		return 0, err
	}
	if horizon, err = limitByPins(tx, horizon); err != nil {
		return 0, err
	}
	leases, err := tx.Leases()
	for _, snapshot := range leases {
		horizon = min(horizon, snapshot)
	}
	if horizon <= oldest {
		return 0, err
	}
	return horizon, err
}

// catalogFiles lists data files and delete files alike, with paths under the data path.
const catalogFiles = `(SELECT f.id, s.path || t.path || f.path AS path, f.file_size_bytes, f.end_snapshot FROM (
		SELECT data_file_id AS id, table_id, path, file_size_bytes, end_snapshot FROM ducklake_data_file UNION ALL
		SELECT delete_file_id, table_id, path, file_size_bytes, end_snapshot FROM ducklake_delete_file) f
	JOIN ducklake_table t USING (table_id) JOIN ducklake_schema s USING (schema_id)) files`

// expire forgets all that only snapshots before horizon could see, schedules its
// files for deletion, and returns their size.
func expire(tx *record.Tx, horizon int64) (bytes int64, err error) {
	if horizon == 0 {
		return 0, nil
	}
	ended := fmt.Sprint(" WHERE end_snapshot <= ", horizon)
	var rows []record.Row
	var id, size int64
	var path string
	now := timeText(time.Now())
	err = tx.Query("SELECT id, path, file_size_bytes FROM "+catalogFiles+ended).Each(func() {
		rows, bytes = append(rows, record.Row{id, path, true, now}), bytes+size
	}, &id, &path, &size)
	if err != nil {
		return 0, err
	}
	statements := []string{
		fmt.Sprint("ducklake_snapshot WHERE snapshot_id < ", horizon),
		fmt.Sprint("ducklake_snapshot_changes WHERE snapshot_id < ", horizon),
		"landfall_lake_file WHERE file_id IN (SELECT id FROM " + catalogFiles + ended + ")",
		"ducklake_file_column_stats WHERE (table_id, data_file_id) IN (SELECT table_id, data_file_id FROM ducklake_data_file" + ended + ")",
	}
	for _, table := range []string{"column", "schema_versions", "table_stats", "table_column_stats"} {
		statements = append(statements, "ducklake_"+table+" WHERE table_id IN (SELECT table_id FROM ducklake_table"+ended+")")
	}
	for _, table := range []string{"data_file", "delete_file", "table", "schema"} {
		statements = append(statements, "ducklake_"+table+ended)
	}
	for _, statement := range statements {
		if err := tx.Exec("DELETE FROM " + statement); err != nil {
			return 0, err
		}
	}
	return bytes, tx.Insert("ducklake_files_scheduled_for_deletion", rows...)
}

// scheduleOrphans schedules for deletion those of the files found that we wrote,
// under a lease that has ended, and never committed. It returns their size.
func scheduleOrphans(tx *record.Tx, recordID string, found []storage.File) (bytes int64, err error) {
	if len(found) == 0 {
		return 0, nil
	}
	leases, err := tx.Leases()
	if err != nil {
		return 0, err
	}
	known := map[string]bool{}
	var path string
	err = tx.Query("SELECT path FROM "+catalogFiles+" UNION ALL SELECT path FROM ducklake_files_scheduled_for_deletion").
		Each(func() { known[path] = true }, &path)
	if err != nil {
		return 0, err
	}
	const noFileID = -1
	var rows []record.Row
	for _, f := range found {
		lease, ours := writerOf(recordID, f.Path)
		if _, alive := leases[lease]; ours && !alive && !known[f.Path] {
			rows, bytes = append(rows, record.Row{noFileID, f.Path, true, timeText(time.Now())}), bytes+f.Size
		}
	}
	return bytes, tx.Insert("ducklake_files_scheduled_for_deletion", rows...)
}

// remove deletes those of the scheduled files that are ours, then the schedule's rows.
func (l *Lake) remove(ctx context.Context, recordID string, scheduled []string) (files int64, err error) {
	if len(scheduled) == 0 {
		return 0, nil
	}
	ours := slices.DeleteFunc(slices.Clone(scheduled), func(path string) bool {
		_, ours := writerOf(recordID, path)
		return !ours
	})
	if err := each(ctx, ours, l.store.Remove); err != nil {
		return 0, err
	}
	return int64(len(ours)), l.record.UpdateLightly(ctx, func(tx *record.Tx) error {
		for paths := range slices.Chunk(scheduled, 1000) {
			args := make([]any, len(paths))
			for i, path := range paths {
				args[i] = path
			}
			if err := tx.Exec("DELETE FROM ducklake_files_scheduled_for_deletion WHERE path IN "+record.Parameters(len(args)), args...); err != nil {
				return err
			}
		}
		return nil
	})
}
