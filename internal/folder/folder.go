// Package folder makes the name of a new file as durable as its content.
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
