package ballast

import (
	"runtime"
	"syscall"
)

// The libraries fill some megabytes of fresh heap, at a fault for each small page.
// So that much is given huge pages, and freed for them to use.
func init() {
	_ = syscall.Madvise(make([]byte, 12<<20), syscall.MADV_HUGEPAGE) // only advice
	runtime.GC()
}
