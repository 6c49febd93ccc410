// Package folder asks the file system about folders: to put their names on disk, how much room they have, and for scratch files.
package folder

import (
	"errors"
	"os"
	"runtime"
)

// Sync returns once the names in a folder are on disk. Windows cannot flush a folder, and NTFS journals its names.
func Sync(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
