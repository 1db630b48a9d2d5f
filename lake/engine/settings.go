package engine

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

// FixedSettings are those that SQL cannot change after Lock. They name files to write, load
// code, or undo what this package relies on. An alias must be listed beside its setting.
var FixedSettings = strings.Fields(`allowed_configs lock_configuration errors_as_json
	temp_directory profiling_output profile_output log_query_path logging_storage home_directory secret_directory
	extension_directories extension_repository_directory custom_extension_repository autoinstall_extension_repository
	autoinstall_known_extensions autoload_known_extensions`)

// Settings returns the settings that SQL may still change after Lock.
var Settings = sync.OnceValue(func() (names []string) {
	for i := range mapping.ConfigCount() {
		var name, description string
		if mapping.GetConfigFlag(i, &name, &description); !slices.Contains(FixedSettings, name) {
			names = append(names, name)
		}
	}
	return names
})

// Lock makes DuckDB refuse any change of a fixed setting in the whole DB, whether SET,
// PRAGMA or a function such as enable_logging asks for it. A confined DB is locked already.
func (c *Conn) Lock(ctx context.Context) error {
	// This function runs a tree that no parser has seen, which may hold a COPY. It can be shadowed, but not dropped.
	const shadow = "CREATE MACRO json_execute_serialized_sql(tree) AS TABLE SELECT error('json_execute_serialized_sql is not available');"
	return c.Exec(ctx, shadow+"SET allowed_configs = '["+strings.Join(Settings(), ", ")+"]'; SET lock_configuration = true")
}
