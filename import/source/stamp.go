package source

import (
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// A file's change time cannot be set back, but it moves in ticks, and two
// writes within one tick leave the same time.
const (
	fineTick   = 15 * time.Millisecond // past a kernel's slowest clock, at 100 Hz
	coarseTick = 2 * time.Second       // of file systems that keep whole seconds
)

// doubtMark starts a suffix that makes a stamp equal no later one.
const doubtMark = "?"

type inode struct{ device, number uint64 }

func inodeOf(stat *unix.Stat_t) inode {
	return inode{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev is an int32 on macOS
}

func stampOf(stat *unix.Stat_t) string {
	stamp := make([]byte, 0, 64)
	for _, n := range [...]int64{stat.Ctim.Nano(), stat.Mtim.Nano(), int64(stat.Ino), stat.Size} {
		stamp = append(strconv.AppendInt(stamp, n, 16), '.')
	}
	return string(stamp[:len(stamp)-1])
}

// changeClock makes sure that a write after a listing changes the file's stamp.
type changeClock struct{ quietAt time.Time }

func (c *changeClock) file(path string, stat *unix.Stat_t) File {
	file := File{Path: path, Size: stat.Size, Modified: time.Unix(stat.Mtim.Unix()), Stamp: stampOf(stat)}
	now, changed := time.Now(), time.Unix(stat.Ctim.Unix())
	switch age := now.Sub(changed); {
	case age < 0, age < coarseTick && changed.Nanosecond()%int(time.Millisecond) == 0:
		file.Stamp += doubtMark + strconv.FormatInt(now.UnixNano(), 16)
	case changed.Add(fineTick).After(c.quietAt):
		c.quietAt = changed.Add(fineTick)
	}
	return file
}

// settle waits out the tick of the newest file, which is cheaper than reading
// that file again at the next import.
func (c *changeClock) settle() { time.Sleep(min(time.Until(c.quietAt), fineTick)) }
