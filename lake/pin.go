package lake

import (
	"fmt"
	"strconv"
	"strings"

	"landfall/record"
)

const pinPrefix = "pin/"

// Changes returns the snapshot at which each table last changed, by table id.
func Changes(tx *record.Tx) (map[int64]int64, error) {
	changes := map[int64]int64{}
	var id, snapshot int64
	err := tx.Query("SELECT table_id, changed_at FROM landfall_lake_table").Each(func() { changes[id] = snapshot }, &id, &snapshot)
	return changes, err
}

// Pin keeps the files that a table had at a snapshot, or has had since, even
// after it is dropped. Unlike a lease it outlives the command. A table has one pin.
func Pin(tx *record.Tx, id, snapshot int64) error {
	return tx.SaveSetting(fmt.Sprint(pinPrefix, id), strconv.FormatInt(snapshot, 10))
}

// Unpin removes a table's pin, if it has one.
func Unpin(tx *record.Tx, id int64) error { return tx.DropSetting(fmt.Sprint(pinPrefix, id)) }

// limitByPins lowers the horizon of expiry to the pin of each table that has changed since.
func limitByPins(tx *record.Tx, horizon int64) (int64, error) {
	pins, err := tx.Settings(pinPrefix)
	if err != nil || len(pins) == 0 {
		return horizon, err
	}
	changes, err := Changes(tx)
	for name, value := range pins {
		// A pin that cannot be read is one on snapshot 0, which keeps everything.
		id, _ := strconv.ParseInt(strings.TrimPrefix(name, pinPrefix), 10, 64)
		snapshot, _ := strconv.ParseInt(value, 10, 64)
		if changed, exists := changes[id]; !exists || changed != snapshot {
			horizon = min(horizon, snapshot)
		}
	}
	return horizon, err
}
