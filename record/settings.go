package record

import (
	"fmt"
)

// Setting returns a value that is kept for the whole workspace, or "".
func (tx *Tx) Setting(name string) (value string, err error) {
	err = tx.Query("SELECT value FROM landfall_setting WHERE name = ?", name).Scan(&value)
	return value, err
}

// SaveSetting keeps a value for the whole workspace.
func (tx *Tx) SaveSetting(name, value string) error {
	return tx.Exec("INSERT INTO landfall_setting VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value", name, value)
}

// Settings returns the settings whose names start with prefix, by whole name.
func (tx *Tx) Settings(prefix string) (map[string]string, error) {
	settings := map[string]string{}
	var name, value string
	err := tx.Query(fmt.Sprintf("SELECT name, value FROM landfall_setting WHERE substr(name, 1, %d) = ?", len(prefix)), prefix).
		Each(func() { settings[name] = value }, &name, &value)
	return settings, err
}

// DropSetting forgets a setting, if it is there.
func (tx *Tx) DropSetting(name string) error {
	return tx.Exec("DELETE FROM landfall_setting WHERE name = ?", name)
}
