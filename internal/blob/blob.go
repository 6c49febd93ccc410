// Package blob keeps whole files in a folder, which is on a disk or is a prefix in an S3-compatible bucket.
//
// A bucket may keep the versions of a file that has been replaced or deleted. Those who must destroy data have to
// see and remove them too, so the interface speaks of versions, and a disk simply has none.
package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A Folder is safe for concurrent use. What a method has done is durable when it returns, and an error for a
// file or a folder that is not there is [io/fs.ErrNotExist].
type Folder interface {
	// Path says where a file is, or with no name the folder, for people.
	Path(name string) string
	// Sub returns a folder within this one.
	Sub(name string) Folder
	// Check fails unless the folder is there. In a bucket, it is while it has a file.
	Check(ctx context.Context) error
	// Make makes the folder, and never a bucket.
	Make(ctx context.Context) error
	// List returns the names of the files, and with versions also of deleted ones that could be brought back.
	List(ctx context.Context, versions bool) ([]string, error)

	// Create writes a file under a new name.
	Create(ctx context.Context, name string, write func(io.Writer) error) error
	// Atomic reports whether a file appears only once Create has written all of it.
	Atomic() bool
	// Open returns a file's content, which the caller must close.
	Open(ctx context.Context, name string) (*Content, error)
	// Replace gives to the content of from, in one step, and returns its new tag. from may stay. Given a tag, it
	// fails with [ErrChanged] if it can tell that to has another.
	Replace(ctx context.Context, from, to, tag string) (string, error)
	// Remove deletes a file, if it is there, with all its versions. After [ErrRetained] the file is gone, but not those.
	Remove(ctx context.Context, name string) error
	// RemoveOlder deletes the earlier versions of a file, which must still have the tag.
	RemoveOlder(ctx context.Context, name, tag string) error
}

// Content is the bytes of one version of a file.
type Content struct {
	*io.SectionReader
	io.Closer
	Tag string // changes with the content; empty on a disk
}

var (
	// ErrChanged means that a file has been replaced since it was opened.
	ErrChanged = errors.New("it has just been replaced")
	// ErrRetained means that a bucket refuses to delete a version.
	ErrRetained = errors.New("the bucket keeps a version that must go; lift its Object Lock, or allow s3:DeleteObjectVersion")
)

// At returns the folder at a path or at s3://BUCKET/PREFIX. It reaches neither yet.
func At(location string) (Folder, error) {
	switch scheme, rest, isURL := strings.Cut(location, "://"); {
	case !isURL:
		return diskAt(location)
	case scheme == "s3":
		return bucketAt(rest)
	default:
		return nil, fmt.Errorf("%.20s:// is not supported; give a folder or s3://BUCKET/PREFIX, and name another provider in AWS_ENDPOINT_URL", scheme)
	}
}
