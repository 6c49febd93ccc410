package client

import (
	"context"

	"github.com/auditapi/auditapi/internal/journal"
)

// File is an [Appender] that adds events to an NDJSON file, for `auditapi import`
// to store later. It refuses what a server would, but leaves duplicates and
// conflicts to the import. It is safe for concurrent use, in one process.
type File struct{ lines *journal.File }

var _ Appender = (*File)(nil)

// OpenFile opens a file to add to, or makes one that is closed to other users,
// as it holds restricted values in clear. The caller must Close it.
func OpenFile(path string) (*File, error) {
	lines, err := journal.Open(path)
	if err != nil {
		return nil, err
	}
	return &File{lines}, nil
}

// Append writes all of the events or none, and returns once they are on disk.
// A crash during the call may leave the first few. The result has only Accepted and IDs.
func (f *File) Append(ctx context.Context, events ...Event) (Appended, error) {
	b, _, err := checkedBatch(ctx, events)
	if err != nil {
		return Appended{}, err
	}
	lines := make([][]byte, len(b.ids))
	for i := range lines {
		lines[i] = b.event(i)
	}
	if err := f.lines.Append(lines...); err != nil {
		return Appended{IDs: b.ids}, err
	}
	return Appended{Accepted: len(b.ids), IDs: b.ids}, nil
}

// Close closes the file. What Append has acknowledged is durable without it.
func (f *File) Close() error { return f.lines.Close() }
