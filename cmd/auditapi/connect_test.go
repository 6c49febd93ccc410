package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/auditapi/auditapi/internal/datadir"
)

func TestTheDataFoldersKeyGoesOnlyToItsServer(t *testing.T) {
	_, server := serveAcme(t)
	stranger := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another server was called") }))
	defer stranger.Close()
	dir, count := datadir.Dir(t.TempDir()), []string{"count"}
	if err := dir.SaveKey(datadir.DefaultKey, os.Getenv("AUDITAPI_KEY")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AUDITAPI_DATA_DIR", string(dir))
	t.Setenv("AUDITAPI_KEY", "")
	expect(t, 1, "", count, "AUDITAPI_URL needs AUDITAPI_KEY") // The folder's server is not known to be running.
	t.Setenv("AUDITAPI_URL", "")
	expect(t, 1, "", count, "no server is running")

	withdraw, err := dir.Announce(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, 0, "", count, "0\n")
	t.Setenv("AUDITAPI_URL", server.URL+"/")
	expect(t, 0, "", count, "0\n")
	t.Setenv("AUDITAPI_URL", stranger.URL)
	expect(t, 1, "", count, "AUDITAPI_URL needs AUDITAPI_KEY")
	if err := withdraw(); err != nil {
		t.Fatal(err)
	}
}
