package archive

import (
	"bufio"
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

// partialOf and manifestOf name what is beside a file, so that a reader of the whole folder passes over it.
func partialOf(name string) string  { return manifest.Aside + name + partialSuffix }
func manifestOf(name string) string { return manifest.Aside + name + manifest.Suffix }

// create writes a new file, and returns once its bytes are on disk.
func (sh shelf) create(name string, write func(io.Writer) error) error {
	f, err := os.OpenFile(filepath.Join(sh.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(f, 64<<10)
	if err = write(buffered); err == nil {
		err = errors.Join(buffered.Flush(), f.Sync())
	}
	return errors.Join(err, f.Close())
}

// publish gives a draft's partial file and its manifest the name of a file, durably. The manifest goes first, as
// whatever called for a rewrite calls for it again only while the file is the old one.
func (sh shelf) publish(draft, name string) error {
	rename := func(from, to string) error { return os.Rename(filepath.Join(sh.dir, from), filepath.Join(sh.dir, to)) }
	if err := rename(manifestOf(draft), manifestOf(name)); err != nil {
		return err
	}
	if err := sh.unlink(name + manifest.Suffix); err != nil { // as the first release named it
		return err
	}
	if err := rename(partialOf(draft), name); err != nil {
		return err
	}
	return folder.Sync(sh.dir)
}

// remove takes away whatever this or an earlier release has written of a file.
func (sh shelf) remove(name string) error {
	name = filepath.Base(name)
	return sh.unlink(partialOf(name), name, manifestOf(name), name+partialSuffix, name+manifest.Suffix)
}

func (sh shelf) unlink(names ...string) error {
	for _, name := range names {
		if err := os.Remove(filepath.Join(sh.dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// open fails unless a file is authentic, and then gives its content to use, if there is one.
func (sh shelf) open(f *file, use func(*io.SectionReader) error) error {
	path := filepath.Join(sh.dir, f.name)
	opened, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing, with %d events from seq %d to %d; put it back", path, f.events, f.firstSeq, f.lastSeq)
	} else if err != nil {
		return err
	}
	defer opened.Close()
	info, err := opened.Stat()
	if err != nil {
		return err
	}
	content := io.NewSectionReader(opened, 0, info.Size())
	switch authentic, err := sh.authentic(f, content); {
	case err != nil:
		return err
	case !authentic:
		return fmt.Errorf("%s has been altered: it is neither the file that was written, whose SHA-256 was %x, "+
			"nor auditapi's rewrite of that; put back a copy", path, f.sha256)
	case use == nil:
		return nil
	}
	if err := use(content); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
