package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"landfall/lake/bucket"
	"landfall/lake/storage"
	"landfall/record"
)

// The workspace's settings in the record.
const (
	idSetting   = "id"
	lakeSetting = "lake"
)

const (
	// cacheBytes bounds the local copies of a remote lake's files, beyond those in use.
	cacheBytes = 4 << 30
	// moveNoticeWait bounds what a reader of a moved workspace spends on telling the catalog.
	moveNoticeWait = 50 * time.Millisecond
)

// place is where the data is.
type place struct {
	// location is a URL with its parameters or an absolute directory. It is ""
	// for the lake inside a workspace, which moves and is copied with its record.
	location string
	dataPath string
}

func (p place) remote() bool { return bucket.IsURL(p.location) }

// address leaves out a location's parameters, which may differ between machines.
func address(location string) string {
	if bucket.IsURL(location) {
		location, _, _ = strings.Cut(location, "?")
	}
	return strings.TrimSuffix(location, "/")
}

func (l *Lake) ownDir() string { return filepath.Join(l.workspace, "lake") }

// openStore reconciles the location asked for with the one that the record remembers.
func (l *Lake) openStore(ctx context.Context, asked string) error {
	var remembered place
	err := l.record.View(ctx, func(tx *record.Tx) (err error) {
		remembered, err = loadPlace(tx)
		return err
	})
	if err != nil {
		return err
	}
	if l.place.location, err = l.chooseLocation(asked, remembered); err != nil {
		return err
	}
	if l.place.remote() {
		opened, err := bucket.Open(ctx, l.place.location)
		if err != nil {
			return fmt.Errorf("--lake: %w", err)
		}
		l.store = storage.NewRemote(opened, storage.Cache{Dir: filepath.Join(l.workspace, "cache"), Bytes: cacheBytes, Scratch: l.scratch.dir})
		l.place.dataPath = strings.Replace(opened.URL, "azblob://", "az://", 1) // as other engines spell it
		return nil
	}
	dir := cmp.Or(l.place.location, l.ownDir())
	l.store, l.place.dataPath = storage.Directory(dir), dir+"/"
	if remembered.dataPath == "" || remembered == l.place {
		return nil
	}
	if l.record.Shared() {
		return l.record.Update(ctx, l.savePlace)
	}
	// Only other DuckLake clients need the new path, and the next commit saves it anyway.
	ctx, cancel := context.WithTimeout(ctx, moveNoticeWait)
	defer cancel()
	_ = l.record.UpdateLightly(ctx, l.savePlace)
	return nil
}

func (l *Lake) chooseLocation(asked string, remembered place) (string, error) {
	location, err := l.parseLocation(asked)
	switch {
	case err != nil || remembered.dataPath == "":
		return location, err
	case asked == "":
		location = remembered.location
	case address(location) != address(remembered.location):
		return "", otherLake(remembered)
	}
	if location == "" || bucket.IsURL(location) || isDir(location) {
		return location, nil
	}
	if l.record.Shared() && isDir(l.ownDir()) {
		return l.ownDir(), nil // the workspace that holds the data has moved
	}
	return "", fmt.Errorf("the workspace's data is in %s, which is not there; to share a workspace between machines, create it with --lake", location)
}

func (l *Lake) parseLocation(asked string) (location string, err error) {
	dir := strings.TrimPrefix(asked, "file://")
	switch _, parameters, _ := strings.Cut(asked, "?"); {
	case bucket.IsURL(asked) && (strings.Contains(parameters, "@") || strings.Contains(parameters, "%40")):
		return "", errors.New("--lake must not contain a password; use the store's environment variables")
	case bucket.IsURL(asked):
		return asked, nil
	case strings.Contains(dir, "://"):
		return "", errors.New("--lake takes an s3://, gs:// or azblob:// URL, or a directory")
	}
	if dir, err = realPath(cmp.Or(dir, l.ownDir())); err != nil || l.record.Shared() {
		return dir, err
	}
	if asked == "" || dir == l.ownDir() {
		return "", nil
	}
	return dir, nil
}

func otherLake(remembered place) error {
	return fmt.Errorf("the workspace already keeps its data in %s; leave out --lake, or use a new workspace", remembered.dataPath)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func loadPlace(tx *record.Tx) (p place, err error) {
	if p.location, err = tx.Setting(lakeSetting); err != nil {
		return p, err
	}
	version := catalogVersion
	err = tx.Query("SELECT p.value, v.value FROM ducklake_metadata p, ducklake_metadata v WHERE p.key = 'data_path' AND v.key = 'version'").
		Scan(&p.dataPath, &version)
	if version != catalogVersion {
		return p, fmt.Errorf("the workspace's catalog has the format DuckLake %s, and this Landfall knows only %s; use a newer Landfall", version, catalogVersion)
	}
	return p, err
}

func (l *Lake) savePlace(tx *record.Tx) error {
	if err := tx.SaveSetting(lakeSetting, l.place.location); err != nil {
		return err
	}
	return l.saveDataPath(tx)
}

func (l *Lake) saveDataPath(tx *record.Tx) error {
	return tx.Exec("UPDATE ducklake_metadata SET value = ? WHERE key = 'data_path' AND value <> ?", l.place.dataPath, l.place.dataPath)
}

// claimed is claim outside a transaction. It creates the workspace.
func (l *Lake) claimed(ctx context.Context) (id string, err error) {
	if id := l.id.Load(); id != nil {
		return *id, nil
	}
	run := l.record.View
	if !l.record.Exists() {
		run = l.record.Update
	}
	err = run(ctx, func(tx *record.Tx) (err error) {
		id, err = l.claim(tx)
		return err
	})
	return id, err
}

// claim returns the record's id if the record may change the store. A store
// outside the workspace has one owner, since two records would delete each
// other's files.
func (l *Lake) claim(tx *record.Tx) (string, error) {
	if id := l.id.Load(); id != nil {
		return *id, nil
	}
	// Another command may have created the workspace since this one opened it.
	remembered, err := loadPlace(tx)
	if err != nil {
		return "", err
	}
	if address(remembered.location) != address(l.place.location) {
		return "", otherLake(remembered)
	}
	id, err := tx.Setting(idSetting)
	if err == nil && l.place.location != "" {
		err = l.claimStore(tx, id)
	}
	if err != nil {
		return "", err
	}
	l.id.Store(&id)
	return id, nil
}

func (l *Lake) claimStore(tx *record.Tx, id string) error {
	instance, err := tx.Instance()
	if err != nil {
		return err
	}
	self := id + " " + instance + "\n"
	owner, err := l.store.Claim(tx.Context(), self)
	switch {
	case err != nil || owner == self:
		return err
	case strings.HasPrefix(owner, id):
		return fmt.Errorf("this workspace is a copy, so it may read the lake at %s but not write it; if the original is gone for good, delete %s%s",
			l.place.dataPath, l.place.dataPath, storage.OwnerFile)
	default:
		return fmt.Errorf("the lake at %s belongs to another workspace; give a new workspace its own --lake, or share that one through --record", l.place.dataPath)
	}
}
