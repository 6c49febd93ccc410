package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/auditapi/auditapi/internal/blob"
	"github.com/auditapi/auditapi/internal/manifest"
)

const partialSuffix = ".partial"

// partialOf and manifestOf name what is beside a file, so that a reader of the whole folder passes over it.
func partialOf(name string) string  { return manifest.Aside + name + partialSuffix }
func manifestOf(name string) string { return manifest.Aside + name + manifest.Suffix }

// remove takes away whatever this or an earlier release has written of a file.
func (ta tenantArchive) remove(ctx context.Context, name string) (retained error) {
	name = filepath.Base(name)
	for _, part := range []string{partialOf(name), name, manifestOf(name), name + partialSuffix, name + manifest.Suffix} {
		if err := ta.folder.Remove(ctx, part); errors.Is(err, blob.ErrRetained) {
			retained = cmp.Or(retained, err)
		} else if err != nil {
			return err
		}
	}
	return retained
}

// open fails unless a file is authentic, and then gives its content to use, if there is one.
func (ta tenantArchive) open(ctx context.Context, f *file, use func(*blob.Content) error) error {
	path := ta.folder.Path(f.name)
	content, err := ta.folder.Open(ctx, f.name)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing, with %d events from seq %d to %d; put it back or, if it is lost for good, "+
			"see `auditapi archive write-off`", path, f.events, f.firstSeq, f.lastSeq)
	} else if err != nil {
		return err
	}
	defer content.Close()
	switch authentic, err := ta.authentic(f, content.SectionReader); {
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
