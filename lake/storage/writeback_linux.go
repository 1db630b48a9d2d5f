package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback has the disk work while we do, which keeps the final sync
// short. That sync reports any failure.
func startWriteback(file *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE)
}
