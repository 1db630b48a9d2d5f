// DuckDB is linked statically and reads parquet with pread, so it calls this
// definition instead of the C library's. See mount.go.

#include <errno.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "mount.h"

int64_t landfallReadMounted(uint64_t device, uint64_t inode, void *buffer, int64_t size, int64_t offset);

static atomic_int mounts;

void landfall_count_mounts(int change) { mounts += change; }

ssize_t pread(int fd, void *buffer, size_t size, off_t offset) {
	// Only a file with a stand-in's time costs a call into Go.
	struct stat file;
	if (mounts > 0 && fstat(fd, &file) == 0 && file.st_mtime == landfall_stand_in_time) {
		int64_t n = landfallReadMounted(file.st_dev, file.st_ino, buffer, size, offset);
		if (n != landfall_not_mounted) {
			if (n < 0) {
				errno = EIO;
			}
			return n;
		}
	}
	// The C library's own pread is hidden by this one, and preadv does the same.
	struct iovec whole = {buffer, size};
	return preadv(fd, &whole, 1, offset);
}
