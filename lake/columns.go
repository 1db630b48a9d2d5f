package lake

import (
	"fmt"
	"slices"

	"landfall/lake/column"
	"landfall/record"
)

// typeNames spells kinds as DuckLake does.
var typeNames = [...]string{
	column.Boolean: "boolean", column.Float: "float32", column.Double: "float64", column.Decimal: "decimal(%d,%d)",
	column.Int8: "int8", column.Int16: "int16", column.Int32: "int32", column.Int64: "int64",
	column.Uint8: "uint8", column.Uint16: "uint16", column.Uint32: "uint32", column.Uint64: "uint64",
	column.Date: "date", column.Time: "time", column.Interval: "interval",
	column.Timestamp: "timestamp", column.TimestampTZ: "timestamptz", column.TimestampNS: "timestamp_ns",
	column.Varchar: "varchar", column.JSON: "json", column.Blob: "blob", column.UUID: "uuid",
	column.List: "list", column.Struct: "struct", column.Map: "map",
}

func typeName(t column.Type) string {
	if t.Kind == column.Decimal {
		return fmt.Sprintf(typeNames[t.Kind], t.Precision, t.Scale)
	}
	return typeNames[t.Kind]
}

func parseTypeName(name string) (column.Type, error) {
	if kind := slices.Index(typeNames[:], name); kind > 0 {
		return column.Kind(kind).Type(), nil
	}
	t := column.Decimal.Type()
	if _, err := fmt.Sscanf(name, typeNames[column.Decimal], &t.Precision, &t.Scale); err != nil {
		return t, fmt.Errorf("the catalog holds a column of the unknown type %q", name)
	}
	return t, nil
}

// number returns a copy of fields with ids after *last, parents before children.
func number(fields []column.Field, last *int32) []column.Field {
	numbered := slices.Clone(fields)
	for i := range numbered {
		*last++
		numbered[i].ID = *last
		numbered[i].Type.Fields = number(numbered[i].Type.Fields, last)
	}
	return numbered
}

func (s *snapshot) columnRows(tableID int64, fields []column.Field, parent *int32) []record.Row {
	var rows []record.Row
	for _, f := range fields {
		rows = append(rows, record.Row{f.ID, s.id, nil, tableID, f.ID, f.Name, typeName(f.Type), nil, "NULL", true, parent, "literal", "duckdb"})
		rows = append(rows, s.columnRows(tableID, f.Type.Fields, &f.ID)...)
	}
	return rows
}

// Columns returns the columns of every table, by table id.
func Columns(tx *record.Tx) (map[int64][]column.Field, error) {
	return loadColumns(tx, visibleAt("c", present))
}

func loadColumns(tx *record.Tx, condition string, args ...any) (map[int64][]column.Field, error) {
	type parent struct {
		table  int64
		column int32 // 0 for the table itself
	}
	type row struct {
		parent
		field    column.Field
		typeName string
	}
	rows, err := record.Collect(tx.Query(`SELECT table_id, coalesce(parent_column, 0), column_id, column_name, column_type
		FROM ducklake_column c WHERE `+condition+" ORDER BY column_order DESC", args...),
		func(r *row) record.Row {
			return record.Row{&r.table, &r.column, &r.field.ID, &r.field.Name, &r.typeName}
		})
	if err != nil {
		return nil, err
	}
	// Going backwards, a column's children are complete when it is reached.
	children := map[parent][]column.Field{}
	for _, r := range rows {
		if r.field.Type, err = parseTypeName(r.typeName); err != nil {
			return nil, err
		}
		r.field.Type.Fields = children[parent{r.table, r.field.ID}]
		children[r.parent] = append(children[r.parent], r.field)
	}
	tables := map[int64][]column.Field{}
	for p, fields := range children {
		slices.Reverse(fields)
		if p.column == 0 {
			tables[p.table] = fields
		}
	}
	return tables, nil
}
