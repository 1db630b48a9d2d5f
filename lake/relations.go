package lake

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"landfall/lake/column"
	"landfall/lake/engine"
	"landfall/record"
)

// Relations names the relations of the schema record.
var Relations = []string{"datasets", "files", "imports", "recipes", "rejects", "sources", "tables"}

// RejectColumns are the columns of the table that holds a table's rejects.
var RejectColumns = []column.Field{
	{Name: "file", Type: column.Type{Kind: column.Varchar}},
	{Name: "line", Type: column.Type{Kind: column.Int64}},
	{Name: "column_name", Type: column.Type{Kind: column.Varchar}},
	{Name: "rule", Type: column.Type{Kind: column.Varchar}},
	{Name: "value", Type: column.Type{Kind: column.Varchar}},
	{Name: "raw", Type: column.Type{Kind: column.Varchar}},
	{Name: "message", Type: column.Type{Kind: column.Varchar}},
	{Name: "kept", Type: column.Type{Kind: column.Boolean}},
}

// IcebergSetting names the record's setting that holds the location of a
// published table's current Iceberg metadata.
func IcebergSetting(lakeID int64) string { return fmt.Sprint("iceberg_metadata/", lakeID) }

// Relation returns a query for one of Relations as tx sees it. The query works on
// db until release is called, also after tx has ended.
func (lease *Lease) Relation(ctx context.Context, db *engine.DB, tx *record.Tx, name string) (query string, release func(), err error) {
	var reader *engine.BatchReader
	switch strings.ToLower(name) {
	case "datasets":
		reader, err = datasetsRelation(tx)
	case "files":
		reader, err = filesRelation(tx)
	case "imports":
		reader, err = importsRelation(tx)
	case "recipes":
		reader, err = recipesRelation(tx)
	case "rejects":
		return lease.rejects(ctx, db, tx)
	case "sources":
		reader, err = sourcesRelation(tx)
	case "tables":
		reader, err = lease.lake.tablesRelation(tx)
	default:
		err = fmt.Errorf("there is no record.%s; the record has %s", name, strings.Join(Relations, ", "))
	}
	if err != nil {
		return "", nil, err
	}
	from, release := db.RegisterBatch(reader)
	return "SELECT * FROM " + from, release, nil
}

func datasetsRelation(tx *record.Tx) (*engine.BatchReader, error) {
	return tabulate(eachOf(tx.Datasets), func(r *rowWriter, d *record.Dataset) {
		r.text("name", d.Name)
		r.text("purpose", d.Purpose)
		r.text("statement", d.Statement)
	})
}

func sourcesRelation(tx *record.Tx) (*engine.BatchReader, error) {
	return tabulate(eachOf(tx.Sources), func(r *rowWriter, s *record.Source) {
		r.text("name", s.Name)
		r.text("type", s.Type)
		r.text("location", s.Location)
		r.text("via", s.Via)
		r.text("driver", s.Driver)
		r.text("statement", s.Statement)
	})
}

func recipesRelation(tx *record.Tx) (*engine.BatchReader, error) {
	return tabulate(eachOf(tx.Tables), func(r *rowWriter, t *record.Table) {
		r.text("dataset", t.Dataset)
		r.text("name", t.Name)
		r.text("source", t.Source)
		r.text("settings", t.Settings)
		r.text("query", t.Query)
		r.text("statement", t.Statement)
	})
}

func filesRelation(tx *record.Tx) (*engine.BatchReader, error) {
	return tabulate(tx.EachFileRead, func(r *rowWriter, f *record.FileRead) {
		r.number("import_id", f.ImportID)
		r.text("dataset", f.Dataset)
		r.text("table_name", f.Table)
		r.text("path", f.Path)
		r.number("size", f.Size)
		r.time("modified", f.Modified)
		r.numberOrNull("ended_by", f.EndedBy)
	})
}

func importsRelation(tx *record.Tx) (*engine.BatchReader, error) {
	return tabulate(tx.EachImport, func(r *rowWriter, im *record.Import) {
		r.number("import_id", im.ID)
		r.text("dataset", im.Dataset)
		r.text("table_name", im.Table)
		r.text("status", im.Status)
		r.text("mode", im.Mode)
		r.text("reason", im.Reason)
		r.numberOrNull("version", im.Version)
		r.time("started_at", im.StartedAt)
		r.number("duration_ms", im.Duration.Milliseconds())
		r.number("files_read", im.FilesRead)
		r.number("bytes_read", im.BytesRead)
		r.number("source_rows", im.SourceRows)
		r.number("landed_rows", im.LandedRows)
		r.number("rejected_rows", im.RejectedRows)
		r.number("superseded_rows", im.SupersededRows)
		r.number("dropped_rows", im.DroppedRows)
		r.number("removed_rows", im.RemovedRows)
		r.number("table_rows", im.TableRows)
		r.text("error", im.Error)
	})
}

