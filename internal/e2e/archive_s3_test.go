package e2e

import (
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

func TestTheArchiveInABucket(t *testing.T) {
	t.Parallel()
	s3 := harness.StartS3(t)
	for _, c := range []struct {
		name, bucket string
		test         func(bucketed)
	}{
		{"loses nothing to a store that fails", "plain", bucketed.survivesFailures},
		{"never gives a short answer", "versioned", bucketed.noticesDamage},
		{"keeps no version that an erasure has taken", "versioned", bucketed.erasesVersions},
		{"waits for a locked version", "locking", bucketed.waitsForLocks},
		{"works where there are no versions or conditions", "plain", bucketed.needsLittle},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(startInBucket(t, s3, c.bucket)) })
	}
}

func (b bucketed) survivesFailures() {
	b.fill()
	purging := []string{"retention", "run", "--archive", b.dir}
	fails(b.t, b.site, "NoSuchBucket", "retention", "run", "--archive", "s3://no-such-bucket")
	fails(b.t, b.site.With("AWS_SECRET_ACCESS_KEY=wrong"), "SignatureDoesNotMatch", purging...)
	fails(b.t, b.site, "--archive "+b.dir, "retention", "run")
	for cause, meddling := range map[string]meddling{
		"AccessDenied": answering(http.StatusForbidden, "AccessDenied"),
		"is missing":   func(http.ResponseWriter, *http.Request, http.Handler) {}, // a 200, with nothing stored
	} {
		end := b.meddle(onFile(http.MethodPut), meddling)
		fails(b.t, b.site, cause, purging...)
		end()
	}
	b.killAt(onFile(http.MethodPut), purging...)
	if n := b.nothingIsLost("after the failures"); n != 30 {
		b.t.Errorf("the log has %d events", n)
	}
	end := b.meddle(onFile(http.MethodPut), func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		const touched = `SELECT max(touched_at) FROM archive_files`
		began := scalar[time.Time](b.t, b.site, touched)
		harness.Eventually(b.t, "a writer that waits for the store says that it is alive", func() bool {
			return scalar[time.Time](b.t, b.site, touched).After(began)
		})
		store.ServeHTTP(w, r)
	})
	b.purge()
	end()
	if n := b.nothingIsLost("after the purge"); n != 0 {
		b.t.Errorf("the log has %d events", n)
	}
	b.rewriteFinishes(b.startErasing("u-0"))
	b.filesAgree("after an erasure")

	name, dir := path.Base(b.onlyFile().Key), b.t.TempDir()
	for _, name := range []string{name, "_" + name + ".manifest.json"} {
		b.check(os.WriteFile(filepath.Join(dir, name), b.download(bucketPrefix+name), 0o600))
	}
	if n := b.verifiedRows(filepath.Join(dir, name)); n != 30 {
		b.t.Errorf("the manifest counts %d rows", n)
	}
	fails(b.t, b.site, "lacks the files", "retention", "run", "--archive", b.dir+"-typo")
}

func (b bucketed) noticesDamage() {
	b.fill()
	b.purge()
	key := b.onlyFile().Key
	content := b.download(key)
	b.upload(key, content[1:])
	b.refuses("", "has been altered")
	b.hide(key)
	b.refuses("", "is missing")
	fails(b.t, b.site, "has a version", b.writingOff("--all-missing")...)
	b.upload(key, content)

	stranger := bucketPrefix + "000000000031-aaaaaaaaaaaa.parquet"
	b.upload(stranger, content)
	b.refuses("", "no record of")
	b.hide(stranger)
	b.nothingIsLost("once the stranger is hidden")
	b.rewriteFails(b.startErasing("u-0"), "no record of s3://"+b.bucket+"/"+stranger) // whose version has the values
}

func (b bucketed) erasesVersions() {
	b.fill()
	b.purge()
	key := b.onlyFile().Key
	original := b.download(key)

	id := b.startErasing("u-0")
	end := b.meddle(onFile(http.MethodPut), answering(http.StatusOK, "InternalError")) // as S3 fails a copy that has begun
	b.rewriteFails(id, "began to replace it")
	end()
	b.killAt(onFile(http.MethodPut), "archive", "rewrite", b.dir)
	if n := len(b.versions()); n != 3 {
		b.t.Errorf("the kill has left %d versions, want the old one, the draft and the new one", n)
	}
	b.rewriteFinishes(id)
	b.onlyFile()

	// Someone puts back a copy from before the erasure, just as the file is about to be replaced.
	id = b.startErasing("u-1")
	b.meddle(onFile(http.MethodPut), func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		b.meddlings.Store(nil)
		b.upload(key, original)
		store.ServeHTTP(w, r)
	})
	b.rewriteFinishes(id)
	b.onlyFile()

	b.serveArchive()
	b.site.Serve("--no-purge", "--archive", b.dir)
	b.awaitErasure(b.startErasing("u-2"))
	b.onlyFile()
	b.filesAgree("in the end")
}

func (b bucketed) waitsForLocks() {
	hold := func(v minio.ObjectInfo, status minio.LegalHoldStatus) {
		b.check(b.s3.PutObjectLegalHold(b.t.Context(), b.bucket, v.Key, minio.PutObjectLegalHoldOptions{VersionID: v.VersionID, Status: &status}))
	}
	b.fill()
	b.killAt(onFile(http.MethodPut), "retention", "run", "--archive", b.dir)
	leftover := b.onlyFile()
	hold(leftover, minio.LegalHoldEnabled)
	b.purge() // which what it cannot remove does not stop
	if n := b.nothingIsLost("beside a locked leftover"); n != 0 {
		b.t.Errorf("the log has %d events", n)
	}
	var kept minio.ObjectInfo
	for _, v := range b.versions() {
		if v.IsLatest == (v.Key == leftover.Key) {
			b.t.Fatalf("other tools would see %+v, or miss it", v)
		} else if v.IsLatest {
			kept = v
		}
	}
	hold(kept, minio.LegalHoldEnabled)

	id := b.startErasing("u-0")
	for _, v := range []minio.ObjectInfo{kept, leftover} {
		b.rewriteFails(id, "version "+v.VersionID)
		hold(v, minio.LegalHoldDisabled)
	}
	b.rewriteFinishes(id)
	b.onlyFile()
	b.filesAgree("in the end")
}

func (b bucketed) needsLittle() {
	b.meddle(func(r *http.Request) bool {
		return strings.Contains(r.URL.RawQuery, "version") || r.Header.Get("If-Match") != ""
	},
		answering(http.StatusNotImplemented, "NotImplemented"))
	b.fill()
	b.purge()
	b.rewriteFinishes(b.startErasing("u-0"))
	b.onlyFile()
	b.filesAgree("in the end")
}
