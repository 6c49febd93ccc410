package e2e

import (
	"bytes"
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/auditapi/auditapi/internal/e2e/harness"
)

// A bucketed is an archiving whose archive is in a bucket of its own, behind a proxy at which a test can interfere.
type bucketed struct {
	archiving
	s3        *harness.S3
	bucket    string
	meddlings *atomic.Pointer[meddling]
}

// A meddling answers a request itself, or passes it to the store.
type meddling func(w http.ResponseWriter, r *http.Request, store http.Handler)

const bucketPrefix = "audit é+/acme/"

// startInBucket makes a bucket that is "plain", "versioned" or has Object "locking".
func startInBucket(t *testing.T, s3 *harness.S3, kind string) bucketed {
	t.Helper()
	b := bucketed{archiving{fixture: startManual(t)}, s3, strings.ToLower(rand.Text()), &atomic.Pointer[meddling]{}}
	b.check(s3.MakeBucket(t.Context(), b.bucket, minio.MakeBucketOptions{ObjectLocking: kind == "locking"}))
	if kind == "versioned" {
		b.check(s3.EnableVersioning(t.Context(), b.bucket))
	}
	target, err := url.Parse(s3.URL)
	b.check(err)
	store := httputil.NewSingleHostReverseProxy(target)
	store.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if meddle := b.meddlings.Load(); meddle != nil {
			(*meddle)(w, r, store)
		} else {
			store.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	b.site, b.dir = b.site.With(harness.S3Settings(proxy.URL)...), "s3://"+b.bucket+"/"+path.Dir(path.Clean(bucketPrefix))
	b.purge()
	return b
}

func (b bucketed) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// meddle has do deal with the requests that match, and returns what ends that.
func (b bucketed) meddle(matches func(*http.Request) bool, do meddling) (end func()) {
	b.meddlings.Store(new(meddling(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if matches(r) {
			do(w, r, store)
		} else {
			store.ServeHTTP(w, r)
		}
	})))
	return func() { b.meddlings.Store(nil) }
}

func answering(status int, code string) meddling {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "<Error><Code>"+code+"</Code><Message>no</Message></Error>")
	}
}

// onFile matches the requests with some method for a Parquet file.
func onFile(method string) func(*http.Request) bool {
	return func(r *http.Request) bool { return r.Method == method && strings.HasSuffix(r.URL.Path, ".parquet") }
}

// killAt kills a command once the store has carried out its first request that matches.
func (b bucketed) killAt(matches func(*http.Request) bool, args ...string) {
	b.t.Helper()
	var reached atomic.Bool
	defer b.meddle(matches, func(_ http.ResponseWriter, r *http.Request, store http.Handler) {
		store.ServeHTTP(httptest.NewRecorder(), r)
		reached.Store(true)
		<-r.Context().Done()
	})()
	cmd := b.site.Command(args...)
	b.check(cmd.Start())
	harness.Eventually(b.t, "the command makes the request", reached.Load)
	if err := cmd.Process.Kill(); err != nil || cmd.Wait() == nil {
		b.t.Fatalf("the command outlived its kill: %v", err)
	}
	execute(b.t, connect(b.t, b.site.DatabaseURL), `UPDATE archive_files SET touched_at = '1999-01-01'`) // or the next would wait for it
}

// fill adds ten events of each of the actors u-0 to u-2, and makes them due.
func (b bucketed) fill() {
	b.t.Helper()
	b.add(times(30, func(i int) event { return b.full().with(event{"actor.id": "u-" + strconv.Itoa(i%3)}) })...)
	b.expire()
}

// versions returns every version of a file, or of a part of one, that the bucket has.
func (b bucketed) versions() (all []minio.ObjectInfo) {
	b.t.Helper()
	for v := range b.s3.ListObjectsIter(b.t.Context(), b.bucket, minio.ListObjectsOptions{Prefix: bucketPrefix, WithVersions: true}) {
		if b.check(v.Err); !v.IsDeleteMarker && !strings.HasSuffix(v.Key, ".json") {
			all = append(all, v)
		}
	}
	return all
}

// onlyFile fails the test unless the bucket has one file, in one version.
func (b bucketed) onlyFile() minio.ObjectInfo {
	b.t.Helper()
	all := b.versions()
	if len(all) != 1 || !all[0].IsLatest {
		b.t.Fatalf("the bucket has %d versions: %.1000v", len(all), all)
	}
	return all[0]
}

func (b bucketed) download(key string) []byte {
	b.t.Helper()
	object, err := b.s3.GetObject(b.t.Context(), b.bucket, key, minio.GetObjectOptions{})
	b.check(err)
	defer object.Close()
	content, err := io.ReadAll(object)
	b.check(err)
	return content
}

func (b bucketed) upload(key string, content []byte) {
	b.t.Helper()
	_, err := b.s3.PutObject(b.t.Context(), b.bucket, key, bytes.NewReader(content), int64(len(content)), minio.PutObjectOptions{})
	b.check(err)
}

// hide deletes a file as a person would, which leaves its versions.
func (b bucketed) hide(key string) {
	b.t.Helper()
	b.check(b.s3.RemoveObject(b.t.Context(), b.bucket, key, minio.RemoveObjectOptions{}))
}

// startErasing erases an actor in the model, and asks for the same. No server has the archive, so that waits.
func (b bucketed) startErasing(actor string) (id string) {
	b.t.Helper()
	b.log.erase(having("actor.id", actor))
	return decode[erasure](b.t, b.send(erasing(`{"actor_id":"`+actor+`"}`)).Body).ID
}

// rewriteFails fails the test unless an erasure cannot be finished, for a cause.
func (b bucketed) rewriteFails(id, cause string) {
	b.t.Helper()
	fails(b.t, b.site, cause, "archive", "rewrite", b.dir)
	if x := call[erasure](b.caller, get("/v1/erasures/"+id)); x.Status != "running" {
		b.t.Fatalf("got %+v, want it to wait for %s", x, cause)
	}
}

func (b bucketed) rewriteFinishes(id string) {
	b.t.Helper()
	b.site.Run("archive", "rewrite", b.dir)
	b.awaitErasure(id)
}
