package lake

import "landfall/lake/column"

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
