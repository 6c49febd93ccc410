//go:build unix

package folder

import "golang.org/x/sys/unix"

// Free returns the bytes that an ordinary user may still write in a folder.
func Free(dir string) (int64, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	return product(disk.Bavail, disk.Bsize), err
}

// product multiplies two fields whose types differ from system to system.
func product[A, B int32 | int64 | uint32 | uint64](a A, b B) int64 { return int64(a) * int64(b) }
