package export

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/auditapi/auditapi/internal/folder"
)

// File makes the file at path hold what write writes, or else leaves it as it was. A private file is closed
// to other users from its first byte, and one that replaces another is open to nobody new.
func File(path string, private bool, write func(io.Writer) error) error {
	mode := fs.FileMode(0o666)
	if private {
		mode = 0o600
	}
	if old, err := os.Stat(path); err == nil {
		if !old.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file, so it cannot be replaced whole; redirect standard output to it", path)
		}
		mode &= old.Mode()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	partial := filepath.Join(filepath.Dir(path), ".auditapi-"+rand.Text()+".partial")
	f, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("cannot create a file in %s: %w", filepath.Dir(path), errors.Unwrap(err))
	}
	defer os.Remove(partial)
	if err = write(f); err == nil {
		err = f.Sync()
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	if err := os.Rename(partial, path); err != nil {
		return err
	}
	// A folder that may be written and not read cannot be synced.
	if err := folder.Sync(filepath.Dir(path)); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}