// usage is what a table's live files amount to.
type usage struct {
	location, iceberg      string
	rows, dataFiles, bytes int64
}

func (l *Lake) loadUsage(tx *record.Tx) (map[int64]usage, error) {
	all := map[int64]usage{}
	var id int64
	var u usage
	err := tx.Query(`SELECT t.table_id, s.path || t.path, coalesce(max(i.value), ''), count(f.data_file_id),
			coalesce(sum(f.record_count - coalesce(d.delete_count, 0)), 0),
			coalesce(sum(f.file_size_bytes + coalesce(d.file_size_bytes, 0)), 0)
		FROM ducklake_table t JOIN ducklake_schema s USING (schema_id)
		LEFT JOIN landfall_setting i ON i.name = 'iceberg_metadata/' || t.table_id
		LEFT JOIN ducklake_data_file f ON f.table_id = t.table_id AND f.end_snapshot IS NULL
		LEFT JOIN ducklake_delete_file d ON d.data_file_id = f.data_file_id AND d.end_snapshot IS NULL
		WHERE t.end_snapshot IS NULL GROUP BY 1, 2`).Each(func() {
		u.location = l.place.dataPath + strings.TrimSuffix(u.location, "/")
		all[id] = u
	}, &id, &u.location, &u.iceberg, &u.dataFiles, &u.rows, &u.bytes)
	return all, err
}

func (l *Lake) tablesRelation(tx *record.Tx) (*engine.BatchReader, error) {
	tables, err := tx.Tables()
	if err != nil {
		return nil, err
	}
	versions := map[int64]int64{}
	for _, t := range tables {
		versions[t.ID] = t.Version
	}
	usages, err := l.loadUsage(tx)
	return tabulate(eachOf(func() ([]record.Table, error) { return tables, err }), func(r *rowWriter, t *record.Table) {
		u, rejects := usages[t.LakeID], usages[t.RejectsID]
		r.text("dataset", t.Dataset)
		r.text("table_name", t.Name)
		r.number("version", t.Version)
		r.number("row_count", u.rows)
		r.number("data_files", u.dataFiles)
		r.number("bytes", u.bytes)
		r.flag("stale", slices.ContainsFunc(t.Inputs, func(in record.Input) bool { return versions[in.TableID] != in.Version }))
		r.text("location", u.location)
		r.text("iceberg_metadata", u.iceberg)
		r.number("reject_count", rejects.rows)
	})
}

func (lease *Lease) rejects(ctx context.Context, db *engine.DB, tx *record.Tx) (query string, release func(), err error) {
	tables, err := tx.Tables()
	if err != nil {
		return "", nil, err
	}
	var parts []string
	var releases releaser
	add := func(owner record.Table, rejects *Table) error {
		query, release, err := lease.Select(ctx, db, rejects, Selection{})
		if err == nil {
			releases = append(releases, release)
			parts = append(parts, fmt.Sprintf("SELECT %s AS dataset, %s AS table_name, * FROM (%s)",
				column.QuoteText(owner.Dataset), column.QuoteText(owner.Name), query))
		}
		return err
	}
	for _, owner := range tables {
		if owner.RejectsID == 0 {
			continue
		}
		rejects, err := lease.lake.Load(tx, owner.RejectsID)
		if err == nil && len(rejects.Files) > 0 {
			err = add(owner, rejects)
		}
		if err != nil {
			releases.release()
			return "", nil, err
		}
	}
	if len(parts) == 0 {
		err = add(record.Table{}, &Table{Columns: RejectColumns})
	}
	return unionAll(parts), releases.release, err
}

// unionAll nests evenly, since the engine limits the depth of a query.
func unionAll(queries []string) string {
	if half := len(queries) / 2; half > 0 {
		return "SELECT * FROM ((" + unionAll(queries[:half]) + ") UNION ALL (" + unionAll(queries[half:]) + "))"
	}
	return strings.Join(queries, "")
}
