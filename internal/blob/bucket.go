package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/auditapi/auditapi/internal/folder"
)

// How long a store may take to move a file, and for anything else.
const (
	transferTime = 15 * time.Minute
	requestTime  = 2 * time.Minute
)

// A bucket is the objects under a prefix, which is empty or ends with a slash. Files pass through TMPDIR, so that
// each is sent in one request, and a reader gets the very bytes that it has checked.
type bucket struct {
	client       *minio.Core
	name, prefix string
}

func (b bucket) Path(name string) string {
	return strings.TrimSuffix("s3://"+b.name+"/"+b.prefix+name, "/")
}

func (b bucket) Sub(name string) Folder   { return bucket{b.client, b.name, b.prefix + name + "/"} }
func (bucket) Atomic() bool               { return true }
func (bucket) Make(context.Context) error { return nil }

// failure names the file that an error of the store is about, and gives it the meaning that it has here.
func (b bucket) failure(name string, err error) error {
	switch code := minio.ToErrorResponse(err).Code; code {
	case minio.NoSuchKey:
		err = fs.ErrNotExist
	case minio.PreconditionFailed, "ConditionalRequestConflict":
		err = ErrChanged
	case "":
	default:
		err = fmt.Errorf("%s: %w", code, err)
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", b.Path(name), err)
}

func isUnsupported(err error) bool {
	return minio.ToErrorResponse(err).StatusCode == http.StatusNotImplemented
}

func (b bucket) scratch(name string) (folder.Scratch, error) {
	f, err := folder.NewScratch()
	if err != nil { // Not wrapped, as the lack of TMPDIR is not that of the file.
		return f, fmt.Errorf("%s needs room in TMPDIR: %s", b.Path(name), err.Error())
	}
	return f, nil
}

func (b bucket) Create(ctx context.Context, name string, write func(io.Writer) error) error {
	f, err := b.scratch(name)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := writeBuffered(f, write); err != nil {
		return err
	}
	size, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	// An upload in parts that a kill cuts short would keep its data where no listing of files shows it.
	_, err = b.client.Client.PutObject(ctx, b.name, b.prefix+name, io.NewSectionReader(f, 0, size), size,
		minio.PutObjectOptions{DisableMultipart: true, SendContentMd5: true})
	return b.failure(name, err)
}

func (b bucket) Open(ctx context.Context, name string) (*Content, error) {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	body, info, _, err := b.client.GetObject(ctx, b.name, b.prefix+name, minio.GetObjectOptions{})
	if err != nil {
		return nil, b.failure(name, err)
	}
	defer body.Close()
	f, err := b.scratch(name)
	if err != nil {
		return nil, err
	}
	size, err := io.Copy(f, body)
	if err != nil {
		return nil, errors.Join(b.failure(name, err), f.Close())
	}
	return &Content{SectionReader: io.NewSectionReader(f, 0, size), Closer: f, Tag: info.ETag}, nil
}

func (b bucket) Replace(ctx context.Context, from, to, tag string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	headers := map[string]string{}
	if tag != "" {
		headers["If-Match"] = `"` + tag + `"`
	}
	copied, err := b.client.CopyObject(ctx, b.name, b.prefix+from, b.name, b.prefix+to, headers, minio.CopySrcOptions{}, minio.PutObjectOptions{})
	switch {
	case isUnsupported(err) && tag != "":
		return b.Replace(ctx, from, to, "")
	case err == nil && copied.ETag == "": // S3 can answer 200 with an error in the body, which the library lets pass.
		err = errors.New("the store began to replace it, and failed")
	}
	return copied.ETag, b.failure(to, err)
}
