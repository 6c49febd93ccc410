package archive

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/auditapi/auditapi/internal/folder"
	"github.com/auditapi/auditapi/internal/manifest"
)

const partialSuffix = ".partial"

// create writes a new file, and returns once its bytes are on disk.
func (sh shelf) create(name string, write func(io.Writer) error) error {
	f, err := os.OpenFile(filepath.Join(sh.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err != nil {
		return err
	}
	if err = write(f); err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// publish gives a partial file its name, durably.
func (sh shelf) publish(name string) error {
	path := filepath.Join(sh.dir, name)
	if err := os.Rename(path+partialSuffix, path); err != nil {
		return err
	}
	return folder.Sync(sh.dir)
}

// remove takes away whatever has been written of a file.
func (sh shelf) remove(name string) error {
	for _, suffix := range []string{partialSuffix, "", manifest.Suffix} {
		if err := os.Remove(filepath.Join(sh.dir, filepath.Base(name)+suffix)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// open fails unless a file has its hash, and then gives its content to use, if there is one.
func (sh shelf) open(f *file, use func(*io.SectionReader) error) error {
	path := filepath.Join(sh.dir, f.name)
	content, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing, with %d events from seq %d to %d; put it back", path, f.events, f.firstSeq, f.lastSeq)
	} else if err != nil {
		return err
	}
	defer content.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, content)
	switch {
	case err != nil:
		return err
	case !bytes.Equal(hash.Sum(nil), f.sha256):
		return fmt.Errorf("%s has been altered: its SHA-256 was %x when it was written; put back a copy that has it", path, f.sha256)
	case use == nil:
		return nil
	}
	if err := use(io.NewSectionReader(content, 0, size)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
