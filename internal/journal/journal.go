// Package journal adds events to an NDJSON file, so that a crash or a full disk leaves it fit to import.
package journal

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/auditapi/auditapi/internal/event"
	"github.com/auditapi/auditapi/internal/folder"
)

// A File is a journal that one process has to itself. It is safe for concurrent use.
type File struct {
	mu   sync.Mutex
	file *os.File
}

// Open opens a journal, or makes one that is closed to other users.
func Open(path string) (*File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(endLine(file), folder.Sync(filepath.Dir(path))); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &File{file: file}, nil
}

// Append adds all of the lines or none, and returns once they are on disk.
func (f *File) Append(lines ...[]byte) error {
	if len(lines) == 0 {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	size, err := f.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if _, err = f.file.Write(append(bytes.Join(lines, []byte("\n")), '\n')); err == nil {
		err = f.file.Sync()
	}
	if err != nil {
		return errors.Join(err, os.Truncate(f.file.Name(), size))
	}
	return nil
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// endLine removes the start of an event that a crash cut short, and ends any other last line.
func endLine(file *os.File) error {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	tail := make([]byte, min(size, event.MaxBytes+1))
	if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
		return err
	}
	switch last := tail[bytes.LastIndexByte(tail, '\n')+1:]; {
	case len(last) == 0:
	case isCut(last):
		err = os.Truncate(file.Name(), size-int64(len(last))) // Windows will not, by a handle that appends.
	default:
		_, err = file.WriteString("\n")
	}
	return err
}

func isCut(line []byte) bool {
	_, err := jsontext.NewDecoder(bytes.NewReader(line), jsontext.AllowDuplicateNames(true)).ReadValue()
	return line[0] == '{' && errors.Is(err, io.ErrUnexpectedEOF)
}
