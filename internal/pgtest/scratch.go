package pgtest

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

const (
	scratchPattern = "auditapi-pgtest-*"
	scratchLock    = "test.lock"
)

// scratchDir makes a folder for a server. It first removes those of test binaries
// that panicked or were killed, which it knows by a lock that nobody holds.
func scratchDir() (dir string, remove func() error, err error) {
	earlier, _ := filepath.Glob(filepath.Join(os.TempDir(), scratchPattern, "postgres.log"))
	for _, log := range earlier { // a folder is locked before it has a log
		lock := flock.New(filepath.Join(filepath.Dir(log), scratchLock), flock.SetFlag(os.O_RDWR))
		if abandoned, _ := lock.TryLock(); abandoned {
			_ = removeScratch(lock)
		}
	}
	if dir, err = os.MkdirTemp("", scratchPattern); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(dir, scratchLock))
	// Under root, servers run as another account, and have to reach each other's sockets.
	return dir, func() error { return removeScratch(lock) }, errors.Join(lock.Lock(), os.Chmod(dir, 0o711))
}

func removeScratch(lock *flock.Flock) error {
	return errors.Join(lock.Unlock(), os.RemoveAll(filepath.Dir(lock.Path())))
}
