package blob

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/auditapi/auditapi/internal/folder"
)

// A disk is the absolute path of a folder.
type disk string

func diskAt(path string) (Folder, error) {
	path, err := filepath.Abs(path)
	return disk(path), err
}

func (d disk) Path(name string) string { return filepath.Join(string(d), name) }
func (d disk) Sub(name string) Folder  { return disk(d.Path(name)) }
func (disk) Atomic() bool              { return false }

func (d disk) Check(context.Context) error {
	_, err := os.Stat(string(d))
	return err
}

func (d disk) Make(context.Context) error {
	if err := os.MkdirAll(string(d), 0o750); err != nil {
		return err
	}
	parent := filepath.Dir(string(d))
	return errors.Join(folder.Sync(parent), folder.Sync(filepath.Dir(parent)))
}

func (d disk) List(context.Context, bool) ([]string, error) {
	entries, err := os.ReadDir(string(d))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

func (d disk) Create(_ context.Context, name string, write func(io.Writer) error) error {
	f, err := os.OpenFile(d.Path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err != nil {
		return err
	}
	if err = writeBuffered(f, write); err == nil {
		err = errors.Join(f.Sync(), folder.Sync(string(d)))
	}
	return errors.Join(err, f.Close())
}

func writeBuffered(w io.Writer, write func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	if err := write(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

func (d disk) Open(_ context.Context, name string) (*Content, error) {
	f, err := os.Open(d.Path(name))
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &Content{SectionReader: io.NewSectionReader(f, 0, info.Size()), Closer: f}, nil
}

func (d disk) Replace(_ context.Context, from, to, _ string) (string, error) {
	if err := os.Rename(d.Path(from), d.Path(to)); err != nil {
		return "", err
	}
	return "", folder.Sync(string(d))
}

func (d disk) Remove(_ context.Context, name string) error {
	if err := os.Remove(d.Path(name)); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return folder.Sync(string(d))
}

func (disk) RemoveOlder(context.Context, string, string) error { return nil }
