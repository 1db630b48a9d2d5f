package bucket

import (
	"testing"
	"time"
)

func SetPatience(t *testing.T, d time.Duration) { set(t, &patience, d) }
func SetPageSize(t *testing.T, n int)           { set(t, &pageSize, n) }

func set[T any](t *testing.T, setting *T, value T) {
	old := *setting
	*setting = value
	t.Cleanup(func() { *setting = old })
}
