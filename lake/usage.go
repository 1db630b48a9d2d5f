package lake

import (
	"fmt"
	"strings"

	"landfall/record"
)

// IcebergSetting names the record's setting that holds the location of a
// published table's current Iceberg metadata.
func IcebergSetting(lakeID int64) string { return fmt.Sprint("iceberg_metadata/", lakeID) }

// Usage is what a table's live files amount to.
type Usage struct {
	Location, IcebergMetadata string
	Rows, DataFiles, Bytes    int64
}

// UsageOf returns the usage of a table, which may be nil or not yet committed.
func (l *Lake) UsageOf(t *Table) (u Usage) {
	if t == nil {
		return u
	}
	for _, f := range stored(t.Files) {
		u.Bytes += f.Size
	}
	u.Location, u.Rows, u.DataFiles = l.place.dataPath+strings.TrimSuffix(t.Dir, "/"), t.Rows(), int64(len(t.Files))
	return u
}

// Usages returns the usage of every table, by table id.
func (l *Lake) Usages(tx *record.Tx) (map[int64]Usage, error) {
	all := map[int64]Usage{}
	var id int64
	var u Usage
	err := tx.Query(`SELECT t.table_id, s.path || t.path, coalesce(max(i.value), ''), count(f.data_file_id),
			coalesce(sum(f.record_count - coalesce(d.delete_count, 0)), 0),
			coalesce(sum(f.file_size_bytes + coalesce(d.file_size_bytes, 0)), 0)
		FROM ducklake_table t JOIN ducklake_schema s USING (schema_id)
		LEFT JOIN landfall_setting i ON i.name = 'iceberg_metadata/' || t.table_id
		LEFT JOIN ducklake_data_file f ON f.table_id = t.table_id AND f.end_snapshot IS NULL
		LEFT JOIN ducklake_delete_file d ON d.data_file_id = f.data_file_id AND d.end_snapshot IS NULL
		WHERE t.end_snapshot IS NULL GROUP BY 1, 2`).Each(func() {
		u.Location = l.place.dataPath + strings.TrimSuffix(u.Location, "/")
		all[id] = u
	}, &id, &u.Location, &u.IcebergMetadata, &u.DataFiles, &u.Rows, &u.Bytes)
	return all, err
}
