package blob

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

func TestLocations(t *testing.T) {
	t.Setenv("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:1")
	for location, want := range map[string]string{
		"s3://logs": "s3://logs/acme/f", "s3://logs/": "s3://logs/acme/f", "s3://logs/a/b c/": "s3://logs/a/b c/acme/f",
		"s3://": "BUCKET", "s3://key:secret@logs": "BUCKET", "s3://logs//a": "empty", "s3://logs/a/..": "empty", "s3://logs/a?region=x": `"?"`,
		"gs://logs": "not supported", "https://logs.example.com": "AWS_ENDPOINT_URL",
	} {
		if folder, err := At(location); err != nil && !strings.Contains(err.Error(), want) || err == nil && folder.Sub("acme").Path("f") != want {
			t.Errorf("%s: got %v, %v; want %s", location, folder, err, want)
		}
	}
	for _, endpoint := range []string{"127.0.0.1:1", "ftp://127.0.0.1", "http://127.0.0.1:1/logs", "http://key:secret@127.0.0.1:1"} {
		t.Setenv("AWS_ENDPOINT_URL_S3", endpoint)
		if _, err := At("s3://logs"); err == nil || !strings.Contains(err.Error(), "AWS_ENDPOINT_URL") {
			t.Errorf("%s: %v", endpoint, err)
		}
	}
}

// It only looks at the list, and asks none of them.
func TestTheMachinesRoleIsOnlyForAmazon(t *testing.T) {
	for host, want := range map[string]bool{
		"s3.amazonaws.com": true, "s3.eu-west-1.amazonaws.com": true, "127.0.0.1:9000": false, "s3.amazonaws.com.example.com": false,
	} {
		isRole := func(p credentials.Provider) bool { _, ok := p.(*credentials.IAM); return ok }
		if got := slices.ContainsFunc(providers(&url.URL{Scheme: "https", Host: host}), isRole); got != want {
			t.Errorf("%s: %t", host, got)
		}
	}
}

func TestNoRequestGoesUnsigned(t *testing.T) {
	if _, err := new(signedOnly).RetrieveWithCredContext(nil); err == nil || !strings.Contains(err.Error(), "AWS_ACCESS_KEY_ID") {
		t.Errorf("a chain that has no credentials gives %v", err)
	}
}
