// Package durable makes changes to local files survive a power cut.
package durable

import (
	"os"
	"path/filepath"
)

// Rename gives a finished file its name, in a directory that may itself be new.
func Rename(finished, path string) error {
	if err := Sync(finished); err != nil {
		return err
	}
	if err := os.Rename(finished, path); err != nil {
		return err
	}
	dir := filepath.Dir(path)
	_ = Sync(filepath.Dir(dir)) // It may be unreadable to this user.
	return Sync(dir)
}

// Sync waits until a file's content, or a directory's entries, are on disk.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}
