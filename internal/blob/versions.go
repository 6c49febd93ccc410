package blob

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"
)

func (b bucket) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix, MaxKeys: 1}) {
		return b.failure("", object.Err)
	}
	if err := ctx.Err(); err != nil {
		return b.failure("", err)
	}
	return b.failure("", fs.ErrNotExist)
}

func (b bucket) List(ctx context.Context, versions bool) (names []string, err error) {
	objects, err := b.objects(ctx, "", versions)
	for _, object := range objects {
		if !object.IsDeleteMarker {
			names = append(names, strings.TrimPrefix(object.Key, b.prefix))
		}
	}
	return slices.Compact(names), err
}

// objects returns all objects whose names have some start, or all their versions, the newest of each first.
func (b bucket) objects(ctx context.Context, start string, versions bool) (all []minio.ObjectInfo, err error) {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix + start, WithVersions: versions}) {
		if versions && isUnsupported(object.Err) { // by a store that keeps none
			return b.objects(ctx, start, false)
		} else if object.Err != nil {
			return nil, b.failure(start, object.Err)
		}
		object.IsLatest = object.IsLatest || !versions
		all = append(all, object)
	}
	return all, b.failure(start, ctx.Err()) // which ends a listing without a word
}

func (b bucket) versionsOf(ctx context.Context, name string) ([]minio.ObjectInfo, error) {
	versions, err := b.objects(ctx, name, true)
	return slices.DeleteFunc(versions, func(v minio.ObjectInfo) bool { return v.Key != b.prefix+name }), err
}

func (b bucket) Remove(ctx context.Context, name string) error {
	versions, err := b.versionsOf(ctx, name)
	if err != nil {
		return err
	}
	err = b.removeVersions(ctx, name, versions)
	if err != nil && slices.ContainsFunc(versions, func(v minio.ObjectInfo) bool { return v.IsLatest && !v.IsDeleteMarker }) {
		if err := b.delete(ctx, name, ""); err != nil { // A delete marker at least hides it.
			return b.failure(name, err)
		}
	}
	return err
}

func (b bucket) RemoveOlder(ctx context.Context, name, tag string) error {
	versions, err := b.versionsOf(ctx, name)
	if err != nil {
		return err
	}
	latest := slices.IndexFunc(versions, func(v minio.ObjectInfo) bool { return v.IsLatest })
	if latest < 0 || versions[latest].IsDeleteMarker || len(versions) > 1 && versions[latest].ETag != tag {
		return b.failure(name, ErrChanged)
	}
	return b.removeVersions(ctx, name, slices.Delete(versions, latest, latest+1))
}

// removeVersions goes from the oldest to the newest, so that none becomes the current one again.
func (b bucket) removeVersions(ctx context.Context, name string, versions []minio.ObjectInfo) error {
	for _, v := range slices.Backward(versions) {
		err := b.delete(ctx, name, v.VersionID)
		switch status := minio.ToErrorResponse(err).StatusCode; {
		case err == nil, status == http.StatusNotFound:
		case status == http.StatusForbidden, status == http.StatusBadRequest: // Amazon's and MinIO's answers for a locked one
			return fmt.Errorf("%w (version %s of %w)", ErrRetained, v.VersionID, b.failure(name, err))
		default:
			return b.failure(name, err)
		}
	}
	return nil
}

func (b bucket) delete(ctx context.Context, name, version string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	return b.client.RemoveObject(ctx, b.name, b.prefix+name, minio.RemoveObjectOptions{VersionID: version})
}
