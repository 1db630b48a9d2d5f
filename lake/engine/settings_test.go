package engine

import (
	"slices"
	"strings"
	"testing"
)

// A new release of DuckDB may add a setting, or an alias that would unlock a fixed one.
func TestEachSettingIsFixedOrChangeableUnderAllItsNames(t *testing.T) {
	db, err := Open(Config{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	conn, err := db.Connect()
	if err == nil {
		err = conn.Lock(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	rows, err := conn.Strings(t.Context(), "SELECT name, unnest(aliases || [name]) FROM duckdb_settings()")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		fixed := slices.Contains(FixedSettings, row[0])
		if !fixed && !slices.ContainsFunc(Settings(), func(name string) bool { return strings.EqualFold(name, row[1]) }) {
			t.Errorf("%s is neither fixed nor changeable", row[1])
		}
		if fixed {
			if err := conn.Exec(t.Context(), "RESET "+row[1]); err == nil || !strings.Contains(err.Error(), "locked") {
				t.Errorf("RESET %s gave %v, want a refusal by the lock", row[1], err)
			}
		}
	}
}
